"""The item pipeline."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.crawling.outcomes import OutcomeRecorder


class StorePipeline:
    """Stores each page in one transaction with its links and its frontier state."""

    def __init__(self, outcomes: OutcomeRecorder) -> None:
        self._outcomes = outcomes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (context := getattr(crawler.spider, "context", None)):
            raise NotConfigured
        return cls(context.outcomes)

    def process_item(self, item: Any) -> Any:
        """Store the page whose URL `item` has. An earlier pipeline may have replaced the item."""
        self._outcomes.store_page(getattr(item, "url", None) or ItemAdapter(item).get("url", ""))
        return item
