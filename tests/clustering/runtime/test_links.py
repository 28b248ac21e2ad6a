import pytest
from lxml import html

from clustering.runtime.links import (
    extract_links,
    find_unsafe_links,
    is_unsafe_url,
    remove_session_ids,
)
from clustering.runtime.urls import normalize_url

ORIGIN = "https://a.example"

ALWAYS_UNSAFE_PATHS = """
/notes/4/delete.html
/logout /users/sign_out /customer/account/logout/ /logout.php?sid=1 /wp-login.php?action=logout
/index.php?title=Special:UserLogout&returnto=A /ucp.php?mode=logout /add-to-cart/12 /?add-to-cart=3
/checkout/cart/add/product/7/ /index.php?route=checkout/cart/add&product_id=4 /basket/remove?line=1
/delete?id=3 /delete/3 /blog/12/delete /account/delete /item?action=delete&id=1 /unsubscribe
/konto/abmelden /cart/clear /x?_wpnonce=1 /ogloszenia/4/usuń /notes/4/削除 /x.php?delete_id=4
"""
UNSAFE_PATHS_WITH_CREDENTIALS = """
/notes/first-note/delete /admin/removeCustomer.php?id=7 /x.php?action=delete_note&id=7 /ban/7
/invoices/7/refund /mail/7/archive /mail/7/mark-as-read /x.php?do=frobnicate&id=7 /x?approve=7
/blog/first-post/unpublish /bestellungen/7/stornieren /pedidos/ORD-1234/cancelar /заказ/7/отменить
/settings/disable-2fa /x.php?action=archive&id=7 /api/List/remove
"""
SAFE_PATHS = """
/sql-delete.html /wiki/Delete /index.php?title=Delete /tag/delete/ /help/delete-account /cart
/how-to-remove-a-stain /watch?v=abc /search?q=logout /product/watch/12 /invoices/7 /archive/7
/blog/2020/05/archive /users/7/comments /x.php?action=view_note&id=7 /index.php?action=history
/questions/7/how-to-cancel-an-old-order /products/bike-lock /block/123 /list?start=20&order=name
/docs/logout /shop/save-the-date-cards /update-notes /?archive=2020
"""


def find_unsafe_paths(markup, has_credentials):
    links = extract_links(html.document_fromstring(markup), f"{ORIGIN}/")
    return {url.removeprefix(ORIGIN) for url in find_unsafe_links(links, has_credentials)}


def classify_path(path):
    url = normalize_url(ORIGIN, path)
    return is_unsafe_url(url), is_unsafe_url(url, has_credentials=True)


def test_links_come_from_anchors_frames_pagination_and_refresh():
    root = html.document_fromstring(
        """<head><base href="/b/"><link rel="next" href="1"><link rel="icon" href="no">
        <meta http-equiv="Refresh" content="0; URL='2'"></head><a href="3#x"></a><a href="#"></a>
        <area href="4"><iframe src="5"></iframe><a href="mailto:x@y"></a><img src="no">"""
    )
    urls = [url for url, _ in extract_links(root, ORIGIN)]
    assert urls == [f"{ORIGIN}/b/{number}" for number in range(1, 6)]


@pytest.mark.parametrize("path", ALWAYS_UNSAFE_PATHS.split())
def test_explicit_action_url_is_always_unsafe(path):
    assert classify_path(path) == (True, True)


@pytest.mark.parametrize("path", UNSAFE_PATHS_WITH_CREDENTIALS.split())
def test_possible_action_url_is_unsafe_only_with_credentials(path):
    assert classify_path(path) == (False, True)


@pytest.mark.parametrize("path", SAFE_PATHS.split())
def test_url_that_only_mentions_a_verb_is_safe(path):
    assert classify_path(path) == (False, False)


@pytest.mark.parametrize(
    ("markup", "is_unsafe_anonymously", "is_unsafe_with_credentials"),
    [
        ('<a href="/x" data-turbo-method="delete">Go</a>', True, True),
        ('<a href="/x" data-method="get">Go</a>', False, False),
        ('<a href="/x" onclick="return confirm(\'Sure?\')">Go</a>', True, True),
        ('<a href="/x" hx-post="/x">Go</a>', True, True),
        ('<a href="/x?id=1"><i></i> <span>Wyloguj się</span></a>', True, True),
        ('<a href="/x?id=1"><img alt="Verwijderen"></a>', True, True),
        ('<a href="/x">Anzeige löschen</a>', False, True),
        ('<a href="/x?id=1">投稿を削除する</a>', False, True),
        ('<a href="/x?id=1">Mark as read</a>', False, True),
        ('<a href="/x?id=1"><i class="fa fa-trash"></i></a>', False, True),
        ('<a href="/x?id=1&amp;token=5f2a">Go</a>', False, True),
        ('<a href="/jobs/7/requeue" class="btn">Go</a>', False, True),
        ('<a href="/jobs/7/invoice" class="btn">Invoice</a>', False, False),
        ('<a href="/tea/7/assam">Assam</a>', False, False),
        ('<a href="/film/7">Star Wars</a>', False, False),
        ('<a href="/old?page=2">Archive</a>', False, False),
        ('<a href="/sql-delete.html">DELETE</a>', False, False),
        ('<a href="/x?id=1">How to delete an old note</a>', False, False),
    ],
)
def test_anchor_markup_marks_a_link_unsafe(
    markup, is_unsafe_anonymously, is_unsafe_with_credentials
):
    assert bool(find_unsafe_paths(markup, has_credentials=False)) == is_unsafe_anonymously
    assert bool(find_unsafe_paths(markup, has_credentials=True)) == is_unsafe_with_credentials


@pytest.mark.parametrize(
    ("paths", "expected_paths"),
    [
        (["/ad/1/ezabatu", "/ad/2/ezabatu"], {"/ad/1/ezabatu", "/ad/2/ezabatu"}),
        (["/ad/1", "/ad/1/ezabatu", "/ad/1/photos"], {"/ad/1/ezabatu"}),
        (["/ad/1/bicycle", "/ad/2/table"], set()),
        ([f"/ad/{number}?token=5f2a" for number in range(9)], set()),
    ],
)
def test_action_in_an_unknown_language_is_detected_by_structure(paths, expected_paths):
    markup = "".join(f'<a href="{path}">Link</a>' for path in paths)
    assert find_unsafe_paths(markup, has_credentials=True) == expected_paths


def test_session_id_is_removed_only_if_it_is_shared_and_new():
    pair = f"sid={'a1' * 16}"
    urls = [f"{ORIGIN}/a?{pair}", f"{ORIGIN}/b?{pair}&x=1", f"{ORIGIN}/c?x=1&{pair}"]
    replacements = remove_session_ids(urls, f"{ORIGIN}/")
    assert list(replacements.values()) == [f"{ORIGIN}/a", f"{ORIGIN}/b?x=1", f"{ORIGIN}/c?x=1"]
    assert remove_session_ids(urls, f"{ORIGIN}/?{pair}") == {}
    story_urls = [f"{ORIGIN}/story?sid={digit * 32}" for digit in "123"]
    assert remove_session_ids(story_urls, f"{ORIGIN}/") == {}
