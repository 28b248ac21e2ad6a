"""Write output files atomically, and never over a file that is something else."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, TextIO

from clustering.errors import PagekinError

# The key in a Parquet file's metadata that marks it as an output.
PARQUET_MARKER = b"pagekin.output"
_HEAD_BYTES = 4096
_PARQUET_MAGIC = b"PAR1"
_PARQUET_TAIL_BYTES = 2**20  # the metadata is at the end, before a copy of the schema
_BINARY_FORMAT = "binary"
_ARCHIVE_FORMAT = "archive"
_DATABASE_FORMAT = "SQLite"
_UTF8_BOM = b"\xef\xbb\xbf"
_BINARY_CONTENT = re.compile(
    rb"\0|\A(?:\x1f\x8b|PK\x03\x04|BZh\d1A|\x28\xb5\x2f\xfd|%PDF-|\xff\xd8)"
)
_ARCHIVE_START = re.compile(
    rb'\s*(?:WARC/\d|filedesc:|HTTP/\d|\{\s*"log"\s*:|From: <Saved|MIME-Version:)'
)
_FIRST_JSON_KEY = re.compile(rb'\s*\{\s*("[^"]*")\s*:')
_MARKUP_START = re.compile(rb"\s*<(?:!doctype|!--|\?xml|html|head|body|svg)", re.IGNORECASE)
# Generated programs and reports name pagekin. Cleaned HTML has this Content-Security-Policy.
_GENERATED_MARKER = re.compile(rb"pagekin|default-src 'none'")
_NON_PROSE_SUFFIXES = frozenset(
    (
        *(".py", ".js", ".css", ".sh", ".sql", ".toml", ".yaml", ".yml", ".ini", ".cfg"),
        *(".csv", ".tsv", ".json", ".xml", ".html", ".htm", ".xhtml", ".php"),
    )
)


def check_output_path(path: Path, *, is_directory: bool) -> None:
    """Raise `PagekinError` before the work starts if `path` cannot be any output.

    `open_atomic` makes the full check, once the new content is known.
    """
    if path.is_dir() and not is_directory:
        raise PagekinError(f"{path} is a directory: give --out a file name")
    if path.is_file() and is_directory:
        raise PagekinError(f"{path} is a file: give --out a directory")
    file_format = _detect_format(path, path) if _is_replaceable(path) else None
    if file_format == _DATABASE_FORMAT:
        raise PagekinError(f"{path} is a database or the store itself: give --out another name")
    if file_format in (_BINARY_FORMAT, _ARCHIVE_FORMAT):
        raise _build_overwrite_error(path)


@contextmanager
def open_atomic(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Like `replace_atomically`, but yield a text stream."""
    with replace_atomically(path) as stream:
        text_stream = TextIOWrapper(stream, encoding, errors="replace", newline="")
        with text_stream:
            yield text_stream


@contextmanager
def replace_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces the file at `path` once all of it is written.

    Raises `PagekinError`, and keeps the file, if it has another format than the new content.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not _is_replaceable(path):
        with path.open("ab") as stream:
            yield stream
        return
    target = path.resolve()  # a symbolic link stays one
    temporary_path = target.with_name(f".pagekin-{os.getpid()}-{hash(target):x}.tmp")
    try:
        with temporary_path.open("wb") as stream:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield stream
        if target.exists() and target.stat().st_size:
            _check_same_format(path, temporary_path)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _is_replaceable(path: Path) -> bool:
    """Return False for a pipe or a device, and for `/dev/stdout` even if it leads to a file."""
    return path.is_file() and not re.match(r"/(?:dev/(?:std|fd/)|proc/)", path.as_posix())


def _check_same_format(path: Path, new_path: Path) -> None:
    old_format = _detect_format(path, path)
    if new_path.stat().st_size:
        is_same = old_format == _detect_format(new_path, path)
    else:  # JSON Lines with no item
        is_same = old_format == 'JSON "url"'
    if not is_same:
        raise _build_overwrite_error(path)


def _detect_format(content_path: Path, output_path: Path) -> str:
    """Return a label that is equal for two outputs of one kind, when named `output_path`."""
    with content_path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        if head.startswith(_PARQUET_MAGIC):
            stream.seek(max(0, content_path.stat().st_size - _PARQUET_TAIL_BYTES))
            return "Parquet" if PARQUET_MARKER in stream.read() else _BINARY_FORMAT
    suffix = output_path.suffix.lower()
    if head.startswith(_UTF8_BOM):  # CSV files and sample pages
        return f"CSV {head.partition(b',')[0]!r}" if suffix == ".csv" else "text with a BOM"
    if _BINARY_CONTENT.search(head):
        return _DATABASE_FORMAT if head.startswith(b"SQLite format") else _BINARY_FORMAT
    if _ARCHIVE_START.match(head):
        return _ARCHIVE_FORMAT
    if key := _FIRST_JSON_KEY.match(head):
        return f"JSON {key[1].decode(errors='replace')}"
    kind = "markup" if _MARKUP_START.match(head) else "source"
    if kind == "markup" or suffix in _NON_PROSE_SUFFIXES or head.startswith((b'"""', b"#!")):
        return kind + ("" if _GENERATED_MARKER.search(head) else f" {head.splitlines()[:2]}")
    return "text"


def _build_overwrite_error(path: Path) -> PagekinError:
    return PagekinError(
        f"{path} exists and is not an earlier output of this kind: remove it, or give --out"
        " another name"
    )
