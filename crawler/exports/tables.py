"""Write rows as JSON Lines, CSV or Parquet. A column's type is a Python type hint."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, get_args, get_origin, get_type_hints, is_typeddict

import msgspec

from clustering.errors import PagekinError
from crawler.system.files import PARQUET_MARKER, check_output_path, open_atomic, replace_atomically
from crawler.system.spreadsheet import escape_cell, open_csv_writer

Row = Mapping[str, Any]
# str, int, float, bool, Decimal, a list of one of them, or a list of a TypedDict.
ColumnTypes = Mapping[str, Any]

# Excel breaks the row at a cell of over 32,767 UTF-16 units, so the rest goes to further columns.
MAX_CELL_LENGTH = 32_000
LIST_SEPARATOR = " | "
# A row whose JSON is shorter has no cell to split: a list at most doubles as text.
_MIN_SPLIT_ROW_BYTES = MAX_CELL_LENGTH // 4
_MAX_SPOOL_MEMORY_BYTES = 2**20
_ROWS_PER_PARQUET_GROUP = 2000
_DECIMAL_PRECISION, _DECIMAL_SCALE = 24, 8
_INTEGER_BITS = 64
_TABLE_FORMATS = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}
# JSON Lines under one of these names would mislead the program that opens the file.
_UNSUPPORTED_SUFFIXES = (".xlsx", ".xls", ".ods", ".tsv", ".xml", ".feather", ".gz", ".zip")


def select_format(path: Path | None, requested_format: str | None = None) -> str:
    """Return `requested_format`, or else the format that the suffix of `path` names."""
    suffix = path.suffix.lower() if path else ""
    if suffix in _UNSUPPORTED_SUFFIXES and not requested_format:
        raise PagekinError(f"cannot write a {suffix} file: end --out in .jsonl, .csv or .parquet")
    return requested_format or _TABLE_FORMATS.get(suffix, "jsonl")


def is_table_path(path: Path) -> bool:
    """Return whether `path` names a CSV or Parquet file."""
    return path.suffix.lower() in _TABLE_FORMATS and not path.is_dir()


def check_table_output(path: Path | None, output_format: str) -> None:
    """Raise `PagekinError` before the work starts if `output_format` cannot go to `path`."""
    if path:
        check_output_path(path, is_directory=False)
    elif output_format == "parquet":
        raise PagekinError("Parquet needs a file: give --out FILE.parquet")


@contextmanager
def open_line_writer(path: Path | None) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that writes a line of JSON to `path`, or to standard output for None."""
    if path is None:
        yield lambda line: sys.stdout.write(f"{line.decode()}\n")
    else:
        with open_atomic(path) as stream:
            yield lambda line: stream.write(f"{line.decode()}\n")


class Table:
    """Spools rows, because the columns of a file depend on all of them."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self.row_count = spool, 0
        self._value_types: dict[str, set[Any]] = {}

    def add_row(self, row: Row) -> None:
        for name, value in row.items():
            value_types = self._value_types.setdefault(name, set())
            if isinstance(value, int) and value.bit_length() >= _INTEGER_BITS:
                value_types.add(str)
            elif value is not None:
                value_types.add(type(value))
        self._spool.write(msgspec.json.encode(row) + b"\n")
        self.row_count += 1

    def infer_column_types(self, leading_names: Iterable[str] = ()) -> dict[str, Any]:
        """Return the narrowest type that holds each column's values, `leading_names` first."""
        names = dict.fromkeys(chain(leading_names, self._value_types))
        return {name: _infer_type(self._value_types.get(name, set())) for name in names}

    def write_file(self, path: Path | None, output_format: str, columns: ColumnTypes) -> None:
        """Write `columns` of the rows to `path`. CSV goes to standard output for None."""
        if path and output_format == "parquet":
            _write_parquet(path, self._iter_rows(), columns)
            return
        rows = self._iter_csv_rows(list(columns))
        if path is None:
            csv.writer(sys.stdout).writerows(map(escape_cell, row) for row in rows)
            return
        with open_csv_writer(path, next(rows)) as write_row:
            for row in rows:
                write_row(row)

    def _iter_rows(self, min_byte_count: int = 0) -> Iterator[Row]:
        self._spool.seek(0)
        return (msgspec.json.decode(line) for line in self._spool if len(line) >= min_byte_count)

    def _iter_csv_rows(self, names: list[str]) -> Iterator[list[Any]]:
        """Yield the header and then the rows, with long cells split over several columns."""
        part_counts = dict.fromkeys(names, 1)
        for row in self._iter_rows(min_byte_count=_MIN_SPLIT_ROW_BYTES):
            for name in row.keys() & part_counts.keys():
                part_counts[name] = max(part_counts[name], len(_split_cell(row[name])))
        yield [
            f"{name} ({index + 1})" if index else name
            for name, count in part_counts.items()
            for index in range(count)
        ]
        for row in self._iter_rows():
            cells: list[Any] = []
            for name, count in part_counts.items():
                value = row.get(name)
                if count > 1:
                    cells += (_split_cell(value) + [""] * count)[:count]
                else:
                    cells.append(format_cell(value) if type(value) in (list, dict) else value)
            yield cells


@contextmanager
def open_table() -> Iterator[Table]:
    with SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES) as spool:
        yield Table(spool)


def write_rows(
    rows: Iterable[Row], path: Path | None, output_format: str, columns: ColumnTypes
) -> None:
    """Write `rows` to `path`, or to standard output. `columns` applies to CSV and Parquet."""
    if output_format == "jsonl":
        with open_line_writer(path) as write_line:
            for row in rows:
                write_line(msgspec.json.encode(row))
    else:
        with open_table() as table:
            for row in rows:
                table.add_row(row)
            table.write_file(path, output_format, columns)


def _infer_type(value_types: set[Any]) -> Any:
    if value_types == {list}:
        return list[str]
    if value_types in ({int}, {bool}):
        return next(iter(value_types))
    return float if value_types and value_types <= {int, float} else str


def format_cell(value: Any) -> str:
    """Return `value` as text. Scalars in a list are joined, and other structures are JSON.

    >>> format_cell(["a", 2]), format_cell([{"sku": "A"}]), format_cell(None)
    ('a | 2', '[{"sku":"A"}]', '')
    """
    if isinstance(value, list) and not any(isinstance(element, dict) for element in value):
        return LIST_SEPARATOR.join(map(format_cell, value))
    if isinstance(value, dict | list):
        return msgspec.json.encode(value).decode()
    return "" if value is None else str(value)


def _split_cell(value: Any) -> list[Any]:
    if isinstance(value, int | float):
        return [value]
    text = format_cell(value)
    if len(text) <= MAX_CELL_LENGTH // 2:
        return [text]
    size = MAX_CELL_LENGTH if max(text) <= "\uffff" else MAX_CELL_LENGTH // 2
    return [text[start : start + size] for start in range(0, len(text), size)]


def get_field_types(typed_dict: Any) -> dict[str, Any]:
    """Return the type of each key of `typed_dict`. Text that is annotated is a `Decimal`."""
    plain_types = get_type_hints(typed_dict)
    return {
        name: Decimal if hasattr(hint, "__metadata__") else plain_types[name]
        for name, hint in get_type_hints(typed_dict, include_extras=True).items()
    }


def _build_converter(column_type: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Return the Arrow type for `column_type`, and a function that converts a JSON value to it."""
    import pyarrow

    if get_origin(column_type) is list:
        arrow_type, convert = _build_converter(get_args(column_type)[0])
        return pyarrow.list_(arrow_type), lambda values: [
            None if value is None else convert(value) for value in values
        ]
    if is_typeddict(column_type):
        fields, convert_row = _build_row_converter(get_field_types(column_type))
        return pyarrow.struct(fields), convert_row
    if column_type is Decimal:
        arrow_type = pyarrow.decimal128(_DECIMAL_PRECISION, _DECIMAL_SCALE)
        return arrow_type, lambda value: round(Decimal(value), _DECIMAL_SCALE)
    arrow_types = {int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    if column_type in arrow_types:
        return arrow_types[column_type], column_type
    return pyarrow.string(), format_cell


def _build_row_converter(columns: ColumnTypes) -> tuple[list[Any], Callable[[Row], Row]]:
    converters = {name: _build_converter(column_type) for name, column_type in columns.items()}

    def convert_row(row: Row) -> Row:
        return {
            name: converters[name][1](value)
            for name, value in row.items()
            if value is not None and name in converters
        }

    return [(name, arrow_type) for name, (arrow_type, _) in converters.items()], convert_row


def _write_parquet(path: Path, rows: Iterator[Row], columns: ColumnTypes) -> None:
    import pyarrow.parquet

    fields, convert_row = _build_row_converter(columns)
    schema = pyarrow.schema(fields, metadata={PARQUET_MARKER: b""})
    with (
        replace_atomically(path) as stream,
        pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer,
    ):
        while batch := list(map(convert_row, islice(rows, _ROWS_PER_PARQUET_GROUP))):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
