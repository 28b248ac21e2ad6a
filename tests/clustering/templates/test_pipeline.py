import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.decisions import MergeClusters, SplitCluster
from clustering.pages import Page
from clustering.settings import Basis, Settings
from clustering.templates.ids import ClusterHistory
from crawler.demo import demo_pages
from evaluation import perturbations
from evaluation.metrics import compute_agreement
from tests.clustering.small_sites import (
    build_page,
    build_product,
    build_recipe,
    build_shop,
    build_topic,
    cluster_pages,
    get_sizes,
    make_text,
)

DEMO = demo_pages()


def compute_demo_ari(pages, settings=None):
    placements = cluster_pages(pages, settings).placements
    return compute_agreement([item.template for item in DEMO], [p.cluster for p in placements]).ari


def test_finds_the_templates_of_the_demo_site():
    assert compute_demo_ari([item.page for item in DEMO]) == 1


@pytest.mark.parametrize(
    "perturbation",
    [
        perturbations.remove_classes,
        perturbations.use_utility_classes,
        perturbations.change_rows,
        perturbations.remove_head,
    ],
)
def test_templates_are_found_after_a_perturbation(perturbation):
    assert (
        compute_demo_ari([perturbations.perturb_page(item.page, perturbation) for item in DEMO])
        > 0.95
    )


def test_needs_no_urls():
    assert compute_demo_ari([replace(item.page, url="") for item in DEMO]) == 1


@pytest.mark.parametrize("weight", ["bool", "cnt", "freq", "tfidf"])
def test_any_weight_of_a_basis_can_make_the_hierarchy(weight):
    assert get_sizes(cluster_pages(build_shop(), Settings(Basis(2, 1, True), weight))) == [18, 9]


def test_an_optional_block_does_not_divide_a_template():
    (cluster,) = cluster_pages(build_shop(topics=0)).clusters
    assert cluster.size == 18
    assert [(block.name, block.share) for block in cluster.optional_blocks] == [
        ("div.reviews", 0.333)
    ]


def test_an_authors_markup_is_not_structure():
    def build_article(n):
        extra = ["<ul><li>a</li></ul>", "<table><tr><td>b</td></tr></table>", "<pre>c</pre>"][n % 3]
        return build_page(f"/{n}", f'<div class="story"><p>{make_text(n, 40)}</p>{extra}</div>')

    (cluster,) = cluster_pages(list(map(build_article, range(12)))).clusters
    assert (cluster.size, cluster.optional_blocks) == (12, ())


def test_no_pages_give_no_clusters():
    assert cluster_pages([]).clusters == cluster_pages([]).placements == ()


@pytest.mark.parametrize(("count", "reason"), [(1, "no other page"), (2, "only 2 pages")])
def test_too_few_pages_are_in_no_cluster_and_say_why(count, reason):
    templates = cluster_pages([build_product(n + 1) for n in range(count)])
    assert not templates.clusters
    assert all(reason in placement.reason for placement in templates.placements)


@pytest.mark.parametrize("body", [b"", b"plain text", build_product(1).body])
def test_identical_pages_are_one_cluster(body):
    assert get_sizes(cluster_pages([Page(f"https://a.example/{n}", body) for n in range(4)])) == [4]


def test_unrelated_pages_are_not_clustered_together():
    def build_unique_page(n):
        boxes = "".join(
            f'<div class="c{n}-{k}"><x{n}>{make_text(n * 9 + k)}</x{n}>' for k in range(5)
        )
        return Page.from_document(boxes, f"https://a.example/{n}")

    assert not cluster_pages(list(map(build_unique_page, range(6)))).clusters


def test_tiny_pages_that_share_nothing_are_no_cluster():
    documents = ["<h1>One</h1><p>Words", "<table><tr><td>Two", "<ul><li><a href=/>Three"]
    assert not cluster_pages(
        [Page.from_document(html, f"http://a/{n}") for n, html in enumerate(documents)]
    ).clusters


def test_an_unclustered_page_has_a_nearest_cluster():
    templates = cluster_pages([build_recipe(1), *build_shop()])
    assert templates.placements[0].cluster is None
    assert templates.placements[0].nearest in {cluster.id for cluster in templates.clusters}


def test_min_size_is_the_smallest_cluster():
    assert get_sizes(cluster_pages([build_recipe(1), *build_shop()], Settings(min_size=1))) == [
        18,
        9,
        1,
    ]
    assert get_sizes(cluster_pages(build_shop(), Settings(min_size=10))) == [18]


def test_detail_gives_finer_and_coarser_clusters():
    pages = [item.page for item in DEMO]
    counts = [len(cluster_pages(pages, Settings(detail=detail)).clusters) for detail in (-3, 0, 3)]
    assert counts[0] < counts[1] < counts[2]


@settings(max_examples=8)
@given(st.permutations([*build_shop(9, 5), build_recipe(1)]))
def test_the_order_of_pages_changes_nothing(pages):
    ordered = sorted(pages, key=lambda page: page.url)
    templates, expected = cluster_pages(pages), cluster_pages(ordered)
    assert (templates.clusters, templates.outline) == (expected.clusters, expected.outline)
    assert list(templates.placements) == [
        expected.placements[ordered.index(page)] for page in pages
    ]


def test_the_hash_seed_changes_nothing():
    code = (
        "import pickle, sys; from tests.clustering.small_sites import *;"
        "sys.stdout.buffer.write(pickle.dumps(cluster_pages(build_shop())))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, check=True
    )
    assert pickle.loads(process.stdout) == cluster_pages(build_shop())


FRAGMENTS = [
    "<div>",
    "</div>",
    '<p class="a b">',
    "<br>",
    "text",
    "<title>",
    "<script>",
    "<body id=x>",
    "\0",
    "é",
]


@given(
    st.lists(
        st.tuples(st.text(max_size=8), st.lists(st.sampled_from(FRAGMENTS), max_size=8)), max_size=7
    )
)
def test_any_pages_get_a_consistent_result(documents):
    templates = cluster_pages(
        [Page.from_document("".join(fragments), f"http://a/{url}") for url, fragments in documents]
    )
    cluster_ids = [placement.cluster for placement in templates.placements]
    assert len(cluster_ids) == len(documents) == templates.outline[0].size
    assert all(cluster_ids.count(cluster.id) == cluster.size >= 3 for cluster in templates.clusters)
    assert all(placement.cluster or placement.reason for placement in templates.placements)


def test_very_deep_pages_are_clustered():
    pages = [
        Page.from_document("<div>" * 2000 + make_text(n), f"https://a.example/{n}")
        for n in range(3)
    ]
    assert get_sizes(cluster_pages(pages)) == [3]


def test_the_outline_is_a_tree_over_the_clusters():
    templates = cluster_pages([build_recipe(1), *build_shop()])
    assert (templates.outline[0].parent, templates.outline[0].size) == (None, 28)
    assert {b.cluster: b.size for b in templates.outline if b.cluster} == {
        c.id: c.size for c in templates.clusters
    }
    for number, branch in enumerate(templates.outline[1:], 1):
        assert branch.parent < number
        assert branch.height <= templates.outline[branch.parent].height


def test_a_few_pages_that_the_wrapper_fails_on_are_unclustered():
    templates = cluster_pages(
        build_shop(30), check=lambda groups: [[n for n in group if n] for group in groups]
    )
    assert get_sizes(templates) == [29, 9]
    assert "does not handle" in templates.placements[0].reason


def test_a_group_that_fails_the_check_is_replaced_by_its_branches():
    def keep_pages_like_first(groups):
        return [[n for n in group if (n % 3 == 0) == (group[0] % 3 == 0)] for group in groups]

    assert get_sizes(cluster_pages(build_shop(topics=0), check=keep_pages_like_first)) == [12, 6]


def test_clusters_keep_their_ids_through_a_recrawl():
    before = cluster_pages(build_shop())
    pages = [*build_shop()[2:], *map(build_topic, range(50, 70)), *map(build_recipe, range(4))]
    previous = [*before.placements[2:], *[None] * 24]
    after = cluster_pages(pages, history=ClusterHistory(previous, [c.id for c in before.clusters]))
    assert get_sizes(after) == [29, 16, 4]
    assert [c.id for c in after.clusters[:2]] == [c.id for c in reversed(before.clusters)]
    assert after.clusters[2].id not in {c.id for c in before.clusters}


def test_a_merge_lasts_as_the_site_grows_and_can_be_undone():
    before = cluster_pages(build_shop())
    products, topics = before.clusters
    merge = MergeClusters((topics.id, products.id), (topics.samples, products.samples))
    assert [(c.id, c.size) for c in cluster_pages(build_shop(25), decisions=[merge]).clusters] == [
        (topics.id, 34)
    ]
    merged = cluster_pages(build_shop(), decisions=[merge])
    undone = cluster_pages(
        build_shop(), history=ClusterHistory(merged.placements, [products.id, topics.id])
    )
    assert undone.clusters == before.clusters


def test_a_split_separates_the_two_main_layouts():
    products, topics = cluster_pages(build_shop()).clusters
    assert (products.divisible, topics.divisible) == (True, False)
    after = cluster_pages(build_shop(), decisions=[SplitCluster(products.id, products.samples)])
    assert get_sizes(after) == [12, 9, 6]
    assert after.clusters[0].id == products.id


def test_a_decision_on_vanished_pages_changes_nothing():
    missing_urls = ("https://shop.example/gone",)
    decisions = [
        SplitCluster("t1", missing_urls),
        MergeClusters(("t1", "t2"), (missing_urls, missing_urls)),
    ]
    assert (
        cluster_pages(build_shop(), decisions=decisions).clusters
        == cluster_pages(build_shop()).clusters
    )


def test_templates_with_markers_that_differ_only_beside_rich_text_are_separated():
    def build_meta(kind):
        return f'<meta property="og:type" content="{kind}">'

    def build_item(n):
        facts = f'<ul class="facts"><li>{make_text(n)}</li></ul><b class="price">{n}.50</b>'
        form = '<form class="buy"><button>Buy</button></form>'
        return build_page(
            f"/item/{n}", f"<p>{make_text(n, 30)}</p>{facts}{form}", head=build_meta("product")
        )

    def build_story(n):
        byline = f'<h6 class="by"><a>{make_text(n, 1)}</a></h6><ol class="tags"><li>{n}</li></ol>'
        return build_page(
            f"/story/{n}", f"{byline}<p>{make_text(-n, 60)}</p>", head=build_meta("article")
        )

    assert get_sizes(
        cluster_pages([*map(build_item, range(20)), *map(build_story, range(12))])
    ) == [20, 12]


def test_templates_that_show_only_images_are_separated():
    def build_photo(n):
        return build_page(f"/{n}.html", f'<div class="large"><img src="{n}"></div><h2>{n}</h2>')

    def build_album(n):
        tiles = "".join(f'<a class="tile"><img src="{k}"></a>' for k in range(n))
        return build_page(f"/album/{n}/", f'<div class="grid">{tiles}</div>')

    assert get_sizes(
        cluster_pages([*map(build_photo, range(30)), *map(build_album, range(1, 9))])
    ) == [30, 8]


def test_a_list_with_no_rows_stays_with_its_template():
    def build_usage_page(n):
        rows = "".join(
            f'<tr><td class="who">{make_text(n + k)}</td></tr>' for k in range(1 + n % 5)
        )
        table = f'<table class="uses">{rows}</table>' if n % 3 else ""
        return build_page(f"/uses/{n}", f'<h1 class="name">{make_text(n)}</h1>{table}')

    assert get_sizes(cluster_pages(list(map(build_usage_page, range(60))))) == [60]
