"""Decide whether an HTTP response is a page. The crawler and every importer use this."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus

from clustering.errors import PageError
from clustering.pages import Page
from clustering.redaction import find_echoed_secrets
from clustering.runtime.urls import LOCAL_SITE_NAME, get_site_name
from crawler.ingest.decoding import decode_body
from crawler.items import Capture, SkippedUrl

NOT_HTML = "not HTML"
NOT_GET = "not the answer to a GET request"
HEAD_BYTES = 8192  # holds a document's opening tags, even after a license in a comment

HTML_TYPES = ("text/html", "application/xhtml+xml")
_GENERIC_TYPES = ("", "application/octet-stream", "binary/octet-stream", "x-unknown", "unknown")
_PAGE_STATUSES = (200, 203)
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_GONE_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
# Sent by PJAX, htmx, Turbo, Unpoly, ASP.NET AJAX.
_XHR_HEADER_NAMES = ("x-pjax", "hx-request", "turbo-frame", "x-up-target", "x-microsoftajax")
_VALUE_SEPARATORS = {"cookie": "; ", "set-cookie": "\n", "content-encoding": ","}
_STATUS_LINE = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})")
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_DOCUMENT_START = re.compile(
    rb"[\s\xef\xbb\xbf\xfe\xff]*+(?:(?:<!--.*?-->|<\?xml[^>]*>)\s*)*+<(?:!doctype\s+html|html|head"
    rb"|body|base|meta|title|link|script|style|div|main|article|section|table|h1|h2|p"
    rb"|a|span|ul|ol|center|font|form|header|nav|frameset)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class XhrCapture(Capture):
    """The response to a script's request. It never replaces a page that was navigated to."""


@dataclass(frozen=True, slots=True)
class GoneUrl(SkippedUrl):
    """A 404 or 410 response, with its date for the history of a stored page."""

    captured_at: datetime = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class RawRequest:
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)  # by lower-case name
    resource_type: str = ""  # as a browser's developer tools report it

    @property
    def is_xhr(self) -> bool:
        return (
            self.resource_type in ("xhr", "fetch")
            # Android's WebView sends its package name in this header, also when it navigates.
            or self.headers.get("x-requested-with", "").lower() in ("xmlhttprequest", "fetch")
            or self.headers.get("sec-fetch-dest") == "empty"
            or any(name in self.headers for name in _XHR_HEADER_NAMES)
        )


@dataclass(frozen=True, slots=True)
class RawResponse:
    """A response without its body, which need not be read if `check_headers` rejects it."""

    url: str
    status: int
    headers: Mapping[str, str]  # by lower-case name
    captured_at: datetime
    record_id: str = ""
    request: RawRequest = field(default_factory=RawRequest)

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def check_headers(self) -> SkippedUrl | None:
        """Return why this response is no page, or None if that depends on its body."""
        is_get = self.request.method.upper() == "GET"
        if get_site_name(self.url) == LOCAL_SITE_NAME and is_web_url(self.url):
            return SkippedUrl(self.url, "invalid URL")
        if self.status in _GONE_STATUSES and is_get and not self.request.is_xhr:
            return GoneUrl(self.url, f"HTTP {self.status}", captured_at=self.captured_at)
        if self.status not in _PAGE_STATUSES:
            is_redirect = self.status in _REDIRECT_STATUSES
            return SkippedUrl(self.url, "redirect" if is_redirect else f"HTTP {self.status}")
        media_type = self.media_type
        if not media_type.startswith(HTML_TYPES) and media_type not in _GENERIC_TYPES:
            return SkippedUrl(self.url, NOT_HTML)
        return None if is_get else SkippedUrl(self.url, NOT_GET)

    def build_capture(self, encoded_body: bytes) -> Capture | SkippedUrl:
        """Return the capture of `encoded_body` after decoding it, or why it is no page."""
        try:
            body = decode_body(encoded_body, self.headers)
        except PageError as error:
            return SkippedUrl(self.url, str(error))
        if not body:
            return SkippedUrl(self.url, "empty")
        if self.media_type in _GENERIC_TYPES and not is_html(body):
            return SkippedUrl(self.url, NOT_HTML)
        cookies = self.headers.get("set-cookie", "").splitlines()
        credentials = [*self.request.headers.items(), *(("set-cookie", value) for value in cookies)]
        return (XhrCapture if self.request.is_xhr else Capture)(
            Page(self.url, body, self.headers.get("content-type", "")),
            self.captured_at,
            self.record_id,
            self.headers.get("etag", ""),
            self.headers.get("last-modified", ""),
            echoed_secrets=find_echoed_secrets(credentials, self.url, body),
        )


def is_html(content: bytes) -> bool:
    # Without its zero bytes, UTF-16 markup reads as ASCII.
    return bool(_DOCUMENT_START.match(content[:HEAD_BYTES].replace(b"\0", b"")))


def is_web_url(url: str) -> bool:
    """Return whether `url` is HTTP or HTTPS. Archives also have `dns:`, `urn:` and `data:` URLs."""
    return url[:8].lower().startswith(("http://", "https://"))


def decode_url(url: bytes) -> str:
    """Return `url` as text, with only the bytes that are not UTF-8 percent-encoded."""
    try:
        return url.decode()
    except UnicodeDecodeError:
        text = url.decode(errors="surrogateescape")
        return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) & 0xFF:02X}", text)


def parse_headers(block: bytes) -> dict[str, str]:
    lines = (line.partition(":") for line in block.decode("latin-1").split("\n"))
    return merge_headers((name, value) for name, _, value in lines)


def merge_headers(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return values by lower-case name. Repeated cookies and codings are joined; else the last."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        key = name.lower()
        is_joined = key in headers and key in _VALUE_SEPARATORS
        headers[key] = (headers[key] + _VALUE_SEPARATORS[key] if is_joined else "") + value.strip()
    return headers


def parse_http_request(message: bytes) -> RawRequest:
    """Return the method and headers of `message`. An empty message counts as a GET."""
    request_line, _, headers = _END_OF_HEADERS.split(message.lstrip(), 1)[0].partition(b"\n")
    method = request_line.partition(b" ")[0].decode("latin-1")
    return RawRequest(method or "GET", parse_headers(headers))


def parse_http_response(message: bytes) -> tuple[int, dict[str, str], bytes] | None:
    """Return the status, headers and body of `message`, or None if it is no HTTP response."""
    start = 0
    while status := _STATUS_LINE.match(message, start):
        separator = _END_OF_HEADERS.search(message, status.end())
        end, start = separator.span() if separator else (len(message), len(message))
        if not status[1].startswith(b"1"):  # an interim response precedes the final one
            return int(status[1]), parse_headers(message[status.end() : end]), message[start:]
    return None
