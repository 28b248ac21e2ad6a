"""Crawl sites into the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from crawler.crawling.options import CrawlOptions
from crawler.crawling.summary import CrawlSummary
from crawler.system.console import Progress, log_message
from crawler.system.workers import Workers, get_worker_count, preload_modules, start_workers

if TYPE_CHECKING:
    from crawler.failures import SiteFailure
    from crawler.store.database import Database
    from crawler.store.sites import SettingChanges

SITES_AT_ONCE = 8  # each takes a process of about 100 MB
_CRAWLER_MODULES = ("crawler.spiders.site", "crawler.handlers", "crawler.middlewares.credentials")


def crawl_sites(
    store: "Database",
    plans: Sequence[CrawlOptions],
    workers: Workers,
    progress: Progress,
    changes: "SettingChanges",
    sites_at_once: int | None = None,
) -> "list[CrawlSummary | SiteFailure]":
    """Return the result of each of `plans`. With a single plan, its failure is raised instead."""
    if not plans:
        return []
    if len(plans) > 1:
        from crawler.services.site_pool import crawl_in_pool

        return crawl_in_pool(store, plans, workers, progress, changes, sites_at_once)
    from crawler.spiders.site import crawl_site

    summary = crawl_site(store, plans[0], workers, progress, changes)
    for line in summary.format_lines():
        log_message(line)
    return [summary]


@contextmanager
def start_crawl_workers(
    plans: Sequence[CrawlOptions], dask: str | None, sites_at_once: int | None
) -> Iterator[Workers]:
    """Yield a worker pool. A polite crawl mostly waits, so many sites get more than the cores."""
    if plans:
        preload_modules(*_CRAWLER_MODULES)
    count = max(get_worker_count(), min(len(plans), sites_at_once or SITES_AT_ONCE))
    with start_workers(dask, count) as workers:
        yield workers
