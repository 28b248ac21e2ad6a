"""Acquire what a crawl needs: the site's lease, its settings and its `--cluster` filter."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from clustering.errors import PagekinError
from crawler.crawling.context import CrawlResources
from crawler.crawling.options import CrawlOptions
from crawler.store.database import Database
from crawler.store.leases import hold_lease
from crawler.store.sites import SettingChanges, find_site, resolve_settings, update_settings
from crawler.system.console import Progress
from crawler.system.workers import Workers

if TYPE_CHECKING:
    from clustering.runtime.link_filter import LinkFilter


@contextmanager
def open_crawl(
    store: Database,
    options: CrawlOptions,
    workers: Workers,
    progress: Progress,
    changes: SettingChanges,
) -> Iterator[tuple[CrawlOptions, CrawlResources]]:
    """Yield `options`, with any further start URLs, and the resources. Then store `changes`."""
    basis = resolve_settings(store, options.site, changes).basis
    with hold_lease(store, f"crawling {options.site}") as lease_lost:
        resources = CrawlResources(store, workers, progress, basis, lease_lost)
        if options.clusters:
            link_filter = _learn_cluster_filter(options, resources)
            options = replace(options, start_urls=(*options.start_urls, *link_filter.start_urls))
            resources = replace(resources, cluster_filter=link_filter.should_follow)
        yield options, resources
        update_settings(store, options.site, changes)


def _learn_cluster_filter(options: CrawlOptions, resources: CrawlResources) -> "LinkFilter":
    from clustering.wrappers.routes import learn_link_filter
    from crawler.job import load_site_result

    store, workers, progress = resources.store, resources.workers, resources.progress
    site = find_site(store, options.site)
    if not site or not site.page_count:
        raise PagekinError(f"--cluster needs a sample of {options.site}: run without it first")
    result = load_site_result(store, site, workers, progress)
    selected_ids = [result.find_cluster(name).id for name in options.clusters]
    cluster_ids = [placement.cluster for placement in result.placements]
    return learn_link_filter(result.open_pages(workers, progress), cluster_ids, selected_ids)
