import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.parser import parse_page, repair_tree
from clustering.features.basis import build_basis_matrix, extract_basis
from clustering.pages import Page
from clustering.settings import Basis


def parse_html(html):
    return repair_tree(parse_page(Page.from_document(html)))


def build_matrix(documents, basis, weight="cnt"):
    return build_basis_matrix(
        [extract_basis(parse_html(html), basis) for html in documents], weight
    ).toarray()


def count_reference_features(root, basis):
    """The paper's definition, word for word, on nested tuples."""

    def get_name(node):
        if isinstance(node, str):
            return "#text"
        return (node.tag, frozenset(node.attrib) if basis.attr else None)

    def get_children(node):
        if isinstance(node, str):
            return []
        return [c for c in node.xpath("*|text()") if not isinstance(c, str) or c.strip()]

    def get_subtree(node, height):
        return (
            get_name(node),
            tuple(get_subtree(c, height - 1) for c in get_children(node)) if height else (),
        )

    def visit(node, ancestors):
        yield ancestors[: basis.k], get_subtree(node, basis.l)
        for child in get_children(node):
            yield from visit(child, (get_name(node), *ancestors))

    return Counter(visit(root, ()))


markup = st.recursive(
    st.sampled_from(["", "text", " \n", "<!-- note -->", "<br>", "<script>x</script>"]),
    lambda inner: st.builds(
        lambda tag, attributes, parts: f"<{tag}{attributes}>{''.join(parts)}</{tag}>",
        st.sampled_from(["div", "div", "span"]),
        st.sampled_from(["", "", ' id="a"', ' id="b" class="c"', ' class="d" id="e"']),
        st.lists(inner, max_size=4),
    ),
    max_leaves=25,
)
bases = st.builds(Basis, st.none() | st.integers(0, 7), st.integers(0, 7), st.booleans())


@given(st.lists(markup, min_size=1, max_size=4), bases)
def test_features_are_those_of_the_reference_implementation(documents, basis):
    counts = [count_reference_features(parse_html(html), basis) for html in documents]
    expected = [[page[feature] for page in counts] for feature in set().union(*counts)]
    assert sorted(build_matrix(documents, basis).T.tolist()) == sorted(expected)


def test_a_subtree_keeps_the_order_and_repeats_of_its_children():
    documents = ["<p><b></b><i></i>", "<p><i></i><b></b>", "<p><b></b><i></i><i></i>"]
    assert len(np.unique(build_matrix(documents, Basis(0, 0), "bool"), axis=0)) == 1
    assert len(np.unique(build_matrix(documents, Basis(0, 1), "bool"), axis=0)) == 3


@pytest.mark.parametrize(
    ("weight", "expected"),
    [
        ("bool", [1, 1, 1, 1]),
        ("cnt", [1, 1, 2, 2]),
        ("freq", [1 / 6, 1 / 6, 2 / 6, 2 / 6]),
        ("tfidf", [2 / 6 * math.log(3 / 2), 2 / 6 * math.log(3)]),
    ],
)
def test_weights_match_a_case_computed_by_formula(weight, expected):
    # html and body are on all three pages, text on two, and p on the first alone.
    rows = build_matrix(["<p>a</p><p>b</p>", "<h1>c</h1>", "<hr>"], Basis(0, 0), weight)
    assert rows.shape == (3, 6)
    assert sorted(rows[0][rows[0] > 0]) == pytest.approx(expected)


def test_no_pages_give_an_empty_matrix():
    assert build_basis_matrix([], "tfidf").shape == (0, 0)


def test_a_tree_2000_deep_is_distinguished_at_its_full_depth():
    documents = ["<div>" * 2000 + leaf for leaf in ("<b></b>", "<i></i>")]
    shared = (build_matrix(documents, Basis(None, 1000)) > 0).all(axis=0).sum()
    assert shared == 2 + 2000 - 1000
    assert not (build_matrix(documents, Basis(0, 10**9)) > 0).all(axis=0).any()


def test_a_record_is_the_same_in_another_process():
    program = (
        "from lxml import etree; from clustering.settings import Basis;"
        "from clustering.features.basis import extract_basis;"
        "print(extract_basis(etree.HTML('<p id=a lang=b>c</p>'), Basis(2, 1, True)).hex())"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert (
        output.strip() == extract_basis(parse_html("<p id=a lang=b>c</p>"), Basis(2, 1, True)).hex()
    )
