"""Store imported captures. The latest good capture of a URL is its page; others are history."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy import Connection

from clustering.settings import Basis
from crawler.ingest.analyzer import AnalysisTask, collect_analysis_results, run_analysis_tasks
from crawler.ingest.responses import GoneUrl, XhrCapture
from crawler.items import Capture, SkippedUrl
from crawler.store.database import Database
from crawler.store.history import RunKind, format_precise_timestamp
from crawler.store.reading import read_page_digests
from crawler.store.sites import (
    MIN_MAIN_SITE_PAGES,
    SettingChanges,
    ensure_site_ids,
    list_sites,
    resolve_settings,
    set_third_party,
    update_settings,
)
from crawler.store.writing import (
    AnalyzedCapture,
    compute_digest,
    finish_run,
    get_capture_site,
    record_imported_responses,
    write_pages,
)
from crawler.system.batches import BATCH_BYTES, iter_batches
from crawler.system.console import format_count
from crawler.system.workers import Workers

# Larger transactions cost less for each page, and hold more pages in memory.
_TRANSACTION_BYTES = 8 * BATCH_BYTES
_TRANSACTION_ITEMS = 2000
# A host with a page or two is third-party if the import's largest site has this many times more.
_THIRD_PARTY_SIZE_RATIO = 4
_MAX_LISTED_REASONS = 3
_XHR_RESPONSE = "the response to a script's request for a stored page"


@dataclass
class ImportSummary:
    pages: Counter[str] = field(default_factory=Counter)  # readable captures, by site
    added: int = 0
    replaced: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason

    def format_skip_reasons(self) -> str:
        reasons = self.skipped.most_common(_MAX_LISTED_REASONS)
        parts = [f"{reason}: {count:,}" for reason, count in reasons]
        return "; ".join(parts + ["..."] * (len(self.skipped) > len(parts)))

    def __str__(self) -> str:
        sites = format_count(len(self.pages), "site") if len(self.pages) != 1 else min(self.pages)
        parts = [f"Imported {format_count(self.added, 'new page')} of {sites}"]
        if self.replaced:
            parts.append(f"{self.replaced:,} replaced by a later capture")
        if stored_count := self.pages.total() - self.added - self.replaced:
            parts.append(f"{stored_count:,} already stored")
        if self.skipped:
            parts.append(f"{self.skipped.total():,} skipped ({self.format_skip_reasons()})")
        return ", ".join(parts)


class _Version(NamedTuple):
    captured_at: str  # empty if unknown
    digest: int
    is_xhr: bool

    @classmethod
    def from_capture(cls, capture: Capture) -> Self:
        captured_at = format_precise_timestamp(capture.captured_at) if capture.captured_at else ""
        return cls(captured_at, compute_digest(capture.page), isinstance(capture, XhrCapture))

    def supersedes(self, stored: "_Version") -> bool:
        if self.is_xhr != stored.is_xhr:
            return stored.is_xhr
        if self.captured_at and stored.captured_at and self.captured_at != stored.captured_at:
            return self.captured_at > stored.captured_at
        return self.digest != stored.digest


@dataclass
class _SiteState:
    basis: Basis | None
    versions: dict[str, _Version]  # the current one of each URL
    submitted_urls: set[str] = field(default_factory=set)  # sent to analysis by this import


@dataclass
class _Transaction:
    pages: list[AnalyzedCapture] = field(default_factory=list)
    history: dict[str, list[Capture]] = field(default_factory=lambda: defaultdict(list))  # by site
    skipped: list[SkippedUrl] = field(default_factory=list)
    item_count: int = 0
    byte_count: int = 0


def import_captures(
    store: Database,
    captures: Iterable[Capture | SkippedUrl],
    workers: Workers | None = None,
    changes: SettingChanges | None = None,
    *,
    accept_identical: bool = False,
) -> ImportSummary:
    """Store `captures` as one run, with the setting `changes`. If none is readable, write nothing.

    Unless `accept_identical` is set, this raises `InterstitialError` as `finish_run` does.
    """
    summary = _Importer(store, workers or Workers(), changes or {}).import_all(captures)
    if summary.pages:
        finish_run(store, summary.pages, run_kind=RunKind.IMPORT, accept_identical=accept_identical)
    return summary


class _Importer:
    def __init__(self, store: Database, workers: Workers, changes: SettingChanges) -> None:
        self._store, self._workers, self._changes = store, workers, changes
        self._summary = ImportSummary()
        self._sites: dict[str, _SiteState] = {}
        self._captures_by_task: dict[int, Capture] = {}
        self._transaction = _Transaction()
        # Written last, because the page of such a URL may still be in analysis.
        self._gone_urls: dict[str, list[tuple[str, datetime]]] = defaultdict(list)

    def import_all(self, items: Iterable[Capture | SkippedUrl]) -> ImportSummary:
        batches = iter_batches(self._iter_sized_tasks(items))
        for tasks, future in self._workers.iter_futures(run_analysis_tasks, batches):
            results = collect_analysis_results(tasks, future, self._workers)
            for task, result in zip(tasks, results, strict=True):
                capture = self._captures_by_task.pop(id(task))
                if result.analysis is None:
                    self._add_skipped(
                        SkippedUrl(capture.page.url, result.skip_reason, capture.site)
                    )
                elif not self._add_if_outdated(capture):
                    is_xhr = isinstance(capture, XhrCapture)
                    self._add_page(AnalyzedCapture(capture, result.analysis, is_xhr))
        if self._summary.pages:
            self._commit_transaction(is_last=True)
            for name in self._summary.pages:
                update_settings(self._store, name, self._changes)
            self._update_third_party_flags()
        return self._summary

    def _iter_sized_tasks(
        self, items: Iterable[Capture | SkippedUrl]
    ) -> Iterator[tuple[AnalysisTask, int]]:
        for item in items:
            if isinstance(item, SkippedUrl):
                self._add_skipped(item)
                continue
            site = self._load_site(get_capture_site(item))
            # While another capture of the URL may be in analysis, it is too early to compare.
            if item.page.url in site.submitted_urls or not self._add_if_outdated(item):
                site.submitted_urls.add(item.page.url)
                task = AnalysisTask(item.page, site.basis)
                self._captures_by_task[id(task)] = item
                yield task, len(item.page.body)

    def _load_site(self, name: str) -> _SiteState:
        if name not in self._sites:
            self._sites[name] = _SiteState(
                resolve_settings(self._store, name, self._changes).basis,
                {row[0]: _Version(*row[1:]) for row in read_page_digests(self._store, name)},
            )
        return self._sites[name]

    def _add_if_outdated(self, capture: Capture) -> bool:
        """Return whether `capture` leaves the stored page current; if so, add it to the history."""
        name = get_capture_site(capture)
        stored = self._sites[name].versions.get(capture.page.url)
        if stored is None or (version := _Version.from_capture(capture)).supersedes(stored):
            return False
        if version.is_xhr != stored.is_xhr:
            self._add_skipped(SkippedUrl(capture.page.url, _XHR_RESPONSE, capture.site))
        else:
            self._summary.pages[name] += 1
            self._transaction.history[name].append(capture)
            self._count_item(len(capture.page.body))
        return True

    def _add_page(self, item: AnalyzedCapture) -> None:
        name, page = get_capture_site(item.capture), item.capture.page
        versions = self._sites[name].versions
        self._summary.pages[name] += 1
        self._summary.replaced += page.url in versions
        self._summary.added += page.url not in versions
        versions[page.url] = _Version.from_capture(item.capture)
        self._transaction.pages.append(item)
        self._count_item(len(page.body))

    def _add_skipped(self, item: SkippedUrl) -> None:
        self._summary.skipped[item.reason] += 1
        if isinstance(item, GoneUrl):
            self._gone_urls[get_capture_site(item)].append((item.url, item.captured_at))
        self._transaction.skipped.append(item)
        self._count_item(0)

    def _count_item(self, byte_count: int) -> None:
        transaction = self._transaction
        transaction.item_count += 1
        transaction.byte_count += byte_count
        is_full = (
            transaction.byte_count >= _TRANSACTION_BYTES
            or transaction.item_count >= _TRANSACTION_ITEMS
        )
        if is_full and self._summary.pages:
            self._commit_transaction(is_last=False)

    def _commit_transaction(self, is_last: bool) -> None:
        transaction, self._transaction = self._transaction, _Transaction()
        gone_urls = self._gone_urls if is_last else {}

        def write_history(connection: Connection) -> None:
            names = transaction.history.keys() | (gone_urls.keys() & self._summary.pages.keys())
            for name, site_id in ensure_site_ids(connection, names).items():
                captures = transaction.history.get(name, [])
                record_imported_responses(connection, site_id, captures, gone_urls.get(name, []))

        # The check for interstitials waits for `finish_run`, as a later capture may replace one.
        write_pages(
            self._store,
            transaction.pages,
            transaction.skipped,
            write_history,
            run_kind=RunKind.IMPORT,
            accept_identical=True,
        )

    def _update_third_party_flags(self) -> None:
        sites = [site for site in list_sites(self._store) if site.name in self._summary.pages]
        max_page_count = max(site.page_count for site in sites)
        third_party_names = {
            site.name
            for site in sites
            if site.page_count < MIN_MAIN_SITE_PAGES
            and site.page_count * _THIRD_PARTY_SIZE_RATIO <= max_page_count
            # A small site that an earlier command stored as a main site stays one.
            and (
                site.is_third_party or len(self._sites[site.name].submitted_urls) >= site.page_count
            )
        }
        flagged_names = {site.name for site in sites if site.is_third_party}
        set_third_party(self._store, third_party_names, True)
        set_third_party(self._store, flagged_names - third_party_names, False)
