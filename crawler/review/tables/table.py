"""A table that a background thread fills. Its rows are in a temporary SQLite database."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from clustering.errors import PagekinError
from crawler.exports.tables import Row, format_cell
from crawler.report.rendering import format_path
from crawler.review.tables.columns import SortKey, compute_sort_keys, find_unusual_values
from crawler.review.tables.sources import PageRows, TableSource
from crawler.system.console import Progress
from crawler.system.workers import Workers

RowFilter = Literal["", "missing", "present", "unusual"]

_COMPARED_LENGTH = 80  # of a value, for sorting and for its format
_MAX_DISPLAYED_LENGTH = 20_000
_MAX_SEARCH_WORD_COUNT = 20
_CACHE_SIZE = 4


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which rows to show, and in what order. The attributes are the parameters of the URL."""

    q: str = ""
    column: str = ""  # the one that `filter` applies to
    filter: RowFilter = ""
    sort: str = ""
    descending: bool = False


class DisplayRow(NamedTuple):
    id: int
    url: str
    cells: dict[str, str]


@dataclass(frozen=True)
class _ColumnValues:
    """The non-empty cells of a column. The lists are aligned."""

    row_ids: Sequence[int]
    values: Sequence[str]
    lengths: Sequence[int]
    sort_keys: Sequence[SortKey]


class DataTable(Progress):
    """The rows of `source`. Queries see those that have been read so far."""

    def __init__(self, source: TableSource) -> None:
        self.source, self.row_count, self.fraction_read = source, 0, 0.0
        self.value_counts = dict.fromkeys(source.columns, 0)
        self.skipped_pages: list[PageRows] = []
        self.error = ""
        self._sql_names = {name: f"c{index}" for index, name in enumerate(source.columns)}
        self._lock, self._finished, self._is_cancelled = threading.Lock(), threading.Event(), False
        # An empty path gives a private file, which SQLite deletes when the connection closes.
        self._connection = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._connection.execute("PRAGMA journal_mode = OFF")
        # The documents and the search texts are apart, so that a scan reads only what it needs.
        self._connection.execute(f"CREATE TABLE cells (url, {', '.join(self._sql_names.values())})")
        self._connection.execute("CREATE TABLE documents (json)")
        self._connection.execute("CREATE TABLE texts (text)")
        # The row count is an argument of these, so results for a partial table expire.
        self._read_column = lru_cache(_CACHE_SIZE)(self._read_column_values)
        self._select = lru_cache(_CACHE_SIZE)(self._select_row_ids)
        self._find_unusual = lru_cache(_CACHE_SIZE)(self._find_unusual_rows)

    def __del__(self) -> None:
        self._connection.close()

    @property
    def is_complete(self) -> bool:
        return self._finished.is_set()

    def start_reading(self, workers: Workers) -> None:
        threading.Thread(target=self._read_rows, args=(workers,), daemon=True).start()

    def wait_until_complete(self, timeout: float | None = None) -> None:
        self._finished.wait(timeout)

    def cancel(self) -> None:
        self._is_cancelled = True

    def update(self, completed: float, total: float | None, detail: str = "") -> None:
        self.fraction_read = completed / total if total else 0

    def select_row_ids(self, query: Query) -> list[int]:
        """Return the ids of the rows that match `query`, in its order."""
        for name in filter(None, (query.column, query.sort)):
            if name not in self._sql_names:
                raise PagekinError(f"the table {self.source.title} has no column {name}")
        return self._select(query, self.row_count)

    def find_unusual_rows(self, column: str) -> dict[int, str]:
        """Return the reason for each row, by id, whose value in `column` is unusual."""
        return self._find_unusual(column, self.row_count)

    def read_display_rows(self, row_ids: Sequence[int]) -> list[DisplayRow]:
        cells = (f"substr({name}, 1, {_MAX_DISPLAYED_LENGTH})" for name in self._sql_names.values())
        statement = f"SELECT url, {', '.join(cells)} FROM cells WHERE rowid = ?"
        rows = ((row_id, self._fetch_rows(statement, row_id)[0]) for row_id in row_ids)
        return [
            DisplayRow(row_id, url, dict(zip(self._sql_names, values, strict=True)))
            for row_id, (url, *values) in rows
        ]

    def iter_documents(self, row_ids: Sequence[int]) -> Iterator[Row]:
        for row_id in row_ids:
            [(json,)] = self._fetch_rows("SELECT json FROM documents WHERE rowid = ?", row_id)
            yield msgspec.json.decode(json)

    def _fetch_rows(self, statement: str, *parameters: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(statement, parameters).fetchall()

    def _read_rows(self, workers: Workers) -> None:
        try:
            for page in self.source.read_pages(workers, self):
                if self._is_cancelled:
                    raise PagekinError("the site has changed: load the page again")
                self._add_page(page)
        except Exception as error:  # the request that shows the table reports it
            self.error = str(error) or type(error).__name__
        finally:
            self._finished.set()

    def _add_page(self, page: PageRows) -> None:
        if page.error:
            self.skipped_pages.append(page)
        url_text = f"{page.url}\n{format_path(page.url, len(page.url))}"
        insert_cells = f"INSERT INTO cells VALUES (?{', ?' * len(self._sql_names)})"
        for document in page.documents:
            row = self.source.flatten_row(document)
            cells = {name: format_cell(row.get(name)) for name in self._sql_names}
            text = "\n".join([url_text, *cells.values()]).casefold()
            with self._lock:
                execute = self._connection.execute
                execute(insert_cells, (page.url, *cells.values()))
                execute("INSERT INTO documents VALUES (?)", [msgspec.json.encode(document)])
                execute("INSERT INTO texts VALUES (?)", [text])
            for name, cell in cells.items():
                self.value_counts[name] += bool(cell)
            self.row_count += 1

    def _read_column_values(self, column: str, row_count: int) -> _ColumnValues:
        name = self._sql_names[column]
        rows = self._fetch_rows(
            f"SELECT rowid, substr({name}, 1, {_COMPARED_LENGTH}), length({name}) FROM cells"
            f" WHERE {name} != '' AND rowid <= ?",
            row_count,
        )
        row_ids, values, lengths = zip(*rows, strict=True) if rows else ((), (), ())
        sort_keys = compute_sort_keys(values, self.source.columns[column])
        return _ColumnValues(row_ids, values, lengths, sort_keys)

    def _find_unusual_rows(self, column: str, row_count: int) -> dict[int, str]:
        cells = self._read_column(column, row_count)
        reasons = find_unusual_values(cells.values, cells.lengths, cells.sort_keys)
        return {cells.row_ids[index]: reason for index, reason in reasons.items()}

    def _select_row_ids(self, query: Query, row_count: int) -> list[int]:
        words = query.q.casefold().split()[:_MAX_SEARCH_WORD_COUNT]
        row_ids = list(range(1, row_count + 1))
        if words:
            statement = "SELECT rowid FROM texts WHERE rowid <= ?" + " AND instr(text, ?)" * len(
                words
            )
            row_ids = [row[0] for row in self._fetch_rows(statement, row_count, *words)]
        if query.column and query.filter:
            selected = self._filter_rows(query.column, query.filter, row_count)
            row_ids = [row_id for row_id in row_ids if row_id in selected]
        if query.sort:
            cells = self._read_column(query.sort, row_count)
            keys = dict(zip(cells.row_ids, cells.sort_keys, strict=True))
            present = (row_id for row_id in row_ids if row_id in keys)
            row_ids = [
                *sorted(present, key=keys.__getitem__, reverse=query.descending),
                *(row_id for row_id in row_ids if row_id not in keys),
            ]
        return row_ids

    def _filter_rows(self, column: str, row_filter: RowFilter, row_count: int) -> set[int]:
        if row_filter == "unusual":
            return set(self._find_unusual(column, row_count))
        operator = "=" if row_filter == "missing" else "!="
        statement = f"SELECT rowid FROM cells WHERE {self._sql_names[column]} {operator} ''"
        return {row[0] for row in self._fetch_rows(statement)}
