import pytest

from tests.server import build_catalog, build_redirect

PROXY_AUTHORIZATION = "Basic YW5uOnAvdw=="


@pytest.mark.parametrize("uses_option", [True, False])
def test_proxy_gets_every_request_with_its_password(
    start_server, run_crawl, monkeypatch, uses_option
):
    proxy = start_server({"/": build_redirect("/list/0"), "*": build_catalog(2)})
    proxy_url = f"http://ann:p%2Fw@{proxy.site}"
    monkeypatch.setenv("http_proxy", "" if uses_option else proxy_url)
    assert len(run_crawl("http://shop.test", proxy=proxy_url * uses_option).pages) == 3
    assert {r.headers["proxy-authorization"] for r in proxy.log} == {PROXY_AUTHORIZATION}


@pytest.mark.parametrize("no_proxy", ["shop.test", "other.test, shop.test:{port}", "*", None])
def test_no_proxy_and_loopback_bypass_the_proxy(
    start_server, run_crawl, monkeypatch, mock_dns, no_proxy
):
    proxy, site = start_server({}), start_server(build_catalog(1))
    mock_dns["shop.test"] = "127.0.0.1"
    monkeypatch.setenv("http_proxy", f"http://ann:p%2Fw@{proxy.site}")
    monkeypatch.setenv("no_proxy", (no_proxy or "").format(port=site.server_port))
    assert (
        len(run_crawl(site.url.replace("127.0.0.1", "shop.test") if no_proxy else site).pages) == 2
    )
    assert not proxy.log
    assert [request for request in site.log if "proxy-authorization" in request.headers] == []


def test_proxy_password_stays_out_of_the_tunnel(
    start_server, run_crawl, tls_context, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    proxy = start_server(build_catalog(1))
    proxy.tunnel_tls_context = tls_context
    assert (
        len(run_crawl(f"https://{proxy.site}", proxy=f"http://ann:p%2Fw@{proxy.site}").pages) == 2
    )
    sent = {(request.method, request.headers.get("proxy-authorization")) for request in proxy.log}
    assert sent == {("CONNECT", PROXY_AUTHORIZATION), ("GET", None)}
