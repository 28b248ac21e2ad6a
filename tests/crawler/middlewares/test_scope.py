import pytest

from crawler.crawling.summary import CrawlError
from tests.server import build_page, build_redirect, build_sitemap


def test_no_link_redirect_or_sitemap_index_leaves_the_site(start_server, run_crawl):
    other = start_server({"*": build_page("Other")})
    site = start_server(
        {
            "/": build_page("Home", f"{other.url}/linked", "/one", "/file"),
            "/one": build_redirect("/two"),
            "/two": build_redirect(f"{other.url}/target"),
            "/file": build_redirect("file:///nonexistent"),
            "/sitemap.xml": build_sitemap(f"{other.url}/child", "/moved", root="sitemapindex"),
            "/moved": build_redirect(f"{other.url}/sitemap.xml"),
        }
    )
    result = run_crawl(site)
    assert not other.log
    assert result.skipped["/two"] == "redirects to another site"
    assert result.skipped[f"{other.url}/linked"] == "on another site"


def test_start_url_that_leaves_the_site_names_its_target(start_server, run_crawl):
    other = start_server({})
    with pytest.raises(CrawlError, match=f"redirects to another site, {other.url}"):
        run_crawl(start_server({"/": build_redirect(other.url)}))
