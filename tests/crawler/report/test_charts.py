from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.results import Branch, Cluster
from clustering.wrappers import Field, Wrapper
from crawler.report.composition import build_composition
from crawler.report.dendrogram import build_dendrogram
from crawler.report.link_graph import Link, aggregate_links, extract_link_keys
from crawler.store.keys import compute_lookup_key

WRAPPER = Wrapper(fields=(Field("title", "//h1"),))


@given(st.lists(st.tuples(st.integers(3, 500), st.sampled_from(["content", "login"]))))
def test_a_milestone_is_the_fewest_wrappers_that_reach_it(kinds):
    clusters = [Cluster(str(n), "", kind, size) for n, (size, kind) in enumerate(kinds)]
    composition = build_composition(
        sum(c.size for c in clusters) + 2, clusters, {c.id: WRAPPER for c in clusters}
    )
    sizes = sorted((c.size for c in clusters if c.kind == "content"), reverse=True)
    assert (composition.covered_count, composition.unclustered_count) == (sum(sizes), 2)
    assert list(composition.milestones) == ([80, 95] if sizes else [])
    for percent, wrappers in composition.milestones.items():
        short = [pages for pages in accumulate(sizes) if 100 * pages < percent * sum(sizes)]
        assert wrappers == len(short) + 1


@st.composite
def outlines(draw):
    """Each step divides a leaf. Then some leaves become clusters."""
    parents, sizes, leaves = [None], [30_000], [0]
    for _ in range(draw(st.integers(0, 20))):
        leaf = draw(st.sampled_from([leaf for leaf in leaves if sizes[leaf] > 1]))
        size = draw(st.integers(1, sizes[leaf] - 1))
        leaves = [other for other in leaves if other != leaf] + [len(sizes), len(sizes) + 1]
        parents += [leaf, leaf]
        sizes += [size, sizes[leaf] - size]
    selected = draw(st.sets(st.sampled_from(leaves)))
    return [
        Branch(parent, size, draw(st.floats(0, 1)), str(n) if n in selected else None)
        for n, (parent, size) in enumerate(zip(parents, sizes, strict=True))
    ]


@given(outlines())
def test_the_hierarchy_has_one_row_for_each_cluster_and_loses_no_page(outline):
    rows = build_dendrogram(outline).rows
    clusters = sorted((branch.cluster, branch.size) for branch in outline if branch.cluster)
    assert sorted((row.cluster, row.size) for row in rows if row.cluster) == clusters
    assert sum(row.size for row in rows) == 30_000
    assert len(rows) <= 2 * len(clusters) + 1
    assert all(0 <= row.x < 100 for row in rows)


def test_links_are_resolved_however_they_are_spelt():
    html = """<base href="/shop/"><a href="b#top"></a><a href="http://www.a.example/%D1%8F/">
        <a href="//[broken"></a><a href="/here"></a>"""
    matches = extract_link_keys(parse_page(Page.from_document(html)), "https://a.example/here")
    assert matches == {
        compute_lookup_key("https://a.example/shop/b"),
        compute_lookup_key("https://a.example/я"),
    }


def test_links_that_every_page_has_are_its_menu():
    samples = {"list1": {"about", "list2", "item1", "item2"}, "list2": {"about", "list1", "item3"}}
    clusters = {key: key.rstrip("123") for targets in samples.values() for key in targets}
    assert aggregate_links("list", samples, clusters) == [
        Link("list", "item", 1.5, 1, is_menu=False),
        Link("list", "about", 1, 1, is_menu=True),
        Link("list", "list", 1, 1, is_menu=True),
    ]
