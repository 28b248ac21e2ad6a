"""Read ARC files, versions 1 and 2: the Internet Archive's format before WARC."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from crawler.importers.dates import parse_capture_date
from crawler.importers.files import DAMAGED, InputFile
from crawler.importers.streams import open_buffered
from crawler.ingest.decoding import READ_LIMIT, TOO_LARGE
from crawler.ingest.responses import (
    HEAD_BYTES,
    RawResponse,
    decode_url,
    is_web_url,
    parse_http_response,
)
from crawler.items import Capture, SkippedUrl

ARC_MAGIC = b"filedesc:"
_MAX_HEADER_LINE_BYTES = 2**16
# Version 2 has five more fields before the length. Old crawlers left spaces in URLs.
_HEADER_LINE = re.compile(
    rb"(?P<url>[a-zA-Z]+:.*?) [\d.:a-fA-F-]+ (?P<date>\d{8,18}) (?P<type>\S*)(?: [^ ]*){0,8}"
    rb" (?P<length>\d{1,18})\r?\n"
)


def read_arc(file: InputFile, stream: BinaryIO) -> Iterator[Capture | SkippedUrl]:
    """Yield the result for each HTTP record. After damage, reading resumes at the next header."""
    content = open_buffered(stream)
    is_between_records = False  # other lines are expected in the version block and after damage
    while line := content.readline(_MAX_HEADER_LINE_BYTES):
        if (header := _HEADER_LINE.fullmatch(line)) is None:
            if is_between_records and line.strip():
                is_between_records = False
                yield file.skip(DAMAGED)
            continue
        url, length, start = decode_url(header["url"]), int(header["length"]), content.tell()
        if line.startswith(ARC_MAGIC):  # writers disagree on the length of the version block
            is_between_records = False
            continue
        block = content.read(min(length, READ_LIMIT + HEAD_BYTES))
        is_between_records = _is_record_end(content, start + length)
        if not is_between_records:
            content.seek(start)
            yield SkippedUrl(url, DAMAGED)
        elif is_web_url(url):
            yield _read_record(file, header, block)


def _is_record_end(content: BinaryIO, offset: int) -> bool:
    """Return whether a header line or the end of the file follows `offset`, and seek there."""
    content.seek(offset - 1)
    if not content.read(1):
        return False
    while (line := content.readline(_MAX_HEADER_LINE_BYTES)).isspace():
        pass
    content.seek(offset)
    # A header that is cut off by the end of the file does not invalidate the previous record.
    is_last_line = not line.endswith(b"\n") and len(line) < _MAX_HEADER_LINE_BYTES
    return is_last_line or bool(_HEADER_LINE.fullmatch(line))


def _read_record(file: InputFile, header: re.Match[bytes], block: bytes) -> Capture | SkippedUrl:
    url = decode_url(header["url"])
    # An HTTP/0.9 response has no status line or headers.
    default = (200, {"content-type": header["type"].decode("latin-1")}, block)
    status, headers, body = parse_http_response(block) or default
    captured_at = parse_capture_date(header["date"].decode(), file.modified_at)
    response = RawResponse(url, status, headers, captured_at)
    if skipped := response.check_headers():
        return skipped
    is_too_large = len(block) < int(header["length"])
    return SkippedUrl(url, TOO_LARGE) if is_too_large else response.build_capture(body)
