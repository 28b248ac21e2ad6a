"""A Scrapy add-on that stores and analyzes every page that a project's own spiders fetch.

ADDONS = {"crawler.addon.Addon": 500}
"""

import asyncio
import logging
import os
import queue
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from clustering.runtime.urls import normalize_url
from crawler.crawling.captures import build_capture
from crawler.ingest.writer import import_captures
from crawler.items import Capture, SkippedUrl
from crawler.store.opening import open_store

logger = logging.getLogger(__name__)

_DEFAULT_STORE = "pagekin.db"
# Bounds the memory of pages that wait for analysis; when it is reached, the crawl waits.
_MAX_QUEUE_SIZE = 64
# Pages are committed at least this often, which bounds what SIGKILL loses.
_COMMIT_SECONDS = 30
_POLL_SECONDS = 0.2


class Addon:
    """Reads PAGEKIN_DB and PAGEKIN_ACCEPT_IDENTICAL. It listens to signals, and sets nothing."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._queue: queue.Queue[Capture | SkippedUrl] = queue.Queue(_MAX_QUEUE_SIZE)
        self._writer: Future[None] | None = None
        self._is_closing = False
        self._close_task: asyncio.Task[None] | None = None
        crawler.signals.connect(self.start_writer, signals.spider_opened)
        crawler.signals.connect(self.enqueue_response, signals.response_received)
        crawler.signals.connect(self.stop_writer, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if hasattr(crawler.spider, "build_probe_request"):
            raise NotConfigured("pagekin's own spider stores its pages itself")
        return cls(crawler)

    def start_writer(self) -> None:
        db = self._crawler.settings["PAGEKIN_DB"] or os.environ.get("PAGEKIN_DB", _DEFAULT_STORE)
        executor = ThreadPoolExecutor(1)
        self._writer = executor.submit(self._write_captures, db)
        executor.shutdown(wait=False)

    def enqueue_response(self, response: Response, request: Request) -> None:
        url = normalize_url("", response.url)
        if not url or url.endswith("/robots.txt") or not self._writer:
            return
        capture = build_capture(url, response, request)
        while not self._writer.done():
            with suppress(queue.Full):
                self._queue.put(capture, timeout=_POLL_SECONDS)
                return
        if not self._close_task:  # the store has failed, and further pages would be lost
            closing = self._crawler.engine.close_spider_async(reason="pagekin_error", error=True)
            self._close_task = asyncio.create_task(closing)

    async def stop_writer(self) -> None:
        self._is_closing = True
        try:
            if self._writer:
                await asyncio.wrap_future(self._writer)
        except Exception as error:
            logger.error("Pages could not be stored: %s", error)

    def _write_captures(self, db: str) -> None:
        stats = self._crawler.stats
        accept_identical = self._crawler.settings.getbool("PAGEKIN_ACCEPT_IDENTICAL")
        with open_store(db, create=True) as store:
            while not (self._is_closing and self._queue.empty()):
                summary = import_captures(
                    store, self._read_queue(), accept_identical=accept_identical
                )
                stats.inc_value("pagekin/new_page_count", summary.added)
                stats.inc_value("pagekin/changed_page_count", summary.replaced)
                stats.inc_value("pagekin/skipped_count", summary.skipped.total())

    def _read_queue(self) -> Iterator[Capture | SkippedUrl]:
        """Yield captures until the next commit is due or the spider has closed."""
        deadline = time.monotonic() + _COMMIT_SECONDS
        while time.monotonic() < deadline and not (self._is_closing and self._queue.empty()):
            with suppress(queue.Empty):
                yield self._queue.get(timeout=_POLL_SECONDS)
