"""Convert a Scrapy response to a capture."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from crawler.ingest.responses import RawRequest, RawResponse, merge_headers
from crawler.items import Capture, SkippedUrl

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.http import Headers, Response


def build_capture(url: str, response: "Response", request: "Request") -> Capture | SkippedUrl:
    """Return `response` as the page at `url`, or the reason why it is not a page."""
    headers = _decode_headers(response.headers)
    # The download handler has checked the framing, and the body may have been decoded since.
    headers.pop("content-length", None)
    headers.pop("transfer-encoding", None)
    raw_request = RawRequest(request.method, _decode_headers(request.headers))
    raw_response = RawResponse(url, response.status, headers, datetime.now(UTC), "", raw_request)
    return raw_response.check_headers() or raw_response.build_capture(response.body)


def _decode_headers(headers: "Headers") -> dict[str, str]:
    return merge_headers(
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, values in dict.items(headers)  # `Headers.items` would normalize each again
        for value in values
    )
