import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.crawling.sitemaps import has_sitemap_root, parse_sitemap
from tests.server import (
    build_sitemap,
)

BASE_URL = "https://a.example/one/two.xml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "Warning: text\n<?xml version='1.0'?><urlset><url><loc>\n /a?x=1&y=2 </loc></url>",
        "<s:urlset><s:loc><![CDATA[/a?x=1&y=2]]></s:loc><image:loc>/i.png</image:loc>",
        "<urlset><url><loc xmlns=''>/a?x=1<![CDATA[&]]>y=2</loc><img:loc>/i.png</img:loc></url>",
        "<!-- <sitemapindex> --><urlset><!-- <loc>/b</loc> --><loc>/a?x=1&#38;y=2</loc><!-- <loc>",
        "<rss version='2.0'><item><link>https://a.example/a?x=1&amp;y=2</link></item></rss>",
        "<rdf:RDF xmlns=''><item><link>https://a.example/a?x=1&amp;y=2</link></item></rdf:RDF>",
        "<feed><link rel='self' href='/f'/><link href='/a?x=1&amp;y=2' rel='alternate'/></feed>",
        "Our pages\r\rhttps://a.example/a?x=1&y=2\r",
    ],
)
def test_parse_sitemap_reads_each_format(text, encoding):
    sitemap = parse_sitemap(text.encode(encoding), BASE_URL)
    assert sitemap.page_urls == ["https://a.example/a?x=1&y=2"]


def test_parse_sitemap_keeps_brackets_in_cdata():
    (url,) = parse_sitemap(b"<urlset><loc><![CDATA[/a?f[c]=1]]></loc>", BASE_URL).page_urls
    assert url.replace("%5B", "[").replace("%5D", "]") == "https://a.example/a?f[c]=1"


def test_parse_sitemap_reads_every_gzip_member():
    body = gzip.compress(b"<urlset><loc>/a</loc><lo") + gzip.compress(b"c>/b</loc></urlset>")
    assert len(parse_sitemap(body, BASE_URL).page_urls) == 2


def test_truncated_gzip_gives_whole_urls_and_an_error():
    urls = [f"https://a.example/{index}.html" for index in range(2000)]
    body = gzip.compress(build_sitemap(*urls).body.encode())
    sitemap = parse_sitemap(body[: len(body) // 2], BASE_URL)
    assert sitemap.page_urls == urls[: len(sitemap.page_urls)] != []
    assert "damaged" in sitemap.error


@given(st.binary(max_size=40))
def test_parse_sitemap_keeps_url_before_arbitrary_bytes(suffix):
    sitemap = parse_sitemap(b"<urlset><loc>/a</loc>" + suffix, BASE_URL)
    assert sitemap.page_urls[0] == "https://a.example/a"


def test_has_sitemap_root_checks_only_the_first_element():
    assert has_sitemap_root(b"<?xml version='1.0'?>\n<!-- <a> --><urlset xmlns=''>")
    assert not has_sitemap_root(b"<html><feed >")
