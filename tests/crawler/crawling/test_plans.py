import pytest

from clustering.errors import PagekinError
from crawler.crawling.options import Cookie, CrawlOptions
from crawler.crawling.plans import is_crawl_source, plan_crawls


def test_plan_crawls_groups_start_urls_by_site():
    urls = ["WWW.A.example/x", "https://a.example/y#z", "http://ann:p%40@b.example", "a.example:81"]
    first, second, third = plan_crawls(urls, CrawlOptions(()))
    assert first.start_urls == ("//www.a.example/x", "https://a.example/y")
    assert (second.start_urls, third.site) == (("http://b.example/",), "a.example:81")
    assert (first.headers, second.headers) == ((), (("Authorization", "Basic YW5uOnBA"),))
    assert "YW5u" not in repr(second)


def test_plan_crawls_rejects_cookies_of_other_sites_only():
    options = CrawlOptions((), cookies=(Cookie("id", "1", ".a.example"),))
    assert plan_crawls(["shop.a.example:81"], options)[0].cookies
    with pytest.raises(PagekinError, match="no unexpired cookie"):
        plan_crawls(["nota.example"], options)


def test_is_crawl_source_tells_urls_from_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mirror.example").mkdir()
    (tmp_path / "urls.txt").touch()
    assert all(map(is_crawl_source, ["https://a.example/x.html", "a.example/x.html", "urls.txt"]))
    assert not any(map(is_crawl_source, ["mirror.example", "missing.warc.gz", "some/directory"]))
