"""A site's candidates file: its good clusters, each with the wrapper that handles it."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import jmespath
import msgspec
from lxml import etree

from clustering.dom.parser import parse_page
from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.results import Cluster, Kind, UrlPattern
from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.extractor import Extractor
from clustering.runtime.items import extract_standard_item
from clustering.runtime.recognition import recognize_page
from clustering.wrappers.item_mapping import ItemMapping, validate_mapping
from clustering.wrappers.model import Field, Novelty, RecordGroup, Test, Wrapper, to_spec

# Raise it only for a change that an older reader would misread. New keys are no such change.
FORMAT_VERSION = 1


class Response(Protocol):
    """A Scrapy response, or one of `requests` or web-poet."""

    @property
    def url(self) -> Any: ...

    @property
    def text(self) -> str: ...


PageInput = Page | Response | str | bytes


@dataclass(frozen=True)
class Candidate:
    """A good cluster and its wrapper."""

    cluster: str
    name: str
    kind: Kind
    size: int
    url_patterns: tuple[UrlPattern, ...]
    samples: tuple[str, ...]
    fields: tuple[Field, ...]
    records: tuple[RecordGroup, ...]
    next_page: Field | None
    tests: tuple[Test, ...]
    tolerance: int
    classes: str = ""
    max_foreign: float = 1.0
    novelty: Novelty | None = None
    item: ItemMapping | None = None

    @classmethod
    def from_cluster(cls, cluster: Cluster, wrapper: Wrapper) -> "Candidate":
        has_data = cluster.kind == "content"
        return cls(
            cluster=cluster.id,
            name=cluster.name,
            kind=cluster.kind,
            size=cluster.size,
            url_patterns=cluster.url_patterns,
            samples=cluster.samples,
            fields=wrapper.fields if has_data else (),
            records=wrapper.records if has_data else (),
            next_page=wrapper.next_page if has_data else None,
            tests=wrapper.tests,
            tolerance=wrapper.tolerance,
            classes=wrapper.classes,
            max_foreign=wrapper.max_foreign,
            novelty=wrapper.novelty,
            item=wrapper.item if has_data else None,
        )


@dataclass(frozen=True)
class Candidates:
    """The content of `candidates.json`."""

    format_version: int
    site: str
    candidates: tuple[Candidate, ...]
    # Redirect stubs, login walls and the like: recognized, but with nothing to extract.
    other_clusters: tuple[Candidate, ...] = ()

    @classmethod
    def from_clusters(
        cls, site: str, clusters: Iterable[Cluster], wrappers: Mapping[str, Wrapper]
    ) -> "Candidates":
        candidates = [
            Candidate.from_cluster(c, wrappers[c.id]) for c in clusters if c.id in wrappers
        ]
        return cls(
            FORMAT_VERSION,
            site,
            tuple(candidate for candidate in candidates if candidate.kind == "content"),
            tuple(candidate for candidate in candidates if candidate.kind != "content"),
        )

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Candidates":
        """Return the candidates in `text`, a `candidates.json`, or raise PagekinError."""
        try:
            data = json.loads(text)
            version = data.get("format_version") if isinstance(data, dict) else None
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise PagekinError(f"these candidates have format {version}: upgrade pagekin")
            candidates = msgspec.convert(data, cls)
            for candidate in candidates.candidates + candidates.other_clusters:
                _validate_selectors(candidate)
                validate_mapping(candidate.item)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise PagekinError(f"not a candidates file: {error}") from None
        return candidates

    def classify(self, page: PageInput, url: str = "") -> Candidate | None:
        """Return the cluster whose tests recognize `page`, or None for an unknown template."""
        return self._recognize_candidate(parse_document(page, url))

    def extract(self, page: PageInput, url: str = "") -> dict[str, Any] | None:
        """Return the item of `page`, as `pagekin extract` prints it; None if it has no candidate.

        HTML that is given as text or bytes needs its `url`, to make links absolute.
        """
        document = parse_document(page, url)
        candidate = self._recognize_candidate(document)
        if candidate is None or candidate.kind != "content":
            return None
        return self._extractors[candidate.cluster].extract_item(document, candidate.cluster)

    def extract_item(self, page: PageInput, url: str = "") -> dict[str, Any] | None:
        """Return the standard item of `page`, as `pagekin items` prints it, or None."""
        document = parse_document(page, url)
        spec = recognize_page(self._specs, document)
        return extract_standard_item(spec["item"], document) if spec and spec["item"] else None

    def _recognize_candidate(self, document: Document) -> Candidate | None:
        spec = recognize_page(self._specs, document)
        candidates = self.candidates + self.other_clusters
        return next((c for c in candidates if c.cluster == spec["cluster"]), None) if spec else None

    @cached_property
    def _specs(self) -> list[dict[str, Any]]:
        return list(to_spec(self.candidates + self.other_clusters))

    @cached_property
    def _extractors(self) -> dict[str, Extractor]:
        return {spec["cluster"]: Extractor(spec) for spec in self._specs}

    def __getstate__(self) -> dict[str, Any]:
        """Return the state without the cached selectors, which do not pickle."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def _validate_selectors(candidate: Candidate) -> None:
    """Raise ValueError for a selector of `candidate` that cannot run, as in an edited file."""
    columns = [column for group in candidate.records for column in group.columns]
    fields = filter(None, (*candidate.fields, *columns, candidate.next_page))
    sources = [source for field in fields for source in field.sources]
    parts: tuple[Test | RecordGroup | Field, ...] = (*candidate.tests, *candidate.records, *sources)
    for part in parts:
        try:
            if part.xpath:
                compile_xpath(part.xpath)(etree.Element("html"))
        except etree.XPathError:
            raise ValueError(f"{part.xpath} is not valid XPath") from None
        if not isinstance(part, Test) and part.json_path:
            jmespath.compile(part.json_path)
    for pattern in filter(None, (source.pattern for source in sources)):
        with suppress(re.error):
            if re.compile(pattern).groups:
                continue
        raise ValueError(f"{pattern} is not a regular expression with a group")


def parse_document(page: PageInput, url: str) -> Document:
    if not isinstance(page, Page | str | bytes):
        # Scrapy's response to an image has no text.
        url = url or str(page.url)
        page = str(getattr(page, "text", ""))
    page = Page.from_document(page, url)
    return Document(parse_page(page), url or page.url)
