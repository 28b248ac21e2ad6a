"""The URLs of a site that are not in the store."""

from crawler.items import SkippedUrl
from crawler.store.database import Database
from crawler.store.frontier import PENDING_REASON, UrlSource, UrlState, read_frontier
from crawler.store.reading import read_skipped_urls


def list_unstored_urls(store: Database, site_id: int) -> list[SkippedUrl]:
    """Return the skipped URLs of the site `site_id`, then those that are pending."""
    skipped_urls = read_skipped_urls(store, site_id)
    rows = read_frontier(store, site_id, UrlState.PENDING)
    pending_urls = {row.url for row in rows if row.source != UrlSource.SITEMAP}
    pending_urls.difference_update(skipped.url for skipped in skipped_urls)
    return skipped_urls + [SkippedUrl(url, PENDING_REASON) for url in sorted(pending_urls)]
