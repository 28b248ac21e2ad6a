"""Write page history within the caller's transaction, and keep it within its bounds."""

from collections.abc import Iterable
from datetime import UTC, datetime

from sqlalchemy import Connection, exists, func, select

from crawler.store.database import iter_chunks
from crawler.store.history import RunKind, format_precise_timestamp
from crawler.store.packs import reclaim_packs
from crawler.store.schema import VERSION_COLUMN_NAMES, observations, page_versions, pages, runs

# For each page. A page with a token in it adds a version on every fetch, so this bounds the store
# at that multiple of one crawl.
MAX_REPLACED_VERSIONS = 30
MAX_OBSERVATIONS = 400  # a year of daily crawls


def find_open_run(connection: Connection, site_id: int, kind: RunKind) -> int | None:
    """Return the id of the site's latest run, if that is of `kind` and unfinished."""
    query = select(runs).where(runs.c.site_id == site_id).order_by(runs.c.id.desc()).limit(1)
    run = connection.execute(query).first()
    return run.id if run and run.kind == kind and run.finished_at is None else None


def ensure_open_run(connection: Connection, site_id: int, kind: RunKind) -> int:
    """Return the id of the site's open run of `kind`, which is started if there is none."""
    if (run_id := find_open_run(connection, site_id, kind)) is not None:
        return run_id
    row = {"site_id": site_id, "kind": kind.value, "started_at": format_observation_time(None)}
    return int(connection.execute(runs.insert().returning(runs.c.id), row).scalar_one())


def close_run(connection: Connection, run_id: int) -> None:
    finished_at = format_observation_time(None)
    connection.execute(runs.update().where(runs.c.id == run_id).values(finished_at=finished_at))


def format_observation_time(captured_at: datetime | None) -> str:
    """Return the stored form of `captured_at`, or of the current time if it is None."""
    return format_precise_timestamp(captured_at or datetime.now(UTC))


def archive_current_versions(connection: Connection, page_ids: Iterable[int]) -> None:
    """Copy the current version of each page to `page_versions`, before it is replaced."""
    for chunk in iter_chunks(page_ids):
        columns = (pages.c[name] for name in VERSION_COLUMN_NAMES)
        source = select(pages.c.id, *columns).where(pages.c.id.in_(chunk))
        target_names = ["page_id", *VERSION_COLUMN_NAMES]
        connection.execute(page_versions.insert().from_select(target_names, source))


def prune_history(connection: Connection, page_ids: Iterable[int]) -> None:
    """Delete the pages' oldest history beyond the bounds, and versions that are not needed."""
    for chunk in iter_chunks(page_ids):
        query = select(observations.c.page_id).where(observations.c.page_id.in_(chunk))
        query = query.group_by(observations.c.page_id).having(
            (func.count() > MAX_OBSERVATIONS)
            | (func.count(observations.c.digest.distinct()) > MAX_REPLACED_VERSIONS + 1)
        )
        for page_id in connection.scalars(query).all():
            _delete_oldest_observations(connection, page_id)
        is_observed, is_current = (
            exists().where(page_id == page_versions.c.page_id, digest == page_versions.c.digest)
            for page_id, digest in (
                (observations.c.page_id, observations.c.digest),
                (pages.c.id, pages.c.digest),
            )
        )
        statement = page_versions.delete().where(
            page_versions.c.page_id.in_(chunk), is_current | ~is_observed
        )
        pack_ids = connection.scalars(statement.returning(page_versions.c.pack_id)).all()
        reclaim_packs(connection, pack_ids)


def _delete_oldest_observations(connection: Connection, page_id: int) -> None:
    query = select(observations.c.id, observations.c.digest)
    query = query.where(observations.c.page_id == page_id)
    query = query.order_by(observations.c.observed_at.desc(), observations.c.id.desc())
    rows = connection.execute(query).all()
    digests = set()
    for index, row in enumerate(rows):
        if row.digest is not None:
            digests.add(row.digest)
        if index == MAX_OBSERVATIONS or len(digests) > MAX_REPLACED_VERSIONS + 1:
            for ids in iter_chunks(old_row.id for old_row in rows[index:]):
                connection.execute(observations.delete().where(observations.c.id.in_(ids)))
            return
