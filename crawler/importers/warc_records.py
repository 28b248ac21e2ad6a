"""Iterate over the records of a WARC file, and resynchronize after a damaged one."""

import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from math import inf
from typing import BinaryIO, Generic, TypeVar

from fastwarc.warc import ArchiveIterator, WarcRecord

from crawler.importers.files import DAMAGED, READ_ERRORS, InputFile
from crawler.importers.streams import BLOCK_SIZE, GZIP_MAGIC, open_seekable
from crawler.ingest.responses import decode_url, is_web_url
from crawler.items import SkippedUrl

Result = TypeVar("Result")

WARC_MAGIC = b"WARC/"
_RECORD_START = b"WARC/1."
_SEPARATOR = b"\r\n\r\n"  # follows a record's header, and its content
_MAX_HEADER_BYTES = 2**16
# Each attempt can read a whole header, so a file that has only record starts is abandoned.
_MAX_CONSECUTIVE_FAILURES = 1000


def map_records(
    file: InputFile, stream: BinaryIO, function: Callable[[WarcRecord], Result | None]
) -> Iterator[Result | SkippedUrl]:
    """Yield each result of `function` that is not None, and a `SkippedUrl` for each damage."""
    return _RecordScanner(file, stream, function).iter_results()


def get_record_type(record: WarcRecord) -> str:
    # FastWARC's `record_type` misses the field as Go programs spell it: Warc-Type.
    return (record.headers.get("WARC-Type") or "").lower()


def get_target_uri(record: WarcRecord, field_name: str = "WARC-Target-URI") -> str:
    url = record.headers.get_bytes(field_name.encode()) or b""
    # wget writes the URL in angle brackets.
    return decode_url(url[1:-1] if url.startswith(b"<") and url.endswith(b">") else url)


class _RecordScanner(Generic[Result]):
    """A wrong length shows only when the next record fails to start, so a result is held back."""

    def __init__(
        self, file: InputFile, stream: BinaryIO, function: Callable[[WarcRecord], Result | None]
    ) -> None:
        self._file, self._function = file, function
        self._has_gzip_members = _is_gzipped_by_record(file, stream)
        self._source = stream if self._has_gzip_members else open_seekable(stream)
        self._failure_count = 0  # since the last record with a valid header
        self._max_length: float = inf  # of any later record, once the end of the file was seen
        self._select_record(0, None)

    def iter_results(self) -> Iterator[Result | SkippedUrl]:
        while True:
            try:
                yield from self._read_to_end()
                return
            except READ_ERRORS:
                yield from self._report_damage()
                self._failure_count += 1
                if self._failure_count > _MAX_CONSECUTIVE_FAILURES:
                    raise
            magic = GZIP_MAGIC if self._has_gzip_members else _RECORD_START
            if (offset := _find_bytes(self._source, magic, self._offset + 1)) is None:
                return
            self._select_record(offset, None)

    def _select_record(self, offset: int, record: WarcRecord | None) -> None:
        self._offset, self._record = offset, record
        self._length = record.content_length if record else 0
        self._is_consumed = False
        self._results: list[Result] = []  # at most one

    def _read_to_end(self) -> Iterator[Result]:
        self._source.seek(self._offset)
        for record in ArchiveIterator(
            self._source, parse_http=False, max_header_len=_MAX_HEADER_BYTES, buffer_size=BLOCK_SIZE
        ):
            yield from self._results
            self._select_record(record.stream_pos, record)
            self._failure_count = 0
            self._consume_record(record)
        # FastWARC treats a record that is truncated within its header as the end of the file.
        if not self._is_consumed or self._has_next_record():
            raise EOFError
        yield from self._results

    def _consume_record(self, record: WarcRecord) -> None:
        if self._length > self._max_length or "WARC-Type" not in record.headers:
            raise EOFError
        if (result := self._function(record)) is not None:
            self._results.append(result)
        record.reader.consume()
        if (actual_length := record.reader.tell()) < self._length:
            self._max_length = actual_length
            raise EOFError
        self._is_consumed = True

    def _report_damage(self) -> Iterator[Result | SkippedUrl]:
        url = get_target_uri(self._record) if self._record else ""
        if self._is_consumed and self._has_valid_end():  # the damage follows this record
            yield from self._results
            self._offset += 0 if self._has_gzip_members else self._length
            url = ""
        if not self._failure_count:
            yield SkippedUrl(url, DAMAGED) if is_web_url(url) else self._file.skip(DAMAGED)

    def _iter_record_blocks(self) -> Iterator[bytes]:
        self._source.seek(self._offset)
        return (_iter_member_blocks if self._has_gzip_members else _iter_blocks)(self._source)

    def _has_valid_end(self) -> bool:
        """Return whether the record ends at its declared length, with a valid gzip checksum."""
        with suppress(*READ_ERRORS):
            header_size = _find_in_blocks(_SEPARATOR, self._iter_record_blocks())
            if header_size is None:
                return False
            end, position, trailer = header_size + len(_SEPARATOR) + self._length, 0, b""
            for block in self._iter_record_blocks():
                trailer += block[max(end - position, 0) : max(end + len(_SEPARATOR) - position, 0)]
                position += len(block)
                if len(trailer) == len(_SEPARATOR) and not self._has_gzip_members:
                    break
            return trailer == _SEPARATOR
        return False

    def _has_next_record(self) -> bool:
        if not self._has_gzip_members:
            start = self._offset + self._length + 1
            return _find_bytes(self._source, _RECORD_START, start) is not None
        with suppress(*READ_ERRORS):
            deque(self._iter_record_blocks(), maxlen=0)
            return bool(self._source.read(1))
        return False


def _is_gzipped_by_record(file: InputFile, stream: BinaryIO) -> bool:
    """Crawlers write a gzip member for each record, where reading can resume. `gzip` writes one."""
    head = stream.read(BLOCK_SIZE)
    stream.seek(0)
    if not head.startswith(GZIP_MAGIC):  # the first bytes may be damaged
        return file.path.suffix == ".gz" and GZIP_MAGIC in head and WARC_MAGIC not in head
    is_single_member = False
    with suppress(*READ_ERRORS):
        blocks = _iter_member_blocks(stream)
        first_block = next(blocks)
        is_single_member = first_block.startswith(GZIP_MAGIC) or bool(  # gzipped twice
            _find_in_blocks(_SEPARATOR + _RECORD_START, chain([first_block], blocks))
        )
    stream.seek(0)
    return not is_single_member


def _find_bytes(source: BinaryIO, pattern: bytes, start: int) -> int | None:
    """Return the offset of `pattern` in `source` from `start`, or None."""
    with suppress(*READ_ERRORS):
        source.seek(start)
        if (offset := _find_in_blocks(pattern, _iter_blocks(source))) is not None:
            return start + offset
    return None


def _find_in_blocks(pattern: bytes, blocks: Iterator[bytes]) -> int | None:
    window, window_offset = b"", 0
    for block in blocks:
        overlap = window[1 - len(pattern) :]
        window_offset += len(window) - len(overlap)
        window = overlap + block
        if (index := window.find(pattern)) >= 0:
            return window_offset + index
    return None


def _iter_blocks(source: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: source.read(BLOCK_SIZE), b"")


def _iter_member_blocks(source: BinaryIO) -> Iterator[bytes]:
    """Yield the content of the gzip member at the current offset, and leave `source` at its end."""
    decoder = zlib.decompressobj(16 + zlib.MAX_WBITS)
    while not decoder.eof:
        compressed = decoder.unconsumed_tail or source.read(BLOCK_SIZE)
        block = decoder.decompress(compressed, BLOCK_SIZE)
        if not (compressed or block):
            raise EOFError
        yield block
    source.seek(source.tell() - len(decoder.unused_data))
