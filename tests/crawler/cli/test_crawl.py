import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from clustering.errors import PagekinError
from crawler.cli.crawl import crawl
from crawler.crawling.options import Cookie
from crawler.crawling.summary import CrawlError
from crawler.options.crawl import parse_spider_arguments
from tests.server import build_catalog, build_page


def run_site_spider(*arguments):
    command = [sys.executable, "-m", "scrapy", "crawl", "site", *(f"-a{a}" for a in arguments)]
    checkout = Path(__file__).parents[3]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True, timeout=120)


def test_scrapy_crawl_fills_the_same_store(start_server, run_crawl, store_path):
    site = start_server(build_catalog(10))
    process = run_site_spider(f"url={site.url}", f"db={store_path}", "delay=0", "max_pages=6")
    assert process.returncode == 0 and "6 pages stored" in process.stderr
    assert "'downloader/request_count': 8" in process.stderr
    assert "WARNING" not in process.stderr and "ERROR" not in process.stderr
    assert run_crawl(site).summary.stats.new_count == 5


def test_failed_scrapy_crawl_exits_non_zero(start_server, store_path):
    process = run_site_spider(f"url={start_server({}).url}", f"db={store_path}", "delay=0")
    assert process.returncode == 1 and "HTTP 404" in process.stderr
    assert "Traceback" not in process.stderr
    assert not store_path.exists()


def test_spider_arguments_are_the_command_options():
    arguments = {"url": "a.example", "refresh": "yes", "k": "2", "header": "Cookie: a=1"}
    db, (plan,), changes = parse_spider_arguments(arguments)
    assert (db, plan.site, plan.refresh, changes["basis"].k) == ("pagekin.db", "a.example", True, 2)
    assert (plan.headers, plan.cookies) == ((), (Cookie("a", "1"),))
    with pytest.raises(PagekinError, match="-a url"):
        parse_spider_arguments({})


def test_one_failed_site_stops_no_other_and_scrapy_cfg_is_not_read(start_server, pagekin, tmp_path):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = project\n")
    (tmp_path / "project.py").write_text("raise SystemExit('the project was imported')")
    first, second = start_server(build_catalog(2)), start_server({"/": build_page("One", "/gone")})
    (tmp_path / "sites.txt").write_text(f"{first.url}\n{second.site}\n{start_server({}).url}\n")
    stderr = pagekin("crawl", "sites.txt", "--delay", 0, fails=True).stderr
    assert "1 of 3 sites failed" in stderr
    assert f"{first.site}: 3 pages stored" in stderr
    assert pagekin("skipped", "--site", second.site).stdout == f"{second.url}/gone\tHTTP 404\n"
    assert "1  HTTP 404" in pagekin("skipped", "--counts", "--reason", "404").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["not a url"], "is not a URL"),
        (["ftp://ann:secret@a.example"], "is not a URL"),
        (["missing.txt"], "no such file"),
        (["127.0.0.1:1", "--include", "("], "not a regular expression"),
        (["127.0.0.1:1", "--header", "secret"], "Name: value"),
        (["127.0.0.1:1", "-s", "secret"], "NAME=VALUE"),
        (["127.0.0.1:1", "--proxy", "socks5://ann:secret@x"], "http://"),
        (["127.0.0.1:1", "--delay", "nan"], "seconds"),
        (["127.0.0.1:1", "127.0.0.1:2", "--auth", "ann:secret"], "every site"),
    ],
)
def test_invalid_argument_is_rejected_without_its_secret(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    message = str(CliRunner().invoke(crawl, arguments, standalone_mode=False).exception)
    assert cause in message and "secret" not in message
    assert not list(tmp_path.iterdir())


def test_failed_start_url_fails_a_crawl_whose_store_has_pages(start_server, run_crawl):
    site = start_server({"/": build_page("Home")})
    run_crawl(site)
    with pytest.raises(CrawlError, match=f"{site.url}/typo: HTTP 404"):
        run_crawl(f"{site.url}/typo")
