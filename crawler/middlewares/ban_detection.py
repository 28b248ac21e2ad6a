"""Report each failed attempt to the crawl's `BanDetector`."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from crawler.crawling.bans import BanDetector, is_site_error
from crawler.crawling.entries import ENTRY_META_KEY
from crawler.middlewares.errors import describe_download_error, is_size_error


class BanDetectionMiddleware:
    """Runs between the download handler and RetryMiddleware, so that retried attempts count."""

    def __init__(self, ban_detector: BanDetector) -> None:
        self._ban_detector = ban_detector

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (context := getattr(crawler.spider, "context", None)):
            raise NotConfigured
        return cls(context.ban_detector)

    def process_response(self, request: Request, response: Response) -> Response:
        if is_site_error(response.status) and ENTRY_META_KEY in request.meta:
            self._ban_detector.record_failure(f"HTTP {response.status}")
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        is_policy_error = isinstance(exception, IgnoreRequest) or is_size_error(exception)
        if ENTRY_META_KEY in request.meta and not is_policy_error:
            self._ban_detector.record_failure(describe_download_error(exception, request))
