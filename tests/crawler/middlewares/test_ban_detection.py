import pytest

from crawler.crawling import bans
from crawler.crawling.summary import CrawlError
from tests.server import RAW_STATUS, MockResponse, build_catalog, build_page, build_redirect

pytestmark = pytest.mark.usefixtures("short_backoff")


@pytest.mark.parametrize(
    "denial",
    [
        MockResponse(status=403),
        MockResponse(status=429),
        MockResponse(status=503, headers={"Retry-After": "3600"}),
        MockResponse(status=RAW_STATUS),
        build_redirect("/verify"),
        MockResponse("<title>One moment</title><p>Please verify that you are human.</p>"),
    ],
)
def test_blocked_crawl_fails_early_and_resumes_later(start_server, run_crawl, denial):
    catalog = build_catalog(70, items_per_list=70)
    site = start_server(lambda request: denial if len(site.log) > 20 else catalog(request))
    with pytest.raises(CrawlError, match="is blocking the crawl"):
        run_crawl(site)
    assert len(site.log) < 60
    site.routes["*"] = catalog
    pages = run_crawl(site).pages
    assert len(pages) == 71
    assert "human" not in "".join(pages.values())


def test_short_overload_does_not_stop_the_crawl(start_server, run_crawl, monkeypatch):
    monkeypatch.setattr(bans, "OUTAGE_TIMEOUT_SECONDS", 100)
    catalog = build_catalog(40, items_per_list=40)
    site = start_server(
        lambda r: MockResponse(status=429) if 10 < len(site.log) < 24 else catalog(r)
    )
    assert len(run_crawl(site).pages) == 41


@pytest.mark.parametrize("status", [403, 500])
def test_failing_section_is_not_a_ban(start_server, run_crawl, status):
    paths = [f"/members/{n}" for n in range(40)]
    routes = {
        "/": build_page("Home", *paths),
        "/robots.txt": None,
        "*": MockResponse(status=status),
    }
    assert run_crawl(start_server(routes)).skipped == dict.fromkeys(paths, f"HTTP {status}")
