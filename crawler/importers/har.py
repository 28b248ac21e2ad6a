"""Read HAR files, as browsers, proxies and Playwright write them."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any, TypeAlias

import msgspec

from crawler.importers.dates import parse_capture_date
from crawler.importers.files import DAMAGED, InputFile
from crawler.ingest.responses import RawRequest, RawResponse, decode_url, is_web_url, merge_headers
from crawler.items import Capture, SkippedUrl

# Returns the content of the file with this name beside the HAR file, or None.
AttachmentReader: TypeAlias = Callable[[str], bytes | None]

MAX_HAR_BYTES = 2**30  # a HAR file is one JSON value, and is held in memory

# Firefox truncates bodies at this size. Below it, sizes differ only by charset and line endings.
_BROWSER_BODY_LIMIT = 2**20
_ENTRIES_START = re.compile(r'"entries"\s*:\s*\[')
_SEPARATOR = re.compile(r"[\s,]*")
_FIRST_KEY = re.compile(r'\{\s*"\w+"')


class _Header(msgspec.Struct):
    name: str
    value: str | int | None = None


class _Content(msgspec.Struct, rename={"mime_type": "mimeType", "attachment": "_file"}):
    mime_type: str | None = None
    size: float | None = None
    text: str | None = None
    encoding: str | None = None
    attachment: str | None = None  # Playwright can keep bodies in files beside the HAR file


class _Request(msgspec.Struct):
    url: str
    method: str = "GET"
    headers: list[_Header] | None = None


class _Response(msgspec.Struct):
    status: int
    headers: list[_Header] | None = None
    content: _Content = msgspec.field(default_factory=_Content)


class _Entry(msgspec.Struct, rename={"date": "startedDateTime", "resource_type": "_resourceType"}):
    request: _Request
    response: _Response
    date: str | None = None
    resource_type: str | None = None


def read_har(file: InputFile, read_attachment: AttachmentReader) -> Iterator[Capture | SkippedUrl]:
    """Yield the result for each HTTP entry of `file`."""
    content = file.read_bytes(MAX_HAR_BYTES + 1)
    if len(content) > MAX_HAR_BYTES:
        yield file.skip(f"HAR file larger than {MAX_HAR_BYTES >> 30} GB")
        return
    text = content.decode(json.detect_encoding(content), "replace")
    del content
    for value in _iter_entry_values(text):
        try:
            result = _read_entry(
                msgspec.convert(value, _Entry, strict=False), file, read_attachment
            )
        except ValueError:
            result = file.skip(DAMAGED)
        if result is not None:
            yield result


def _iter_entry_values(text: str) -> Iterator[Any]:
    """Yield each entry's JSON value, or None for a damaged one, which does not lose the others."""
    entries_start = _ENTRIES_START.search(text)
    position = entries_start.end() if entries_start else len(text)
    decoder = json.JSONDecoder(strict=False)
    first_key = _FIRST_KEY.search(text, position)
    with suppress(ValueError, RecursionError):
        while (gap := _SEPARATOR.match(text, position)) and not text.startswith("]", gap.end()):
            position = gap.end()
            value, position = decoder.raw_decode(text, position)
            yield value
        return
    # A tool starts each entry with the same key. Splitting there keeps each failure linear.
    rest = text[position:]
    for entry in re.split(f"(?!^)(?={re.escape(first_key[0])})", rest) if first_key else [rest]:
        try:
            yield decoder.raw_decode(entry)[0]
        except (ValueError, RecursionError):
            yield None


def _read_entry(
    entry: _Entry, file: InputFile, read_attachment: AttachmentReader
) -> Capture | SkippedUrl | None:
    url = decode_url(entry.request.url.encode(errors="surrogatepass"))
    if not is_web_url(url):
        return None
    if entry.response.status <= 0:
        return SkippedUrl(url, "no answer")
    response, content = _build_response(entry, url, file), entry.response.content
    if skipped := response.check_headers():
        return skipped
    if content.text and content.encoding == "base64":
        return response.build_capture(base64.b64decode(content.text))
    if content.text:
        return _declare_utf8(response).build_capture(content.text.encode(errors="replace"))
    if content.attachment and (body := read_attachment(content.attachment)):
        return (_declare_utf8(response) if _is_utf8(body) else response).build_capture(body)
    return SkippedUrl(url, "saved without its content")


def _build_response(entry: _Entry, url: str, file: InputFile) -> RawResponse:
    content, status = entry.response.content, entry.response.status
    size = content.size or 0
    sent = _convert_headers(entry.response.headers)
    # The body is already decoded, so the headers about its coding and length no longer apply.
    headers = {
        "content-type": sent.get("content-type") or content.mime_type or "",
        "content-length": f"{size:.0f}" if size >= _BROWSER_BODY_LIMIT else "",
        "set-cookie": sent.get("set-cookie", ""),
    }
    if status == HTTPStatus.NOT_MODIFIED and (content.text or content.attachment):
        status = HTTPStatus.OK  # the browser took the body from its cache
    request_headers = _convert_headers(entry.request.headers)
    request = RawRequest(entry.request.method, request_headers, (entry.resource_type or "").lower())
    captured_at = parse_capture_date(entry.date, file.modified_at)
    return RawResponse(url, status, headers, captured_at, request=request)


def _convert_headers(headers: list[_Header] | None) -> dict[str, str]:
    return merge_headers((header.name, str(header.value or "")) for header in headers or ())


def _declare_utf8(response: RawResponse) -> RawResponse:
    """Browsers save a text body as UTF-8, but keep the charset in its header and `<meta>`."""
    content_type = f"{response.media_type}; charset=utf-8"
    return replace(response, headers={**response.headers, "content-type": content_type})


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in body and b"\x1b" not in body  # UTF-16 and ISO-2022-JP can decode too
