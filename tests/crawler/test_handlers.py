"""Malformed, slow, oversized and encrypted responses."""

import gzip
import itertools
import resource
import time

import pytest

from crawler.crawling.summary import CrawlError
from crawler.ingest.decoding import TRUNCATED
from tests.server import (
    RAW_STATUS,
    MockResponse,
    build_catalog,
    build_page,
    build_redirect,
    build_text,
)

pytestmark = pytest.mark.usefixtures("short_backoff")
GZIP_HEADERS = {"Content-Encoding": "gzip"}


def test_each_invalid_response_is_skipped_with_its_reason(start_server, run_crawl):
    body = build_page("Compressed").encode()
    gzipped = gzip.compress(body)
    transient_errors = iter([MockResponse(status=502), MockResponse(status=RAW_STATUS)])
    invalid = {
        "/image": (build_text(b"\x89PNG", "image/png"), "not HTML"),
        "/untyped": (build_text(b"\0\1\2", ""), "not HTML"),
        "/empty": ("", "empty"),
        "/missing": (None, "HTTP 404"),
        "/short": (MockResponse("<p>Half", headers={"Content-Length": 999}), "truncated response"),
        "/short-gzip": (MockResponse(gzipped[:-12], headers=GZIP_HEADERS), TRUNCATED),
        "/bad-gzip": (
            MockResponse(b"\x1f\x8b\x08nonsense!!!", 200, GZIP_HEADERS),
            "damaged gzip data",
        ),
        "/lzw": (
            MockResponse(b"\x1f\x9d", 200, {"Content-Encoding": "compress"}),
            "unsupported content coding compress",
        ),
        "/not-http": (MockResponse("no HTTP\r\n\r\n", RAW_STATUS), "no valid HTTP response"),
        "/loop": (build_redirect("/loop"), "a redirect loop"),
    }
    valid = {
        "/gzip": MockResponse(gzipped, headers=GZIP_HEADERS),
        "/gzip-twice": MockResponse(
            gzip.compress(gzipped), 200, {"Content-Encoding": "gzip\r\nContent-Encoding: gzip"}
        ),
        "/gzip-members": MockResponse(
            gzip.compress(body[:9]) + gzip.compress(body[9:]), 200, GZIP_HEADERS
        ),
        "/gzip-transfer": MockResponse(gzipped, 200, {"Transfer-Encoding": "gzip"}),
        "/not-gzip": MockResponse(build_page("Compressed"), headers=GZIP_HEADERS),
        "/flaky": lambda _: next(transient_errors, build_page("Compressed")),
    }
    routes = {path: response for path, (response, _) in invalid.items()} | valid
    result = run_crawl(start_server({"/": build_page("Home", *routes)} | routes))
    assert result.skipped == {path: reason for path, (_, reason) in invalid.items()}
    assert {result.pages[path] for path in valid} == {build_page("Compressed")}


def test_timeout_covers_headers_and_body(start_server, run_crawl):
    def iter_slow_chunks():
        while True:
            yield b"<p>more"
            time.sleep(0.05)

    routes = {
        "/slow": lambda _: MockResponse(iter_slow_chunks()),
        "/silent": lambda _: time.sleep(9),
    }
    result = run_crawl(start_server({"/": build_page("Home", *routes)} | routes), timeout=2)
    assert result.skipped == dict.fromkeys(routes, "timed out after 2 s")


def test_oversized_responses_are_skipped_under_a_memory_limit(start_server, pagekin):
    routes = {
        "/endless": lambda _: MockResponse(itertools.repeat(b"<p>" + b"x" * 2**16)),
        "/video": lambda _: build_text(itertools.repeat(bytes(2**16)), "video/mp4"),
        "/bomb": MockResponse(gzip.compress(b" " * 2**25, 1), headers=GZIP_HEADERS),
        "/deep": "<div>" * 5000,
    }
    site = start_server({"/": build_page("Home", *routes)} | routes)

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)

    pagekin("crawl", site.url, "--delay", 0, preexec_fn=limit_memory)
    lines = pagekin("skipped").stdout.replace(site.url, "").splitlines()
    assert dict(line.split("\t") for line in lines) == {
        "/endless": "larger than 20 MB",
        "/bomb": "larger than 20 MB",
        "/video": "not HTML",
        "/deep": "nested more than 2,048 elements deep",
    }


def test_responses_that_browsers_accept_are_stored(start_server, run_crawl):
    body, chunks = "<p>Whole</p>", "3 \r\n<p>\r\n9;x\r\nWhole</p>\r\n0\r\nContent-Type: a/b\r\n\r\n"
    messages = [
        f"HTTP/1.0 200 OK\nContent-Type: text/html\n\n{body}",
        f"HTTP/1.1 200\r\nX-Folded: a\r\n b\r\nX-Odd: \x01é\r\n\r\n{body}",
        f"HTTP/1.1 103 Hints\r\nContent-Type: a/b\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{body}",
        f"HTTP/1.1 200 OK\r\nContent-Length: 12\r\nContent-Length: 12\r\n\r\n{body}trailing bytes",
        f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n{chunks}",
        f"HTTP/1.1 200 OK\r\nMade by: me\r\nno colon\r\n: no name\r\nX-Space : a\r\n\r\n{body}",
        f"HTTP/1.1 200 OK\r\nX-Long: {'x' * 50_000}\r\n" + "X-Many: a\r\n" * 300 + f"\r\n{body}",
    ]
    routes = {f"/{index}": MockResponse(text, RAW_STATUS) for index, text in enumerate(messages)}
    pages = run_crawl(start_server({"/": build_page("Home", *routes)} | routes)).pages
    assert {path: pages.get(path) for path in routes} == dict.fromkeys(routes, body)


def test_get_request_has_the_default_user_agent_and_no_content_length(start_server, run_crawl):
    site = start_server(build_catalog(1))
    run_crawl(site)
    sent = {(r.headers["user-agent"][:8], r.headers.get("content-length")) for r in site.log}
    assert sent == {("pagekin/", None)}


def test_untrusted_certificate_fails_the_crawl(start_server, run_crawl, tls_context):
    site = start_server(build_catalog(1), tls_context=tls_context)
    with pytest.raises(CrawlError, match="certificate is not trusted"):
        run_crawl(site.site)
    assert not site.log


def test_private_ca_is_trusted_after_a_redirect_to_https(
    start_server, run_crawl, tls_context, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    secure = start_server(build_catalog(2), tls_context=tls_context)
    result = run_crawl(
        start_server(lambda request: build_redirect(secure.url + request.path, 301)).site
    )
    assert (result.summary.site, len(result.pages)) == (secure.site, 3)
