"""`changes`: the items that were added, removed or changed since an earlier crawl or import."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from clustering.schemas.changes import (
    ItemChange,
    find_changes,
    needs_other_pages,
    remove_volatile_fields,
)
from clustering.schemas.snapshots import Snapshot
from clustering.schemas.typed_items import LISTING_TYPES
from crawler.exports.tables import check_table_output, select_format, write_rows
from crawler.job import SiteResult, iter_site_results
from crawler.services.snapshots import SiteHistory
from crawler.store.history import PageChange, PageStatus, list_runs, read_page_changes
from crawler.store.opening import open_store
from crawler.store.sites import select_sites
from crawler.system.console import format_count, log_message, show_progress
from crawler.system.workers import start_workers

_TABLE_COLUMNS = dict.fromkeys(("url", "change", "type", "field", "old", "new"), str)
_MAX_LISTED_FIELD_COUNT = 8


@dataclass(frozen=True)
class ChangeOptions:
    since: datetime | None = None  # None for each site's previous run
    type_names: Sequence[str] = ()
    field_names: Sequence[str] = ()
    includes_volatile: bool = False
    output_path: Path | None = None
    output_format: str | None = None


def write_changes(
    db: str, site: str | None, options: ChangeOptions, dask: str | None = None
) -> int:
    """Write the changes of `site`, or of every site, and return their number."""
    output_format = select_format(options.output_path, options.output_format)
    check_table_output(options.output_path, output_format)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db))
        workers = stack.enter_context(start_workers(dask))
        progress = stack.enter_context(show_progress())
        changes = []
        for result in iter_site_results(store, select_sites(store, site), workers, progress):
            progress.start_step("Comparing pages")
            has_all_fields = options.includes_volatile or bool(options.field_names)
            history = SiteHistory(result, workers, progress, has_all_fields)
            changes += compare_site(history, options)
    rows = iter_change_rows(changes, is_table=output_format != "jsonl")
    write_rows(rows, options.output_path, output_format, _TABLE_COLUMNS)
    return len(changes)


def compare_site(history: SiteHistory, options: ChangeOptions) -> list[ItemChange]:
    """Return the changes of one site that `options` selects, ordered by URL."""
    result = history.result
    runs = list_runs(result.store, result.site.id)
    baseline = options.since or next(iter(runs[-2:-1]), None)
    if baseline is None:
        log_message(f"{result.site.name}: no earlier crawl or import to compare with.")
        return []
    pages: dict[PageStatus, list[PageChange]] = {status: [] for status in PageStatus}
    for page in read_page_changes(result.store, result.site.id, baseline):
        pages[page.status].append(page)
    differing = pages[PageStatus.CHANGED] + pages[PageStatus.ADDED] + pages[PageStatus.GONE]
    pairs = list(history.read_snapshots([(page.old, page.new) for page in differing]))
    unchanged, unfetched = (
        _read_latest(history, pages[status] if needs_other_pages(pairs) else [])
        for status in (PageStatus.UNCHANGED, PageStatus.NOT_FETCHED)
    )
    changes, ignored_counts = find_changes(pairs, unchanged, unfetched), Counter[str]()
    if not options.includes_volatile and not options.field_names:
        fetched = pages[PageStatus.CHANGED] + pages[PageStatus.UNCHANGED]
        changes, ignored_counts = remove_volatile_fields(changes, _count_clusters(result, fetched))
    if not options.includes_volatile and not options.type_names:
        changes = _remove_listings(result, changes, ignored_counts)
    changes = sorted(_select_changes(changes, options), key=lambda change: change.snapshot.url)
    _log_summary(result.site.name, changes, len(pages[PageStatus.NOT_FETCHED]), ignored_counts)
    return changes


def _read_latest(history: SiteHistory, pages: Sequence[PageChange]) -> list[Snapshot]:
    pairs = history.read_snapshots([(None, page.new) for page in pages])
    return [pair.new for pair in pairs if pair.new]


def _count_clusters(result: SiteResult, pages: Iterable[PageChange]) -> Counter[str]:
    """Return how many of `pages` each cluster has, by its name."""
    page_ids = {page.new.page_id for page in pages}
    names = {cluster.id: cluster.name for cluster in result.analysis.clusters}
    placements = (
        p for row, p in zip(result.rows, result.placements, strict=True) if row.id in page_ids
    )
    return Counter(names.get(placement.cluster or "", "") for placement in placements)


def _remove_listings(
    result: SiteResult, changes: Iterable[ItemChange], ignored_counts: Counter[str]
) -> list[ItemChange]:
    """Return `changes` without the listings that only repeat what the site's detail pages show."""
    mappings = filter(None, (candidate.item for candidate in result.build_candidates().candidates))
    has_details = any(mapping.type not in LISTING_TYPES for mapping in mappings)
    kept = []
    for change in changes:
        if has_details and change.snapshot.type in LISTING_TYPES:
            ignored_counts["listings"] += 1
        else:
            kept.append(change)
    return kept


def _select_changes(changes: Iterable[ItemChange], options: ChangeOptions) -> Iterator[ItemChange]:
    for change in changes:
        if options.type_names and change.snapshot.type not in options.type_names:
            continue
        if not options.field_names:
            yield change
        elif fields := _select_fields(change, options.field_names):
            yield ItemChange(change.change, change.snapshot, fields)


def _select_fields(change: ItemChange, names: Sequence[str]) -> dict[str, Any]:
    """Return the fields with one of `names` in their dotted name. An attribute hides a field."""
    own_names = set(names) & change.snapshot.values.keys()
    return {
        name: value
        for name, value in change.fields.items()
        if any(f".{selected}." in f".{name}." for selected in names)
        and not (name.startswith("fields.") and name.removeprefix("fields.") in own_names)
    }


def _log_summary(
    site_name: str, changes: Sequence[ItemChange], unfetched_count: int, ignored: Counter[str]
) -> None:
    counts = Counter(change.change for change in changes)
    parts = [f"{count:,} {name}" for name, count in sorted(counts.items())]
    message = f"{site_name}: {', '.join(parts) or 'no changes'}."
    if unfetched_count:
        message += f" Not fetched again: {format_count(unfetched_count, 'page')}."
    if ignored:
        common = ignored.most_common(_MAX_LISTED_FIELD_COUNT)
        message += f" Ignored without --all: {', '.join(f'{n} ({c:,})' for n, c in common)}."
    log_message(message)


def iter_change_rows(changes: Iterable[ItemChange], is_table: bool) -> Iterator[dict[str, Any]]:
    """Yield an object for each of `changes`, or with `is_table` for each of their fields."""
    for change in changes:
        row = {"url": change.snapshot.url, "change": change.change, "type": change.snapshot.type}
        fields = {name: value._asdict() for name, value in change.fields.items()}
        if is_table:
            yield from [{**row, "field": name, **values} for name, values in fields.items()] or [
                row
            ]
        else:
            yield {**row, "fields": fields}
