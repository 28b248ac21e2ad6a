"""`--refresh`: what each outcome does to a stored page."""

import pytest

from clustering.errors import PagekinError
from tests.server import MockResponse, build_catalog, build_page, build_redirect

pytestmark = pytest.mark.usefixtures("short_backoff")


def build_validated_route(response_header, request_header, value):
    def respond(request):
        if request.headers.get(request_header) == value:
            return MockResponse(status=304)
        return MockResponse(build_page(response_header), headers={response_header: value})

    return respond


def test_refresh_updates_changed_pages_and_removes_gone_ones(start_server, run_crawl):
    routes = {path: build_page(path) for path in ("/edit", "/gone", "/denied", "/moved")}
    routes["/tag"] = build_validated_route("ETag", "if-none-match", '"1"')
    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    routes["/date"] = build_validated_route("Last-Modified", "if-modified-since", date)
    site = start_server({"/": build_page("Home", *routes)} | routes)
    run_crawl(site)
    site.routes |= {
        "/edit": build_page("Edited", "/new"),
        "/new": build_page("New"),
        "/gone": None,
        "/denied": MockResponse(status=403),
        "/moved": build_redirect("/new", 301),
    }
    site.log.clear()
    result = run_crawl(site, refresh=True)
    stats = result.summary.stats
    assert (stats.new_count, stats.changed_count, stats.unchanged_count) == (1, 1, 3)
    assert (stats.gone_count, stats.page_count) == (2, 6)
    assert set(result.pages) == {"/", "/tag", "/date", "/edit", "/new", "/denied"}
    assert "Edited" in result.pages["/edit"]
    assert sum(any(name.startswith("if-") for name in r.headers) for r in site.log) == 2
    site.routes["/gone"] = build_page("Restored")
    assert "Restored" in run_crawl(site, refresh=True).pages["/gone"]


def test_redirect_to_an_equivalent_url_keeps_one_page(start_server, run_crawl):
    site = start_server({"/": build_page("Home", "/a?x=1&y=2"), "/a": build_page("Old")})
    run_crawl(site)
    target = "/a?y=2&x=1"
    site.routes["/a"] = lambda r: (
        build_page("New") if r.target == target else build_redirect(target, 301)
    )
    assert set(run_crawl(site, refresh=True).pages) == {"/", target}


LOGIN_PAGE = '<h1>Sign in</h1><form><input name="email"><input type="password"></form>'


@pytest.mark.parametrize("item_count", [3, 30])
@pytest.mark.parametrize("status", [200, 301, 302])
def test_refresh_that_meets_a_login_page_fails_and_keeps_every_page(
    start_server, run_crawl, status, item_count
):
    site = start_server({"/robots.txt": None, "/sitemap.xml": None, "*": build_catalog(item_count)})
    expected_pages = run_crawl(site).pages
    blocked = LOGIN_PAGE if status == 200 else build_redirect("/login", status)
    site.routes |= {"/login": LOGIN_PAGE, "*": blocked}
    with pytest.raises(PagekinError):
        run_crawl(site, refresh=True)
    site.routes["*"] = None
    pages = run_crawl(site).pages
    assert {path: pages.get(path) for path in expected_pages} == expected_pages


def test_accept_identical_stores_pages_with_one_text(start_server, run_crawl):
    site = start_server({"/robots.txt": None, "/sitemap.xml": None, "*": build_catalog(12)})
    run_crawl(site)
    site.routes["*"] = LOGIN_PAGE
    assert set(run_crawl(site, refresh=True, accept_identical=True).pages.values()) == {LOGIN_PAGE}


def test_pages_that_redirect_to_a_live_home_page_are_removed(start_server, run_crawl):
    catalog = build_catalog(20)
    site = start_server(catalog)
    run_crawl(site)
    site.routes["*"] = lambda r: build_redirect("/", 301) if "/item" in r.path else catalog(r)
    assert list(run_crawl(site, refresh=True).pages) == ["/"]
