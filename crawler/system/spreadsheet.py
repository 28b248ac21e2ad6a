"""CSV files that open correctly in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.system.files import open_atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*%?")


def escape_cell(value: object) -> object:
    """Return `value`, with a leading apostrophe if a spreadsheet would run it as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


@contextmanager
def open_csv_writer(
    path: Path, header: Iterable[str]
) -> Iterator[Callable[[Iterable[object]], None]]:
    """Yield a function that writes a row to `path`. Excel needs the BOM to read UTF-8."""
    with open_atomic(path, "utf-8-sig") as stream:
        writer = csv.writer(stream)

        def write_row(row: Iterable[object]) -> None:
            writer.writerow(map(escape_cell, row))

        write_row(header)
        yield write_row
