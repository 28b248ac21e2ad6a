"""What a crawl stores for the next crawl of its site, and for the report."""

import msgspec
from sqlalchemy import Connection

from crawler.store.database import Database
from crawler.store.notes import read_note, write_note


class CrawlState(msgspec.Struct):
    origin: str = ""  # the scheme and host under which the site serves its pages
    is_rendered: bool = msgspec.field(default=False, name="rendered")
    ignored_parameters: frozenset[str] = msgspec.field(default=frozenset(), name="idle_parameters")
    # Pages fetched since the last one with a new structure.
    stable_page_count: int = msgspec.field(default=0, name="quiet_pages")


def read_crawl_state(store: Database, site: str) -> CrawlState | None:
    """Return the state of the last crawl of `site`, or None if it was never crawled."""
    return read_note(store, f"crawl of {site}", CrawlState)


def write_crawl_state(connection: Connection, site: str, state: CrawlState) -> None:
    write_note(connection, f"crawl of {site}", state)
