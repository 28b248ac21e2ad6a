import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor, select_matches

HEADER = "<tr><th>A</th><th>B</th><th>C</th></tr>"


def parse_table(body, header=HEADER):
    return Document(etree.HTML(f"<table>{header}{body}</table>"))


def read_grid(page):
    rows = select_matches({"xpath": "//tr[td]", "expand_spans": True}, page)
    return ["".join(cell.text or "-" for cell in row) for row in rows]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<tr><td rowspan="2" colspan="2">a<td>b<tr><td>c', ["aab", "aac"]),
        ('<tr><td>a<td>b<td rowspan="0">c<tr><td>d<tr><td>e<td>f', ["abc", "d-c", "efc"]),
        ('<tr><td>a<td colspan="99999999999">b<tr><td colspan="3">c', ["abb", "c"]),
        ('<tr><td rowspan="x">a<td colspan="2">b<tr><td>c<td>d<td>e', ["abb", "cde"]),
        ('<tbody><tr><td rowspan="5">a<td>b<td>c</tbody><tr><td>d<td>e<td>f', ["abc", "def"]),
    ],
)
def test_spanning_cells_are_copied_to_each_position(body, expected):
    assert read_grid(parse_table(body)) == expected


def test_expansion_leaves_the_page_and_tables_without_header_unchanged():
    body = '<tr><td rowspan="2">a<td>b<td>c<tr><td>d<td>e'
    page = parse_table(body)
    assert read_grid(page) == ["abc", "ade"]
    assert len(page.select("//td")) == 5
    assert read_grid(parse_table(body, header="")) == ["abc", "de"]


@given(st.lists(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=4), max_size=5))
def test_expansion_keeps_every_row_and_every_cell(spans):
    body = "".join(
        "<tr>"
        + "".join(f'<td rowspan="{r}" colspan="{c}">{y}.{x}</td>' for x, (r, c) in enumerate(row))
        + "</tr>"
        for y, row in enumerate(spans)
    )
    page = parse_table(body)
    expanded = page.expanded_copy or page
    assert len(expanded.select("//tr")) == len(spans) + 1
    assert set(expanded.select("//td/text()")) == set(page.select("//td/text()"))


@pytest.mark.parametrize(
    "href", ["?b=2&a=1", "/list/?a=1&b=2#top", "http://a.example/list?a=1&b=2"]
)
def test_next_link_to_the_page_itself_is_no_next_page(href):
    extractor = Extractor({"fields": [], "next_page": {"xpath": "//a/@href", "type": "url"}})
    root = etree.HTML(f'<a href="{href}">Next</a>')
    assert extractor.extract_next_page(Document(root, "https://a.example/list?a=1&b=2")) is None
    assert extractor.extract_next_page(Document(root, "https://a.example/list?a=0&b=2"))
