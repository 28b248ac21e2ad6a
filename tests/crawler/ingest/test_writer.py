from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.analysis.page import get_analysis_version
from clustering.pages import Page
from clustering.settings import Basis
from crawler.ingest.responses import XhrCapture
from crawler.ingest.writer import import_captures
from crawler.items import Capture, SkippedUrl
from crawler.store.history import read_observations, read_observed_pages
from crawler.store.opening import open_store
from crawler.store.reading import page_rows, read_pages, read_secrets, read_skipped_urls
from crawler.store.sites import find_site, list_sites

TOO_DEEP = b"<div>" * 3000


def build_capture(path, body=b"<p>text", day=1, host="a.example"):
    return Capture(Page(f"http://{host}/{path}", body), datetime(2026, 1, day, tzinfo=UTC))


def read_bodies(store):
    rows = page_rows(store, find_site(store, "a.example").id)
    return {page.url: page.body for page in read_pages(store, [row.id for row in rows])}


CAPTURES = st.builds(
    build_capture,
    st.integers(0, 3),
    st.sampled_from([b"<p>1", b"<p>2", b"<p>3"]),
    st.integers(1, 3),
)


@given(st.lists(CAPTURES, min_size=1, max_size=12))
def test_latest_capture_wins_and_reimport_adds_no_page(tmp_path_factory, captures):
    latest = {c.page.url: c.page.body for c in sorted(captures, key=lambda c: c.captured_at)}
    with open_store(tmp_path_factory.mktemp("import") / "store.db", create=True) as store:
        assert import_captures(store, captures).added == len(latest)
        assert read_bodies(store) == latest
        assert import_captures(store, captures).added == 0
        assert read_bodies(store) == latest


def test_reimport_keeps_site_revision(store):
    captures = [build_capture(n) for n in range(5)]
    import_captures(store, captures)
    before = list_sites(store)
    assert "5 already stored" in str(import_captures(store, captures))
    assert list_sites(store) == before


def test_unparsable_later_capture_keeps_stored_page(store):
    summary = import_captures(
        store, [build_capture(1), build_capture(1, TOO_DEEP, day=2), build_capture(2, TOO_DEEP)]
    )
    assert read_bodies(store) == {"http://a.example/1": b"<p>text"}
    assert summary.skipped.total() == 2
    [skipped] = read_skipped_urls(store, find_site(store, "a.example").id)
    assert "nested more than" in skipped.reason


def test_import_without_readable_page_writes_nothing(store):
    captures = [SkippedUrl(f"http://a.example/{n}", "not HTML") for n in range(3000)]
    assert not import_captures(store, [*captures, build_capture(1, TOO_DEEP)]).pages
    assert list_sites(store) == []


def test_small_host_is_third_party_until_it_grows(store):
    import_captures(
        store, [*(build_capture(n) for n in range(8)), build_capture(1, host="ads.example")]
    )
    assert [site.is_third_party for site in list_sites(store)] == [False, True]
    import_captures(store, [build_capture(n, host="ads.example") for n in range(3)])
    assert [site.is_third_party for site in list_sites(store)] == [False, False]


def test_single_page_sites_are_not_third_party(store):
    import_captures(store, [build_capture(1, host=f"{n}.example") for n in range(5)])
    assert not any(site.is_third_party for site in list_sites(store))


def test_basis_setting_is_applied_and_stored(store):
    import_captures(store, [build_capture(1)], changes={"basis": Basis(1, 1)})
    import_captures(store, [build_capture(2)])
    rows = page_rows(store, find_site(store, "a.example").id)
    assert [row.made_with for row in rows] == [get_analysis_version(Basis(1, 1))] * 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_one_import", [True, False])
@pytest.mark.parametrize("other_type", [Capture, XhrCapture])
def test_page_beats_earlier_fraction_and_later_xhr(store, order, is_one_import, other_type):
    instant = datetime(2026, 1, 1, microsecond=500, tzinfo=UTC)
    offset = timedelta(microseconds=-1 if other_type is Capture else 1)
    captures = [
        Capture(Page("http://a.example/", b"<p>page"), instant),
        other_type(Page("http://a.example/", b"<p>other"), instant + offset),
    ][::order]
    for group in [captures] if is_one_import else zip(captures):
        import_captures(store, group)
    assert read_bodies(store) == {"http://a.example/": b"<p>page"}
    observations = read_observations(store, find_site(store, "a.example").id, "http://a.example/")
    history = [page.body for page in read_observed_pages(store, observations)]
    assert history == [b"<p>other"] * (other_type is Capture) + [b"<p>page"]


def test_echoed_secrets_are_stored_once(store):
    captures = [replace(build_capture(path), echoed_secrets=("x" * 9000,)) for path in "ab"]
    import_captures(store, captures)
    assert read_secrets(store, find_site(store, "a.example").id) == ["x" * 9000]
