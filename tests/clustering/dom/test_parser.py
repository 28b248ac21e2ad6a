import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from parsel import Selector

from clustering.dom.parser import (
    MAX_DEPTH,
    MAX_PAGE_BYTES,
    MAX_TAGS,
    get_page_title,
    parse_page,
    repair_tree,
)
from clustering.errors import PageError
from clustering.pages import Page

TAGS = ["div", "p", "b", "source", "wbr", "body", "html", "main", "table", "td", "my-card"]
pieces = st.sampled_from(
    [f"<{t}>" for t in TAGS] + [f"</{t}>" for t in TAGS] + ["word", "<!--c-->"]
)
soup = st.lists(pieces, max_size=25).map(lambda parts: "<div>" + "".join(parts))


@given(soup)
def test_parse_page_builds_the_same_tree_as_parsel(html):
    theirs = Selector(text=html, type="html").root
    assert etree.tostring(parse_page(Page.from_document(html))) == etree.tostring(theirs)


@given(soup)
def test_repair_tree_puts_every_word_in_the_body_once(html):
    body = repair_tree(parse_page(Page.from_document(html))).find("body")
    assert "".join(body.itertext()).count("word") == html.count("word")


@given(st.binary(max_size=200), st.sampled_from(["", "text/html; charset=utf-16", "x; charset=?"]))
def test_any_bytes_give_a_tree_with_a_body(body, content_type):
    assert repair_tree(parse_page(Page("", body, content_type))).find("body") is not None


def test_repair_tree_moves_siblings_out_of_a_void_element():
    picture = repair_tree(
        parse_page(Page.from_document("<picture><source src=a><img src=b></picture>"))
    ).find(".//picture")
    assert [child.tag for child in picture] == ["source", "img"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251", "koi8-r"])
def test_an_undeclared_encoding_is_read(encoding):
    title = "Обнаружение структурного подобия документов на большом сайте"
    assert get_page_title(parse_page(Page("", f"<title>{title}</title>".encode(encoding)))) == title


@pytest.mark.parametrize(
    ("unit", "times", "reason"),
    [
        (b"a", MAX_PAGE_BYTES + 1, "larger than"),
        (b"<br>", MAX_TAGS + 1, "tags"),
        (b"<div>", MAX_DEPTH + 1, "nested"),
    ],
)
def test_page_past_a_limit_raises_instead_of_truncating(unit, times, reason):
    with pytest.raises(PageError, match=reason):
        parse_page(Page("", unit * times))
