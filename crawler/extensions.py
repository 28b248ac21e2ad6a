"""Scrapy extensions."""

from datetime import UTC, datetime
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from crawler.crawling.entries import ENTRY_META_KEY
from crawler.ingest.responses import RawResponse

# Reading a smaller body costs less than opening another connection.
_MAX_DRAINED_BYTES = 64 * 1024
_SITEMAP_TYPE_WORDS = ("xml", "text/plain", "gzip")


class NonHtmlFilter:
    """Stops the download of a page URL after its headers, if they show that it is not HTML."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls()
        crawler.signals.connect(extension.check_headers, signals.headers_received)
        return extension

    def check_headers(self, headers: Headers, body_length: object, request: Request) -> None:
        is_small = isinstance(body_length, int) and body_length <= _MAX_DRAINED_BYTES
        if is_small or ENTRY_META_KEY not in request.meta:
            return
        content_type = (headers.get(b"Content-Type") or b"").decode("latin-1").lower()
        if request.meta.get("may_be_sitemap") and (
            request.meta[ENTRY_META_KEY].is_sitemap
            or any(word in content_type for word in _SITEMAP_TYPE_WORDS)
        ):
            return
        headers_only = RawResponse(
            request.url, 200, {"content-type": content_type}, datetime.now(UTC)
        )
        if headers_only.check_headers():
            raise StopDownload(fail=False)
