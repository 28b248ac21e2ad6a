"""Whole crawls of sites that respond normally."""

import gzip
import socket
import threading
from collections import Counter

import pytest

from clustering.errors import PagekinError
from clustering.pages import Page
from crawler.crawling.summary import CrawlError, StopReason
from crawler.demo import demo_pages, serve_demo
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import load_site_result
from crawler.report.coverage import estimate_crawl_coverage
from crawler.store.frontier import PENDING_REASON
from crawler.store.opening import open_store
from crawler.store.sites import select_site
from tests.server import (
    MockResponse,
    build_catalog,
    build_page,
    build_redirect,
    build_sitemap,
    build_text,
    encode_word,
)


def test_resumed_crawl_requests_each_page_once_on_each_database(start_server, run_crawl, address):
    site = start_server(build_catalog(60))
    first = run_crawl(site, db=address, max_pages=25)
    assert (len(first.pages), first.summary.stop_reason) == (25, StopReason.PAGE_LIMIT)
    assert set(first.skipped.values()) == {PENDING_REASON}
    second = run_crawl(site, db=address)
    assert (len(second.pages), second.summary.stats.new_count, second.skipped) == (63, 38, {})
    assert {count for path, count in site.hits.items() if path != "/robots.txt"} == {1}


@pytest.mark.parametrize("max_pages", [0, 5])
def test_complete_crawl_succeeds_again_without_requests(start_server, run_crawl, max_pages):
    site = start_server(build_catalog(10))
    run_crawl(site, max_pages=max_pages)
    site.log.clear()
    assert run_crawl(site, max_pages=max_pages).summary.stats.new_count == 0
    assert site.log == []


def test_concurrent_requests_do_not_exceed_max_pages(start_server, run_crawl):
    site = start_server(build_catalog(200, items_per_list=200))
    assert len(run_crawl(site, max_pages=7, concurrency=32).pages) == 7
    assert sum(count for path, count in site.hits.items() if "/item" in path) == 6


def test_crawls_run_concurrently_in_threads(start_server, run_crawl, tmp_path):
    page_counts = []

    def crawl_new_site(index):
        result = run_crawl(start_server(build_catalog(15)), db=tmp_path / f"{index}.db")
        page_counts.append(len(result.pages))

    threads = [threading.Thread(target=crawl_new_site, args=(index,)) for index in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert page_counts == [16, 16, 16]


def test_equivalent_urls_are_requested_once(start_server, run_crawl):
    hrefs = ["/a?x=1&y=%41", "a?y=A&x=1#top", "./b/../a?x=1&utm_source=z&y=A", " /a?x=1&y=A\n"]
    invalid_hrefs = [
        "http://[oops",
        "http://",
        "javascript:go()",
        "mailto:a@b.example",
        "file:///x",
    ]
    site = start_server({"/": build_page("Home", *hrefs, *invalid_hrefs), "/a": build_page("A")})
    assert len(run_crawl(site).pages) == 2
    assert site.hits == dict.fromkeys(["/robots.txt", "/sitemap.xml", "/", "/a"], 1)


def test_links_come_from_frames_areas_and_meta_refresh(start_server, run_crawl):
    home = """<base href="/in/"><link rel="next" href="a"><iframe src="b"></iframe>
        <map><area href="c"></map><meta http-equiv="Refresh" content="0; URL='d'"><a href="é f">"""
    site = start_server({"/": home, "*": lambda r: build_page("x") if "/in/" in r.path else None})
    assert set(run_crawl(site).pages) == {"/", "/in/a", "/in/b", "/in/c", "/in/d", "/in/%C3%A9%20f"}


def test_query_is_sent_in_the_encoding_of_its_page(start_server, run_crawl):
    home = build_text(build_page("x", "/s?q=да").encode("cp1251"), "text/html; charset=cp1251")
    site = start_server({"/": home, "/s": build_page("s")})
    run_crawl(site)
    assert "/s?q=%E4%E0" in [request.target for request in site.log]


def test_sitemap_index_leads_to_gzipped_and_text_sitemaps(start_server, run_crawl):
    site = start_server({"/": build_page("Home"), "*": lambda request: build_page(request.target)})
    gzipped = gzip.compress(build_sitemap(f"{site.url}/a?x=1&amp;y=2&copy=3").body.encode())
    site.routes |= {
        "/robots.txt": build_text(f"Sitemap: {site.url}/index.xml"),
        "/index.xml": build_sitemap("/one.xml.gz", "/two.txt", "/index.xml", root="sitemapindex"),
        "/one.xml.gz": build_text(gzipped, "application/gzip"),
        "/two.txt": build_text(f"\ufeff{site.url}/b\r\n{site.url}/c\r\n"),
    }
    assert set(run_crawl(site).pages) == {"/", "/a?x=1&y=2&copy=3", "/b", "/c"}


def test_sitemap_that_redirects_to_a_page_loses_no_page(start_server, run_crawl):
    site = start_server({"/sitemap.xml": build_redirect("/item/3"), "*": build_catalog(5)})
    assert len(run_crawl(site).pages) == 6


@pytest.mark.parametrize(
    ("path", "content_type"),
    [("/my-sitemap.xml", "text/xml"), ("/feed", "application/xml"), ("/feed.php", "text/html")],
)
def test_start_url_may_be_a_sitemap(start_server, run_crawl, path, content_type):
    sitemap = build_text(build_sitemap("/a").body + " " * 100_000, content_type)
    site = start_server({path: sitemap, "/a": build_page("A")})
    result = run_crawl(site.url + path, f"{site.url}/typo")
    assert (list(result.pages), result.skipped) == (["/a"], {"/typo": "HTTP 404"})
    assert f"{site.url}/typo: HTTP 404" in result.summary.format_lines()[1]


def test_excluded_urls_are_counted_and_a_wider_crawl_fetches_them(start_server, run_crawl):
    paths = ["/docs/a", "/docs/b.print", "/docs/old/c", "/shop/d"]
    site = start_server({"/": build_page("Home", *paths)} | {p: build_page(p) for p in paths})
    narrow = run_crawl(site, prefixes=("/docs/",), exclude=(r"\.print$",), include=("/[ab]",))
    assert narrow.skipped == {
        "/docs/b.print": "matches --exclude",
        "/docs/old/c": "matches no --include",
        "/shop/d": "outside --prefix",
    }
    assert narrow.summary.skip_reasons == Counter(narrow.skipped.values())
    summary_text = "\n".join(narrow.summary.format_lines())
    assert "left out 3 URLs" in summary_text and "No URL is left" not in summary_text
    wide = run_crawl(site)
    assert (len(wide.pages), wide.skipped) == (5, {})


def test_unsafe_links_are_listed_and_allow_link_admits_them(start_server, run_crawl):
    unsafe_hrefs = ["/logout", "/cart/add?id=1", "/posts/7/delete", "/?add-to-cart=3"]
    safe_hrefs = ["/docs/delete", "/blog/how-to-log-out", "/remove/7"]
    home = build_page("Home", *unsafe_hrefs, *safe_hrefs, "/hop")
    home += '<a href="/p/1" data-method="delete">x</a>'
    routes = {"/": home, "/sitemap.xml": build_sitemap("/remove/7"), "*": build_page("x")}
    site = start_server(routes | {"/hop": build_redirect("/signout")})
    result = run_crawl(site)
    assert set(result.pages) == {"/", *safe_hrefs}
    assert set(result.skipped) == {*unsafe_hrefs, "/p/1", "/hop", "/signout"}
    assert {request.target for request in site.log} & set(result.skipped) == {"/hop"}
    assert result.summary.skip_reasons.total() == 6
    assert set(run_crawl(site, allowed_links=("^.*/p/",)).pages) == {"/", "/p/1", *safe_hrefs}


def test_deferred_files_are_counted_and_allow_link_requests_them(start_server, run_crawl):
    files = [f"/img/{n}.png" for n in range(30)]
    routes = dict.fromkeys(files, build_text(b"\x89PNG", "image/png"))
    site = start_server({"/": build_page("Home", *files)} | routes)
    result = run_crawl(site, concurrency=1)
    deferred_count = sum(path not in site.hits for path in files)
    assert set(result.skipped) == set(files)
    assert result.summary.skip_reasons.total() == deferred_count > 15
    assert run_crawl(site).summary.skip_reasons.total() == deferred_count
    run_crawl(site, allowed_links=("png$",))
    assert [site.hits[path] for path in files] == [1] * 30


def test_crawl_resumes_from_imported_pages(start_server, run_crawl, store_path):
    site = start_server({"/": build_redirect("/list/0"), "*": build_catalog(3)})
    with open_store(store_path, create=True) as store:
        import_captures(store, [Capture(Page(f"{site.url}/list/0", b"<p>Old"))])
    stats = run_crawl(site).summary.stats
    assert (stats.page_count, stats.new_count, stats.changed_count) == (4, 3, 1)


def test_small_budget_finds_every_template_of_the_demo(run_crawl):
    with serve_demo() as url:
        origin = url.rstrip("/")
        templates = {item.page.url: item.template for item in demo_pages(origin)}
        counts = Counter(templates[origin + path] for path in run_crawl(url, max_pages=60).pages)
    large_templates = [name for name, size in Counter(templates.values()).items() if size >= 10]
    assert min(counts[name] for name in large_templates) >= 3


def respond_with_two_templates(request):
    kind, _, number = request.path[1:].partition("/")
    word = encode_word(number)
    if kind == "sitemap.xml":
        return build_sitemap(
            *(f"/tool/{n}" for n in range(450)), *(f"/note/{n}" for n in range(50))
        )
    if kind == "tool":
        rows = "".join(f"<tr><th>Size</th><td>{word}{n}</td></tr>" for n in range(3))
        return f'<main class="tool"><h1>{word}</h1><table>{rows}</table></main>'
    if kind == "note":
        text = f"<h2>On {word}</h2><blockquote>By {word}</blockquote>"
        return f'<div class="note"><div class="body">{text}</div></div>'
    return None if kind else build_page("Home")


def test_until_stable_stops_early_and_coverage_estimates_the_site(
    start_server, run_crawl, store_path
):
    result = run_crawl(start_server(respond_with_two_templates), until_stable=True)
    assert result.summary.stop_reason == StopReason.STABLE
    assert 100 < len(result.pages) < 150
    with open_store(store_path) as store:
        coverage = estimate_crawl_coverage(load_site_result(store, select_site(store)))
    assert sorted(coverage.estimated_pages.values()) == [1, 50, 450]


def test_imported_site_has_no_crawl_coverage(demo_store):
    with open_store(demo_store) as store:
        assert estimate_crawl_coverage(load_site_result(store, select_site(store))) is None


def test_cluster_option_fetches_only_that_cluster(start_server, run_crawl, store_path):
    site = start_server(respond_with_two_templates)
    with pytest.raises(PagekinError, match="needs a sample"):
        run_crawl(site, clusters=("note",))
    sample_paths = set(run_crawl(site, max_pages=30).pages)
    with open_store(store_path) as store:
        result = load_site_result(store, select_site(store))
    pairs = zip(result.rows, result.placements, strict=True)
    cluster_id = next(placement.cluster for row, placement in pairs if "note" in row.url)
    added_paths = set(run_crawl(site, clusters=(cluster_id,)).pages) - sample_paths
    assert added_paths == {f"/note/{n}" for n in range(50)} - sample_paths


def test_script_only_pages_suggest_render(start_server, run_crawl):
    site = start_server(
        {"/": '<title>App</title><div id="app"></div><script src="/a.js"></script>'}
    )
    assert "--render" in run_crawl(site).summary.format_lines()[-1]


@pytest.mark.usefixtures("short_backoff")
def test_crawl_without_a_page_names_the_cause_and_leaves_no_store(
    start_server, run_crawl, store_path
):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        causes = {
            f"127.0.0.1:{closed_port.getsockname()[1]}": "refused the connection",
            start_server({}): "HTTP 404",
            start_server({"/": MockResponse(status=401)}): "HTTP 401",
            start_server({"/robots.txt": "User-agent: *\nDisallow: /"}): "forbidden by robots.txt",
        }
        for target, cause in causes.items():
            with pytest.raises(CrawlError, match=cause):
                run_crawl(target)
            assert not store_path.exists()
