import subprocess
import sys

from crawler.store.opening import open_store
from crawler.store.reading import page_rows
from crawler.store.sites import select_site
from tests.server import build_catalog

SPIDER_SOURCE = """
import scrapy

class HeaderMiddleware:
    def process_request(self, request):
        request.headers["X-Project"] = "1"

class ShopSpider(scrapy.Spider):
    name = "shop"
    custom_settings = {
        "ADDONS": {"crawler.addon.Addon": 500},
        "DOWNLOADER_MIDDLEWARES": {HeaderMiddleware: 500},
        "ROBOTSTXT_OBEY": True,
        "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"heading": response.css("h1::text").get()}
        yield from response.follow_all(css="a")
"""


def run_spider(directory, url, *options):
    (directory / "shop.py").write_text(SPIDER_SOURCE)
    command = [sys.executable, "-m", "scrapy", "runspider", "shop.py", "-a", f"url={url}", *options]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=120)


def test_addon_stores_pages_and_leaves_the_project_intact(start_server, tmp_path, store_path):
    site = start_server({"/item/0": None, "*": build_catalog(100)})
    process = run_spider(tmp_path, f"{site.url}/", "-O", "items.jsonl")
    assert process.returncode == 0 and "'pagekin/new_page_count': 104" in process.stderr
    assert len((tmp_path / "items.jsonl").read_text().splitlines()) == 104
    assert {request.headers["x-project"] for request in site.log} == {"1"}
    with open_store(store_path) as store:
        assert len(page_rows(store, select_site(store).id)) == 104


def test_unusable_store_fails_the_crawl(start_server, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database " * 20)
    process = run_spider(tmp_path, start_server(build_catalog(1)).url, "-s", "PAGEKIN_DB=notes.txt")
    assert process.returncode == 1
    assert "Pages could not be stored" in process.stderr
