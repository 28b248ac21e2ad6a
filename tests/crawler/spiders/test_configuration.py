"""Scrapy settings take effect, or are rejected by name."""

import json

import pytest

from clustering.errors import PagekinError
from crawler.crawling.options import CrawlOptions
from crawler.spiders.configuration import build_settings
from tests.server import build_catalog


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("JOBDIR", "jobs"),
        ("SCHEDULER", "scrapy.core.scheduler.Scheduler"),
        ("DEPTH_PRIORITY", "1"),
        ("SPIDER_MODULES", "mine"),
        ("USER_AGNET", "typo"),
        ("DOWNLOAD_DELAY", "fast"),
        ("DOWNLOAD_DELAY", "nan"),
        ("COOKIES_ENABLED", "maybe"),
        ("CONCURRENT_REQUESTS", "1000"),
        ("LOG_LEVEL", "LOUD"),
        ("HTTPAUTH_USER", "ann"),
        ("STATS_CLASS", "missing.Stats"),
        ("EXTENSIONS", "not JSON"),
        ("DOWNLOAD_HANDLERS", '{"https": "missing.Handler"}'),
    ],
)
def test_unusable_setting_is_rejected_by_name(name, value):
    with pytest.raises(PagekinError, match=name):
        build_settings(CrawlOptions(("http://a.example/",), scrapy_settings=((name, value),)))


def test_setting_overrides_option(start_server, run_crawl):
    site = start_server(build_catalog(1))
    run_crawl(site, user_agent="option", settings={"USER_AGENT": "setting"})
    assert {request.headers["user-agent"] for request in site.log} == {"setting"}


def test_http_cache_serves_a_second_crawl(start_server, run_crawl, tmp_path):
    site = start_server(build_catalog(3))
    settings = {"HTTPCACHE_ENABLED": "1", "HTTPCACHE_DIR": str(tmp_path / "cache")}
    expected_pages = run_crawl(
        site, db=tmp_path / "first.db", settings=settings, headers=(("X-Key", "key77"),)
    ).pages
    cache_files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert {b"key77" in path.read_bytes() for path in cache_files} == {False}
    site.log.clear()
    assert run_crawl(site, settings=settings).pages == expected_pages
    assert not site.log


def test_closespider_stops_a_crawl_that_the_next_one_completes(start_server, run_crawl):
    site = start_server(build_catalog(20))
    result = run_crawl(site, concurrency=1, settings={"CLOSESPIDER_ITEMCOUNT": "3"})
    assert 3 <= len(result.pages) < 10
    assert "Stopped by closespider_itemcount" in result.summary.format_lines()[0]
    assert len(run_crawl(site).pages) == 21


def test_feed_has_one_item_for_each_page(start_server, run_crawl, tmp_path):
    site = start_server(build_catalog(2))
    feeds = json.dumps({str(tmp_path / "pages.jsonl"): {"format": "jsonlines"}})
    pages = run_crawl(site, settings={"FEEDS": feeds}).pages
    items = map(json.loads, (tmp_path / "pages.jsonl").read_text().splitlines())
    assert {item["url"]: item["size"] for item in items} == {
        site.url + path: len(body) for path, body in pages.items()
    }


def test_depth_limit_lists_the_urls_that_it_drops(start_server, run_crawl):
    result = run_crawl(
        start_server(build_catalog(3, items_per_list=1)), settings={"DEPTH_LIMIT": "1"}
    )
    assert set(result.pages) == {"/", "/item/0", "/list/1"}
    assert set(result.skipped) == {"/item/1", "/list/2"}
    assert result.summary.skip_reasons.total() == 2


def test_scrapy_impersonate_fetches_through_a_proxy(start_server, pagekin):
    pytest.importorskip("scrapy_impersonate")
    proxy = start_server(build_catalog(2))
    handlers = dict.fromkeys(("http", "https"), "scrapy_impersonate.ImpersonateDownloadHandler")
    settings = {
        "DOWNLOAD_HANDLERS": json.dumps(handlers),
        "DOWNLOADER_MIDDLEWARES": '{"scrapy_impersonate.RandomBrowserMiddleware": 1000}',
        "IMPERSONATE_BROWSERS": "chrome",
        "USER_AGENT": "",
    }
    options = [f"--set={name}={value}" for name, value in settings.items()]
    options += ["--delay", 0, "--proxy", f"ann:pw@{proxy.site}"]
    stderr = pagekin("crawl", "http://shop.test", "http://other.test", *options).stderr
    assert stderr.count("3 pages stored") == 2
    assert {"Chrome" in request.headers["user-agent"] for request in proxy.log} == {True}
    assert {request.headers["proxy-authorization"] for request in proxy.log} == {"Basic YW5uOnB3"}
