"""Match the labels of a file with stored pages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from clustering.errors import PagekinError
from crawler.services.evaluation.labels import Label
from crawler.store.database import Database
from crawler.store.reading import PageRow, page_rows
from crawler.store.sites import Site
from crawler.system.console import format_count, log_message

_ORIGIN = re.compile(r"(?:[a-z]+://)?(?:www\.)?([^/?]*)", re.IGNORECASE)


@dataclass(frozen=True)
class LabeledSite:
    site: Site
    rows: list[PageRow]
    templates: dict[int, str]  # by the row's index


def match_labeled_sites(
    store: Database, sites: Sequence[Site], labels: Sequence[Label]
) -> list[LabeledSite]:
    """Return the `sites` that have a page in `labels`, and log what does not match."""
    index = LabelIndex(labels)
    matches, example_url = [], ""
    for site in sites:
        rows = page_rows(store, site.id)
        example_url = example_url or rows[0].url
        if templates := index.match_templates([row.url for row in rows]):
            matches.append(LabeledSite(site, rows, templates))
    if not matches:
        raise PagekinError(
            f"no label names a stored page: line {labels[0].line} has {labels[0].url}, "
            f"and the store has URLs like {example_url}"
        )
    if unused := index.get_unused_labels():
        first = f"{unused[0].url} on line {unused[0].line}"
        log_message(
            f"Left out: {format_count(len(unused), 'label')} with no stored page, such as {first}"
        )
    if unlabeled_count := sum(
        len(labeled_site.rows) - len(labeled_site.templates) for labeled_site in matches
    ):
        log_message(f"Left out: {format_count(unlabeled_count, 'page')} with no label")
    return matches


class LabelIndex:
    """Finds the labels of pages, also if their URLs were typed or decoded differently."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        self._by_url: dict[str, list[Label]] = {}
        self._by_key: dict[tuple[str, str], list[str]] = {}
        self._used: set[str] = set()
        for label in labels:
            self._by_url.setdefault(label.url, []).append(label)
        for url in self._by_url:
            self._by_key.setdefault(_compute_match_key(url), []).append(url)

    def match_templates(self, urls: Sequence[str]) -> dict[int, str]:
        """Return the template of each labeled page in one site's `urls`, by index."""
        stored = set(urls)
        templates: dict[int, str] = {}
        for index, url in enumerate(urls):
            if url in self._by_url:
                label_urls = [url]
            else:
                host, path = _compute_match_key(url)
                similar_urls = self._by_key.get((host, path)) or self._by_key.get(("", path), [])
                label_urls = [label_url for label_url in similar_urls if label_url not in stored]
            if matches := [label for label_url in label_urls for label in self._by_url[label_url]]:
                templates[index] = _get_common_template(matches)
                self._used.update(label_urls)
        return templates

    def get_unused_labels(self) -> list[Label]:
        return [label for label in self._labels if label.url not in self._used]


def _get_common_template(labels: list[Label]) -> str:
    first = labels[0]
    for other in labels:
        if other.template != first.template:
            raise PagekinError(
                f"the labels disagree on {first.url}: {first.template} on line {first.line}, "
                f"{other.template} on line {other.line}"
            )
    return first.template


def _compute_match_key(url: str) -> tuple[str, str]:
    """Return the host and rest of `url`, without scheme, `www.`, fragment, escapes, final slash."""
    url = url.partition("#")[0]
    origin = _ORIGIN.match(url)
    assert origin
    return origin[1].lower(), unquote(url[origin.end() :]).rstrip("/")
