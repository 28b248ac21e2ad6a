import json
from collections import Counter
from http.client import HTTPConnection
from urllib.parse import urljoin, urlsplit

import pytest

from clustering.dom.parser import parse_page
from crawler.demo import demo_pages, serve_demo


@pytest.fixture(scope="module")
def start_url():
    with serve_demo() as url:
        yield url


def fetch_url(url, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request("GET", url.partition(parts.netloc)[2], headers=headers)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    return response, body


def test_the_site_has_its_stated_templates_and_is_the_same_every_time():
    pages = demo_pages("https://seeds.example")
    assert Counter(demo.template for demo in pages) == {
        "home": 1,
        "category": 12,
        "product": 48,
        "journal": 5,
        "article": 24,
        "board": 6,
        "topic": 36,
        "redirect": 5,
        "login": 5,
    }
    assert len({demo.page.url for demo in pages}) == len(pages)
    assert pages == demo_pages("https://seeds.example/")


def test_links_from_the_home_page_reach_every_page_and_only_the_basket_besides():
    pages = {demo.page.url: demo.page for demo in demo_pages("https://seeds.example")}
    seen = ["https://seeds.example/"]
    for url in seen:
        hrefs = parse_page(pages[url]).xpath("//a/@href") if url in pages else []
        seen.extend({urljoin(url, href) for href in hrefs}.difference(seen))
    assert set(seen) == {*pages, "https://seeds.example/basket"}


def test_a_products_structured_data_agrees_with_its_text():
    for demo in demo_pages():
        if demo.template == "product":
            root = parse_page(demo.page)
            declared = json.loads(root.findtext("head/script"))
            assert declared["name"] == root.findtext(".//h1")
            assert "£" + declared["offers"]["price"] == root.findtext('.//span[@class="price"]')


def test_the_server_gives_each_page_and_lists_it_in_the_sitemap(start_url):
    sitemap_url = fetch_url(start_url + "robots.txt")[1].decode().partition("Sitemap: ")[2]
    sitemap = fetch_url(sitemap_url)[1].decode()
    for demo in demo_pages(start_url):
        assert fetch_url(demo.page.url)[1] == demo.page.body
        assert f"<loc>{demo.page.url}</loc>" in sitemap


def test_the_server_knows_unchanged_and_missing_pages(start_url):
    etag = fetch_url(start_url)[0].headers["ETag"]
    assert fetch_url(start_url, **{"If-None-Match": etag})[0].status == 304
    assert fetch_url(start_url + "nothing")[0].status == 404


def test_a_port_in_use_is_replaced_by_a_free_one(start_url):
    with serve_demo(urlsplit(start_url).port) as second_url:
        assert second_url != start_url
        assert fetch_url(second_url)[0].status == 200
