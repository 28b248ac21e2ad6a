"""The scheduler: the frontier in the store, which survives SIGKILL, unlike Scrapy's JOBDIR."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Protocol, Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from clustering.runtime.urls import normalize_url
from crawler.crawling.context import CrawlContext
from crawler.crawling.entries import ENTRY_META_KEY, FrontierEntry
from crawler.store.frontier import UrlSource

_CONDITIONAL_HEADERS = ("If-None-Match", "If-Modified-Since")
# Meta keys that hold for one URL, and so must not pass to the target of a redirect.
_URL_META_KEYS = ("allow_offsite", "dont_obey_robotstxt", "retry_times", "max_retry_times")


class FrontierSpider(Protocol):
    """What the scheduler needs of its spider."""

    context: CrawlContext
    parse: Callable[..., object]

    def build_request(self, entry: FrontierEntry) -> Request: ...

    def build_probe_request(self) -> Request: ...


class FrontierScheduler(BaseScheduler):
    """Deduplicates and orders requests by their frontier entries.

    A request stays in memory with whatever the middlewares put on it. The store has only its
    entry, from which a later crawl builds a new request.
    """

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(FrontierSpider, crawler.spider)
        self._context = self._spider.context
        self._requests: dict[FrontierEntry, Request] = {}
        self._other_requests: deque[Request] = deque()  # those with a callback of their own
        self._close_task: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._context.on_change = self._wake_engine

    def has_pending_requests(self) -> bool:
        return bool(self._other_requests)  # the spider checks the frontier on `spider_idle`

    def enqueue_request(self, request: Request) -> bool:
        entry = request.meta.get(ENTRY_META_KEY)
        if entry in self._context.outcomes.open_entries:
            return self._reenqueue_request(entry, request)
        if entry and entry.url == request.url:
            return self._push_request(entry, request)
        if request.method == "GET" and request.callback in (None, self._spider.parse):
            url = normalize_url("", request.url)  # a user's middleware made this request
            entry = self._context.frontier.discover_url(url, UrlSource.LINK) if url else None
            return entry is not None and self._push_request(
                entry, self._bind_request(request, entry)
            )
        request.meta.pop(ENTRY_META_KEY, None)
        self._other_requests.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._other_requests:
            return self._other_requests.popleft()
        if self._context.start_probe():
            return self._spider.build_probe_request()
        if not (entry := self._context.dequeue_entry()):
            return None
        request = self._requests.pop(entry, None) or self._spider.build_request(entry)
        if request.url != entry.url and not request.meta.get("is_rewritten"):
            request = request.replace(url=entry.url)
        if entry.stored_page and entry.is_stale and not self._context.options.render:
            validators = entry.stored_page.etag, entry.stored_page.last_modified
            request.headers.update(
                {k: v for k, v in zip(_CONDITIONAL_HEADERS, validators, strict=True) if v}
            )
        request.meta["dequeued_redirect_times"] = request.meta.get("redirect_times", 0)
        self._crawler.stats.inc_value("scheduler/dequeued")
        return request

    def _push_request(self, entry: FrontierEntry, request: Request) -> bool:
        is_pushed = self._context.frontier.push_entry(entry)
        if is_pushed:
            self._requests[entry] = request
            self._crawler.stats.inc_value("scheduler/enqueued")
        return is_pushed

    def _reenqueue_request(self, entry: FrontierEntry, request: Request) -> bool:
        """Enqueue the redirect, retry or rewritten `request` that a downloader middleware made."""
        meta, outcomes = request.meta, self._context.outcomes
        if meta.get("redirect_times", 0) == meta["dequeued_redirect_times"]:
            if request.url != entry.url:  # as for a fetching service's API
                meta["is_rewritten"] = meta["allow_offsite"] = True
                meta["dont_obey_robotstxt"] = not self._context.scope.is_on_site(request.url)
            outcomes.record_retry(entry)
            self._requests[entry] = request
            return True
        with self._context.capture_error():
            if target := outcomes.record_redirect(entry, request.url, meta["redirect_reasons"][-1]):
                for key in (*_URL_META_KEYS, "is_rewritten"):
                    meta.pop(key, None)
                for name in _CONDITIONAL_HEADERS:
                    request.headers.pop(name, None)
                self._requests[target] = self._bind_request(request, target)
                return True
        return False

    def _bind_request(self, request: Request, entry: FrontierEntry) -> Request:
        """Return `request` with the URL, callbacks and meta keys of `entry`."""
        template = self._spider.build_request(entry)
        meta = request.meta | template.meta
        return request.replace(
            url=entry.url, meta=meta, callback=template.callback, errback=template.errback
        )

    def _wake_engine(self) -> None:
        engine = self._crawler.engine
        if not self._context.error:
            # The engine polls only every 5 s, and has no public method that makes it poll now.
            if engine._slot:
                engine._slot.nextcall.schedule()
        elif not self._close_task:
            closing = engine.close_spider_async(reason="failed", mode="fast", error=True)
            self._close_task = asyncio.create_task(closing)
