"""The base class of middlewares that are configured by the spider's `CrawlOptions`."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.crawling.options import CrawlOptions


def get_crawl_options(crawler: Crawler) -> CrawlOptions:
    """Return the options of the spider of `crawler`. Raises NotConfigured if it has none."""
    options = getattr(crawler.spider, "options", None)
    if not isinstance(options, CrawlOptions):
        raise NotConfigured
    return options


class OptionsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.options = get_crawl_options(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
