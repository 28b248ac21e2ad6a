import pytest

from crawler.crawling.summary import CrawlError
from crawler.spiders.page import fetch_page
from tests.server import build_page, build_redirect, build_text


def test_fetch_page_applies_the_rules_of_a_crawl(start_server):
    other = start_server({})
    site = start_server(
        {
            "/robots.txt": build_text("User-agent: *\nDisallow: /private"),
            "/old": build_redirect("/new"),
            "/new": build_page("New"),
            "/hop": build_redirect("/private"),
            "/away": build_redirect(other.url),
            "/loop": build_redirect("/loop"),
        }
    )
    assert fetch_page(f"{site.site}/old").url == f"{site.url}/new"
    causes = {"hop": "robots.txt", "away": "another site", "loop": "loop", "none": "HTTP 404"}
    for path, cause in causes.items():
        with pytest.raises(CrawlError, match=cause):
            fetch_page(f"{site.url}/{path}")
    assert not other.log
    assert "/private" not in site.hits
