"""Fetch a single URL, without a store."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from clustering.pages import Page
from clustering.runtime.urls import normalize_url, split_url
from crawler.crawling.captures import build_capture
from crawler.crawling.options import CrawlOptions
from crawler.crawling.plans import plan_crawls
from crawler.crawling.summary import CrawlError
from crawler.items import Capture
from crawler.middlewares.errors import describe_download_error
from crawler.spiders.base import OptionsSpider
from crawler.spiders.configuration import build_settings
from crawler.spiders.runner import run_spider


class PageSpider(OptionsSpider):
    """Sets `page` to the page at the start URL, or `error_reason` to why there is none."""

    name = "page"
    page: Page | None = None
    error_reason = "the download was interrupted"

    async def start(self) -> AsyncIterator[Any]:
        meta = {"verbatim_url": True, "download_maxsize": self.settings.getint("DOWNLOAD_MAXSIZE")}
        url = await self.resolve_scheme(self.options.start_urls[0])
        request = Request(url, NO_CALLBACK, meta=meta)
        try:
            response = await self.crawler.engine.download_async(request)
        except Exception as error:
            self.error_reason = describe_download_error(error, request)
            return
        capture = build_capture(normalize_url("", response.url) or url, response, request)
        if isinstance(capture, Capture):
            self.page = capture.page
            yield {"url": capture.page.url}
        else:
            self.error_reason = capture.reason


def fetch_page(url: str) -> Page:
    """Return the page at `url`, under a crawl's rules for robots.txt, TLS, size and redirects."""
    (options,) = plan_crawls([url], CrawlOptions((), delay=0), allow_files=False)
    spider = run_spider(PageSpider, build_settings(options), options=options)
    if spider.page is None:
        location = options.site + split_url(options.start_urls[0])[1]
        raise CrawlError(f"cannot fetch {location}: {spider.error_reason}")
    return spider.page
