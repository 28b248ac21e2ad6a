"""Export a Scrapy spider: the parts that one file and a project share, and the one file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from clustering.errors import PagekinError
from clustering.pages import PageSource
from clustering.redaction import Redactor
from clustering.runtime.link_filter import LinkFilter, compute_shapes
from clustering.runtime.links import is_unsafe_url
from clustering.runtime.urls import get_hostname, normalize_url, split_url
from clustering.wrappers import Candidate, Candidates, Field, RecordGroup
from clustering.wrappers.model import to_spec
from clustering.wrappers.routes import learn_link_filter
from crawler.exports.bundler import bundle_definitions
from crawler.exports.codegen import (
    Expression,
    assign_identifiers,
    build_call,
    choose_class_name,
    render_template,
)
from crawler.exports.specs import build_recognition_spec, build_row_spec, build_source_spec

# A field with this coverage is required: the spider fails if it is mostly missing.
_MIN_REQUIRED_COVERAGE = 0.9
# A URL shape predicts an item if this fraction of its stored pages gave one.
_MIN_ITEM_FRACTION = 0.9
# An attribute must not shadow these in a class body.
_RESERVED_ATTRIBUTES = ("url", "cluster", "str", "list")
_RUNTIME_SYMBOLS = (
    ("crawler.exports.runtime.spider", "TemplateSpider"),
    ("crawler.exports.runtime.items", "PageItem"),
    ("crawler.exports.runtime.items", "Select"),
    ("crawler.exports.runtime.items", "NextPage"),
)


@dataclass(frozen=True)
class ItemClass:
    name: str
    cluster: str  # empty for the rows of a record group
    attributes: dict[str, Expression]  # the annotation of each
    has_next_page: bool = False


@dataclass(frozen=True)
class SpiderDefinition:
    """Everything in an exported spider that depends on the site."""

    name: str
    class_name: str
    start_url: str
    item_classes: list[ItemClass]
    site_model: dict[str, Any]

    @property
    def has_next_page(self) -> bool:
        """Whether an item class has a `NextPage` selector."""
        return any(item_class.has_next_page for item_class in self.item_classes)

    @property
    def page_classes(self) -> list[Expression]:
        """The names of the item classes of whole pages."""
        return [Expression(item.name) for item in self.item_classes if item.cluster]


def define_spider(
    candidates: Candidates,
    selected: Sequence[Candidate],
    pages: PageSource,
    cluster_ids: Sequence[str | None],
    redactor: Redactor,
    *,
    is_narrowed: bool,
) -> SpiderDefinition:
    """Return the spider that extracts the `selected` candidates. `cluster_ids` is by page.

    If `is_narrowed`, it requests only their pages and the pages that lead to them.
    """
    sample_url = normalize_url("", next(iter(selected[0].samples), pages.urls[0]))
    if not sample_url:
        raise PagekinError("these pages have no http URL: import them again with --base-url")
    # Every template's tests are needed, so that no page goes to a wrapper that nearly fits it.
    templates = candidates.candidates + candidates.other_clusters
    target_ids = {candidate.cluster for candidate in (selected if is_narrowed else templates)}
    link_filter = learn_link_filter(pages, cluster_ids, target_ids)
    site_model = {
        "templates": [_build_template_spec(c) for c in sorted(templates, key=lambda c: c.cluster)],
        "expected_templates": _find_expected_templates(pages, cluster_ids, selected, link_filter),
        "link_filter": _build_link_filter_spec(link_filter, redactor),
    }
    name = re.sub(r"\W", "_", get_hostname(sample_url).removeprefix("www."), flags=re.ASCII)
    name = name if "_" in name and name[0].isalpha() else f"site_{name}"
    used_names = {"TemplateSpider", "PageItem"}
    class_name = choose_class_name(name, "Spider", used_names)
    # Sorted by name, so that a change in the clusters' sizes does not reorder the file.
    item_classes = [
        item_class
        for candidate in sorted(selected, key=lambda candidate: candidate.name)
        for item_class in _define_item_classes(candidate, used_names)
    ]
    start_url = f"{split_url(sample_url)[0]}/"
    site_model = redactor.redact_data(site_model)
    return SpiderDefinition(name, class_name, start_url, item_classes, site_model)


def bundle_spider_runtime() -> str:
    """Return the code that every exported spider shares."""
    return bundle_definitions(_RUNTIME_SYMBOLS)


def render_spider(spider: SpiderDefinition) -> str:
    """Return `spider` as one module for `scrapy runspider`."""
    bundle = bundle_definitions([*_RUNTIME_SYMBOLS, ("typing", "Annotated")])
    return render_template("standalone_spider.py", spider=spider, runtime=bundle)


def _build_template_spec(candidate: Candidate) -> dict[str, Any]:
    mapping = {"item": _remove_statistics(to_spec(candidate.item))} if candidate.item else {}
    return build_recognition_spec(candidate) | mapping


def _remove_statistics(spec: Any) -> Any:
    """Return `spec` without the measurements, which would change with every export."""
    if isinstance(spec, dict):
        names = [name for name in spec if name not in ("coverage", "examples")]
        return {name: _remove_statistics(spec[name]) for name in names}
    return list(map(_remove_statistics, spec)) if isinstance(spec, list | tuple) else spec


def _build_link_filter_spec(link_filter: LinkFilter, redactor: Redactor) -> dict[str, Any]:
    # The spider may run with credentials although the stored pages were fetched without.
    public_urls = [
        url
        for url in link_filter.start_urls
        if not redactor.contains_secret(url) and not is_unsafe_url(url, has_credentials=True)
    ]
    return {
        "start_urls": [url.removeprefix(split_url(url)[0]) for url in public_urls],
        "follows_unknown": link_filter.follows_unknown,
        "ignored_clusters": sorted(link_filter.ignored_clusters),
        "vocabulary": sorted(link_filter.vocabulary),
        "shapes": dict(sorted(link_filter.shapes.items())),
    }


def _find_expected_templates(
    pages: PageSource,
    cluster_ids: Sequence[str | None],
    selected: Sequence[Candidate],
    link_filter: LinkFilter,
) -> dict[str, str]:
    """Return the most frequent template name of each URL shape whose pages give items."""
    names = {candidate.cluster: candidate.name for candidate in selected}
    counts_by_shape: dict[str, Counter[str]] = {}
    for url, cluster_id in zip(pages.urls, cluster_ids, strict=True):
        shape = compute_shapes(url, link_filter.vocabulary)[0]
        counts_by_shape.setdefault(shape, Counter())[names.get(cluster_id or "", "")] += 1
    return {
        shape: counts.most_common(1)[0][0]
        for shape, counts in sorted(counts_by_shape.items())
        if 1 - counts[""] / counts.total() >= _MIN_ITEM_FRACTION
    }


def _define_item_classes(candidate: Candidate, used_names: set[str]) -> Iterator[ItemClass]:
    """Yield a class for the rows of each record group of `candidate`, then one for its pages."""
    class_name = choose_class_name(candidate.name, "Item", used_names)
    parts: list[tuple[Field | RecordGroup, str]] = [(f, _get_type(f)) for f in candidate.fields]
    for group in candidate.records:
        row_name = choose_class_name(f"{candidate.name} {group.name}", "Row", used_names)
        columns = [(column, _get_type(column)) for column in group.columns]
        yield ItemClass(row_name, "", _build_annotations(columns, ("str", "list")))
        parts.append((group, f"list[{row_name}]"))
    if candidate.next_page:
        parts.append((candidate.next_page, "str | None"))
    annotations = _build_annotations(parts, _RESERVED_ATTRIBUTES, candidate.next_page)
    yield ItemClass(class_name, candidate.cluster, annotations, bool(candidate.next_page))


def _get_type(field: Field) -> str:
    return "list[str]" if field.many else "str | None"


def _build_annotations(
    parts: Sequence[tuple[Field | RecordGroup, str]],
    reserved_names: Sequence[str],
    next_page: Field | None = None,
) -> dict[str, Expression]:
    """Return `Annotated[type, selector, ...]` for each part and its type, by attribute name."""
    annotations = {}
    identifiers = assign_identifiers((part.name for part, _ in parts), reserved_names)
    for identifier, (part, type_name) in zip(identifiers, parts, strict=True):
        if isinstance(part, Field):
            specs = list(map(build_source_spec, part.sources))
        else:
            specs = [build_row_spec(part)]
        if part.coverage >= _MIN_REQUIRED_COVERAGE and part is not next_page:
            specs[0]["required"] = True
        if identifier != part.name:
            specs[0]["name"] = part.name
        function = "NextPage" if part is next_page else "Select"
        selectors = [("", build_call(function, spec.pop("xpath"), **spec)) for spec in specs]
        arguments = (("", Expression(type_name)), *selectors)
        annotations[identifier] = Expression("Annotated[", arguments, "]")
    return annotations
