"""The counters of a running crawl."""

from dataclasses import dataclass

from crawler.crawling.entries import FrontierEntry
from crawler.store.frontier import UrlSource

_MAX_QUOTED_URL_LENGTH = 200


@dataclass
class CrawlStats:
    page_count: int = 0  # of the site, in the store
    new_count: int = 0
    changed_count: int = 0
    unchanged_count: int = 0
    gone_count: int = 0
    failure_count: int = 0  # URLs that were requested and returned no page
    shell_count: int = 0  # pages with scripts and almost no text
    start_error: str = ""  # the first start URL that returned no page, and why

    @property
    def fetched_count(self) -> int:
        return self.new_count + self.changed_count + self.unchanged_count

    def record_failure(self, entry: FrontierEntry, reason: str) -> None:
        self.failure_count += not entry.is_default_sitemap
        self.record_start_error(entry, reason)

    def record_start_error(self, entry: FrontierEntry, reason: str) -> None:
        """Keep `reason` if `entry` is the first start URL to fail. The query may hold a secret."""
        if entry.source == UrlSource.START and not self.start_error:
            self.start_error = f"{entry.url.partition('?')[0][:_MAX_QUOTED_URL_LENGTH]}: {reason}"
