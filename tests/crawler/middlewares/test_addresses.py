import pytest

from tests.server import build_page, build_redirect


@pytest.mark.parametrize("host", ["127.0.0.1", "intranet.test", "x.localhost"])
@pytest.mark.parametrize("is_redirect", [True, False])
def test_public_site_cannot_name_a_private_address(
    start_server, run_crawl, mock_dns, host, is_redirect
):
    mock_dns["intranet.test"] = "127.0.0.1"
    proxy = start_server({"/": build_page("Home")})  # it receives every request
    url = f"http://{host}:{proxy.server_port}/private"
    proxy.routes["/robots.txt"] = build_redirect(url) if is_redirect else f"Sitemap: {url}"
    result = run_crawl("http://shop.test", proxy=proxy.url)
    assert "/private" not in proxy.hits
    assert result.skipped == ({} if is_redirect else {url: "on a private address"})
