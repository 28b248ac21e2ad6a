"""The frontier scheduler with a user's own Scrapy components."""

from dataclasses import replace
from urllib.parse import quote

from scrapy import Request
from scrapy.exceptions import DropItem

from tests.server import build_catalog


def test_middleware_may_route_requests_through_a_fetching_service(start_server, run_crawl):
    catalog = build_catalog(2)
    service = start_server(lambda r: catalog(replace(r, target=r.query["url"])))

    class ServiceMiddleware:
        def process_request(self, request):
            if request.url.startswith(service.url):
                return None
            return request.replace(url=f"{service.url}/?url={quote(request.url)}")

    settings = {"DOWNLOADER_MIDDLEWARES": {ServiceMiddleware: 350}}
    result = run_crawl("http://shop.test", settings=settings, headers=(("X-Key", "k"),))
    assert (set(result.pages), result.skipped) == ({"/", "/item/0", "/item/1"}, {})
    assert [request for request in service.log if "x-key" in request.headers] == []


def test_spider_middleware_may_change_drop_and_add_requests(start_server, run_crawl):
    site, other = start_server(build_catalog(2)), start_server({})

    class RewritingMiddleware:
        async def process_spider_output(self, response, result):
            async for output in result:
                if isinstance(output, Request):
                    output.headers["X-Parent"] = response.url
                if not output.url.endswith("/item/1"):
                    yield output
            yield Request(f"{site.url}/item/7")
            yield Request(other.url, dont_filter=True)

    result = run_crawl(site, settings={"SPIDER_MIDDLEWARES": {RewritingMiddleware: 500}})
    assert set(result.pages) == {"/", "/item/0", "/item/7"}
    assert "dropped by" in result.skipped["/item/1"]
    assert next(r for r in site.log if r.path == "/item/0").headers["x-parent"] == f"{site.url}/"
    assert not other.log


def test_pipeline_may_drop_pages_which_the_next_crawl_fetches(start_server, run_crawl):
    class DroppingPipeline:
        def process_item(self, item):
            if b"From" not in item.page.body:
                raise DropItem
            return {"url": item.url}

    site = start_server(build_catalog(30))
    result = run_crawl(site, max_pages=100, settings={"ITEM_PIPELINES": {DroppingPipeline: 100}})
    assert (set(result.pages), len(result.skipped)) == ({"/", "/list/20"}, 30)
    assert len(run_crawl(site).pages) == 32
