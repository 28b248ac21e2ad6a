"""What the outcome of each request means for the frontier and the store."""

from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus

from clustering.runtime.urls import get_site_name, normalize_url, split_url
from crawler.crawling.bans import CHALLENGE_REASON, BanDetector, is_site_error
from crawler.crawling.checkpoint import CheckpointWriter
from crawler.crawling.entries import FrontierEntry
from crawler.crawling.frontier import Frontier
from crawler.crawling.page_scan import PageScan
from crawler.crawling.scope import Scope, is_https_upgrade
from crawler.crawling.sitemaps import Sitemap
from crawler.crawling.state import CrawlState
from crawler.crawling.stats import CrawlStats
from crawler.crawling.summary import SiteMovedError
from crawler.crawling.traps import DUPLICATE_REASON
from crawler.ingest.analyzer import AnalysisResult
from crawler.items import Capture, SkippedUrl
from crawler.store.frontier import UrlSource, UrlState
from crawler.store.keys import compute_page_key
from crawler.store.writing import AnalyzedCapture, compute_digest

_PERMANENT_REDIRECT_STATUSES = (301, 308)
_GONE_STATUSES = (404, 410)


class OutcomeRecorder:
    """Opens each entry that is requested, and closes it exactly once."""

    def __init__(
        self,
        scope: Scope,
        frontier: Frontier,
        checkpoint: CheckpointWriter,
        ban_detector: BanDetector,
        stats: CrawlStats,
        state: CrawlState,
    ) -> None:
        self.open_entries: set[FrontierEntry] = set()
        self.open_new_count = 0  # open entries that may add a page
        self.open_sitemap_count = 0
        self._scope, self._frontier, self._checkpoint = scope, frontier, checkpoint
        self._ban_detector, self._stats, self._state = ban_detector, stats, state
        # Pages on their way through the item pipelines, by URL.
        self._analyzed_pages: dict[str, tuple[FrontierEntry, AnalyzedCapture]] = {}
        self._moved_entries: set[FrontierEntry] = set()

    def open_entry(self, entry: FrontierEntry) -> None:
        # Under the site's other scheme or host name, a link would only redirect.
        origin, site_origin = split_url(entry.url)[0], self._state.origin
        is_as_linked = entry.source < UrlSource.START and not entry.redirect_chain
        is_alias = site_origin not in ("", origin) and get_site_name(origin) == self._scope.site
        if is_alias and is_as_linked and not entry.stored_page:
            entry.url = site_origin + entry.url[len(origin) :]
        self.open_entries.add(entry)
        self.open_new_count += not entry.stored_page
        self.open_sitemap_count += entry.is_sitemap

    def _close_entry(self, entry: FrontierEntry, state: UrlState, reason: str = "") -> None:
        self._frontier.set_state(entry, state, reason)
        self._checkpoint.count_request()
        self.open_entries.remove(entry)
        self.open_new_count -= not entry.stored_page
        self.open_sitemap_count -= entry.is_sitemap

    def record_response(
        self, entry: FrontierEntry, status: int, capture: Capture | SkippedUrl
    ) -> Capture | None:
        """Return the capture if it needs analysis, which leaves `entry` open."""
        stored_page = entry.stored_page if entry.is_stale else None
        if isinstance(capture, Capture):
            if not stored_page or compute_digest(capture.page) != stored_page.digest:
                return capture
            self._record_unchanged_page(entry, stored_page.url)
        elif stored_page and status == HTTPStatus.NOT_MODIFIED:
            self._record_unchanged_page(entry, stored_page.url)
        elif is_site_error(status):
            self.record_failure(entry, capture.reason)
        else:
            self.record_no_page(entry, capture.reason, is_file=status == HTTPStatus.OK)
            if status in _GONE_STATUSES:
                self._remove_page(entry)
        return None

    def record_analysis(
        self, entry: FrontierEntry, capture: Capture, result: AnalysisResult
    ) -> bool:
        """Discover the page's links. Return whether `store_page` should follow."""
        scan: PageScan = result.scan
        frontier = self._frontier
        if result.analysis is None:
            self.record_no_page(entry, result.skip_reason)
            return False
        if scan.is_challenge:
            self._ban_detector.record_failure(CHALLENGE_REASON)
            self.record_failure(entry, CHALLENGE_REASON)
            return False
        self._ban_detector.record_success(entry)
        is_duplicate = frontier.trap_filter.is_duplicate_page(entry.url, scan.content)
        if is_duplicate and frontier.is_filterable(entry):
            entry.skip_reason = DUPLICATE_REASON
            frontier.link_queue.record_result(entry, None)
            self._close_entry(entry, UrlState.DEFERRED, DUPLICATE_REASON)
            return False
        links = scan.links
        has_new_data = frontier.trap_filter.record_page(
            entry, scan.content, links.urls - links.filter_urls
        )
        if scan.structure is not None and not entry.stored_page:
            frontier.link_queue.record_result(entry, scan.structure)
        is_suspected_trap = not has_new_data and entry.source < UrlSource.SITEMAP_ENTRY
        frontier.discover_links(links, is_suspected_trap=is_suspected_trap)
        self._stats.shell_count += scan.is_shell
        page = AnalyzedCapture(replace(capture, site=self._scope.site), result.analysis)
        self._analyzed_pages[entry.url] = entry, page
        return True

    def store_page(self, url: str) -> None:
        """Store the page at `url` that `record_analysis` accepted. Other URLs are ignored."""
        if url not in self._analyzed_pages:
            return
        entry, page = self._analyzed_pages.pop(url)
        stored_page, stats = entry.stored_page, self._stats
        is_origin_source = entry.source == UrlSource.START or not self._state.origin
        if is_origin_source and get_site_name(url) == self._scope.site:
            self._state.origin = split_url(url)[0]
        if not stored_page:
            stats.new_count += 1
            stats.page_count += 1
        elif compute_digest(page.capture.page) == stored_page.digest:
            stats.unchanged_count += 1
        else:
            stats.changed_count += 1
        if stored_page and stored_page.url != url:  # as after a move to HTTPS
            self._checkpoint.add_gone_url(stored_page.url)
        self._moved_entries.discard(entry)
        self._checkpoint.add_page(page)
        self._close_entry(entry, UrlState.STORED)

    def record_sitemap(self, entry: FrontierEntry, sitemap: Sitemap) -> Iterator[FrontierEntry]:
        """Yield the new entries that `sitemap` lists, and then close `entry`."""
        frontier, site = self._frontier, get_site_name(entry.url)
        depth = entry.link_context + 1 if entry.is_sitemap else 1
        for url in sitemap.sitemap_urls:
            is_same_site = get_site_name(url) == site
            frontier.discover_url(url, UrlSource.SITEMAP, depth, allow_offsite=is_same_site)
        yield from frontier.take_new_offers()
        for url in sitemap.page_urls:
            frontier.discover_url(url, UrlSource.SITEMAP_ENTRY)
            yield from frontier.take_new_offers()
        self._close_entry(entry, UrlState.NO_PAGE, sitemap.error)

    def record_redirect(
        self, entry: FrontierEntry, location: str, status: object
    ) -> FrontierEntry | None:
        """Close `entry`, and return the entry of `location` if that is to be requested next."""
        url = normalize_url("", location)
        is_permanent = status in _PERMANENT_REDIRECT_STATUSES
        if not url:
            self.record_no_page(entry, "redirects to an invalid URL")
            return None
        if is_permanent and entry.stored_page:
            self._moved_entries.add(entry)
        is_same_site = get_site_name(url) == get_site_name(entry.url)
        allow_offsite = entry.is_sitemap and (entry.is_in_robots_txt or is_same_site)
        if not allow_offsite and not self._scope.is_on_site(url):
            self._record_offsite_redirect(entry, url, is_permanent)
            return None
        self._ban_detector.record_redirect(entry, url, is_permanent=is_permanent)
        if compute_page_key(url) == entry.key:
            self._moved_entries.discard(entry)
            self._close_entry(entry, entry.state)
        else:
            self._close_without_page(entry, "redirect")
        return self._frontier.follow_redirect(entry, url, allow_offsite=allow_offsite)

    def _record_offsite_redirect(self, entry: FrontierEntry, url: str, is_permanent: bool) -> None:
        if entry.source == UrlSource.START and is_https_upgrade(entry.url, url):
            raise SiteMovedError(url)
        self._stats.record_start_error(
            entry, f"it redirects to another site, {url.partition('?')[0]}"
        )
        if entry.stored_page:  # a login page may be on another site
            self._ban_detector.record_redirect(entry, url, is_permanent=is_permanent)
            self._stats.record_failure(entry, "redirects to another site")
            self._close_without_page(entry, "redirects to another site")
        else:
            self.record_no_page(entry, "redirects to another site")

    def record_retry(self, entry: FrontierEntry) -> None:
        entry.is_retry = True
        self._close_entry(entry, entry.state)
        self._frontier.requeue_entry(entry)

    def record_failure(self, entry: FrontierEntry, reason: str) -> None:
        """Close `entry` after a failure that the next crawl retries."""
        self._stats.record_failure(entry, reason)
        self._frontier.link_queue.record_result(entry, None)
        self._close_entry(entry, UrlState.STORED if entry.stored_page else UrlState.FAILED, reason)

    def record_no_page(self, entry: FrontierEntry, reason: str, *, is_file: bool = False) -> None:
        """Close `entry` after a response that is not a page, and would not be one next time."""
        self._ban_detector.record_success()
        self._stats.record_failure(entry, reason)
        self._frontier.link_queue.record_result(entry, None)
        self._frontier.trap_filter.record_no_page(entry, is_file)
        self._close_without_page(entry, reason)

    def record_exclusion(self, entry: FrontierEntry, reason: str) -> None:
        """Close `entry`, which a middleware kept from being requested or stored."""
        self._analyzed_pages.pop(entry.url, None)
        self._stats.record_start_error(entry, reason)
        self._close_entry(entry, entry.state)
        self._frontier.exclude_entry(entry, reason)

    def reopen_redirected_entries(self) -> None:
        """Make the next crawl retry the URLs that a blocking site redirected to one target."""
        for entry in self._ban_detector.redirected_entries:
            self._frontier.set_state(
                entry, UrlState.STALE if entry.stored_page else UrlState.FAILED
            )

    def remove_moved_pages(self) -> None:
        """Remove the pages that redirect permanently, once that is known not to be a ban."""
        for entry in self._moved_entries:
            self._remove_page(entry)
        self._moved_entries.clear()

    def _record_unchanged_page(self, entry: FrontierEntry, stored_url: str) -> None:
        self._ban_detector.record_success(entry)
        self._stats.unchanged_count += 1
        self._checkpoint.add_unchanged_url(stored_url)
        self._close_entry(entry, UrlState.STORED)

    def _close_without_page(self, entry: FrontierEntry, reason: str) -> None:
        self._close_entry(entry, UrlState.STORED if entry.stored_page else UrlState.NO_PAGE, reason)

    def _remove_page(self, entry: FrontierEntry) -> None:
        if entry.stored_page:
            self._checkpoint.add_gone_url(entry.stored_page.url)
            entry.stored_page = None
            self._frontier.set_state(entry, UrlState.NO_PAGE)
            self._stats.gone_count += 1
            self._stats.page_count -= 1
