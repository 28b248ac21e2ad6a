"""Crawl many sites side by side. A site's lease keeps it to one process at a time."""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace

from clustering.errors import PagekinError
from crawler.crawling.options import CrawlOptions
from crawler.crawling.summary import CrawlSummary
from crawler.failures import SiteFailure, catch_site_failure
from crawler.spiders.configuration import build_settings, merge_settings
from crawler.spiders.site import crawl_site
from crawler.store.database import Database
from crawler.store.leases import LeaseHeldError
from crawler.store.opening import get_worker_store
from crawler.store.sites import SettingChanges
from crawler.system.console import Progress, format_count, log_message
from crawler.system.workers import WorkerDiedError, Workers

_LEASE_RETRY_SECONDS = 1.0


@dataclass(frozen=True)
class _SiteTask:
    store_location: str = field(repr=False)
    options: CrawlOptions
    changes: SettingChanges
    delay_seconds: float = 0.0

    def run(self) -> CrawlSummary | SiteFailure | None:
        """Return the crawl's result, or None if another process holds the site's lease."""
        time.sleep(self.delay_seconds)
        return catch_site_failure(self.options.site, self._crawl_site)

    def _crawl_site(self) -> CrawlSummary | None:
        store = get_worker_store(self.store_location)
        try:
            return crawl_site(store, self.options, Workers(), Progress(), self.changes)
        except LeaseHeldError:
            return None


def crawl_in_pool(
    store: Database,
    plans: Sequence[CrawlOptions],
    workers: Workers,
    progress: Progress,
    changes: SettingChanges,
    sites_at_once: int | None,
) -> list[CrawlSummary | SiteFailure]:
    """Return the result of each of `plans`. A site whose lease is held is retried until free."""
    _check_shared_settings(plans[0])
    progress.start_step("Crawling sites")
    queue = deque(_SiteTask(store.location, plan, changes) for plan in plans)
    running: dict[Future[CrawlSummary | SiteFailure | None], _SiteTask] = {}
    results: dict[str, CrawlSummary | SiteFailure] = {}
    while queue or running:
        while queue and len(running) < min(workers.count, sites_at_once or workers.count):
            task = queue.popleft()
            running[workers.submit(_SiteTask.run, task)] = task
        for future in wait(running, _LEASE_RETRY_SECONDS, FIRST_COMPLETED).done:
            task = running.pop(future)
            try:
                result = future.result()
            except WorkerDiedError as error:
                result = SiteFailure(task.options.site, str(error))
            if result is None:
                queue.append(replace(task, delay_seconds=_LEASE_RETRY_SECONDS))
                continue
            results[task.options.site] = result
            for line in [str(result)] if isinstance(result, SiteFailure) else result.format_lines():
                log_message(line)
        note = f"{len(results):,} of {format_count(len(plans), 'site')}"
        progress.update(len(results), len(plans), note)
    return [results[plan.site] for plan in plans]


def _check_shared_settings(options: CrawlOptions) -> None:
    """Raise PagekinError if the Scrapy settings in `options` are invalid for several sites."""
    settings = build_settings(options)
    if any("%(site)s" not in str(uri) for uri in settings.getdict("FEEDS")):
        raise PagekinError("with several sites, each file in the setting FEEDS needs %(site)s")
    is_restricted = settings["HTTPAUTH_USER"] and settings["HTTPAUTH_DOMAIN"]
    if merge_settings(options, settings).has_credential_settings and not is_restricted:
        raise PagekinError(
            "the settings DEFAULT_REQUEST_HEADERS and HTTPAUTH_USER would send credentials to"
            " every site: crawl one at a time"
        )
