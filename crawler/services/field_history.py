"""`history`: the values that a field had at each crawl or import."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from clustering.errors import PagekinError
from clustering.schemas.entities import get_identifier, get_title
from clustering.schemas.snapshots import FIELDS_KEY, PAGE_TYPE, Snapshot
from crawler.exports.item_tables import flatten_attributes, list_item_columns
from crawler.exports.tables import (
    check_table_output,
    format_cell,
    select_format,
    write_rows,
)
from crawler.job import iter_site_results
from crawler.services.selection import describe_unknown_field
from crawler.services.snapshots import SiteHistory
from crawler.store.history import Observation, read_observations
from crawler.store.keys import compute_lookup_key
from crawler.store.opening import open_store
from crawler.store.sites import select_sites
from crawler.system.console import show_progress
from crawler.system.tables import print_table
from crawler.system.workers import start_workers

_KEY_COLUMNS = ("url", "observed_at", "id")
_SECONDS_LENGTH = len("2000-01-31T12:00:00")


def write_field_history(
    db: str,
    site: str | None,
    field_names: Sequence[str],
    url: str | None,
    path: Path | None,
    requested_format: str | None,
) -> None:
    """Write a row for each observation of the pages, or the page at `url`, that have the fields."""
    output_format = select_format(path, requested_format)
    check_table_output(path, output_format)
    rows: list[dict[str, Any]] = []
    known_names: set[str] = set()
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db))
        workers = stack.enter_context(start_workers())
        progress = stack.enter_context(show_progress())
        sites = select_sites(store, site or (url if url and "://" in url else None))
        for result in iter_site_results(store, sites, workers, progress):
            progress.start_step("Reading page versions")
            history = SiteHistory(result, workers, progress, has_all_fields=True)
            observations = read_observations(store, result.site.id)
            selected = _follow_item(history, observations, url) if url else observations
            rows += _build_rows(history, selected, field_names, known_names)
    if url and not known_names:
        raise PagekinError(f"{url} is not a stored page with data")
    for name in field_names:
        if name not in known_names:
            raise PagekinError(describe_unknown_field(name, known_names))
    columns = dict.fromkeys((*_KEY_COLUMNS, *field_names), str)
    if path or requested_format:
        write_rows(rows, path, output_format, columns)
    else:
        print_table(list(columns), ([format_cell(row[name]) for name in columns] for row in rows))


def _iter_snapshots(
    history: SiteHistory, observations: Sequence[Observation]
) -> Iterator[tuple[Observation, Snapshot | None]]:
    """Yield each distinct version among `observations`, with its snapshot."""
    versions = {(o.page_id, o.digest): o for o in observations}
    stored = {(row.id, row.digest) for row in history.result.rows}
    pairs = [(None, o) if key in stored else (o, None) for key, o in versions.items()]
    for observation, pair in zip(versions.values(), history.read_snapshots(pairs), strict=True):
        yield observation, pair.new or pair.old


def _get_item_id(snapshot: Snapshot | None) -> str | None:
    identifier = snapshot and get_identifier({"type": snapshot.type, **snapshot.values})
    return identifier[1] if identifier else None


def _follow_item(
    history: SiteHistory, observations: Sequence[Observation], url: str
) -> list[Observation]:
    """Return the observations of the page at `url`, and of the other URLs that its item had."""
    key = compute_lookup_key(url.strip())
    own = [o for o in observations if compute_lookup_key(o.url) == key]
    latest = {o.page_id: o for o in observations if o.digest is not None}
    if not own or own[0].page_id not in latest:
        return own
    [(last, snapshot)] = _iter_snapshots(history, [latest[own[0].page_id]])
    if not snapshot or not (item_id := _get_item_id(snapshot)):
        return own
    # Only a page that was not served at the same time can be the item's earlier or later URL.
    own_runs = {o.run_id for o in own if o.digest is not None}
    shared = {o.page_id for o in observations if o.digest is not None and o.run_id in own_runs}
    others = _iter_snapshots(history, [o for o in latest.values() if o.page_id not in shared])
    matches = {o.page_id: s for o, s in others if s and _get_item_id(s) == item_id}
    if len({get_title(s.values) for s in matches.values()}) > 1:  # the site reuses the identifier
        title = get_title(snapshot.values)
        matches = {key: s for key, s in matches.items() if get_title(s.values) == title}
    selected = (o for o in observations if o.page_id == last.page_id or o.page_id in matches)
    return sorted(selected, key=lambda observation: observation.observed_at)


def _get_cells(snapshot: Snapshot) -> dict[str, Any]:
    """Return the attributes of `snapshot` by column name, and its fields that have other names."""
    if snapshot.type == PAGE_TYPE:
        return snapshot.values
    attributes = dict(snapshot.values)
    fields = attributes.pop(FIELDS_KEY, {})
    columns = list_item_columns([snapshot.type])
    return {name: v for name, v in fields.items() if name not in columns} | flatten_attributes(
        attributes
    )


def _build_rows(
    history: SiteHistory,
    observations: Sequence[Observation],
    field_names: Sequence[str],
    known_names: set[str],
) -> Iterator[dict[str, Any]]:
    """Yield the rows of the pages that ever had a value, and add all names to `known_names`."""
    cells: dict[tuple[int, int | None], dict[str, Any]] = {}
    page_ids = set()
    for observation, snapshot in _iter_snapshots(history, observations):
        values = _get_cells(snapshot) if snapshot else {}
        known_names.update(values)
        row = {name: values.get(name) for name in field_names}
        cells[observation.page_id, observation.digest] = {"id": _get_item_id(snapshot), **row}
        if any(value is not None for value in row.values()):
            page_ids.add(observation.page_id)
    for o in observations:
        if o.page_id in page_ids:
            observed_at = f"{o.observed_at[:_SECONDS_LENGTH]}Z"
            yield {"url": o.url, "observed_at": observed_at, **cells[o.page_id, o.digest]}
