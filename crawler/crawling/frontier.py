"""The frontier of a running crawl: every known URL, and the order in which to request them.

    discover_url -> offered -> push_entry -> queued -> pop_entry -> set_state

An offered entry is on its way through Scrapy's spider middlewares, which may drop its request.
"""

from collections import Counter, deque
from collections.abc import Iterable, Sequence

from clustering.runtime.links import UNSAFE_LINK_REASON
from clustering.runtime.urls import parse_page_url
from crawler.crawling.checkpoint import CheckpointWriter
from crawler.crawling.entries import FrontierEntry
from crawler.crawling.page_scan import PageLinks
from crawler.crawling.priority import LinkQueue
from crawler.crawling.scope import MAX_URL_LENGTH, OFF_SITE_REASON, Scope, is_nested_endlessly
from crawler.crawling.traps import TrapFilter
from crawler.store.frontier import PENDING_REASON, FrontierRow, UrlSource, UrlState
from crawler.store.keys import compute_key, compute_page_key
from crawler.store.reading import PageRow

MAX_SITEMAP_DEPTH = 5  # the protocol has one level of indexes

_RETRIED_STATES = (UrlState.PENDING, UrlState.EXCLUDED, UrlState.FAILED)
_SKIPPED_STATES = (UrlState.EXCLUDED, UrlState.DEFERRED)
# Sitemaps can list millions of URLs, so further ones are read only below this many queued URLs.
_MAX_QUEUED_FOR_SITEMAPS = 100_000
# Trades memory against computing a known link's key again.
_MAX_CACHED_URLS = 2_000_000


class Frontier:
    def __init__(
        self, scope: Scope, checkpoint: CheckpointWriter, ignored_parameters: Iterable[str] = ()
    ) -> None:
        self.link_queue: LinkQueue = LinkQueue()
        self.trap_filter = TrapFilter(ignored_parameters)
        self.queued_count = 0
        self._scope, self._checkpoint = scope, checkpoint
        self._entries: dict[int, FrontierEntry] = {}
        self._entries_by_url: dict[str, FrontierEntry | None] = {}
        self._stored_pages: dict[int, PageRow] = {}
        self._suspected_urls: set[str] = set()
        self._offered: dict[FrontierEntry, list[int]] = {}  # with further link contexts
        self._new_offers: list[FrontierEntry] = []
        self._deferred: dict[FrontierEntry, None] = {}
        self._urgent_queue: deque[FrontierEntry] = deque()  # start URLs, redirects and retries
        self._stale_queue: deque[FrontierEntry] = deque()
        self._sitemap_queue: deque[FrontierEntry] = deque()

    @property
    def stale_count(self) -> int:
        return len(self._stale_queue)

    def count_skip_reasons(self) -> Counter[str]:
        """Return how many URLs each rule leaves out."""
        entries = self._entries.values()
        return Counter(e.skip_reason for e in entries if e.skip_reason and not e.is_default_sitemap)

    def restore(self, rows: Sequence[FrontierRow], pages: Sequence[PageRow], refresh: bool) -> None:
        """Resume an earlier crawl. With `refresh`, continue an unfinished refresh or start one."""
        self._stored_pages = {
            compute_page_key(page.url): page for page in pages if "//" in page.url
        }
        starts_refresh = refresh and all(row.state != UrlState.STALE for row in rows)
        for key, url, link_context, source, state in rows:
            entry = FrontierEntry(key, url, link_context, UrlSource(source), UrlState(state))
            if not self._register_restored_entry(entry):
                continue
            if starts_refresh:
                self.set_state(entry, UrlState.STALE if entry.stored_page else UrlState.PENDING)
            self._restore_entry(entry, refresh)
        for key in self._stored_pages.keys() - self._entries.keys() if starts_refresh else ():
            self.discover_url(self._stored_pages[key].url, UrlSource.LINK, state=UrlState.STALE)
        for entry in self.take_new_offers():
            self.push_entry(entry)

    def _register_restored_entry(self, entry: FrontierEntry) -> bool:
        """Index `entry` by its URL's current key. Return False if another entry has that key."""
        has_changed_key = "%" in entry.url or "=" in entry.url  # since version 0.1.0, possibly
        key = compute_page_key(entry.url) if has_changed_key and not entry.is_sitemap else entry.key
        entry.stored_page = self._stored_pages.get(key)
        if self._entries.setdefault(key, entry) is entry:
            return True
        if entry.state != UrlState.NO_PAGE:
            self.set_state(entry, UrlState.NO_PAGE)
        return False

    def _restore_entry(self, entry: FrontierEntry, refresh: bool) -> None:
        if entry.stored_page:
            self.trap_filter.restore_page(entry.url)
        if entry.state in _RETRIED_STATES or (refresh and entry.is_stale):
            self._offer_entry(entry)
        elif entry.state == UrlState.DEFERRED:
            entry.skip_reason = "a duplicate, trap or file in an earlier crawl"
            if self._scope.is_allowed_link(entry.url):
                self._offer_entry(entry)

    def is_start_url(self, url: str) -> bool:
        """Return whether `url`, which may lack a scheme, was a start URL of an earlier crawl."""
        entry = self._entries.get(compute_page_key(f"https:{url}" if url[:2] == "//" else url))
        return entry is not None and entry.source == UrlSource.START

    def discover_url(
        self,
        url: str,
        source: UrlSource,
        link_context: int = 0,
        *,
        state: UrlState = UrlState.PENDING,
        allow_offsite: bool = False,
    ) -> FrontierEntry | None:
        """Return the entry of `url`, offering it if it is new, or None if it is on another site."""
        is_sitemap = source == UrlSource.SITEMAP
        is_known_site = self._scope.is_on_site if is_sitemap else self._scope.is_in_domain
        if not allow_offsite and not is_known_site(url):
            self._checkpoint.add_skipped_url(url, OFF_SITE_REASON)
            return None
        location, parameters = parse_page_url(url)
        # A sitemap URL may turn out to be a page, which then needs an entry of its own.
        key = compute_key(f"sitemap {location}" if is_sitemap else location, parameters)
        if entry := self._entries.get(key):
            self._update_source(entry, source)
            return entry
        stored_page = self._stored_pages.get(key)
        url = stored_page.url if stored_page else url
        entry = self._entries[key] = FrontierEntry(
            key, url, link_context, source, state, stored_page
        )
        self._checkpoint.add_entry(entry)
        self._offer_entry(entry)
        return entry

    def _update_source(self, entry: FrontierEntry, source: UrlSource) -> None:
        """Keep the higher source, except that among links, one unsafe link overrules the rest."""
        is_link = max(source, entry.source) <= UrlSource.LINK
        if is_link and UrlSource.UNSAFE_LINK in (source, entry.source):
            source = UrlSource.UNSAFE_LINK
        else:
            source = max(source, entry.source)
        if source == entry.source:
            return
        entry.source = source
        self._checkpoint.add_entry(entry)
        moves_queue = source in (UrlSource.START, UrlSource.UNSAFE_LINK)
        if entry.state in _SKIPPED_STATES or (moves_queue and self._withdraw_entry(entry)):
            self._deferred.pop(entry, None)
            self._offer_entry(entry)

    def discover_links(self, links: PageLinks, *, is_suspected_trap: bool) -> None:
        """Discover a page's `links`. Most are known, and cost one lookup."""
        known = self._entries_by_url
        if len(known) > _MAX_CACHED_URLS:
            known.clear()
        for url in links.unsafe_urls:
            if (entry := known.get(url)) and entry.source != UrlSource.UNSAFE_LINK:
                self._update_source(entry, UrlSource.UNSAFE_LINK)
        for url, link_context in links.contexts:
            if url not in known:
                self._discover_link(url, link_context, links, is_suspected_trap)
            elif entry := known[url]:
                self._add_link_context(entry, link_context)
        urls = sorted(links.urls.difference(known))
        if not is_suspected_trap:
            urls += sorted((links.urls & self._suspected_urls) - links.filter_urls)
        for url in urls:
            self._discover_link(url, 0, links, is_suspected_trap)

    def _discover_link(
        self, url: str, link_context: int, links: PageLinks, is_suspected_trap: bool
    ) -> None:
        if is_suspected_trap or url in links.filter_urls:
            source = UrlSource.SUSPECTED_TRAP
            self._suspected_urls.add(url)
        else:
            source = UrlSource.LINK
            self._suspected_urls.discard(url)
        source = UrlSource.UNSAFE_LINK if url in links.unsafe_urls else source
        self._entries_by_url[url] = self.discover_url(url, source, link_context)

    def _add_link_context(self, entry: FrontierEntry, link_context: int) -> None:
        if entry in self._offered:
            self._offered[entry].append(link_context)
        else:
            self.link_queue.add_context(entry, link_context)

    def _offer_entry(self, entry: FrontierEntry) -> None:
        if reason := self._check_entry(entry):
            self.exclude_entry(entry, reason)
            return
        entry.skip_reason = ""
        if entry.state in _SKIPPED_STATES:
            self.set_state(entry, UrlState.PENDING, PENDING_REASON)
        self._offered[entry] = []
        self._new_offers.append(entry)

    def _check_entry(self, entry: FrontierEntry) -> str:
        """Return the reason of the rule that excludes `entry`, or an empty string."""
        url, scope = entry.url, self._scope
        if len(url) > MAX_URL_LENGTH:
            return f"a URL longer than {MAX_URL_LENGTH:,} characters"
        if entry.is_sitemap:
            is_too_deep = entry.link_context > MAX_SITEMAP_DEPTH
            return f"a sitemap below {MAX_SITEMAP_DEPTH} levels of indexes" * is_too_deep
        reason = scope.check_site(url)
        if not reason and entry.source < UrlSource.START:
            reason = scope.check_filters(url)
        if reason or entry.source > UrlSource.LINK or scope.is_allowed_link(url):
            return reason
        if entry.source == UrlSource.UNSAFE_LINK or scope.is_unsafe_url(url):
            return UNSAFE_LINK_REASON
        return "an endlessly nested path" * is_nested_endlessly(url)

    def take_new_offers(self) -> list[FrontierEntry]:
        """Return the entries offered since the last call that have not been pushed."""
        entries, self._new_offers = self._new_offers, []
        return [entry for entry in entries if entry in self._offered]

    def exclude_offers(self, reason: str) -> None:
        """Exclude every entry that was offered and not pushed."""
        for entry in self._offered:
            self.exclude_entry(entry, reason)
        self._offered.clear()

    def push_entry(self, entry: FrontierEntry) -> bool:
        """Queue an offered `entry`. Return False for any other."""
        if (link_contexts := self._offered.pop(entry, None)) is None:
            return False
        entry.is_dequeued = False
        self.queued_count += 1
        is_start = entry.source == UrlSource.START
        if entry.is_stale:
            (self._stale_queue.appendleft if is_start else self._stale_queue.append)(entry)
        elif is_start:
            self._urgent_queue.append(entry)
        elif entry.is_sitemap:
            self._sitemap_queue.append(entry)
        else:
            self.link_queue.add(entry, entry.link_context)
            for link_context in link_contexts:
                self.link_queue.add_context(entry, link_context)
        return True

    def _withdraw_entry(self, entry: FrontierEntry) -> bool:
        """Remove `entry` from the offers or the queues. Return whether it was in either."""
        if entry.is_dequeued:
            return self._offered.pop(entry, None) is not None
        entry.is_dequeued = True  # `pop_entry` passes over it
        self.queued_count -= 1
        return True

    def requeue_entry(self, entry: FrontierEntry) -> None:
        """Queue `entry` ahead of the links."""
        entry.is_dequeued = False
        self.queued_count += 1
        if entry.stored_page:
            self._stale_queue.appendleft(entry)
        else:
            self._urgent_queue.append(entry)

    def follow_redirect(
        self, entry: FrontierEntry, url: str, *, allow_offsite: bool
    ) -> FrontierEntry | None:
        """Queue the `url` that `entry` redirects to. Return None if it is done or excluded."""
        chain = (*entry.redirect_chain, entry.key)
        source = UrlSource.LINK if entry.source == UrlSource.SITEMAP_ENTRY else entry.source
        target = self.discover_url(url, source, entry.link_context, allow_offsite=allow_offsite)
        if not target or not (self._withdraw_entry(target) or target.key in chain):
            return None
        if not target.stored_page or target.key in chain:
            target.url = url
        target.redirect_chain, target.is_in_robots_txt = chain, entry.is_in_robots_txt
        self.set_state(target, UrlState.STALE if target.is_stale else UrlState.PENDING)
        self.requeue_entry(target)
        return target

    def pop_entry(self, *, new_pages: bool, links: bool = True) -> FrontierEntry | None:
        """Return the next entry to request, if any.

        Without `new_pages`, it is a stored page. Without `links`, it is not from the link queue.
        """
        while entry := self._pop_queues(new_pages, links):
            if not entry.is_dequeued and self._withdraw_entry(entry) and self._admit_entry(entry):
                return entry
        return None

    def _pop_queues(self, new_pages: bool, links: bool) -> FrontierEntry | None:
        if new_pages and self._urgent_queue:
            return self._urgent_queue.popleft()
        if self._stale_queue:
            return self._stale_queue.popleft()
        if not new_pages:
            return None
        page_count = self.queued_count - len(self._sitemap_queue)
        if self._sitemap_queue and page_count < _MAX_QUEUED_FOR_SITEMAPS:
            return self._sitemap_queue.popleft()
        return self.link_queue.pop() if links else None

    def _admit_entry(self, entry: FrontierEntry) -> bool:
        """Apply what the trap filter has learned since `entry` was discovered."""
        if entry.is_retry:
            return True
        if self.is_filterable(entry) and (reason := self.trap_filter.get_skip_reason(entry)):
            self._deferred[entry], entry.skip_reason = None, reason
            self.set_state(entry, UrlState.DEFERRED, reason)
            return False
        self.trap_filter.record_request(entry)
        return True

    def is_filterable(self, entry: FrontierEntry) -> bool:
        """Return whether the trap filter applies to `entry`."""
        is_plain_link = entry.source <= UrlSource.LINK and not entry.redirect_chain
        is_new_link = is_plain_link and not entry.stored_page
        return is_new_link and not self._scope.is_allowed_link(entry.url)

    def release_deferred(self) -> bool:
        """Queue the deferred entries whose reason no longer holds. Return whether any was."""
        initial_count = self.queued_count
        for entry in list(self._deferred):
            if not self.trap_filter.is_reason_valid(entry, entry.skip_reason):
                del self._deferred[entry]
                self._offer_entry(entry)
                self.push_entry(entry)
        return self.queued_count > initial_count

    def set_state(self, entry: FrontierEntry, state: UrlState, reason: str = "") -> None:
        """Set the state of `entry`. A `reason` is listed by `pagekin skipped`."""
        entry.state = state
        self._checkpoint.add_entry(entry)
        if reason and not entry.is_default_sitemap:
            self._checkpoint.add_skipped_url(entry.url, reason)

    def exclude_entry(self, entry: FrontierEntry, reason: str) -> None:
        entry.skip_reason = reason
        self.link_queue.record_result(entry, None)
        self.set_state(entry, UrlState.STORED if entry.is_stale else UrlState.EXCLUDED, reason)
