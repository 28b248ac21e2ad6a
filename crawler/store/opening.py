"""Open a store: create its schema if it is new, and migrate it if it is old."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select
from sqlalchemy.exc import DBAPIError

from crawler.store import frontier as frontier  # its table is part of the schema
from crawler.store import schema
from crawler.store.database import Database, StoreError

MIGRATIONS_DIRECTORY = Path(__file__).with_name("migrations")

_version_table = Table(
    schema.VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True)
)
_SCHEMA_LOCK_KEY = 0x706B696E  # arbitrary, but the same in every release


@contextmanager
def open_store(address: str | PathLike[str], *, create: bool = False) -> Iterator[Database]:
    """Yield the store at `address`: a path, a `postgresql://` URL or a libpq string.

    With `create`, a missing store is created. If the block then fails with nothing stored, the
    new file is removed.
    """
    with closing(Database(str(address))) as store:
        new_path = store.path if store.path and not store.path.exists() else None
        if new_path and not create:
            raise _build_missing_error(store)
        if new_path:
            new_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _prepare_schema(store, create)
            yield store
        except BaseException:
            if new_path and _is_unused(store):
                store.close()
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{new_path}{suffix}").unlink(missing_ok=True)
            raise


@lru_cache(maxsize=4)
def get_worker_store(location: str) -> Database:
    """Return this worker process's connection to a store that its parent has opened."""
    store = Database(location, is_reachable=True)
    if store.path and not store.path.exists():
        raise StoreError(f"a worker cannot access {location}: use a shared directory or PostgreSQL")
    return store


def migrate_store(store: Database) -> None:
    """Run the pending migrations in one transaction; for a read-only file, on a temporary copy."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
    store.ensure_writable()
    try:
        with store.engine.connect() as connection:
            if store.path:
                # Alembic may rebuild a SQLite table to alter it, which foreign keys would prevent.
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            _lock_schema(connection)
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            connection.commit()
    except CommandError:
        raise StoreError(f"{store.name} was written by a newer pagekin: upgrade") from None
    except DBAPIError as error:
        raise store.translate_error(error.orig) from None
    finally:
        store.engine.dispose()  # its pooled connection has foreign keys off


def _prepare_schema(store: Database, create: bool) -> None:
    table_names = store.read(lambda connection: inspect(connection).get_table_names())
    if schema.VERSION_TABLE in table_names:
        if store.fetch_rows(select(_version_table)) != [(schema.REVISION,)]:
            migrate_store(store)
    elif table_names:
        raise StoreError(f"{store.name} is not a pagekin store: it holds another program's tables")
    elif not create:
        raise _build_missing_error(store)
    else:
        if store.path and not store.is_read_only:
            _set_file_format(store, store.path)
        store.write(_create_schema)


def _set_file_format(store: Database, path: Path) -> None:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute("PRAGMA auto_vacuum=FULL")
            connection.execute("PRAGMA journal_mode=WAL")
    except sqlite3.Error as error:
        raise store.translate_error(error) from None


def _create_schema(connection: Connection) -> None:
    """Create the tables without Alembic, whose import takes longer than a small job."""
    _lock_schema(connection)
    if not inspect(connection).has_table(schema.VERSION_TABLE):
        schema.metadata.create_all(connection, checkfirst=False)
        _version_table.create(connection)
        connection.execute(_version_table.insert().values(version_num=schema.REVISION))


def _lock_schema(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK_KEY})")


def _is_unused(store: Database) -> bool:
    tables = (schema.pages, schema.decisions, schema.saved_results, schema.leases)
    try:
        return not any(store.fetch_rows(select(table).limit(1)) for table in tables)
    except StoreError:
        return False


def _build_missing_error(store: Database) -> StoreError:
    return StoreError(f"no store at {store.name}: create one with `pagekin crawl` or `import`")
