"""Connections and transactions, with one interface for SQLite and PostgreSQL."""

import os
import re
import shutil
import sqlite3
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Executable, Table, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError

from clustering.errors import PagekinError
from crawler.store.locations import format_server_name, parse_server_url

Item = TypeVar("Item")
Result = TypeVar("Result")

_LOCK_TIMEOUT_SECONDS = 60  # how long a SQLite writer waits for another writer
_CONNECT_TIMEOUT_SECONDS = 4
_RECONNECT_TIMEOUT_SECONDS = 90  # how long a running job waits for a server restart
_RETRY_INTERVAL_SECONDS = 0.5
_MAX_QUERY_PARAMETERS = 5000
# SQLSTATE classes: connection exception, operator intervention, transaction rollback.
_TRANSIENT_SQLSTATE_CLASSES = ("08", "57", "40")
_WRITE_PERMISSION_BITS = 0o222
_UNSTORABLE_CHARACTERS = re.compile(r"[\x00\ud800-\udfff]")
_SQLITE_ERROR_MESSAGES = {
    "SQLITE_NOTADB": "is not a pagekin store",
    "SQLITE_BUSY": "is busy: another program is writing to it",
    "SQLITE_FULL": "cannot grow: the disk is full. What was stored is safe",
    "SQLITE_CANTOPEN": "cannot be opened: check the path and its permissions",
}


class StoreError(PagekinError):
    """The store cannot be opened, read or written."""


class Database:
    """A SQLite file or a PostgreSQL database, connected on first use.

    `location` is a path, a `postgresql://` URL or a libpq keyword/value string. With
    `is_reachable`, a failed first connection is retried like a lost one.
    """

    def __init__(self, location: str, *, is_reachable: bool = False) -> None:
        url = parse_server_url(location)
        self.path = None if url else Path(location).absolute()
        self.location = str(self.path or location)  # what a worker process connects to
        self.name = format_server_name(url) if url else location  # has no password
        self.is_read_only = self.path is not None and _is_read_only(self.path)
        self._is_reachable = is_reachable
        self._copy_directory: tempfile.TemporaryDirectory[str] | None = None
        self._immutable_mtime: int | None = None
        self._passwords = [url.password, url.query.get("password")] if url else []
        if url:
            self._set_engine(_create_postgresql_engine(url))
        elif self.is_read_only:
            self._open_read_only(Path(self.location).resolve())
        else:
            self._set_engine(_create_sqlite_engine(self.location))

    def fetch_rows(self, query: Executable) -> Sequence[Any]:
        return self.read(lambda connection: connection.execute(query).all())

    def read(self, operation: Callable[[Connection], Result]) -> Result:
        """Return the result of `operation` on one snapshot. No writer is blocked."""
        try:
            return self._run_transaction(operation, is_write=False)
        finally:
            self._check_unmodified()

    def write(self, operation: Callable[[Connection], Result]) -> Result:
        """Run `operation` as one transaction. It is repeated after a lost connection."""
        if self.is_read_only:
            raise StoreError(
                f"{self.name} is read-only: make it writable, or use `pagekin copy` and change"
                " the copy"
            )
        return self._run_transaction(operation, is_write=True)

    def write_derived(self, operation: Callable[[Connection], Result]) -> Result:
        """Like `write`, for data that can be recomputed. A read-only file is left unchanged."""
        self.ensure_writable()
        return self._run_transaction(operation, is_write=True)

    def ensure_writable(self) -> None:
        """If the file is read-only, switch to a temporary copy that lasts until `close`."""
        if not self.is_read_only or self._copy_directory:
            return
        source_engine, copy_path = self.engine, self._create_copy_path()
        try:
            with source_engine.connect() as source, closing(sqlite3.connect(copy_path)) as target:
                driver_connection: Any = source.connection.driver_connection
                driver_connection.backup(target)
        except sqlite3.Error as error:
            raise self.translate_error(error) from None
        self._check_unmodified()
        source_engine.dispose()
        self._switch_to_copy(copy_path)

    def close(self) -> None:
        self.engine.dispose()
        if self._copy_directory:
            self._copy_directory.cleanup()

    def translate_error(self, error: BaseException | None) -> StoreError:
        """Return a one-line `StoreError`, without passwords, for the driver's `error`."""
        if message := _SQLITE_ERROR_MESSAGES.get(getattr(error, "sqlite_errorname", "")):
            return StoreError(f"{self.name} {message}")
        detail = str(error).partition("\n")[0]
        for password in filter(None, self._passwords):
            detail = detail.replace(str(password), "***")
        return StoreError(f"cannot use the store {self.name}: {detail}")

    def _set_engine(self, engine: Engine) -> None:
        self.engine = engine
        _open_engines.add(engine)

    def _open_read_only(self, path: Path) -> None:
        """SQLite reads a WAL database only through a `-shm` file, which it cannot create here."""
        wal_path = Path(f"{path}-wal")
        if not wal_path.exists():
            self._immutable_mtime = path.stat().st_mtime_ns
            self._set_engine(_create_sqlite_engine(f"{path.as_uri()}?immutable=1"))
        elif Path(f"{path}-shm").exists():
            self._set_engine(_create_sqlite_engine(f"{path.as_uri()}?mode=ro"))
        else:
            copy_path = self._create_copy_path()
            shutil.copyfile(path, copy_path)
            shutil.copyfile(wal_path, f"{copy_path}-wal")
            self._switch_to_copy(copy_path)

    def _create_copy_path(self) -> Path:
        self._copy_directory = tempfile.TemporaryDirectory(prefix="pagekin-")
        return Path(self._copy_directory.name, "store.db")

    def _switch_to_copy(self, copy_path: Path) -> None:
        self.location, self._immutable_mtime = str(copy_path), None
        self._set_engine(_create_sqlite_engine(self.location))

    def _check_unmodified(self) -> None:
        """An immutable connection takes no locks, so it is wrong once another user writes."""
        if self._immutable_mtime is None:
            return
        if Path(self.location).stat().st_mtime_ns != self._immutable_mtime:
            raise StoreError(f"{self.name} changed while it was read: run the command again")

    def _run_transaction(self, operation: Callable[[Connection], Result], is_write: bool) -> Result:
        deadline = time.monotonic() + _RECONNECT_TIMEOUT_SECONDS
        while True:
            try:
                with self.engine.connect() as connection:
                    self._is_reachable = True
                    if self.path:
                        connection.exec_driver_sql("BEGIN IMMEDIATE" if is_write else "BEGIN")
                    elif not is_write:
                        connection.execution_options(isolation_level="REPEATABLE READ")
                    result = operation(connection)
                    connection.commit()
                    return result
            except DBAPIError as error:
                if not self._is_transient(error) or time.monotonic() > deadline:
                    raise self.translate_error(error.orig) from None
                time.sleep(_RETRY_INTERVAL_SECONDS)

    def _is_transient(self, error: DBAPIError) -> bool:
        if self.path or not self._is_reachable or not isinstance(error, OperationalError):
            return False
        sqlstate = getattr(error.orig, "sqlstate", None)  # None if no connection was made
        return not sqlstate or sqlstate.startswith(_TRANSIENT_SQLSTATE_CLASSES)


def upsert_rows(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    key: Sequence[str],
    *,
    replace: bool = True,
) -> None:
    """Insert `rows`. On a conflict in the `key` columns, update the row only if `replace`."""
    if not rows:
        return
    insert: Any
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects.sqlite import insert
    else:
        from sqlalchemy.dialects.postgresql import insert
    statement = insert(table)
    if replace:
        updates = {name: statement.excluded[name] for name in rows[0] if name not in key}
        statement = statement.on_conflict_do_update(index_elements=key, set_=updates)
    else:
        statement = statement.on_conflict_do_nothing(index_elements=key)
    connection.execute(statement, rows)


def iter_chunks(items: Iterable[Item], size: int = _MAX_QUERY_PARAMETERS) -> Iterator[list[Item]]:
    """Yield `items` in lists of at most `size`; by default, few enough for one `IN (...)`."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk


def sanitize_text(text: str) -> str:
    """Return `text` with NUL and lone surrogates, which databases reject, replaced by U+FFFD."""
    return text if text.isprintable() else _UNSTORABLE_CHARACTERS.sub("\ufffd", text)


def _is_read_only(path: Path) -> bool:
    if not path.is_file():
        return False
    # The mode is tested too, because `os.access` ignores it for the superuser.
    is_writable = os.access(path, os.W_OK) and path.stat().st_mode & _WRITE_PERMISSION_BITS
    return not (is_writable and os.access(path.resolve().parent, os.W_OK))


def _create_sqlite_engine(path_or_uri: str) -> Engine:
    def connect() -> sqlite3.Connection:
        # The driver's implicit BEGIN takes the write lock too late, so `Database` sends its own.
        return sqlite3.connect(
            path_or_uri,
            timeout=_LOCK_TIMEOUT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )

    engine = create_engine(URL.create("sqlite", database=path_or_uri), creator=connect)

    @event.listens_for(engine, "connect")
    def set_pragmas(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA synchronous=NORMAL")

    return engine


def _create_postgresql_engine(url: URL) -> Engine:
    return create_engine(url, connect_args={"connect_timeout": _CONNECT_TIMEOUT_SECONDS})


_open_engines: weakref.WeakSet[Engine] = weakref.WeakSet()


def _dispose_engines() -> None:
    """A connection that is inherited across a fork can corrupt a SQLite file."""
    for engine in list(_open_engines):
        engine.dispose()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_dispose_engines)
