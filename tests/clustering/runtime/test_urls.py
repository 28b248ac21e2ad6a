from urllib.parse import urljoin

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lxml import html

from clustering.runtime.urls import (
    compute_url_shape,
    get_base_url,
    get_hostname,
    get_site_name,
    normalize_url,
    resolve_url,
)

BASE_URL = "https://a.example/one/two/three.html?q=1"
substrings = st.sampled_from(
    [*"/?#&=.:%; \\é@[", "..", "../", "a", "%2F", "%2e", "http://", "b.example"]
)
hrefs = st.one_of(st.lists(substrings, max_size=8).map("".join), st.text(max_size=20))
relative_paths = st.builds(
    lambda prefix, segments: prefix + "/".join(segments),
    st.sampled_from(["", "/", "//b.example/"]),
    st.lists(st.sampled_from([".", "..", "a", "b.c"])),
)


@settings(max_examples=300)
@given(hrefs)
@example("a b")
def test_normalization_is_idempotent_and_gives_ascii(href):
    if url := normalize_url(BASE_URL, href):
        assert url.isascii() and " " not in url and "#" not in url
        assert normalize_url("", url) == url
        assert compute_url_shape(url).startswith(get_site_name(url))


@given(relative_paths)
@example("../../../a")
def test_fast_paths_agree_with_urljoin(href):
    assert resolve_url(BASE_URL, href) == urljoin(BASE_URL, href)
    assert normalize_url(BASE_URL, href) == normalize_url("", urljoin(BASE_URL, href))


@pytest.mark.parametrize(
    ("href", "resolved_url", "normalized_url"),
    [
        ("é#top", "https://a.example/one/two/é#top", "https://a.example/one/two/%C3%A9"),
        ("http://u:p@B.example:80", "http://u:p@B.example:80", "http://b.example/"),
        ("mailto:x@a.example", "mailto:x@a.example", None),
        ("JavaScript:go()", None, None),
        ("//[x", None, None),
    ],
)
def test_resolution_keeps_what_normalization_rewrites(href, resolved_url, normalized_url):
    assert resolve_url(BASE_URL, href) == resolved_url
    assert normalize_url(BASE_URL, href) == normalized_url


@pytest.mark.parametrize(("encoding", "query"), [("cp1252", "%E9"), ("utf-16", "%C3%A9")])
def test_query_is_in_the_page_encoding_and_path_is_in_utf8(encoding, query):
    assert normalize_url(BASE_URL, "/é?é", encoding) == f"https://a.example/%C3%A9?{query}"


@pytest.mark.parametrize(
    ("markup", "expected_url"),
    [
        ("<p>", BASE_URL),
        ('<base target="_top"><base href=" ../ "><base href="/x/">', "https://a.example/one/"),
        ('<base href="javascript:go()">', BASE_URL),
    ],
)
def test_base_url_is_the_first_valid_declaration(markup, expected_url):
    assert get_base_url(html.document_fromstring(markup), BASE_URL) == expected_url


@pytest.mark.parametrize(
    ("url", "hostname", "site_name"),
    [
        ("https://u:p@WWW.A.example:443/x", "www.a.example", "a.example"),
        ("http://[::1]:81/", "::1", "[::1]:81"),
        ("http://bücher.example", "bücher.example", "xn--bcher-kva.example"),
        ("http://[x/", "", "local"),
        ("file:///page.html", "", "local"),
    ],
)
def test_site_name_has_the_port_and_no_www(url, hostname, site_name):
    assert (get_hostname(url), get_site_name(url)) == (hostname, site_name)
