"""The store's tables. A change here needs a migration, whose revision goes in `REVISION`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)
from xxhash import xxh3_128_digest

REVISION = "0002"
VERSION_TABLE = "pagekin_version"

metadata = MetaData()

# SQLite autoincrements only a column that is declared INTEGER, which there holds 64 bits.
Id = BigInteger().with_variant(Integer, "sqlite")


def compute_url_key(url: str) -> bytes:
    """Return the hash that is indexed instead of `url`, which can exceed PostgreSQL's limit."""
    return xxh3_128_digest(url.encode("utf-8", "surrogatepass"))


def build_site_column(*, primary_key: bool = False) -> Column[int]:
    return Column("site_id", Id, ForeignKey("sites.id"), nullable=False, primary_key=primary_key)


def _build_columns(column_type: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, column_type, nullable=False) for name in names]


def _build_version_columns() -> list[Column[Any]]:
    """Return the columns that describe one body of a page, whether current or replaced."""
    return [
        Column("pack_id", Id, ForeignKey("packs.id"), nullable=False, index=True),
        *_build_columns(Integer, "slot", "size"),  # `slot` is the body's index in its pack
        Column("digest", BigInteger, nullable=False),
        *_build_columns(Text, "content_type", "captured_at", "record_id", "etag", "last_modified"),
        *_build_columns(Text, "made_with", "title"),  # `made_with` is the analysis version
        *_build_columns(Integer, "images", "objects", "links", "lists"),
    ]


VERSION_COLUMN_NAMES = tuple(column.name for column in _build_version_columns())

sites = Table(
    "sites",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("settings", Text, nullable=False),
    Column("stray", Boolean, nullable=False),  # see `Site.is_third_party`
    Column("revision", BigInteger, nullable=False),  # incremented whenever a page changes
)

packs = Table(
    "packs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("slots", Integer, nullable=False),  # the number of entries
    *_build_columns(LargeBinary, "features", "bodies"),
    sqlite_autoincrement=True,  # an id is never reused, so readers may cache by it
)

pages = Table(
    "pages",
    metadata,
    Column("id", Id, primary_key=True),
    build_site_column(),
    Column("url_key", LargeBinary, nullable=False),
    Column("url", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),  # the site's, when the body was stored
    Column("gone", Boolean, nullable=False),  # the site no longer serves it; the body stays
    Column("is_xhr", Boolean, nullable=False, server_default=false()),  # a script requested it
    *_build_version_columns(),
    Index("ix_pages_url", "site_id", "url_key", unique=True),
)

# The bodies that a page had before. Its current body is in `pages` only.
page_versions = Table(
    "page_versions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("page_id", Id, ForeignKey("pages.id"), nullable=False),
    *_build_version_columns(),
    Index("ix_page_versions_digest", "page_id", "digest", unique=True),
)

# One crawl or import of one site.
runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    build_site_column(),
    *_build_columns(Text, "kind", "started_at"),
    Column("finished_at", Text),
    Index("ix_runs_site_id", "site_id"),
)

# One response for a stored page, in one run.
observations = Table(
    "observations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("page_id", Id, ForeignKey("pages.id"), nullable=False, index=True),
    Column("run_id", Id, ForeignKey("runs.id"), nullable=False),
    Column("observed_at", Text, nullable=False),
    Column("digest", BigInteger),  # NULL if the page was gone
    Column("text_key", BigInteger),  # see `interstitials.compute_text_key`
    Index("ix_observations_run", "run_id", "text_key"),
)

# Credentials that stored pages contain, so that shared outputs can redact them.
secrets = Table(
    "secrets",
    metadata,
    build_site_column(primary_key=True),
    Column("value_key", LargeBinary, primary_key=True),  # a value can exceed the index limit
    Column("value", Text, nullable=False),
)

skipped = Table(
    "skipped",
    metadata,
    build_site_column(primary_key=True),
    Column("url_key", LargeBinary, primary_key=True),
    *_build_columns(Text, "url", "reason"),
)

analyses = Table(
    "analyses",
    metadata,
    build_site_column(primary_key=True),
    # `made_from` is an `AnalysisInputs`. `names` maps every cluster id ever assigned to its name.
    *_build_columns(Text, "made_from", "names"),
    Column("body", LargeBinary, nullable=False),
)

placements = Table(
    "placements",
    metadata,
    Column("page_id", Id, ForeignKey("pages.id"), primary_key=True, autoincrement=False),
    Column("cluster", Text),
    *_build_columns(Text, "kind", "reason"),
    Column("nearest", Text),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),
    build_site_column(),
    *_build_columns(Text, "body", "made_at"),
    Column("undone", Boolean, nullable=False),
)

saved_results = Table(
    "saved_results",
    metadata,
    Column("id", Id, primary_key=True),
    *_build_columns(Text, "url", "title", "text", "html", "saved_at"),
)

# Small named JSON values, such as measured norms and the state of a site's last crawl.
notes = Table(
    "notes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),  # the owner: "HOST PID TOKEN"
    Column("beat", BigInteger, nullable=False),  # the heartbeat counter
)
