"""Parse start URLs as users type them, and as they keep them in a text file or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from w3lib.encoding import html_to_unicode

from clustering.errors import PagekinError
from clustering.runtime.urls import normalize_url

URL_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".list", ".urls")
MAX_FILE_BYTES = 256 * 2**20

_Row = tuple[int, list[str]]  # a line number and the cells that start on that line

_DELIMITERS = "\t;,|"
_DELIMITER_SAMPLE_ROWS = 50
_MAX_QUOTED_LENGTH = 80
_END_MARKER = "end of the URL list"  # a comment appended to the text
_PADDING = " \t\r\n\ufeff\u200b\xa0\"'<>“”‘’"
_HOST = re.compile(
    r"(?://)?(?:[^/\s@:]+:[^/\s]*@)?"
    r"(?:(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:.]+\]"
    r"|localhost|[\w-]+(?=:\d))(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_URL_HEADING = re.compile(r"\b(?:urls?|links?|loc|website|sites?|domains?|address)\b", re.I)
# Whitespace ends a URL. A delimiter does only before another URL, as URLs contain delimiters.
_WORD_SEPARATOR = re.compile(r"[,;|]*\s[\s,;|]*|[,;|]+(?=https?://|www\.|$)|\]\(", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_URL_WITH_SPACES = re.compile(
    r"https?://[^\s/]+/\S*[^\s/,;] \w[^:]*(?:/|\.(?:html?|php|aspx?|pdf))"
)


def parse_start_url(text: str) -> str | None:
    """Return `text` as a normalized URL, starting with `//` if it has no scheme; None if invalid.

    >>> parse_start_url(" Shop.example/a b"), parse_start_url("ftp://shop.example")
    ('//shop.example/a%20b', None)
    """
    text = text.strip(_PADDING)
    if _has_scheme(text):
        return normalize_url("", text)
    if not _HOST.match(text):
        return None
    scheme = "http:" if re.match(r"[^/?]*:80\b", text) else "https:"
    url = normalize_url("", f"{scheme}//{text.removeprefix('//')}")
    return url and url.removeprefix("https:")


def _has_scheme(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def read_text_file(path: Path) -> str:
    """Return the decoded content of `path`, which may be at most `MAX_FILE_BYTES` long."""
    with path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise PagekinError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB")
    return html_to_unicode(None, content)[1]


def read_url_list(path: Path) -> list[str]:
    """Return the URLs in `path`: lines of URLs with optional labels, or a table with a URL column.

    Titles, headers, empty rows and `#` comments are skipped.
    """
    text = read_text_file(path)
    try:
        urls = list(
            _select_urls(_parse_rows(text, _detect_delimiter(text, path.suffix.lower() == ".csv")))
        )
    except ValueError as error:
        raise PagekinError(f"{path}, {error}") from None
    if not urls:
        raise PagekinError(f"{path} holds no URL")
    return urls


def _parse_rows(text: str, delimiter: str | None) -> Iterator[_Row]:
    """Yield the rows of `text` that are not empty or comments. No `delimiter` gives one column."""
    lines = io.StringIO(f"{text}\n\n#{_END_MARKER}", newline=None)
    reader = csv.reader(lines, delimiter=delimiter or ",", skipinitialspace=True)
    line_number = 1
    try:
        for cells in reader if delimiter else ([line] for line in lines):
            # An unclosed quote would swallow the rows after it.
            if cells and cells[-1].endswith(f"\n#{_END_MARKER}"):
                raise ValueError(f"line {line_number}: a quote is not closed")
            cells = [cell.strip(_PADDING) for cell in cells]
            if any(cell.strip(_DELIMITERS) for cell in cells) and not _is_comment(cells):
                yield line_number, cells
            line_number = reader.line_num + 1 if delimiter else line_number + 1
    except csv.Error as error:
        raise ValueError(f"line {line_number}: {error}") from None


def _is_comment(cells: list[str]) -> bool:
    """Return whether a row is a comment. `#1 Tea,URL` is data, and `# Tea,URL` is disabled."""
    if not cells[0].startswith("#"):
        return False
    is_disabled = cells[0].startswith(("# ", "##")) or parse_start_url(cells[0][1:])
    return bool(is_disabled) or len(cells) == 1


def _detect_delimiter(text: str, is_csv: bool) -> str | None:
    """Return the delimiter of the table in `text`, or None if it is a plain list.

    URLs contain commas and semicolons, so unless `is_csv` they must occur outside a URL too.
    """
    for delimiter in _DELIMITERS:
        rows: list[list[str]] = []
        try:
            rows += (row[1] for row in islice(_parse_rows(text, delimiter), _DELIMITER_SAMPLE_ROWS))
        except ValueError:
            if any(len(cells) > 1 for cells in rows):
                return delimiter  # parsing then reports the error
        url_rows = [cells for cells in rows if any(map(_is_url_cell, cells))]
        if not url_rows or len(url_rows[0]) == 1:
            continue
        header_rows = rows[: rows.index(url_rows[0])]
        if any(len(cells) == len(url_rows[0]) for cells in header_rows):
            return delimiter
        has_columns = all(len(cells) > 1 for cells in url_rows)
        is_explicit = delimiter == "\t" or (is_csv and len(set(map(len, url_rows))) == 1)
        if has_columns and (is_explicit or _has_label_column(url_rows, delimiter, text)):
            return delimiter
    return None


def _is_url_cell(cell: str) -> bool:
    return bool(cell and parse_start_url(cell.split()[0]))


def _has_label_column(rows: list[list[str]], delimiter: str, text: str) -> bool:
    """Return whether `rows` have cells that cannot be the rest of a URL with `delimiter` in it."""
    if f'{delimiter}"' in text or f'"{delimiter}' in text:
        return True
    for first_cell, *other_cells in rows:
        has_path = "/" in first_cell.partition("://")[2].rstrip("/") or "?" in first_cell
        if not _is_url_cell(first_cell) or not has_path or not other_cells[-1]:
            return True
        if any(" " in cell or _has_scheme(cell) for cell in other_cells):
            return True
    return all(cells[-1].isalpha() and len(cells[-1]) > 1 for cells in rows)


def _select_urls(rows: Iterator[_Row]) -> Iterator[str]:
    """Yield the URLs of the URL column, or of every column if the rows hold only URLs."""
    header: list[str] = []
    column = None
    for line_number, cells in rows:
        if column is None and (column := _select_column(cells, header)) is None:
            if "://" in "".join(cells):
                raise ValueError(f"line {line_number}: not an http or https URL")
            header = cells
        elif len(header) < len(cells) and all(map(_is_url_cell, filter(None, cells))):
            yield from (url for cell in cells for url in _split_cell(cell))
        elif column < len(cells) and cells[column] and cells != header:
            if not (urls := _split_cell(cells[column])):
                value = cells[column].rpartition("@")[2][:_MAX_QUOTED_LENGTH]  # without a password
                raise ValueError(f"line {line_number}: {value!r} is not a URL")
            yield from urls


def _select_column(cells: list[str], header: list[str]) -> int | None:
    """Return the index of the URL among `cells`, preferring one that `header` names."""
    indices = [index for index, cell in enumerate(cells) if _is_url_cell(cell)]
    if not indices:
        return 0 if len(cells) == 1 and any(map(_has_scheme, _split_cell(cells[0]))) else None
    named = [index for index in indices if _URL_HEADING.search("".join(header[index : index + 1]))]
    return (named or [index for index in indices if _has_scheme(cells[index])] or indices)[0]


def _split_cell(cell: str) -> list[str]:
    """Return the URLs in `cell`, without the labels and comments around them."""
    cell = _COMMENT.sub("", cell)
    words = [word.strip(_PADDING) for word in _WORD_SEPARATOR.split(cell)]
    words = [word[:-1] if word.count(")") > word.count("(") else word for word in words if word]
    # A file name with spaces, as in `https://a.example/Price list.html`, has no label.
    if _URL_WITH_SPACES.fullmatch(cell) and len(list(filter(_has_scheme, words))) == 1:
        return [cell]
    if all(map(parse_start_url, words)):
        return words
    if urls := [word for word in words if _has_scheme(word) and parse_start_url(word)]:
        return urls
    if parse_start_url(words[0]):
        return words[:1]
    return [word for word in words[-1:] if parse_start_url(word)]
