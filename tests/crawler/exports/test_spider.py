import gzip
import runpy

import pytest
import scrapy
from scrapy.http import HtmlResponse
from scrapy.settings import Settings

from crawler.demo import demo_pages
from tests.clustering.wrappers.shop import build_product_page
from tests.crawler.exports.running import run_scrapy
from tests.server import (
    MockResponse,
    MockServer,
    build_page,
    build_redirect,
    build_sitemap,
    build_text,
)

DEMO_ORIGIN = "https://seeds.example"
PROJECT_SETTINGS = """
DOWNLOADER_MIDDLEWARES = {"%s.settings.HeaderMiddleware": 500}
USER_AGENT = "project"

class HeaderMiddleware:
    def process_request(self, request):
        request.headers["X-Api-Key"] = "key"
"""


@pytest.fixture
def start_server():
    servers = []

    def start(routes):
        servers.append(MockServer(routes))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def demo_site(start_server):
    """The demo site without a sitemap."""
    bodies = {item.page.url.removeprefix(DEMO_ORIGIN): item.page.body for item in demo_pages()}

    def respond(request):
        body = bodies.get(request.target)
        return body and MockResponse(body.replace(DEMO_ORIGIN.encode(), server.url.encode()))

    server = start_server({"*": respond})
    return server


def respond_with_product(request, old=b"", new=b""):
    """Return a product that links to no other. The one that the spider starts from is gone."""
    number = request.path.removeprefix("/product/")
    if not number.isdigit() or number == "0":
        return None
    body = build_product_page(int(number)).body.replace(b'href="/product/', b'href="#')
    return body.replace(old, new)


@pytest.fixture
def shop(start_server):
    home = build_page("Home", *(f"/product/{number}" for number in range(1, 6)))
    return start_server({"*": respond_with_product, "/": home})


@pytest.fixture
def shop_export(open_export):
    return open_export(map(build_product_page, range(6)))


@pytest.fixture
def run_spider(tmp_path):
    def run(export, server, original_origin=""):
        (tmp_path / "spider.py").write_text(export.render_text("spider"), encoding="utf-8")
        options = {"start_url": server.url, "original_origin": original_origin}
        return run_scrapy(tmp_path, "runspider", "spider.py", **options)

    return run


def list_product_numbers(run):
    return sorted(int(url.rpartition("/")[2].partition("?")[0]) for url in run.items)


def test_spider_yields_the_items_of_extract(demo_store, open_export, demo_site, run_spider):
    export = open_export()
    candidates = export.result.build_candidates()
    items = filter(None, (candidates.extract(item.page) for item in demo_pages()))
    run = run_spider(export, demo_site, DEMO_ORIGIN)
    assert (run.items, run.exit_status) == ({item["url"]: item for item in items}, 0)
    assert "'coverage/product/price': 1.0" in run.log


def test_narrowed_spider_finds_unseen_products_with_few_other_requests(
    open_export, demo_site, run_spider
):
    items = list(demo_pages())
    pages = [item.page for index, item in enumerate(items) if index % 2 or item.template == "home"]
    run = run_spider(open_export(pages, clusters=["product"]), demo_site, DEMO_ORIGIN)
    assert set(run.items) == {item.page.url for item in items if item.template == "product"}
    assert len(demo_site.log) <= 48 + 12 + 5


def test_spider_reads_sitemaps_and_obeys_robots_scope_and_link_rules(
    shop_export, shop, start_server, run_spider
):
    other_site = start_server({"*": "<p>"})
    hrefs = ["/product/1", "/product/1?PHPSESSID=1", "/product/9", "/away", "/leave", "/logout"]
    shop.routes |= {
        "/": build_page("Home", *hrefs, "/product/5", f"{other_site.url}/product/2"),
        "/robots.txt": build_text(
            f"User-agent: *\nDisallow: /product/9\nSitemap: {shop.url}/index.xml"
        ),
        "/index.xml": build_sitemap("a.xml.gz", "moved", "http://[x", root="sitemapindex"),
        "/a.xml.gz": MockResponse(
            gzip.compress(build_sitemap("/product/11", "/product/9").body.encode())
        ),
        "/moved": build_redirect("/b.xml"),
        "/b.xml": build_sitemap("product/12"),
        "/away": build_redirect(f"{other_site.url}/product/3"),
        "/leave": build_redirect("/account/delete"),
        "/product/5": MockResponse(status=403),
    }
    run = run_spider(shop_export, shop)
    assert (list_product_numbers(run), run.exit_status) == ([1, 11, 12], 0)
    assert not other_site.log
    assert not {"/product/9", "/logout", "/account/delete"} & set(shop.hits)
    assert "'skipped/unsafe': 2" in run.log and "gave no page: HTTP 403" in run.log


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ({"/robots.txt": MockResponse(b"not HTTP", status=0)}, "cannot read robots.txt"),
        ({"/": MockResponse(status=429, headers={"Retry-After": "86400"})}, "Retry-After of 86400"),
        ({"*": lambda r: respond_with_product(r, b'class="', b'class="v2-')}, "not recognized"),
        ({"*": lambda r: respond_with_product(r, b"<h1", b"<h1></h1><b")}, "required field"),
    ],
    ids=["robots.txt", "rate limit", "redesign", "empty field"],
)
def test_spider_fails_with_the_cause(shop_export, shop, run_spider, routes, message):
    shop.routes |= routes
    run = run_spider(shop_export, shop)
    assert run.exit_status == 1
    assert message in run.log


def test_project_keeps_its_settings_and_sends_no_credentials_to_another_host(
    shop_export, shop, start_server, tmp_path
):
    asset_site = start_server(
        {"/robots.txt": build_text("User-agent: project\nDisallow: /product/2")}
    )
    shop.routes["/robots.txt"] = build_redirect(f"{asset_site.url}/robots.txt")
    shop.routes["/"] += '<a href="/orders/7/cancel">Order</a>'
    directory, name = tmp_path / "project", shop_export.spider.name
    shop_export.write_project(directory, sample_count=1)
    with (directory / name / "settings.py").open("a") as stream:
        stream.write(PROJECT_SETTINGS % name)
    run = run_scrapy(directory, "crawl", name, start_url=shop.url)
    assert list_product_numbers(run) == [1, 3, 4, 5]
    expected = shop_export.result.build_candidates().extract(build_product_page(1))
    assert run.items[f"{shop.url}/product/1"]["price"] == expected["fields"]["price"]
    assert {request.headers.get("x-api-key") for request in shop.log} == {"key"}
    assert [request.headers.get("x-api-key") for request in asset_site.log] == [None]
    assert "/orders/7/cancel" not in shop.hits


@pytest.fixture
def load_spider_class(tmp_path):
    def load(export):
        (tmp_path / "spider.py").write_text(export.render_text("spider"), encoding="utf-8")
        return runpy.run_path(str(tmp_path / "spider.py"))[export.spider.class_name]

    return load


def test_spider_yields_standard_items_on_request(demo_store, open_export, load_spider_class):
    spider = load_spider_class(open_export())(items="standard")
    product = next(item.page for item in demo_pages() if item.template == "product")
    item = spider.extract_item(HtmlResponse(product.url, body=product.body, encoding="utf-8"))
    assert (item["type"], item["url"]) == ("product", product.url)
    assert item["price"].encode() in product.body and item["name"].encode() in product.body


def test_spider_refuses_an_old_scrapy(shop_export, load_spider_class, monkeypatch):
    monkeypatch.setattr(scrapy, "version_info", (2, 12, 0))
    with pytest.raises(SystemExit, match=r"needs Scrapy 2\.20"):
        load_spider_class(shop_export).update_settings(Settings())
