"""One URL of the frontier, in memory."""

from dataclasses import dataclass

from crawler.store.frontier import FrontierRow, UrlSource, UrlState
from crawler.store.reading import PageRow

# The key of a request's `FrontierEntry` in `Request.meta`.
ENTRY_META_KEY = "frontier_entry"
DEFAULT_SITEMAP_PATH = "/sitemap.xml"


@dataclass(slots=True, eq=False)
class FrontierEntry:
    key: int
    url: str
    link_context: int  # for a sitemap, the number of indexes above it
    source: UrlSource
    state: UrlState = UrlState.PENDING
    stored_page: PageRow | None = None  # from an earlier crawl or import
    is_dequeued: bool = True  # False only while it is in a queue
    is_retry: bool = False
    is_in_robots_txt: bool = False
    redirect_chain: tuple[int, ...] = ()  # the keys of the URLs that redirected here
    skip_reason: str = ""  # of the rule that leaves it out

    @property
    def is_sitemap(self) -> bool:
        return self.source == UrlSource.SITEMAP

    @property
    def is_default_sitemap(self) -> bool:
        """Whether the URL is only a guess, so that its absence is not reported."""
        return (
            self.is_sitemap
            and not self.is_in_robots_txt
            and self.url.endswith(DEFAULT_SITEMAP_PATH)
        )

    @property
    def is_suspected_trap(self) -> bool:
        return self.source == UrlSource.SUSPECTED_TRAP

    @property
    def is_stale(self) -> bool:
        return self.state == UrlState.STALE

    def build_row(self) -> FrontierRow:
        return FrontierRow(self.key, self.url, self.link_context, int(self.source), int(self.state))
