from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from clustering.analysis.page import analyze_tree
from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.settings import Basis
from crawler.items import Capture, SkippedUrl
from crawler.store.database import StoreError
from crawler.store.reading import (
    StoredFeatures,
    page_rows,
    read_pages,
    read_skipped_urls,
)
from crawler.store.schema import packs
from crawler.store.sites import find_site, list_sites
from crawler.store.writing import (
    AnalyzedCapture,
    mark_pages_gone,
    replace_page_analyses,
    write_pages,
)

SITE_NUMBERS = count()


def analyze_capture(url, body=b"<p>text", **capture):
    page = Page(url, body, "text/html")
    return AnalyzedCapture(Capture(page, **capture), analyze_tree(parse_page(page)))


def read_bodies(store, site="a.example"):
    rows = page_rows(store, find_site(store, site).id)
    return {page.url: page.body for page in read_pages(store, [row.id for row in rows])}


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 12), st.binary(max_size=40)), min_size=1), min_size=1
    )
)
def test_each_url_has_last_written_body(store, batches):
    site = f"s{next(SITE_NUMBERS)}.example"
    expected = {}
    for batch in batches:
        pages = [(f"http://{site}/{number}", body) for number, body in batch]
        write_pages(store, [analyze_capture(*page) for page in pages], accept_identical=True)
        expected |= pages
    assert read_bodies(store, site) == expected


def test_rewriting_same_bodies_reclaims_packs(store):
    for _ in range(6):
        write_pages(
            store, [analyze_capture(f"http://a.example/{n}", b"<p>text") for n in range(10)]
        )
    assert store.fetch_rows(select(func.count()).select_from(packs)) == [(1,)]


def test_url_of_any_length_is_preserved(store):
    urls = ["http://a.example/Ä b?x=%zz&'--;", "http://a.example/" + "долго" * 3000]
    write_pages(store, [analyze_capture(url) for url in urls])
    assert sorted(read_bodies(store)) == sorted(urls)


def test_unstorable_characters_do_not_lose_page(store):
    write_pages(
        store, [analyze_capture("http://a.example/", b"<title>a\0b</title>", etag="\0\ud800")]
    )
    assert read_bodies(store) == {"http://a.example/": b"<title>a\0b</title>"}


def test_site_name_is_host_and_port_without_www(store):
    urls = ["http://www.a.example/", "https://A.example:443/b", "http://a.example:81/"]
    write_pages(store, [analyze_capture(url) for url in urls])
    sites = [(site.name, site.page_count) for site in list_sites(store)]
    assert sites == [("a.example", 2), ("a.example:81", 1)]


def test_capture_date_and_record_id_round_trip(store):
    captured_at = datetime(2026, 5, 4, 3, 2, 1, tzinfo=UTC)
    write_pages(
        store, [analyze_capture("http://a.example/", captured_at=captured_at, record_id="<urn:1>")]
    )
    [row] = page_rows(store, find_site(store, "a.example").id)
    assert (row.captured_at, row.record_id) == ("2026-05-04T03:02:01Z", "<urn:1>")


def test_stored_url_is_no_longer_skipped(store):
    skips = [SkippedUrl(f"http://a.example/{n}", "timed out") for n in range(3)]
    write_pages(store, skipped=skips)
    write_pages(store, [analyze_capture("http://a.example/0")])
    site = find_site(store, "a.example")
    assert read_skipped_urls(store, site.id) == skips[1:]


def test_gone_page_is_excluded_until_stored_again(store):
    write_pages(
        store, [analyze_capture("http://a.example/1"), analyze_capture("http://a.example/2")]
    )
    site = find_site(store, "a.example")
    store.write(lambda connection: mark_pages_gone(connection, site.id, ["http://a.example/1"]))
    assert list(read_bodies(store)) == ["http://a.example/2"]
    assert find_site(store, "a.example").revision > site.revision
    write_pages(store, [analyze_capture("http://a.example/1")])
    assert len(read_bodies(store)) == 2


def test_failed_extra_operation_rolls_back_pages(store):
    with pytest.raises(StoreError):
        write_pages(
            store,
            [analyze_capture("http://a.example/")],
            extra_operation=lambda c: c.exec_driver_sql("NONSENSE"),
        )
    assert list_sites(store) == []


def test_new_analysis_is_not_applied_to_replaced_page(store):
    write_pages(store, [analyze_capture(f"http://a.example/{n}") for n in range(3)])
    site = find_site(store, "a.example")
    rows = page_rows(store, site.id)
    newer = analyze_capture("http://a.example/0", b"<ul><li>newer")
    write_pages(store, [newer])
    rebuilt = analyze_tree(parse_page(Page("", b"<p>text")), Basis())
    replace_page_analyses(store, [(row, rebuilt) for row in rows])
    rows = sorted(page_rows(store, site.id), key=lambda row: row.url)
    expected = [newer.analysis, rebuilt, rebuilt]
    assert list(StoredFeatures(store, rows)) == [analysis.features for analysis in expected]
    assert [row.made_with for row in rows] == [analysis.made_with for analysis in expected]
