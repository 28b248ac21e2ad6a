"""Read a sample of each cluster's pages once, for its links, its items and its preview."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from clustering.cleaning import Cleaner
from clustering.dom.parser import parse_page
from clustering.errors import PageError
from clustering.pages import Page, PageSource
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.runtime.items import extract_standard_item
from clustering.wrappers.model import Wrapper, to_spec
from crawler.job import SiteResult
from crawler.report.composition import ClusterEntry
from crawler.report.differences import collect_block_names
from crawler.report.link_graph import extract_link_keys
from crawler.report.preview import Preview, PreviewLimits, build_preview
from crawler.store.keys import hash_text

# Each sampled page costs a parse. The site's budget is divided by cluster size.
_SITE_SAMPLE_SIZE = 120
_MIN_SAMPLE_SIZE, _MAX_SAMPLE_SIZE = 5, 100
_MAX_MEAN_PAGE_BYTES = 100_000  # a sample of larger pages has fewer of them
_MIN_SAMPLE_BYTES = 1_000_000
# The first pages of a sample also have their fields extracted, and compete for the preview.
_DETAILED_PAGE_COUNT = 12
_TYPICAL_PAGE_COUNT = 3
_MAX_RECORD_COUNT = 5  # of each group, on each detailed page


@dataclass(frozen=True)
class PageDetails:
    block_names: frozenset[str]
    fields: Mapping[str, Any]
    records: Mapping[str, Sequence[Mapping[str, Any]]]

    def iter_values(self) -> Iterator[tuple[str, Any]]:
        """Yield the name and the value of each field and of each record's columns."""
        for row in chain([self.fields], *self.records.values()):
            yield from row.items()

    def count_filled_fields(self) -> int:
        """Return the number of fields and columns that have a value on this page."""
        groups = {"": [self.fields], **self.records}
        return len({(g, n) for g, rows in groups.items() for r in rows for n in r if r[n]})


@dataclass(frozen=True)
class SampledPage:
    url: str
    link_keys: set[str]
    item: dict[str, Any] | None
    details: PageDetails | None


@dataclass(frozen=True)
class ClusterSample:
    wrapper: Wrapper | None
    pages: Sequence[SampledPage] = field(default_factory=list)  # the most typical first

    @property
    def details(self) -> dict[str, PageDetails]:
        """The details of the first pages, by URL."""
        return {page.url: page.details for page in self.pages if page.details}

    def count_block_names(self) -> Counter[str]:
        """Return how many of the detailed pages have each block name."""
        return Counter(name for page in self.details.values() for name in page.block_names)

    def select_preview_url(self) -> str | None:
        """Return the URL of the most typical page among those that have the most fields."""
        details = self.details
        return max(details, key=lambda url: details[url].count_filled_fields(), default=None)


def read_samples(
    result: SiteResult, entries: Sequence[ClusterEntry], pages: PageSource
) -> dict[str, ClusterSample]:
    """Return a sample of each of the clusters `entries`, by cluster id."""
    jobs, owners = [], []
    positions: dict[str, int] = {}
    for entry in entries:
        indices = _select_pages(result, entry)
        urls = [result.rows[index].url for index in indices]
        positions |= {url: position for position, url in enumerate(urls)}
        for batch in pages.split_batches(indices):
            jobs.append((batch, (entry.wrapper, frozenset(urls[:_DETAILED_PAGE_COUNT]))))
            owners.append(entry.cluster.id)
    sampled: dict[str, list[SampledPage]] = {entry.cluster.id: [] for entry in entries}
    for cluster_id, batch_pages in zip(owners, pages.run(_read_batch, jobs), strict=True):
        sampled[cluster_id] += batch_pages
    return {
        entry.cluster.id: ClusterSample(
            entry.wrapper,
            sorted(sampled[entry.cluster.id], key=lambda page: positions.get(page.url, 0)),
        )
        for entry in entries
    }


def build_previews(
    result: SiteResult,
    selected: Sequence[tuple[int, Wrapper | None]],
    limits: PreviewLimits,
    pages: PageSource,
) -> Iterator[Preview | None]:
    """Yield a preview for each page index and wrapper in `selected`; None if parsing fails."""
    jobs = [
        ([index], (wrapper, result.build_cleaner(result.placements[index].cluster), limits))
        for index, wrapper in selected
    ]
    return pages.run(_build_preview, jobs)


def shuffle_pages(result: SiteResult, indices: Sequence[int]) -> list[int]:
    """Return the page `indices` in a pseudorandom order that depends only on their URLs."""
    return sorted(indices, key=lambda index: hash_text(result.rows[index].url))


def _select_pages(result: SiteResult, entry: ClusterEntry) -> list[int]:
    """Return the indices of a few typical pages of `entry`, and then of random ones."""
    members = shuffle_pages(result, result.get_page_indices(entry.cluster.id))
    typical = {url: n for n, url in enumerate(entry.cluster.samples[:_TYPICAL_PAGE_COUNT])}
    members.sort(key=lambda index: typical.get(result.rows[index].url, len(typical)))
    count = min(max(round(_SITE_SAMPLE_SIZE * entry.fraction), _MIN_SAMPLE_SIZE), _MAX_SAMPLE_SIZE)
    free_bytes, selected = max(count * _MAX_MEAN_PAGE_BYTES, _MIN_SAMPLE_BYTES), []
    for index in members[:count]:
        if free_bytes > 0:
            selected.append(index)
        free_bytes -= result.rows[index].size
    return selected


def _read_batch(
    pages: list[Page], arguments: tuple[Wrapper | None, frozenset[str]]
) -> list[SampledPage]:
    wrapper, detailed_urls = arguments[0] or Wrapper(), arguments[1]
    extractor = Extractor(to_spec(Wrapper(fields=wrapper.fields, records=wrapper.records)))
    mapping, sampled = to_spec(wrapper.item), []
    for page in pages:
        with suppress(PageError):  # the job has counted it
            document = Document(parse_page(page), page.url)
            sampled.append(
                SampledPage(
                    page.url,
                    extract_link_keys(document.root, page.url),
                    extract_standard_item(mapping, document) if mapping else None,
                    _read_details(document, extractor) if page.url in detailed_urls else None,
                )
            )
    return sampled


def _read_details(document: Document, extractor: Extractor) -> PageDetails:
    records = {
        name: list(islice(rows, _MAX_RECORD_COUNT))
        for name, rows in extractor.extract_records(document).items()
    }
    block_names = frozenset(collect_block_names(document.root))
    return PageDetails(block_names, extractor.extract_fields(document), records)


def _build_preview(
    pages: list[Page], arguments: tuple[Wrapper | None, Cleaner, PreviewLimits]
) -> Preview | None:
    with suppress(PageError):
        return build_preview(pages[0], *arguments)
    return None
