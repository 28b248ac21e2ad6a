"""Read a few typical pages of each cluster, for its declared types and the clusters it lists."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from clustering.arrays import Indices
from clustering.dom.parser import parse_page
from clustering.dom.structured_data import get_declared_types
from clustering.errors import PageError
from clustering.pages import Page, PageSource
from clustering.runtime.links import extract_links

_SAMPLE_SIZE = 3  # pages of each cluster
_MAX_LINK_COUNT = 1000  # of each page
_MIN_LISTED_COUNT = 6  # distinct pages of another cluster that the whole sample links to


@dataclass(frozen=True)
class PageSummary:
    declared_types: Sequence[str]  # in structured data
    links: Sequence[str]


@dataclass(frozen=True)
class ClusterSummary:
    declared_types: Sequence[str]
    linked_clusters: Sequence[int]  # those whose pages it lists, the most linked first


def summarize_clusters(
    pages: PageSource, groups: Sequence[Indices], cluster_of: Indices
) -> list[ClusterSummary]:
    """Return a summary of each of `groups`, which are sorted by size and by page typicality."""
    indices = [int(page) for group in groups for page in group[:_SAMPLE_SIZE]]
    (summaries,) = pages.run(_summarize_pages, [(indices, None)])
    remaining = iter(summaries)
    samples = [list(islice(remaining, min(_SAMPLE_SIZE, len(group)))) for group in groups]
    links = [{link for summary in sample for link in summary.links} for sample in samples]
    all_links = set().union(*links)
    cluster_by_url = {
        url: int(cluster_of[page]) for page, url in enumerate(pages.urls) if url in all_links
    }

    def find_linked_clusters(index: int) -> list[int]:
        # A link that the target cluster's pages also have is in a menu or a sidebar.
        targets = ((url, cluster_by_url.get(url, -1)) for url in links[index])
        counts = Counter(
            target for url, target in targets if target >= 0 and url not in links[target]
        )
        ranked = sorted(counts, key=lambda target: (-counts[target], target))
        return [target for target in ranked if counts[target] >= _MIN_LISTED_COUNT]

    return [
        ClusterSummary(sample[0].declared_types, find_linked_clusters(index))
        for index, sample in enumerate(samples)
    ]


def _summarize_pages(pages: list[Page], _: None) -> list[PageSummary]:
    return list(map(_summarize_page, pages))


def _summarize_page(page: Page) -> PageSummary:
    try:
        root = parse_page(page)
    except PageError:
        return PageSummary((), ())
    links = dict.fromkeys(url for url, _ in extract_links(root, page.url))
    return PageSummary(get_declared_types(root), list(islice(links, _MAX_LINK_COUNT)))
