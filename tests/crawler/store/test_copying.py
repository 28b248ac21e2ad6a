from sqlalchemy import select

from clustering.decisions import SetSiteType
from crawler.store.decisions import add_decision
from crawler.store.opening import open_store
from crawler.store.schema import metadata
from tests.postgresql import PASSWORD


def read_all_tables(address):
    with open_store(address) as store:
        return {
            table.name: store.fetch_rows(select(table).order_by(*table.primary_key))
            for table in metadata.sorted_tables
        }


def test_store_round_trips_through_postgresql(pagekin, demo_store, postgresql, tmp_path):
    with open_store(demo_store) as store:
        add_decision(store, "seeds.example", SetSiteType("photo"))
    url = postgresql.new_database()
    export, restore = pagekin("copy", demo_store, url), pagekin("copy", url, "back.db")
    assert (
        read_all_tables(tmp_path / "back.db") == read_all_tables(url) == read_all_tables(demo_store)
    )
    assert PASSWORD not in export.stderr + restore.stderr


def test_copy_accepts_new_pages(pagekin, demo_store, address, tmp_path):
    pagekin("copy", demo_store, address)
    (tmp_path / "page.html").write_text("<h1>New</h1>")
    pagekin("import", "page.html", "--db", address)
    assert len(read_all_tables(address)["pages"]) == len(read_all_tables(demo_store)["pages"]) + 1


def test_non_empty_target_is_rejected(pagekin, demo_store):
    before = read_all_tables(demo_store)
    assert "is not empty" in pagekin("copy", demo_store, demo_store, fails=True).stderr
    assert read_all_tables(demo_store) == before
