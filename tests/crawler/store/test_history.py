from datetime import UTC, datetime

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from clustering.pages import Page
from crawler.ingest.responses import GoneUrl
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.store import versions
from crawler.store.history import (
    RunKind,
    list_runs,
    read_observations,
    read_observed_pages,
    read_page_changes,
)
from crawler.store.opening import open_store
from crawler.store.schema import packs, page_versions
from crawler.store.sites import find_site
from crawler.store.writing import finish_run, mark_pages_gone, mark_pages_unchanged, write_pages
from tests.crawler.store.test_pages import analyze_capture, read_bodies

SITE = "a.example"


def build_url(path):
    return f"http://{SITE}/{path}"


def build_date(day):
    return datetime(2026, 1, day, tzinfo=UTC)


def build_capture(path, body, day):
    return Capture(Page(build_url(path), body), build_date(day))


def write_bodies(store, **bodies):
    write_pages(store, [analyze_capture(build_url(path), body) for path, body in bodies.items()])


def read_statuses(store, baseline):
    changes = read_page_changes(store, find_site(store, SITE).id, baseline)
    return {change.new.url.rpartition("/")[2]: change.status for change in changes}


def read_history(store, path):
    observations = read_observations(store, find_site(store, SITE).id, build_url(path))
    return [page.body for page in read_observed_pages(store, observations)]


def test_second_crawl_gives_each_page_a_status(store):
    write_bodies(store, changed=b"old", unchanged=b"a", gone=b"b", unfetched=b"c")
    finish_run(store, [SITE])
    site_id = find_site(store, SITE).id
    write_bodies(store, changed=b"new", added=b"d")
    store.write(lambda connection: mark_pages_gone(connection, site_id, [build_url("gone")]))
    store.write(lambda c: mark_pages_unchanged(c, site_id, [build_url("unchanged")]))
    finish_run(store, [SITE])

    first_run, second_run = list_runs(store, site_id)
    assert read_statuses(store, first_run) == {
        "changed": "changed",
        "unchanged": "unchanged",
        "gone": "gone",
        "unfetched": "not fetched",
        "added": "added",
    }
    assert "gone" not in read_statuses(store, second_run)
    assert read_history(store, "changed") == [b"old", b"new"]


def test_unfinished_run_is_continued_by_next_of_its_kind(store):
    write_bodies(store, a=b"a")
    write_bodies(store, b=b"b")
    import_captures(store, [build_capture("c", b"c", 1)])
    runs = list_runs(store, find_site(store, SITE).id)
    assert [(run.kind, run.finished_at is None) for run in runs] == [
        (RunKind.CRAWL, True),
        (RunKind.IMPORT, False),
    ]


def test_import_records_unchanged_and_gone_pages(store):
    import_captures(store, [build_capture(path, b"a", 1) for path in "abc"])
    gone_url = GoneUrl(build_url("b"), "HTTP 404", captured_at=build_date(3))
    import_captures(store, [gone_url, build_capture("a", b"a", 1)])
    first_run, _ = list_runs(store, find_site(store, SITE).id)
    assert read_statuses(store, first_run) == {"a": "unchanged", "b": "gone", "c": "not fetched"}
    assert read_statuses(store, build_date(2))["b"] == "gone"
    assert len(read_bodies(store)) == 3


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.permutations(range(1, 7)), st.lists(st.sampled_from("xyz"), min_size=6, max_size=6))
def test_history_is_in_date_order_for_any_import_order(tmp_path_factory, days, letters):
    captures = [build_capture("a", letters[day - 1].encode(), day) for day in days]
    with open_store(tmp_path_factory.mktemp("history") / "store.db", create=True) as store:
        import_captures(store, captures[:3])
        import_captures(store, captures[3:])
        assert b"".join(read_history(store, "a")).decode() == "".join(letters)
        assert read_bodies(store) == {build_url("a"): letters[-1].encode()}


def test_oldest_versions_are_deleted_with_their_packs(store, monkeypatch):
    monkeypatch.setattr(versions, "MAX_REPLACED_VERSIONS", 2)
    write_bodies(store, a=b"0", stable=b"first")
    for number in range(1, 7):
        write_bodies(store, a=b"%d" % number)
    write_bodies(store, stable=b"second")
    assert read_history(store, "a") == [b"4", b"5", b"6"]
    assert read_history(store, "stable") == [b"first", b"second"]
    assert store.fetch_rows(select(func.sum(packs.c.slots))) == [(5,)]


def test_oldest_observations_are_deleted_with_their_versions(store, monkeypatch):
    monkeypatch.setattr(versions, "MAX_OBSERVATIONS", 3)
    for body in (b"old", b"new", b"new", b"new"):
        write_bodies(store, a=body)
    assert read_history(store, "a") == [b"new"] * 3
    assert store.fetch_rows(select(page_versions)) == []
