"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _build_columns(column_type: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, column_type, nullable=False) for name in names]


def _build_id_column() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True)


def _build_site_column(*, primary_key: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey("sites.id")
    return sa.Column("site_id", Id, key, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "sites",
        _build_id_column(),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        *_build_columns(sa.Text, "settings"),
        *_build_columns(sa.Boolean, "stray"),
        *_build_columns(sa.BigInteger, "revision"),
    )
    op.create_table(
        "packs",
        _build_id_column(),
        *_build_columns(sa.Integer, "slots"),
        *_build_columns(sa.LargeBinary, "features", "blocks", "bodies"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "pages",
        _build_id_column(),
        _build_site_column(),
        *_build_columns(sa.LargeBinary, "url_key"),
        *_build_columns(sa.Text, "url"),
        sa.Column("pack_id", Id, sa.ForeignKey("packs.id"), nullable=False, index=True),
        *_build_columns(sa.Integer, "slot", "size"),
        *_build_columns(sa.BigInteger, "digest", "revision"),
        *_build_columns(
            sa.Text, "content_type", "captured_at", "record_id", "etag", "last_modified"
        ),
        *_build_columns(sa.Boolean, "gone"),
        *_build_columns(sa.Text, "made_with", "title"),
        *_build_columns(sa.Integer, "images", "objects", "links", "lists"),
        sa.Index("ix_pages_url", "site_id", "url_key", unique=True),
    )
    op.create_table(
        "skipped",
        _build_site_column(primary_key=True),
        sa.Column("url_key", sa.LargeBinary, primary_key=True),
        *_build_columns(sa.Text, "url", "reason"),
    )
    op.create_table(
        "frontier",
        _build_site_column(primary_key=True),
        sa.Column("page_key", sa.BigInteger, primary_key=True, autoincrement=False),
        *_build_columns(sa.Text, "url"),
        *_build_columns(sa.BigInteger, "slot"),
        *_build_columns(sa.SmallInteger, "source", "state"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "analyses",
        _build_site_column(primary_key=True),
        *_build_columns(sa.Text, "made_from", "names"),
        *_build_columns(sa.LargeBinary, "body"),
    )
    op.create_table(
        "placements",
        sa.Column("page_id", Id, sa.ForeignKey("pages.id"), primary_key=True, autoincrement=False),
        sa.Column("cluster", sa.Text),
        *_build_columns(sa.Text, "kind", "reason"),
        sa.Column("nearest", sa.Text),
    )
    op.create_table(
        "decisions",
        _build_id_column(),
        _build_site_column(),
        *_build_columns(sa.Text, "body", "made_at"),
        *_build_columns(sa.Boolean, "undone"),
    )
    op.create_table(
        "saved_results",
        _build_id_column(),
        *_build_columns(sa.Text, "url", "title", "text", "html", "saved_at"),
    )
    op.create_table(
        "notes", sa.Column("name", sa.Text, primary_key=True), *_build_columns(sa.Text, "body")
    )
    op.create_table(
        "leases",
        sa.Column("name", sa.Text, primary_key=True),
        *_build_columns(sa.Text, "holder"),
        *_build_columns(sa.BigInteger, "beat"),
    )
