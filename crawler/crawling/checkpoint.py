"""Write a crawl's results in batches, each in one transaction.

A page, its links and its frontier state commit together, so a crawl may be killed at any moment.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection

from crawler.crawling.entries import FrontierEntry
from crawler.crawling.options import CrawlOptions
from crawler.crawling.state import CrawlState, write_crawl_state
from crawler.items import SkippedUrl
from crawler.store.database import Database
from crawler.store.frontier import FrontierRow, write_frontier
from crawler.store.sites import ensure_site_ids
from crawler.store.writing import (
    AnalyzedCapture,
    finish_run,
    mark_pages_gone,
    mark_pages_unchanged,
    write_pages,
)
from crawler.system.batches import BATCH_PAGES

# Longer makes fuller packs on a slow crawl, and leaves more to fetch again after a crash.
_MAX_BATCH_SECONDS = 5
_MAX_BATCH_BYTES = 8 * 2**20


@dataclass
class _Batch:
    pages: list[AnalyzedCapture] = field(default_factory=list)
    skipped_urls: list[SkippedUrl] = field(default_factory=list)
    gone_urls: list[str] = field(default_factory=list)
    unchanged_urls: list[str] = field(default_factory=list)
    entries: set[FrontierEntry] = field(default_factory=set)
    request_count: int = 0
    byte_count: int = 0


class CheckpointWriter:
    """`get_state` returns the `CrawlState` to write with each batch."""

    def __init__(
        self, store: Database, options: CrawlOptions, get_state: Callable[[], CrawlState]
    ) -> None:
        self.has_pages = False  # nothing is written until the site has a page
        self.error: Exception | None = None
        self._store, self._site, self._get_state = store, options.site, get_state
        self._accept_identical = options.accept_identical
        self._batch = _Batch()
        self._executor = ThreadPoolExecutor(1)
        self._writing_count = 0  # the requests of the batch that is being written
        self._written_at = float("-inf")
        self._is_closed = False

    @property
    def unwritten_request_count(self) -> int:
        return self._writing_count + self._batch.request_count if self.has_pages else 0

    def add_entry(self, entry: FrontierEntry) -> None:
        self._batch.entries.add(entry)

    def count_request(self) -> None:
        self._batch.request_count += 1

    def add_skipped_url(self, url: str, reason: str) -> None:
        self._batch.skipped_urls.append(SkippedUrl(url, reason, self._site))

    def add_page(self, page: AnalyzedCapture) -> None:
        self.has_pages = True
        self._batch.pages.append(page)
        self._batch.byte_count += len(page.capture.page.body)

    def add_gone_url(self, url: str) -> None:
        self._batch.gone_urls.append(url)

    def add_unchanged_url(self, url: str) -> None:
        self._batch.unchanged_urls.append(url)

    def write_if_due(self, on_written: Callable[[], None], *, is_urgent: bool = False) -> None:
        """Start writing the batch in a thread, unless a write is in progress."""
        batch = self._batch
        if self._writing_count or self._is_closed or not (batch.request_count and self.has_pages):
            return
        is_full = batch.request_count >= BATCH_PAGES or batch.byte_count >= _MAX_BATCH_BYTES
        if is_urgent or is_full or time.monotonic() - self._written_at > _MAX_BATCH_SECONDS:

            def finish_write(_: object) -> None:
                self._writing_count, self._written_at = 0, time.monotonic()
                on_written()

            self._writing_count = batch.request_count
            future = asyncio.get_running_loop().run_in_executor(self._executor, self._take_batch())
            future.add_done_callback(finish_write)

    def close(self, *, discard: bool, is_finished: bool) -> None:
        """Write the last batch, unless `discard`. `is_finished` ends the store's current run."""
        was_open, self._is_closed = not self._is_closed, True
        if was_open and self.has_pages and not discard:
            if self._batch.entries:
                self._executor.submit(self._take_batch())
            if is_finished:
                finish = partial(
                    finish_run, self._store, [self._site], accept_identical=self._accept_identical
                )
                self._executor.submit(self._run_write, finish)
        self._executor.shutdown()

    def _take_batch(self) -> Callable[[], None]:
        batch, self._batch = self._batch, _Batch()
        rows = sorted(entry.build_row() for entry in batch.entries)
        return partial(self._run_write, partial(self._write_batch, batch, rows, self._get_state()))

    def _run_write(self, write: Callable[[], object]) -> None:
        if self.error is None:  # a later batch would complete pages whose links were lost
            try:
                write()
            except Exception as error:
                self.error = error

    def _write_batch(self, batch: _Batch, rows: list[FrontierRow], state: CrawlState) -> None:
        def write_crawl_rows(connection: Connection) -> None:
            site_id = ensure_site_ids(connection, [self._site])[self._site]
            write_frontier(connection, site_id, rows)
            mark_pages_gone(connection, site_id, batch.gone_urls)
            mark_pages_unchanged(connection, site_id, batch.unchanged_urls)
            write_crawl_state(connection, self._site, state)

        write_pages(
            self._store,
            batch.pages,
            batch.skipped_urls,
            write_crawl_rows,
            accept_identical=self._accept_identical,
        )
