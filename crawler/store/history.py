"""Read page history: which run observed which version of a page, and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection, select

from clustering.pages import Page
from crawler.store.database import Database, StoreError, iter_chunks
from crawler.store.packs import PackReader
from crawler.store.schema import compute_url_key, observations, page_versions, pages, runs


class RunKind(StrEnum):
    """The values are stored."""

    CRAWL = "crawl"
    IMPORT = "import"


class PageStatus(StrEnum):
    ADDED = "added"  # new, or served again after it was gone
    CHANGED = "changed"
    UNCHANGED = "unchanged"  # fetched again, with the same body
    GONE = "gone"  # HTTP 404 or 410, or a permanent redirect
    NOT_FETCHED = "not fetched"


@dataclass(frozen=True)
class Run:
    """One crawl or import of a site. An interrupted run is continued by the next of its kind."""

    id: int
    kind: RunKind
    started_at: str
    finished_at: str | None


class Observation(NamedTuple):
    """One response for a page. `digest` identifies the body, and is None if the page was gone."""

    page_id: int
    url: str
    run_id: int
    observed_at: str  # the capture's date, which for an archive is earlier than the run
    digest: int | None


@dataclass(frozen=True, slots=True)
class PageChange:
    status: PageStatus
    old: Observation | None  # the page's state at the baseline
    new: Observation  # its latest state


def format_precise_timestamp(instant: datetime) -> str:
    """Return `instant` as history stores it: ISO 8601 in UTC, of fixed width, so it sorts as text.

    >>> format_precise_timestamp(datetime(2026, 5, 4, 3, 2, 1, tzinfo=UTC))
    '2026-05-04T03:02:01.000000Z'
    """
    return instant.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def list_runs(store: Database, site_id: int) -> list[Run]:
    """Return the site's runs, oldest first."""
    rows = store.fetch_rows(select(runs).where(runs.c.site_id == site_id).order_by(runs.c.id))
    return [Run(row.id, RunKind(row.kind), row.started_at, row.finished_at) for row in rows]


def read_observations(store: Database, site_id: int, url: str | None = None) -> list[Observation]:
    """Return the observations of the page at `url`, or of each page in turn, oldest first."""
    query = _SELECT_OBSERVATIONS.where(pages.c.site_id == site_id)
    if url is not None:
        query = query.where(pages.c.url_key == compute_url_key(url))
    return [Observation(*row) for row in store.fetch_rows(query)]


def read_page_changes(store: Database, site_id: int, baseline: Run | datetime) -> list[PageChange]:
    """Compare each page's latest state with its state after the run, or at the time, `baseline`.

    Pages that are gone in both states are omitted.
    """
    if isinstance(baseline, Run):
        is_in_baseline = observations.c.run_id <= baseline.id
    else:
        is_in_baseline = observations.c.observed_at <= format_precise_timestamp(baseline)
    query = _SELECT_OBSERVATIONS.add_columns(is_in_baseline).where(pages.c.site_id == site_id)

    def read_changes(connection: Connection) -> list[PageChange]:
        changes = []
        rows = connection.execute(query.execution_options(yield_per=_ROWS_PER_FETCH))
        for _, group in groupby(rows, lambda row: row.page_id):
            history = list(group)
            old = next((Observation(*row[:-1]) for row in reversed(history) if row[-1]), None)
            new = Observation(*history[-1][:-1])
            if status := _classify_change(old, new, is_fetched=not history[-1][-1]):
                changes.append(PageChange(status, old, new))
        return changes

    return store.read(read_changes)


def read_observed_pages(store: Database, selected: Sequence[Observation]) -> list[Page]:
    """Return the page that each of the `selected` observations saw. None of them may be gone."""
    keys = [(observation.page_id, observation.digest) for observation in selected]
    versions = store.read(lambda connection: read_versions(connection, keys))
    if missing := [item for item, key in zip(selected, keys, strict=True) if key not in versions]:
        raise StoreError(
            f"{store.name} has no body of {missing[0].url} at {missing[0].observed_at}"
        )
    return [versions[key] for key in keys]


def read_versions(
    connection: Connection, keys: Sequence[tuple[int, int | None]]
) -> dict[tuple[int, int | None], Page]:
    """Return the current or replaced version for each stored (page id, digest) in `keys`."""
    key_set = set(keys)
    rows = []
    for page_ids in iter_chunks({page_id for page_id, _ in keys}):
        for table, source in ((pages, pages), (page_versions, pages.join(page_versions))):
            columns = (table.c[name] for name in ("digest", "content_type", "pack_id", "slot"))
            query = select(pages.c.id, pages.c.url, *columns).select_from(source)
            matches = connection.execute(query.where(pages.c.id.in_(page_ids)))
            rows += [row for row in matches if (row.id, row.digest) in key_set]
    reader = PackReader(connection, "bodies")
    return {
        (row.id, row.digest): Page(
            row.url, reader.read_entry(row.pack_id, row.slot), row.content_type
        )
        for row in sorted(rows, key=lambda row: row.pack_id)
    }


def _classify_change(
    old: Observation | None, new: Observation, is_fetched: bool
) -> PageStatus | None:
    if old is None or old.digest is None:
        return None if new.digest is None else PageStatus.ADDED
    if not is_fetched:
        return PageStatus.NOT_FETCHED
    if new.digest is None:
        return PageStatus.GONE
    return PageStatus.UNCHANGED if new.digest == old.digest else PageStatus.CHANGED


_ROWS_PER_FETCH = 10_000
_SELECT_OBSERVATIONS = (
    select(
        observations.c.page_id,
        pages.c.url,
        observations.c.run_id,
        observations.c.observed_at,
        observations.c.digest,
    )
    .join(pages)
    .order_by(observations.c.page_id, observations.c.observed_at, observations.c.id)
)
