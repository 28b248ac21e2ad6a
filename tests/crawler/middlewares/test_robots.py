import itertools

import pytest

from crawler.crawling.options import Cookie
from crawler.crawling.summary import CrawlError
from crawler.middlewares.robots import parse_robots_txt
from tests.server import (
    MockResponse,
    build_catalog,
    build_page,
    build_redirect,
    build_sitemap,
    build_text,
)

pytestmark = pytest.mark.usefixtures("short_backoff")


@pytest.mark.parametrize(
    ("user_agent", "applies"),
    [
        ("PageKin", True),
        ("pagekin/2.0", True),
        ("page", False),
        ("pagekin-x", False),
        ("*bot", False),
    ],
)
def test_group_applies_only_to_the_exact_product_token(user_agent, applies):
    text = f"User-agent: {user_agent} # note\nAllow: /\n\nUser-agent: *\nDisallow: /"
    assert parse_robots_txt(text.encode(), "pagekin").is_allowed("http://a.example/x") == applies


def test_rules_apply_to_links_sitemap_entries_and_redirects(start_server, run_crawl):
    rules = (
        "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: PageKin\nDisallow: /no\nAllow: /no/yes$"
    )
    site = start_server(
        {
            "/robots.txt": build_redirect("/rules"),
            "/rules": build_text(rules),
            "/sitemap.xml": build_sitemap("/no/listed"),
            "/": build_page("Home", "/no/linked", "/no/yes", "/hop"),
            "/hop": build_redirect("/no/target"),
            "/no/yes": build_page("Yes"),
        }
    )
    result = run_crawl(site)
    assert [path for path in site.hits if path.startswith("/no")] == ["/no/yes"]
    assert result.summary.skip_reasons == {"forbidden by robots.txt": 3}
    run_crawl(site, ignore_robots=True)
    assert "/no/linked" in site.hits


@pytest.mark.parametrize("status", [429, 500, 503])
def test_server_error_forbids_every_url(start_server, run_crawl, store_path, status):
    site = start_server({"/robots.txt": MockResponse(status=status), "/": build_page("Home")})
    with pytest.raises(CrawlError, match=f"robots.txt returned HTTP {status}"):
        run_crawl(site)
    assert set(site.hits) == {"/robots.txt"}
    assert not store_path.exists()


def test_server_error_fails_a_resumed_crawl(start_server, run_crawl):
    site = start_server(build_catalog(5))
    run_crawl(site, max_pages=2)
    site.routes["/robots.txt"] = MockResponse(status=500)
    with pytest.raises(CrawlError, match="HTTP 500"):
        run_crawl(site)


@pytest.mark.parametrize(
    "response",
    [
        *(MockResponse("User-agent: *\nDisallow: /", s) for s in (401, 404)),
        build_redirect("/robots.txt"),
    ],
)
def test_unavailable_file_forbids_nothing(start_server, run_crawl, response):
    site = start_server({"/robots.txt": response, "/": build_page("Home")})
    assert list(run_crawl(site).pages) == ["/"]


def test_endless_file_is_read_up_to_the_size_limit(start_server, run_crawl):
    chunks = itertools.chain(
        [b"User-agent: *\nDisallow: /a\n"], itertools.repeat(b"#" * 2**16 + b"\n")
    )
    site = start_server({"/robots.txt": MockResponse(chunks), "/": build_page("Home", "/a")})
    assert run_crawl(site).skipped == {"/a": "forbidden by robots.txt"}


def test_rules_and_sitemaps_on_another_host_are_read_without_credentials(start_server, run_crawl):
    cdn = start_server({})
    site = start_server({"/robots.txt": build_redirect(f"{cdn.url}/r"), "*": build_page("Page")})
    cdn.routes |= {
        "/r": build_text(f"User-agent: *\nDisallow: /no\nSitemap: {cdn.url}/index"),
        "/index": build_sitemap("/child", root="sitemapindex"),
        "/child": build_sitemap(f"{site.url}/a", f"{site.url}/no", f"{cdn.url}/page"),
    }
    settings = {"DEFAULT_REQUEST_HEADERS": '{"X-Default": "1"}', "HTTPAUTH_USER": "ann"}
    settings["HTTPAUTH_DOMAIN"] = ""  # every domain
    credentials = {"headers": (("X-Key", "k"),), "cookies": (Cookie("session", "s"),)}
    assert set(run_crawl(site, settings=settings, **credentials).pages) == {"/", "/a"}
    assert list(cdn.hits) == ["/r", "/index", "/child"]
    secret_names = {"x-default", "authorization", "x-key", "cookie"}
    assert {name for request in cdn.log for name in request.headers}.isdisjoint(secret_names)
    assert all(secret_names <= request.headers.keys() for request in site.log)
