"""The frontier: the URLs that a crawl has seen, and the state of each."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, SmallInteger, Table, Text, select

from crawler.store.database import Database, upsert_rows
from crawler.store.schema import build_site_column, metadata

PENDING_REASON = "not fetched yet: the crawl stopped first"


class UrlSource(IntEnum):
    """How a URL was discovered. A higher source overrides a lower. The numbers are stored."""

    UNSAFE_LINK = 10  # a link with a side effect
    SUSPECTED_TRAP = 20  # a filter link, or one that only pages without new data have
    LINK = 30
    SITEMAP_ENTRY = 40
    START = 50
    SITEMAP = 60


class UrlState(IntEnum):
    """The numbers are stored."""

    PENDING = 0
    STORED = 1
    STALE = 2  # stored, and due in the current refresh
    NO_PAGE = 3  # it returned no page, and is requested again only by a refresh
    EXCLUDED = 4  # by an option, a rule or robots.txt, which the next crawl checks again
    DEFERRED = 5  # as a trap, a duplicate or a file
    FAILED = 6  # possibly for a transient reason, so the next crawl retries it


frontier = Table(
    "frontier",
    metadata,
    build_site_column(primary_key=True),
    Column("page_key", BigInteger, primary_key=True, autoincrement=False),
    Column("url", Text, nullable=False),
    Column("slot", BigInteger, nullable=False),  # the link context of its first link
    Column("source", SmallInteger, nullable=False),
    Column("state", SmallInteger, nullable=False),
    sqlite_with_rowid=False,
)


class FrontierRow(NamedTuple):
    page_key: int
    url: str
    slot: int
    source: int
    state: int


def read_frontier(store: Database, site_id: int, *states: UrlState) -> list[FrontierRow]:
    """Return the rows of the site `site_id` in `states`; all of them if none is given."""
    query = select(*(frontier.c[name] for name in FrontierRow._fields))
    query = query.where(frontier.c.site_id == site_id)
    if states:
        query = query.where(frontier.c.state.in_([int(state) for state in states]))
    return store.read(lambda connection: list(map(FrontierRow._make, connection.execute(query))))


def write_frontier(connection: Connection, site_id: int, rows: Sequence[FrontierRow]) -> None:
    names = ("site_id", *FrontierRow._fields)
    values = [dict(zip(names, (site_id, *row), strict=True)) for row in rows]
    upsert_rows(connection, frontier, values, ["site_id", "page_key"])
