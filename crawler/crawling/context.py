"""The state that the components of one crawl share: when to request the next URL, and to stop."""

import asyncio
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import msgspec

from clustering.pages import Page
from clustering.settings import Basis
from crawler.crawling.analyzer import BatchAnalyzer
from crawler.crawling.bans import MIN_FAILURE_STREAK, BanDetector
from crawler.crawling.checkpoint import CheckpointWriter
from crawler.crawling.entries import FrontierEntry
from crawler.crawling.frontier import Frontier
from crawler.crawling.options import CrawlOptions
from crawler.crawling.outcomes import OutcomeRecorder
from crawler.crawling.page_scan import PageScanner
from crawler.crawling.scope import Scope
from crawler.crawling.sitemaps import Sitemap, parse_sitemap
from crawler.crawling.state import CrawlState, read_crawl_state
from crawler.crawling.stats import CrawlStats
from crawler.crawling.summary import CrawlError, CrawlSummary, StopReason
from crawler.ingest.analyzer import AnalysisResult, AnalysisTask
from crawler.store.database import Database
from crawler.store.frontier import UrlSource, UrlState, read_frontier
from crawler.store.reading import page_rows
from crawler.store.sites import find_site
from crawler.system.console import Progress, format_count
from crawler.system.workers import Workers

# The maximum of requests whose outcome is not in the store, and which a crash therefore repeats.
_MAX_UNWRITTEN_REQUESTS = 192
# Beyond this many pages the order matters little, and prioritizing costs as much as parsing.
_MAX_PRIORITIZED_PAGES = 3000
# A prioritized crawl runs ahead of its analysis by at most this fraction of its pages.
_MAX_LOOKAHEAD_FRACTION = 1 / 16
# For --until-stable: more finds rarer templates, and takes longer.
_STABLE_PAGE_COUNT = 100
_MIN_REPORTED_PAUSE_SECONDS = 2
_DROPPED_REASON = "dropped by a Scrapy middleware or item pipeline"


@dataclass(frozen=True)
class CrawlResources:
    store: Database
    workers: Workers
    progress: Progress
    basis: Basis | None
    lease_lost: threading.Event
    cluster_filter: Callable[[str], bool] | None = None  # for --cluster


class CrawlContext:
    """`retry_times` is the value of Scrapy's RETRY_TIMES."""

    def __init__(self, options: CrawlOptions, resources: CrawlResources, retry_times: int) -> None:
        self.state = state = read_crawl_state(resources.store, options.site) or CrawlState()
        # A refresh must not replace rendered pages with their unrendered source.
        state.is_rendered = state.is_rendered or options.render
        self.options = replace(options, render=state.is_rendered)
        self.scope, self.stats = Scope(options, resources.cluster_filter), CrawlStats()
        # The retries of one URL alone are no evidence of a ban.
        self.ban_detector = BanDetector(max(MIN_FAILURE_STREAK, retry_times + 2))
        self._checkpoint = CheckpointWriter(resources.store, options, self._copy_state)
        self.frontier = Frontier(self.scope, self._checkpoint, state.ignored_parameters)
        self.outcomes = OutcomeRecorder(
            self.scope, self.frontier, self._checkpoint, self.ban_detector, self.stats, state
        )
        self.error: BaseException | None = None
        # Called when a request may have become possible, or `error` has been set.
        self.on_change: Callable[[], None] = lambda: None
        self.is_probing = False
        self._resources, self._analyzer = resources, BatchAnalyzer(resources.workers)
        self._crawl_id = secrets.token_hex(8)
        self._close_reason = ""
        self._is_drained = False  # the frontier had no entry at the last attempt
        self._restore(resources.store)
        resources.progress.start_step(f"Crawling {options.site}")

    def _restore(self, store: Database) -> None:
        site = find_site(store, self.options.site)
        pages = page_rows(store, site.id) if site else []
        self.stats.page_count, self._checkpoint.has_pages = len(pages), bool(pages)
        self.frontier.link_queue.sketch.stable_page_count = self.state.stable_page_count
        self._update_priority()
        if site:
            rows = read_frontier(store, site.id)
            self.frontier.restore(rows, pages, self.options.refresh)
            stored_rows = [row for row in rows if row.state in (UrlState.STORED, UrlState.STALE)]
            if stored_rows:  # a start URL is the least likely to have been removed
                probe_row = max(stored_rows, key=lambda row: row.source == UrlSource.START)
                self.ban_detector.probe_url = probe_row.url

    def _copy_state(self) -> CrawlState:
        return msgspec.structs.replace(
            self.state,
            ignored_parameters=frozenset(self.frontier.trap_filter.ignored_parameters),
            stable_page_count=self.frontier.link_queue.sketch.stable_page_count,
        )

    @property
    def needs_new_pages(self) -> bool:
        max_pages = self.options.max_pages
        is_full = 0 < max_pages <= self.stats.page_count + self.outcomes.open_new_count
        return not is_full and not self._is_stable

    @property
    def _is_stable(self) -> bool:
        stable_page_count = self.frontier.link_queue.sketch.stable_page_count
        return self.options.until_stable and stable_page_count >= _STABLE_PAGE_COUNT

    def dequeue_entry(self) -> FrontierEntry | None:
        """Return the next entry to request, now open, or None if none may be requested yet."""
        open_count = len(self.outcomes.open_entries)
        is_backlogged = (
            open_count + self._checkpoint.unwritten_request_count >= _MAX_UNWRITTEN_REQUESTS
        )
        self._checkpoint.write_if_due(self._handle_write, is_urgent=is_backlogged)
        self._is_drained = False
        if is_backlogged or self.error or self.ban_detector.needs_probe or self.is_probing:
            return None
        self._update_priority()
        is_prioritized = self.frontier.link_queue.is_prioritized
        lookahead = max(self.options.concurrency, self.stats.page_count * _MAX_LOOKAHEAD_FRACTION)
        if is_prioritized and open_count >= lookahead:
            return None
        awaits_sitemap = is_prioritized and self.outcomes.open_sitemap_count > 0
        entry = self.frontier.pop_entry(new_pages=self.needs_new_pages, links=not awaits_sitemap)
        if entry:
            self.outcomes.open_entry(entry)
        self._is_drained = not entry
        return entry

    def _update_priority(self) -> None:
        options = self.options
        is_sample = options.max_pages and self.stats.page_count < _MAX_PRIORITIZED_PAGES
        if not options.until_stable and (not is_sample or options.clusters):
            self.frontier.link_queue.disable_priority()

    def start_probe(self) -> bool:
        """Return whether to request `ban_detector.probe_url` now, which sets `is_probing`."""
        is_due = self.ban_detector.needs_probe and not self.outcomes.open_entries
        if not is_due or self.is_probing or self.error:
            return False
        if not self.ban_detector.probe_url:
            self.fail_as_blocked(self.ban_detector.reason)
            return False
        self.is_probing = True
        return True

    def resume_when_idle(self) -> bool:
        """Clean up while no request is in progress. Return whether the crawl has more to do."""
        frontier, dropped_entries = self.frontier, list(self.outcomes.open_entries)
        frontier.exclude_offers(_DROPPED_REASON)
        for entry in dropped_entries:
            self.outcomes.record_exclusion(entry, _DROPPED_REASON)
        has_released = self._is_drained and self.needs_new_pages and frontier.release_deferred()
        if dropped_entries or has_released or self.is_probing:
            self._is_drained = self.is_probing = False
            asyncio.get_running_loop().call_soon(self.on_change)
        return not self.error and not self._is_drained

    def analyze_page(self, page: Page) -> asyncio.Future[AnalysisResult]:
        """Return the future analysis of `page`, with its `PageScan`."""
        is_prioritized = self.frontier.link_queue.is_prioritized
        scanner = PageScanner(self._crawl_id, is_prioritized, self.options.has_credentials)
        return self._analyzer.submit(AnalysisTask(page, self._resources.basis, scanner))

    def parse_sitemap(self, body: bytes, url: str) -> asyncio.Future[Sitemap]:
        return asyncio.wrap_future(self._resources.workers.submit(_parse_sitemap, (body, url)))

    def run_periodic_tasks(self, pause_seconds: float) -> None:
        """Check the lease, write a due batch and show progress, with the throttle's pause."""
        if self._resources.lease_lost.is_set():
            self.fail(CrawlError(f"another pagekin has taken over the crawl of {self.scope.site}"))
        self._checkpoint.write_if_due(self._handle_write)
        stats, remaining_count = self.stats, self.frontier.queued_count
        note = format_count(stats.page_count, "page")
        note += f", {format_count(remaining_count, 'URL')} queued"
        if max_pages := self.options.max_pages:
            allowed_count = max(max_pages - stats.page_count, 0) + self.frontier.stale_count
            remaining_count = min(remaining_count, allowed_count)
        if pause_seconds > _MIN_REPORTED_PAUSE_SECONDS:
            note += f", pausing {pause_seconds:.0f} s for the site"
        total = stats.fetched_count + remaining_count
        self._resources.progress.update(stats.fetched_count, total, note)

    def _handle_write(self) -> None:
        self.error = self.error or self._checkpoint.error
        self.on_change()

    def fail(self, error: BaseException) -> None:
        """Stop the crawl. `build_summary` raises the first `error`."""
        self.error = self.error or error
        self.on_change()

    def fail_as_blocked(self, reason: str) -> None:
        self.outcomes.reopen_redirected_entries()
        if not self.stats.page_count:
            self.fail(self._build_no_page_error(reason))
            return
        stored = format_count(self.stats.page_count, "page")
        self.fail(
            CrawlError(
                f"{self.scope.site} is blocking the crawl, or is down ({reason}). The store has"
                f" {stored} of it: run the command again later, with a longer --delay"
            )
        )

    @contextmanager
    def capture_error(self) -> Iterator[None]:
        """Stop the crawl on an exception, which Scrapy would only log."""
        try:
            yield
        except Exception as error:
            self.fail(error)

    def close(self, reason: str) -> None:
        """Write what is left. `reason` is Scrapy's close reason; only the first call counts."""
        if self._close_reason:
            return
        self._close_reason, self.on_change = reason, lambda: None
        is_finished = not self.error and reason != "shutdown"
        redirected_count = sum(bool(e.stored_page) for e in self.ban_detector.redirected_entries)
        has_valid_page = self.stats.changed_count or self.stats.unchanged_count
        if is_finished and redirected_count > 1 and not has_valid_page:
            self.fail_as_blocked(self.ban_detector.reason)  # too few pages to need a probe
        elif is_finished:
            self.outcomes.remove_moved_pages()
        discard = self._resources.lease_lost.is_set()
        self._checkpoint.close(discard=discard, is_finished=is_finished and not self.error)

    def build_summary(self) -> CrawlSummary:
        """Return the summary of the closed crawl, or raise the error that ended it."""
        stats, frontier = self.stats, self.frontier
        if error := self._checkpoint.error or self.error:
            raise error
        has_results = stats.fetched_count or stats.gone_count
        if not stats.page_count or (stats.start_error and not has_results):
            skip_reason = next(iter(frontier.count_skip_reasons()), "its start URL leads to none")
            is_closed = self._close_reason != "finished"
            raise self._build_no_page_error(self._close_reason if is_closed else skip_reason)
        return CrawlSummary(
            self.scope.site,
            self._get_stop_reason(),
            self._close_reason,
            stats,
            frontier.count_skip_reasons(),
            frontier.queued_count + len(self.outcomes.open_entries),
            frontier.link_queue.sketch.stable_page_count,
            needs_rendering=not self.options.render and stats.shell_count * 2 > stats.page_count,
        )

    def _get_stop_reason(self) -> StopReason:
        if self._close_reason != "finished":
            return StopReason.CLOSED
        if not self.frontier.queued_count:
            return StopReason.EXHAUSTED
        return StopReason.STABLE if self._is_stable else StopReason.PAGE_LIMIT

    def _build_no_page_error(self, reason: str) -> CrawlError:
        reason = self.stats.start_error or reason
        return CrawlError(f"no page of {self.scope.site} could be fetched: {reason}")


def _parse_sitemap(arguments: tuple[bytes, str]) -> Sitemap:
    return parse_sitemap(*arguments)
