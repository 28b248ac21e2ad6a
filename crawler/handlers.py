"""The default download handler: Scrapy's aiohttp handler, as tolerant of bad headers as a browser.

aiohttp and Twisted both reject a whole response for one malformed or long header line.
"""

import asyncio
import re
from functools import partial
from typing import Any

from aiohttp import ClientRequest, ThreadedResolver
from aiohttp.client_proto import ResponseHandler
from scrapy import Request
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers

_MAX_HEAD_BYTES = 256 * 1024  # Chromium's limit
_MAX_HEADER_COUNT = 1000
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_INTERIM_STATUS_LINE = re.compile(rb"\s*HTTP/\S+ +1\d\d")
_HEADER_FIELD = re.compile(rb"^([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE)


class LenientDownloadHandler(AiohttpDownloadHandler):
    experimental = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        session: Any = self._session
        session.connector._factory = partial(_LenientProtocol, loop=asyncio.get_running_loop())
        # The default, c-ares, disregards the system's resolver configuration, such as a VPN's.
        session.connector._resolver = ThreadedResolver()
        session._request_class = _BodylessGetRequest

    def _extract_proxy_url_with_creds(self, request: Request) -> str | None:
        """Return the proxy's URL. Scrapy leaves a `/` in the password unescaped."""
        url = super()._extract_proxy_url_with_creds(request)
        if not url or "@" not in url:
            return url
        scheme, _, authority = url.partition("://")
        user_info, _, host = authority.rpartition("@")
        return f"{scheme}://{user_info.replace('/', '%2F')}@{host}"

    @staticmethod
    def _request_headers(request: Request) -> Headers:
        if b"Proxy-Authorization" in request.headers:
            return AiohttpDownloadHandler._request_headers(request)
        return request.headers  # a copy takes a twentieth of a request's CPU time


class _BodylessGetRequest(ClientRequest):
    """Omits `Content-Length: 0` from a GET request, as browsers do."""

    def update_body_from_data(self, body: Any, *arguments: Any, **options: Any) -> None:
        super().update_body_from_data(body or None, *arguments, **options)


class _LenientProtocol(ResponseHandler):
    """Repairs each response's head before aiohttp parses it, and drops bytes after its body."""

    _head: bytes | None = None  # what has arrived of the head, while it is incomplete
    _remaining_length: int | None = None  # of a body with a Content-Length

    def set_response_params(self, **parameters: Any) -> None:
        self._head, self._remaining_length = b"", None
        parameters.update(
            max_line_size=_MAX_HEAD_BYTES,
            max_field_size=_MAX_HEAD_BYTES,
            max_headers=_MAX_HEADER_COUNT,
        )
        super().set_response_params(**parameters)

    def data_received(self, data: bytes) -> None:
        if self._head is not None and data:
            self._receive_head(self._head + data)
            return
        if self._remaining_length is not None:
            if len(data) > self._remaining_length:
                data = data[: self._remaining_length]
                self.force_close()
            self._remaining_length -= len(data)
        super().data_received(data)

    def _receive_head(self, data: bytes) -> None:
        end = _END_OF_HEAD.search(data)
        if not end and len(data) <= _MAX_HEAD_BYTES:
            self._head = data
        elif not end:
            self._head = None
            super().data_received(data)  # which fails
        elif _INTERIM_STATUS_LINE.match(data):
            self._receive_head(data[end.end() :])
        else:
            self._head = None
            head, self._remaining_length = repair_head(data[: end.start()])
            super().data_received(head)
            if body := data[end.end() :]:
                self.data_received(body)


def repair_head(head: bytes) -> tuple[bytes, int | None]:
    r"""Return a response `head` with only valid fields and one framing, and its Content-Length.

    >>> repair_head(b"HTTP/1.1 200 OK\nMade by: me\nContent-Length: 2, 2")
    (b'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n', 2)
    """
    status_line, _, fields = head.lstrip().partition(b"\n")
    lines, transfer_codings = [status_line.rstrip()], []
    lengths: set[bytes] = set()
    for name, value in _HEADER_FIELD.findall(fields.replace(b"\r", b"").replace(b"\0", b" ")):
        if name.lower() == b"content-length":
            lengths.update(part.strip() for part in value.split(b","))
        elif name.lower() == b"transfer-encoding":
            transfer_codings += [part.strip() for part in value.lower().split(b",")]
        else:
            lines.append(b"%b:%b" % (name, value.replace(b"\n", b"")))
    # aiohttp decodes only `chunked`, so other transfer codings are left to the middleware.
    lines += [b"Content-Encoding: " + name for name in transfer_codings if name != b"chunked"]
    if is_chunked := b"chunked" in transfer_codings:
        lines.append(b"Transfer-Encoding: chunked")
    # Lengths that differ are all kept, so that the parser rejects the response (RFC 9112, 6.3).
    valid_lengths = [] if is_chunked else [text for text in lengths if text.isdigit()]
    lines += [b"Content-Length: " + text for text in valid_lengths]
    content_length = int(valid_lengths[0][:20]) if len(valid_lengths) == 1 else None
    return b"\r\n".join([*lines, b"", b""]), content_length
