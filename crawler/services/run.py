"""`run` and `demo`: crawl or import, then the post-crawl job, then the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crawler.crawling.options import CrawlOptions
from crawler.crawling.plans import is_crawl_source, plan_crawls
from crawler.failures import SiteFailure, raise_failures
from crawler.job import ANALYSIS_MODULES
from crawler.services.crawl import crawl_sites, start_crawl_workers
from crawler.services.outputs import Outputs, write_outputs
from crawler.store.opening import open_store
from crawler.store.sites import SettingChanges, filter_main_sites, list_sites
from crawler.system.console import log_message, show_progress
from crawler.system.workers import Workers, preload_modules, start_workers

# The port is part of a site's name, so with a constant one a second demo finds its earlier crawl.
_DEMO_PORT = 8641


@dataclass(frozen=True)
class Sources:
    plans: Sequence[CrawlOptions] = ()
    paths: Sequence[Path] = ()
    base_url: str | None = None
    sites_at_once: int | None = None
    accept_identical: bool = False

    @classmethod
    def from_arguments(
        cls,
        arguments: Sequence[str],
        options: CrawlOptions,
        base_url: str | None,
        sites_at_once: int | None,
    ) -> "Sources":
        """Sort `arguments` into crawls with `options` and paths to import."""
        plans = plan_crawls(list(filter(is_crawl_source, arguments)), options)
        paths = [Path(argument) for argument in arguments if not is_crawl_source(argument)]
        return cls(plans, paths, base_url, sites_at_once, options.accept_identical)


def run_demo(db: str, directory: Path) -> Outputs:
    """Serve the demo site on loopback, crawl it into `db`, and write its outputs."""
    from crawler.demo import serve_demo

    preload_modules(*ANALYSIS_MODULES)
    with start_workers() as workers, serve_demo(_DEMO_PORT) as url:
        log_message(f"Serving a seed shop with a journal and a forum at {url}")
        return _run_pipeline(Sources([CrawlOptions((url,), delay=0)]), db, directory, workers, {})


def run_sources(
    sources: Sources, db: str, directory: Path, changes: SettingChanges, dask: str | None
) -> Outputs:
    """Store the pages of `sources` in `db`, and write the outputs of their sites only."""
    preload_modules(*ANALYSIS_MODULES)
    with start_crawl_workers(sources.plans, dask, sources.sites_at_once) as workers:
        return _run_pipeline(sources, db, directory, workers, changes)


def _run_pipeline(
    sources: Sources, db: str, directory: Path, workers: Workers, changes: SettingChanges
) -> Outputs:
    imported_names: set[str] = set()
    with open_store(db, create=True) as store, show_progress() as progress:
        if sources.paths:
            from crawler.services.imports import import_paths

            imported = import_paths(
                store,
                sources.paths,
                sources.base_url,
                workers,
                progress,
                changes,
                accept_identical=sources.accept_identical,
            )
            log_message(str(imported))
            imported_names.update(imported.pages)
        crawls = crawl_sites(
            store, sources.plans, workers, progress, changes, sources.sites_at_once
        )
        failures = [crawl for crawl in crawls if isinstance(crawl, SiteFailure)]
        crawled_names = {crawl.site for crawl in crawls if not isinstance(crawl, SiteFailure)}
        stored_sites = list_sites(store)
        sites = filter_main_sites(
            [site for site in stored_sites if site.name in imported_names - crawled_names]
        )
        sites += [site for site in stored_sites if site.name in crawled_names]
        if not sites:
            raise_failures(failures)
        return write_outputs(store, sites, directory, workers, progress, failures)
