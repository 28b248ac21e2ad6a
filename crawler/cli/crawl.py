"""`pagekin crawl`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from crawler.crawling.options import CrawlOptions
from crawler.options.common import (
    add_settings_options,
    dask_option,
    db_option,
    sites_at_once_option,
)
from crawler.options.crawl import add_crawl_options

if TYPE_CHECKING:
    from crawler.crawling.summary import CrawlSummary
    from crawler.failures import SiteFailure


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@db_option
@add_crawl_options
@sites_at_once_option
@dask_option
@add_settings_options
def crawl(
    urls: Sequence[str],
    db: str,
    crawling: CrawlOptions,
    sites_at_once: int | None,
    dask: str | None,
    changes: Mapping[str, Any],
) -> None:
    """Fetch a site's pages into the store, or resume an earlier crawl.

    A URL needs no scheme. A file of URLs, of one site or of many, can replace it.
    """
    from crawler.crawling.plans import plan_crawls
    from crawler.services.crawl import crawl_sites, start_crawl_workers
    from crawler.system.console import show_progress

    plans = plan_crawls(urls, crawling)
    with start_crawl_workers(plans, dask, sites_at_once) as workers:
        from crawler.store.opening import open_store

        with open_store(db, create=True) as store, show_progress() as progress:
            results = crawl_sites(store, plans, workers, progress, changes, sites_at_once)
            if len(results) > 1:
                _report_sites(results)


def _report_sites(results: "Sequence[CrawlSummary | SiteFailure]") -> None:
    """Print a row for each site, and raise PagekinError if any has failed."""
    from crawler.failures import SiteFailure, raise_failures
    from crawler.system.tables import print_table

    rows = (
        (r.site, "", "", f"failed: {r.reason}")
        if isinstance(r, SiteFailure)
        else (r.site, f"{r.stats.page_count:,}", f"{r.stats.new_count:,}", r.stop_reason.value)
        for r in results
    )
    print_table(("site", "pages", "new", "ending"), rows)
    raise_failures(results)
