import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from crawler.store import opening, schema
from crawler.store.database import Database, StoreError
from crawler.store.history import list_runs
from crawler.store.opening import migrate_store, open_store
from crawler.store.sites import select_site
from tests.postgresql import PASSWORD, find_free_port

REVISION_0001_ROWS = [
    "INSERT INTO sites VALUES (1, 'a.example', '{}', false, 1)",
    "INSERT INTO packs VALUES (1, 1, '', '', '')",
    """INSERT INTO pages VALUES (1, 1, '', 'u', 1, 0, 0, 7, 1, '', '2026-01-02T03:04:05Z',
        '', '', '', true, '', '', 0, 0, 0, 0)""",
]
LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "later", {head!r}
def upgrade():
    with op.batch_alter_table("sites", recreate="always") as sites:
        sites.add_column(sa.Column("added", sa.Text))
    {statement}
"""


def build_migration_context(connection):
    return MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    """Return a function that adds a migration, ending in `statement`, after the real ones."""

    def install(statement="pass"):
        directory = shutil.copytree(opening.MIGRATIONS_DIRECTORY, tmp_path / "migrations")
        script = LATER_MIGRATION.format(head=schema.REVISION, statement=statement)
        (directory / "versions" / "later.py").write_text(script)
        monkeypatch.setattr(opening, "MIGRATIONS_DIRECTORY", directory)
        monkeypatch.setattr(schema, "REVISION", "later")

    return install


def test_migrations_match_declared_schema(address):
    with closing(Database(address)) as store:
        migrate_store(store)
        assert (
            store.read(lambda c: compare_metadata(build_migration_context(c), schema.metadata))
            == []
        )
        assert (
            store.read(lambda c: build_migration_context(c).get_current_revision())
            == schema.REVISION
        )


def test_revision_0001_is_migrated_with_its_rows(address, monkeypatch):
    upgrade = command.upgrade
    with closing(Database(address)) as store, monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0001"))
        migrate_store(store)
        store.write(lambda connection: list(map(connection.exec_driver_sql, REVISION_0001_ROWS)))
    with open_store(address) as store:
        [run] = list_runs(store, 1)
        observations = store.fetch_rows(select(schema.observations).order_by("id"))
    assert (run.kind, run.finished_at) == ("import", "2026-01-02T03:04:05.000000Z")
    assert [item.digest for item in observations] == [7, None]


def test_older_store_is_migrated_with_its_pages(demo_store, add_migration):
    add_migration()
    with open_store(demo_store) as store:
        assert select_site(store).page_count == 142
        assert store.read(lambda c: build_migration_context(c).get_current_revision()) == "later"


def test_failed_migration_changes_nothing(demo_store, add_migration):
    add_migration(statement="raise RuntimeError")
    with pytest.raises(RuntimeError), open_store(demo_store):
        pass
    with closing(sqlite3.connect(demo_store)) as connection:
        assert "added" not in [row[1] for row in connection.execute("PRAGMA table_info(sites)")]
        assert connection.execute("SELECT * FROM pagekin_version").fetchall() != [("later",)]


def test_newer_revision_is_rejected(store):
    store.write(lambda c: c.exec_driver_sql("UPDATE pagekin_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="newer pagekin"), open_store(store.location):
        pass


def test_foreign_database_is_rejected_unchanged(tmp_path):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE pages (url)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="not a pagekin store"), open_store(path, create=True):
        pass
    assert path.read_bytes() == before


def test_new_file_is_removed_if_job_stores_nothing(tmp_path):
    with pytest.raises(KeyError), open_store(tmp_path / "new.db", create=True):
        raise KeyError
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://kin:{secret}@127.0.0.1:{port}/pages",
        "postgresql://kin@127.0.0.1:{port}/pages?password={secret}",
        "postgresql://kin:a@{secret}@127.0.0.1:{port}/pages",
        "mysql://kin:{secret}@127.0.0.1:{port}/pages",
    ],
)
def test_connection_error_is_one_line_without_password(pagekin, url):
    url = url.format(secret=PASSWORD, port=find_free_port())
    [line] = pagekin("cluster", "--db", url, fails=True).stderr.splitlines()
    assert PASSWORD not in line


def test_usage_error_does_not_repeat_password(pagekin):
    message = pagekin("cluster", f"postgresql://kin:{PASSWORD}@127.0.0.1/pages", fails=True).stderr
    assert "kin:***@" in message
