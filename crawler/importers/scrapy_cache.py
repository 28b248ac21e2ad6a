"""Read a Scrapy project's HTTP cache. Its pickles can run code, so they are never loaded."""

import ast
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

from crawler.importers.files import DAMAGED, InputFile
from crawler.ingest.decoding import READ_LIMIT
from crawler.ingest.responses import RawRequest, RawResponse, is_web_url, parse_headers
from crawler.items import Capture, SkippedUrl

# A directory with any of these files is one cache entry.
ENTRY_FILE_NAMES = frozenset(("response_body", "response_headers", "pickled_meta"))
_MAX_METADATA_BYTES = 2**17


class _Metadata(msgspec.Struct):
    url: str
    status: int
    timestamp: float
    method: str = "GET"
    response_url: str = ""


def read_cache_entry(files: Mapping[str, InputFile]) -> Capture | SkippedUrl | None:
    """Return the result for the entry whose `files` are given by name; None if it is not HTTP."""
    try:
        response, body_file = _read_response(files), files["response_body"]
    except (KeyError, ValueError, TypeError, SyntaxError, OverflowError, MemoryError):
        return next(iter(files.values())).skip(DAMAGED)
    if not is_web_url(response.url):
        return None
    return response.check_headers() or response.build_capture(body_file.read_bytes(READ_LIMIT))


def _read_response(files: Mapping[str, InputFile]) -> RawResponse:
    # Scrapy writes the content of `pickled_meta` to `meta` as well, as a Python literal.
    literal = files["meta"].read_bytes(_MAX_METADATA_BYTES).decode()
    metadata = msgspec.convert(ast.literal_eval(literal), _Metadata)
    request_file = files.get("request_headers")
    request_block = request_file.read_bytes(_MAX_METADATA_BYTES) if request_file else b""
    return RawResponse(
        metadata.response_url or metadata.url,
        metadata.status,
        parse_headers(files["response_headers"].read_bytes(_MAX_METADATA_BYTES)),
        datetime.fromtimestamp(metadata.timestamp, UTC),
        files["meta"].path.parent.name,
        RawRequest(metadata.method, parse_headers(request_block)),
    )
