"""The result of a crawl, and the errors that end one."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from clustering.errors import PagekinError
from crawler.system.console import format_count

if TYPE_CHECKING:
    from crawler.crawling.stats import CrawlStats

# Fewer pages without a new template are no evidence that a sample is complete.
_MIN_REPORTED_STABLE_PAGES = 20


class CrawlError(PagekinError):
    """The site returned no page, is unreachable, or is blocking the crawl."""


class SiteMovedError(CrawlError):
    """The start URL redirects to HTTPS on another port of its host, which is another site."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url

    def __str__(self) -> str:
        return f"the site has moved to {self.url}: crawl that URL"


class StopReason(Enum):
    EXHAUSTED = "no URL is queued"
    PAGE_LIMIT = "the page limit was reached"
    STABLE = "new pages had no new template"
    CLOSED = "the spider was closed"


@dataclass(frozen=True)
class CrawlSummary:
    site: str
    stop_reason: StopReason
    close_reason: str  # Scrapy's, such as `closespider_timeout`
    stats: "CrawlStats"
    skip_reasons: Counter[str]  # URLs that a rule or an option left out
    queued_count: int
    stable_page_count: int  # pages fetched since the last one with a new structure
    needs_rendering: bool

    def format_lines(self) -> list[str]:
        stats = self.stats
        counts = {
            "new": stats.new_count,
            "changed": stats.changed_count,
            "unchanged": stats.unchanged_count,
            "gone": stats.gone_count,
        }
        changes = ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)
        stored = f"{format_count(stats.page_count, 'page')} stored ({changes or 'none new'})"
        lines = [f"{self.site}: {stored}. {self._describe_stop()}"]
        if stats.start_error:
            lines.append(f"A start URL gave no page: {stats.start_error}")
        unstored = [f"  {count:,}: {reason}" for reason, count in self.skip_reasons.most_common()]
        if stats.failure_count:
            unstored.append(f"  {stats.failure_count:,}: requested, and gave no page")
        if unstored:
            url_count = format_count(self.skip_reasons.total() + stats.failure_count, "URL")
            lines += [f"{url_count} not stored, which `pagekin skipped` lists:", *unstored]
        if self.needs_rendering:
            lines.append("Most pages have no content without scripts: try --render --refresh.")
        return lines

    def _describe_stop(self) -> str:
        queued = f"{format_count(self.queued_count, 'more URL')} seen"
        if self.stop_reason == StopReason.CLOSED:
            return f"Stopped by {self.close_reason}, with {queued}."
        if self.stop_reason == StopReason.STABLE:
            return f"Stopped, as the last {self.stable_page_count:,} had no new template; {queued}."
        if self.stop_reason == StopReason.PAGE_LIMIT:
            stability = describe_template_stability(self.stable_page_count)
            return (
                f"Stopped at the page limit, with {queued}: raise --max-pages to go on.{stability}"
            )
        if self.skip_reasons:
            return f"Rules and options left out {format_count(self.skip_reasons.total(), 'URL')}."
        return "No URL is left to fetch."


def describe_template_stability(stable_page_count: int) -> str:
    """Return a sentence to append, or an empty string if `stable_page_count` is too small."""
    if stable_page_count < _MIN_REPORTED_STABLE_PAGES:
        return ""
    return f" The last {stable_page_count:,} pages had no new template."
