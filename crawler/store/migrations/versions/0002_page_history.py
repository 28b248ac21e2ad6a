"""Add page history, `secrets` and `pages.is_xhr`, and drop `packs.blocks`, which nothing read."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")

# The existing pages of each site become its first run.
_INSERT_RUNS = """
    INSERT INTO runs (site_id, kind, started_at, finished_at)
    SELECT site_id,
        CASE WHEN site_id IN (SELECT site_id FROM frontier) THEN 'crawl' ELSE 'import' END,
        MIN(REPLACE(captured_at, 'Z', '.000000Z')),
        MAX(REPLACE(captured_at, 'Z', '.000000Z'))
    FROM pages GROUP BY site_id ORDER BY site_id
"""
_INSERT_OBSERVATIONS = """
    INSERT INTO observations (page_id, run_id, observed_at, digest)
    SELECT pages.id, runs.id, REPLACE(captured_at, 'Z', '.000000Z'), {digest}
    FROM pages JOIN runs ON runs.site_id = pages.site_id {condition}
"""


def _build_columns(column_type: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, column_type, nullable=False) for name in names]


def _build_reference(name: str, target: str, *, index: bool = False) -> sa.Column[int]:
    return sa.Column(name, Id, sa.ForeignKey(target), nullable=False, index=index)


def upgrade() -> None:
    op.drop_column("packs", "blocks")
    op.add_column(
        "pages", sa.Column("is_xhr", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "page_versions",
        sa.Column("id", Id, primary_key=True),
        _build_reference("page_id", "pages.id"),
        _build_reference("pack_id", "packs.id", index=True),
        *_build_columns(sa.Integer, "slot", "size"),
        *_build_columns(sa.BigInteger, "digest"),
        *_build_columns(sa.Text, "content_type", "captured_at", "record_id", "etag"),
        *_build_columns(sa.Text, "last_modified", "made_with", "title"),
        *_build_columns(sa.Integer, "images", "objects", "links", "lists"),
        sa.Index("ix_page_versions_digest", "page_id", "digest", unique=True),
    )
    op.create_table(
        "runs",
        sa.Column("id", Id, primary_key=True),
        _build_reference("site_id", "sites.id", index=True),
        *_build_columns(sa.Text, "kind", "started_at"),
        sa.Column("finished_at", sa.Text),
    )
    op.create_table(
        "observations",
        sa.Column("id", Id, primary_key=True),
        _build_reference("page_id", "pages.id", index=True),
        _build_reference("run_id", "runs.id"),
        *_build_columns(sa.Text, "observed_at"),
        sa.Column("digest", sa.BigInteger),
        sa.Column("text_key", sa.BigInteger),
        sa.Index("ix_observations_run", "run_id", "text_key"),
    )
    op.create_table(
        "secrets",
        sa.Column("site_id", Id, sa.ForeignKey("sites.id"), primary_key=True),
        sa.Column("value_key", sa.LargeBinary, primary_key=True),
        *_build_columns(sa.Text, "value"),
    )
    op.execute(_INSERT_RUNS)
    op.execute(_INSERT_OBSERVATIONS.format(digest="digest", condition=""))
    op.execute(_INSERT_OBSERVATIONS.format(digest="NULL", condition="WHERE gone"))
