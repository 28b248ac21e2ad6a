"""Read a file that gives each page's true template."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from w3lib.encoding import html_to_unicode

from clustering.errors import PagekinError
from crawler.importers.files import READ_ERRORS, describe_read_error
from crawler.importers.streams import open_decompressed

# Enough for millions of labels, and small enough to hold in memory.
MAX_LABEL_BYTES = 512 * 2**20
_COLUMNS = ("url", "template")
_SEPARATORS = ",;\t|"
_MAX_HEADER_LINE = 50
_WORKBOOK_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u202a-\u202e\u2060]")
# Whitespace, array syntax, comments, and the fence of a pasted code block.
_JSON_SEPARATOR = re.compile(r"(?:[\s,\[\]\ufeff\x1a]+|(?:#|//|```).*)*+")


@dataclass(frozen=True, slots=True)
class Label:
    url: str
    template: str
    line: int


class _LabelFileError(Exception):
    """A problem in the file. The caller adds the path to the message."""


def read_labels(path: Path) -> list[Label]:
    """Return the labels in the CSV or JSON Lines file at `path`, without empty templates."""
    try:
        with path.open("rb") as file:
            content = open_decompressed(io.BytesIO(file.read(MAX_LABEL_BYTES + 1)))
        text = _decode_text(content.read(MAX_LABEL_BYTES + 1))
        rows = _iter_json_rows(text) if _is_json(text) else _iter_csv_rows(text)
        labels = [
            Label(_normalize_cell(url), _normalize_template(template), line)
            for url, template, line in rows
        ]
        labels = [label for label in labels if label.template]
        if without_url := next((label for label in labels if not label.url), None):
            raise _LabelFileError(f"line {without_url.line} has a template but no url")
        if not labels:
            raise _LabelFileError("no row has both a url and a template")
    except _LabelFileError as error:
        raise PagekinError(f"{path}: {error}") from None
    except READ_ERRORS as error:
        raise PagekinError(f"{path}: {describe_read_error(error)}") from None
    return labels


def _normalize_cell(cell: str) -> str:
    return " ".join(_INVISIBLE.sub("", cell).split())


def _normalize_template(template: str) -> str:
    """Return `template` without differences in case, width or a final period."""
    name = normalize("NFKC", _normalize_cell(template)).casefold()
    return name.rstrip(".") or name


def _decode_text(content: bytes) -> str:
    if len(content) > MAX_LABEL_BYTES:
        raise _LabelFileError(f"larger than {MAX_LABEL_BYTES >> 20} MB")
    if content.startswith(_WORKBOOK_SIGNATURES):
        raise _LabelFileError("this is a workbook or a zip: save the labels as CSV")
    text = html_to_unicode(None, content)[1]
    if "\0" in text:
        raise _LabelFileError("this is not text in a known encoding: save the labels as UTF-8")
    return text


def _iter_csv_rows(text: str) -> Iterator[tuple[str, str, int]]:
    lines = io.StringIO(text, newline=None)
    separator, header, header_line = _find_header(lines)
    if repeated := [name for name in _COLUMNS if header.count(name) > 1]:
        raise _LabelFileError(f"line {header_line} has two columns named {repeated[0]}")
    url, template = map(header.index, _COLUMNS)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in reader:
            if any(map(str.strip, row[len(header) :])):
                raise _LabelFileError(
                    f"line {line} has more cells than the header: "
                    f"put quotes around a value that holds {separator!r}"
                )
            row += [""] * (len(header) - len(row))
            if (
                _normalize_cell(row[url]).casefold() != "url"
            ):  # concatenated files repeat their header
                yield row[url], row[template], line
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise _LabelFileError(
            f"line {line} is not valid CSV, so check its quotes ({error})"
        ) from None


def _find_header(lines: Iterator[str]) -> tuple[str, list[str], int]:
    """Return the separator, the column names and the line number of the header in `lines`."""
    for number, line in enumerate(islice(lines, _MAX_HEADER_LINE), 1):
        for separator in _SEPARATORS:
            cells = csv.reader([line[: csv.field_size_limit()]], delimiter=separator)
            header = [_normalize_cell(cell).strip('"#: ').casefold() for cell in next(cells, [])]
            if set(_COLUMNS) <= set(header):
                return separator, header, number
    raise _LabelFileError(
        "no header row names the columns url and template: expected CSV or JSON Lines"
    )


def _is_json(text: str) -> bool:
    prefix = _JSON_SEPARATOR.match(text)
    return prefix is not None and text.startswith("{", prefix.end())


def _iter_json_rows(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield (url, template, line) from JSON Lines, indented objects or an array in `text`."""
    decoder = json.JSONDecoder(strict=False)
    start, end, line = 0, 0, 1
    while (gap := _JSON_SEPARATOR.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            raise _LabelFileError(f"line {line} is not valid JSON") from None
        fields = (
            {_normalize_cell(k).casefold(): v for k, v in value.items()}
            if type(value) is dict
            else {}
        )
        if "url" not in fields:
            raise _LabelFileError(f'line {line} is not an object with "url" and "template"')
        cells = [fields.get(name) for name in _COLUMNS]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise _LabelFileError(f"line {line} must have one url and one template, as text")
        url, template = ("" if cell is None else str(cell) for cell in cells)
        yield url, template, line
