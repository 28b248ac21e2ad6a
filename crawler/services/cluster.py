"""`cluster`: bring the analysis of stored sites up to date."""

from crawler.failures import SiteFailure
from crawler.job import map_sites
from crawler.services.summary import SiteSummary, summarize_site
from crawler.store.opening import open_store
from crawler.store.sites import SettingChanges, filter_main_sites, select_sites, update_settings
from crawler.system.console import show_progress
from crawler.system.workers import start_workers


def cluster_sites(
    db: str, site: str | None, changes: SettingChanges, dask: str | None, *, from_scratch: bool
) -> list[SiteSummary | SiteFailure]:
    """Store the setting `changes` for `site`, or for every site, and return each one's summary."""
    with open_store(db) as store, start_workers(dask) as workers, show_progress() as progress:
        sites = filter_main_sites(select_sites(store, site))
        for selected in sites:
            update_settings(store, selected.name, changes)
        return list(
            map_sites(store, sites, summarize_site, workers, progress, from_scratch=from_scratch)
        )
