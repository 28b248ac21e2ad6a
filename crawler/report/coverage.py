"""Estimate how complete a crawl is, and the size of each cluster on the whole site."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clustering.runtime.urls import compute_url_shape
from crawler.crawling.state import read_crawl_state
from crawler.crawling.summary import describe_template_stability
from crawler.crawling.url_features import compute_url_features
from crawler.store.frontier import FrontierRow, UrlSource, UrlState, read_frontier
from crawler.store.keys import compute_page_key
from crawler.system.console import format_count

if TYPE_CHECKING:
    from crawler.job import SiteResult

_NO_PAGE = ""  # the outcome of a URL that gave none
_FETCHED_STATES = (UrlState.STORED, UrlState.STALE, UrlState.NO_PAGE, UrlState.FAILED)
# More unfetched URLs than this are estimated from an even sample.
_MAX_PENDING_SAMPLE_SIZE = 20_000
_MAX_FETCHED_SAMPLE_SIZE = 20_000


@dataclass(frozen=True)
class Coverage:
    fetched_count: int
    unfetched: int  # URLs that were seen and are in scope
    estimated_pages: dict[str | None, int]  # by cluster id; None for pages in no cluster
    unfamiliar_count: int  # of the unfetched URLs, those that resemble no fetched URL
    quiet_pages: int  # fetched since the last page of a new template

    @property
    def fractions(self) -> dict[str | None, float]:
        total = sum(self.estimated_pages.values()) or 1
        return {cluster: pages / total for cluster, pages in self.estimated_pages.items()}

    @property
    def sentence(self) -> str:
        fetched = format_count(self.fetched_count, "page")
        if not self.unfetched:
            return f"The crawl is complete: it fetched {fetched}, and no URL in its scope is left."
        familiar_percent = (self.unfetched - self.unfamiliar_count) * 100 // self.unfetched
        return (
            f"The crawl fetched {fetched} and saw {format_count(self.unfetched, 'more URL')},"
            f" of which {familiar_percent}% look like those fetched. The site has about"
            f" {sum(self.estimated_pages.values()):,} pages, or more behind those URLs."
            + describe_template_stability(self.quiet_pages)
        )


def estimate_crawl_coverage(result: "SiteResult") -> Coverage | None:
    """Return the coverage of the crawl of `result`, or None if the site was only imported.

    Each unfetched URL is distributed over the clusters like the fetched URLs most similar to it.
    """
    state = read_crawl_state(result.store, result.site.name)
    if state is None:
        return None
    totals: defaultdict[str | None, float] = defaultdict(float)
    totals.update(Counter(placement.cluster for placement in result.placements))
    pending = _select_page_rows(read_frontier(result.store, result.site.id, UrlState.PENDING))
    sample = pending[:: len(pending) // _MAX_PENDING_SAMPLE_SIZE + 1]
    outcomes = _count_outcomes(result) if pending else {}
    unfamiliar_count = 0.0
    for row in sample:
        weight = len(pending) / len(sample)
        known = [
            outcomes[feature]
            for feature in _compute_features(row.url, row.slot)
            if feature in outcomes
        ]
        if not known:
            unfamiliar_count += weight
            totals[None] += weight
            continue
        best = max(known, key=_estimate_confidence)
        for outcome, count in best.items():
            totals[outcome] += weight * count / best.total()
    totals.pop(_NO_PAGE, None)
    estimated = {cluster: round(pages) for cluster, pages in totals.items()}
    return Coverage(
        len(result.rows), len(pending), estimated, round(unfamiliar_count), state.stable_page_count
    )


def _select_page_rows(rows: list[FrontierRow]) -> list[FrontierRow]:
    return sorted(row for row in rows if row.source != UrlSource.SITEMAP)


def _count_outcomes(result: "SiteResult") -> dict[Hashable, Counter[str | None]]:
    """Return for each URL feature the clusters of the fetched URLs that have it."""
    pairs = zip(result.rows, result.placements, strict=True)
    cluster_of = {compute_page_key(row.url): placement.cluster for row, placement in pairs}
    fetched_rows = read_frontier(result.store, result.site.id, *_FETCHED_STATES)
    outcomes: defaultdict[Hashable, Counter[str | None]] = defaultdict(Counter)
    for row in _select_page_rows(fetched_rows)[
        :: len(fetched_rows) // _MAX_FETCHED_SAMPLE_SIZE + 1
    ]:
        for feature in _compute_features(row.url, row.slot):
            outcomes[feature][cluster_of.get(row.page_key, _NO_PAGE)] += 1
    return dict(outcomes)


def _compute_features(url: str, link_context: int) -> list[Hashable]:
    shape = compute_url_shape(url)
    return [(shape, link_context), *compute_url_features(url)]


def _estimate_confidence(outcomes: Counter[str | None]) -> float:
    """Return the probability of the most frequent of `outcomes`, by the rule of succession."""
    return (max(outcomes.values()) + 1) / (outcomes.total() + 2)
