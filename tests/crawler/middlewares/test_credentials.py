import pytest

from crawler.crawling.options import Cookie
from tests.server import MockResponse, build_catalog, build_page, build_redirect


def test_command_sends_secrets_to_the_site_and_stores_none(start_server, pagekin, tmp_path):
    site = start_server(build_catalog(2))
    (tmp_path / "cookies.txt").write_text(
        "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tcookie77\nother.example\tTRUE\t/\tFALSE\t0\tx\ty\n"
    )
    options = ("--header", "X-Key: key77", "--cookies", "cookies.txt", "-s", "LOG_LEVEL=DEBUG")
    process = pagekin("crawl", f"http://ann:word77@{site.site}", "--delay", 0, *options)
    sent = {tuple(map(r.headers.get, ("authorization", "x-key", "cookie"))) for r in site.log}
    assert sent == {("Basic YW5uOndvcmQ3Nw==", "key77", "session=cookie77")}
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("pagekin.db*"))
    assert "Crawled (200)" in process.stderr
    for secret in ("word77", "YW5uOndvcmQ3Nw", "key77", "cookie77"):
        assert secret.encode() not in stored and secret not in process.stderr + process.stdout


def test_cookie_set_on_a_redirect_is_sent(start_server, run_crawl):
    def respond_with_home(request):
        has_cookie = "seen=1" in request.headers.get("cookie", "")
        return build_page("Home") if has_cookie else build_redirect("/gate")

    site = start_server(
        {"/": respond_with_home, "/gate": build_redirect("/", **{"Set-Cookie": "seen=1"})}
    )
    assert list(run_crawl(site).pages) == ["/"]


@pytest.mark.parametrize("attributes", ["Path=/", "Path=/; Domain=shop.test"])
def test_site_replaces_a_given_cookie(start_server, run_crawl, attributes):
    home = MockResponse(build_page("Home", "/a"), headers={"Set-Cookie": f"id=new; {attributes}"})
    proxy = start_server({"/": home, "/a": build_page("A")})
    run_crawl("http://shop.test", proxy=proxy.url, cookies=(Cookie("id", "old"), Cookie("x", "1")))
    header = next(request.headers["cookie"] for request in proxy.log if request.path == "/a")
    assert sorted(header.split("; ")) == ["id=new", "x=1"]


def test_credentials_reach_www_but_no_subdomain(start_server, run_crawl):
    host = "xn--bcher-kva.example"
    routes = {
        f"{host}/": build_redirect(f"http://www.{host}/", 301),
        f"www.{host}/": build_page("Home", "http://BÜCHER.example/a", "/b", f"http://blog.{host}"),
        f"www.{host}/a": build_page("A"),
        f"www.{host}/b": build_redirect(f"http://blog.{host}/b"),
        f"blog.{host}/": build_page("Blog"),
    }
    proxy = start_server(lambda request: routes.get(request.headers["host"] + request.path))
    options = {"proxy": proxy.url, "headers": (("X-Key", "k"),), "cookies": (Cookie("id", "1"),)}
    result = run_crawl("http://bücher.example", **options)
    assert (result.summary.site, len(result.pages)) == (host, 2)
    assert result.skipped[f"http://blog.{host}/"] == "on a subdomain (see --subdomains)"
    result = run_crawl("http://bücher.example", subdomains=True, refresh=True, **options)
    assert len(result.pages) == 3
    for request in proxy.log:
        is_site = not request.headers["host"].startswith("blog")
        assert ("x-key" in request.headers, "cookie" in request.headers) == (is_site, is_site)
