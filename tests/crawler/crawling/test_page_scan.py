import secrets

import pytest

from clustering.dom.parser import parse_page
from clustering.pages import Page
from crawler.crawling.page_scan import PageScanner

ORIGIN = "https://a.example"


def scan_pages(*bodies, has_credentials=False):
    scanner = PageScanner(secrets.token_hex(), True, has_credentials)
    pages = [Page(f"{ORIGIN}/{index}", body.encode()) for index, body in enumerate(bodies)]
    return [scanner(page, parse_page(page), None) for page in pages]


def test_link_context_equals_the_value_in_existing_stores():
    item = '<li class="item-3 odd"><a class="title" href="/a">A</a></li>'
    (scan,) = scan_pages(f'<main><div class="grid wide"><ul>{item}</ul></div></main>')
    assert scan.links.contexts == [(f"{ORIGIN}/a", 5995430508434143467)]


def test_second_anchor_to_a_url_can_mark_it_unsafe():
    (scan,) = scan_pages('<a href="/x"><i></i></a> <a href="/x" data-method="post">Go</a>')
    assert scan.links.unsafe_urls == {f"{ORIGIN}/x"}


def test_later_page_can_mark_a_url_unsafe_with_credentials():
    bodies = '<a href="/x?id=1">Item</a>', '<a href="/x?id=1">Approve</a>'
    scans = scan_pages(*bodies, has_credentials=True)
    assert [scan.links.unsafe_urls for scan in scans] == [set(), {f"{ORIGIN}/x?id=1"}]


def test_new_session_id_is_removed_from_links():
    links = "".join(f'<a href="/t?id={n}&amp;sid={"a1" * 16}">x</a>' for n in range(3))
    assert scan_pages(links)[0].links.urls == {f"{ORIGIN}/t?id={n}" for n in range(3)}


@pytest.mark.parametrize(
    ("body", "is_shell", "is_challenge"),
    [
        ('<div id="app"></div><script>start()</script>', True, False),
        ("<p>Please verify <b>that you are human</b></p>", False, True),
        ("<p>A short page</p>", False, False),
    ],
)
def test_shells_and_bot_checks_are_detected(body, is_shell, is_challenge):
    (scan,) = scan_pages(body)
    assert (scan.is_shell, scan.is_challenge) == (is_shell, is_challenge)
