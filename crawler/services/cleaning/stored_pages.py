"""Clean the pages of a store, on every core."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from clustering.cleaning import Cleaner
from clustering.pages import Page
from crawler.failures import SiteFailure
from crawler.job import SiteResult, load_site_result, map_sites
from crawler.services.cleaning.formats import Output, clean_page
from crawler.services.cleaning.pages import Outcome
from crawler.store.database import Database
from crawler.store.sites import select_site, select_sites
from crawler.system.console import Progress
from crawler.system.workers import Workers

# Smaller sites are cleaned in parallel, and each one's output is held in memory until it is done.
_MIN_STREAMED_PAGE_COUNT = 200

_Batch = tuple[list[str | None], dict[str | None, Cleaner], str]


@dataclass(frozen=True)
class StoreCleaner:
    output_format: str
    options: dict[str, Any]  # for `Cleaner`
    clusters: Sequence[str] = ()  # names or ids; none for every page

    def clean_sites(
        self, store: Database, site_name: str | None, workers: Workers, progress: Progress
    ) -> Iterator[Outcome]:
        """Yield an outcome for each page of the site `site_name`, or else of every site."""
        sites = [select_site(store, site_name)] if self.clusters else select_sites(store, site_name)
        small_sites = [site for site in sites if site.page_count < _MIN_STREAMED_PAGE_COUNT]
        for site in sites:
            if site.page_count >= _MIN_STREAMED_PAGE_COUNT:
                yield from self._iter_outputs(
                    load_site_result(store, site, workers, progress), workers, progress
                )
        for outcome in (
            map_sites(store, small_sites, self._list_outputs, workers, progress)
            if small_sites
            else ()
        ):
            yield from [outcome] if isinstance(outcome, SiteFailure) else outcome

    def _list_outputs(
        self, result: SiteResult, workers: Workers, progress: Progress
    ) -> list[Output]:
        return list(self._iter_outputs(result, workers, progress))

    def _iter_outputs(
        self, result: SiteResult, workers: Workers, progress: Progress
    ) -> Iterator[Output]:
        cluster_ids = [placement.cluster for placement in result.placements]
        selected_ids = set([result.find_cluster(name).id for name in self.clusters] or cluster_ids)
        cleaners = {
            cluster: result.build_cleaner(cluster, **self.options) for cluster in selected_ids
        }
        pages = result.open_pages(workers, progress)
        jobs = []
        for batch in pages.split_batches(
            n for n, cluster in enumerate(cluster_ids) if cluster in selected_ids
        ):
            clusters = [cluster_ids[index] for index in batch]
            jobs.append((batch, (clusters, {c: cleaners[c] for c in clusters}, self.output_format)))
        progress.start_step(f"Cleaning {result.site.name}")
        for outputs in pages.run(_clean_batch, jobs):
            yield from outputs


def _clean_batch(pages: list[Page], batch: _Batch) -> list[Output]:
    clusters, cleaners, output_format = batch
    return [
        clean_page(page, cleaners[cluster], cluster, output_format)
        for page, cluster in zip(pages, clusters, strict=True)
    ]
