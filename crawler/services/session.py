"""Open a store and its workers for a use case, and find the sites and pages that a user names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from clustering.decisions import Decision
from clustering.errors import PagekinError
from crawler.job import SiteResult, load_site_result
from crawler.store.database import Database
from crawler.store.decisions import add_decision
from crawler.store.keys import compute_lookup_key
from crawler.store.opening import open_store
from crawler.store.sites import Site, select_site
from crawler.system.console import show_progress
from crawler.system.workers import Workers, start_workers


@dataclass(frozen=True)
class SiteSession:
    store: Database
    site: Site
    workers: Workers

    def load_result(self) -> SiteResult:
        """Return the site's result, updating its analysis first if that is stale."""
        with show_progress() as progress:
            return load_site_result(self.store, self.site, self.workers, progress)

    def apply_decision(self, decision: Decision) -> SiteResult:
        """Store `decision`, and return the result with it applied."""
        add_decision(self.store, self.site.name, decision)
        return self.load_result()


@contextmanager
def open_site(db: str, site: str | None, url: str = "") -> Iterator[SiteSession]:
    """Yield a session for `site` of the store `db`, else for that of `url`, or its only site."""
    with open_store(db) as store, start_workers() as workers:
        name = site or (url.strip() if "://" in url and not url.startswith("file:") else None)
        yield SiteSession(store, select_site(store, name), workers)


def find_page_index(result: SiteResult, typed_url: str) -> int:
    """Return the index of the stored page at `typed_url`, or raise PagekinError.

    The URL may be typed as a browser shows it, without its scheme, or as a path.
    """
    urls = [row.url for row in result.rows]
    if typed_url in urls:
        return urls.index(typed_url)
    typed_key = compute_lookup_key(typed_url.strip())
    for index, key in enumerate(map(compute_lookup_key, urls)):
        if typed_key in (key, key[len(key.partition("/")[0].partition("?")[0]) :]):
            return index
    raise PagekinError(f"{typed_url} is not a stored page of {result.site.name}")
