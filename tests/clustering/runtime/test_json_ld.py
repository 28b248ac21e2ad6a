import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.runtime.json_ld import get_types, iter_json_ld_nodes, parse_json, parse_json_ld


def parse_nodes(*documents):
    return list(iter_json_ld_nodes(parse_json_ld(map(json.dumps, documents))))


@pytest.mark.parametrize(
    "text",
    [
        '{"url": "//a,]"};',
        '{"url": "//a,]",\n}',
        '//<![CDATA[\n{"url": "//a,]"}\n//]]>',
        '<!-- {"url": "//a,]"} -->',
        '{ // the link\n"url": /* absolute */ "//a,]"}',
        "{&quot;url&quot;: &quot;//a,]&quot;}",
        r'{"url": "//a\,]"}',
    ],
)
def test_parse_json_repairs_common_defects(text):
    assert parse_json(text) == {"url": "//a,]"}


@pytest.mark.parametrize("text", ["", "{", '{"a": }', "[" * 100_000, "/*" * 50_000])
def test_parse_json_returns_none_for_invalid_text(text):
    assert parse_json(text) is None


@given(st.dictionaries(st.text(), st.text(), min_size=1))
def test_repair_preserves_strings(value):
    assert parse_json(json.dumps(value)[:-1] + ",}") == value


def test_nodes_come_from_nested_graphs_with_short_types():
    product, page = {"@type": "http://schema.org/Product"}, {"@type": ["schema:WebPage"]}
    nodes = parse_nodes([{"@graph": [product, [page]]}], {"@graph": {"@type": "Offer"}})
    assert list(map(get_types, nodes)) == [["Product"], ["WebPage"], ["Offer"]]


def test_reference_is_resolved_across_scripts_without_cycle():
    article = {"@type": "Article", "@id": "#article", "author": {"@id": "#ann"}}
    person = {"@id": "#ann", "name": "Ann &amp; Co", "subjectOf": {"@id": "#article"}}
    nodes = json.loads(json.dumps(parse_nodes(article, person)))
    assert nodes[0]["author"] == {"@id": "#ann", "name": "Ann & Co"}


def test_aggregate_offer_has_its_lowest_price():
    (node,) = parse_nodes({"@type": "Product", "offers": {"lowPrice": 5, "highPrice": 9}})
    assert node["offers"]["price"] == 5
