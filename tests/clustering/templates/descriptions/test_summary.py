import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.pages import Page
from clustering.results import add_cluster_urls
from clustering.url_patterns import infer_url_pattern, split_path_and_query
from tests.clustering.small_sites import (
    build_page,
    build_product,
    build_recipe,
    build_shop,
    build_topic,
    cluster_pages,
    make_text,
)

LOGIN_FORM = '<form class="enter"><label>Password</label><input type="password"></form>'
STUBS = {
    "redirect": lambda n: Page.from_document(
        f'<meta http-equiv="refresh" content="0; url=/{n}"><a>Moved</a>'
    ),
    "login": lambda n: build_page("", LOGIN_FORM, "Sign in"),
    "not-found": lambda n: build_page(
        "", f'<h1>Page not found</h1><p class="why">No /{n}</p>', "404"
    ),
    "shell": lambda n: Page.from_document(
        '<div id="root">Loading</div><script src="/app.js"></script>'
    ),
}


def assign_urls(pages, url):
    return [replace(page, url=f"https://shop.example/{url(n)}") for n, page in enumerate(pages)]


@pytest.mark.parametrize("kind", STUBS)
def test_stubs_keep_a_cluster_and_get_their_kind(kind):
    templates = cluster_pages([*assign_urls(map(STUBS[kind], range(4)), str), *build_shop()])
    assert [(c.kind, c.size) for c in templates.clusters] == [
        ("content", 18),
        ("content", 9),
        (kind, 4),
    ]
    assert templates.clusters[2].name == templates.placements[0].kind == kind


@pytest.mark.parametrize("kind", ["redirect", "login", "not-found"])
def test_a_single_stub_gets_its_kind(kind):
    assert (
        cluster_pages([*assign_urls([STUBS[kind](1)], str), *build_shop()]).placements[0].kind
        == kind
    )


def test_a_login_form_beside_content_is_no_login_wall():
    pages = [*(build_product(n, LOGIN_FORM) for n in range(9)), *map(build_topic, range(9))]
    assert {cluster.kind for cluster in cluster_pages(pages).clusters} == {"content"}


def test_copies_of_a_page_with_the_sites_login_form_are_content():
    home = build_page("", f'<div class="welcome">{make_text(1, 60)}</div>{LOGIN_FORM}')
    pages = [*assign_urls([home] * 3, str), *(build_product(n, LOGIN_FORM) for n in range(9))]
    assert [cluster.kind for cluster in cluster_pages(pages).clusters] == ["content", "content"]


def test_short_pages_with_a_script_are_no_shells():
    pages = [
        Page.from_document(f"<h1>Item {n}</h1><script></script>", f"http://a.example/{n}")
        for n in range(5)
    ]
    assert cluster_pages(pages).clusters[0].kind == "content"


def test_blank_pages_are_shells():
    assert (
        cluster_pages(assign_urls([Page.from_document("<html></html>")] * 3, str)).clusters[0].kind
        == "shell"
    )


def test_names_come_from_urls():
    templates = cluster_pages([*build_shop(), *map(build_recipe, range(4))])
    assert [cluster.name for cluster in templates.clusters] == ["product", "forum-topic", "recipe"]


def test_names_come_from_structured_data_where_urls_say_nothing():
    data = '<script type="application/ld+json">{"@type": "JobPosting"}</script>'
    jobs = [build_page("", f'<h1 class="x">{make_text(n)}</h1>', head=data) for n in range(5)]
    assert cluster_pages(assign_urls(jobs, str)).clusters[0].name == "job"


def test_a_cluster_says_how_it_differs_from_its_neighbour():
    products, topics = cluster_pages(build_shop()).clusters
    assert products.neighbour == topics.id
    assert "has `div.product`" in products.differences[0]
    assert "`ol.posts`" in products.differences[1]


def test_patterns_are_narrow_where_urls_have_a_shape():
    products, topics = cluster_pages(build_shop()).clusters
    shapes = [pattern.shape for c in (products, topics) for pattern in c.url_patterns]
    assert shapes == ["/product/{slug}-{n}", "/forum/viewtopic.php?t={n}"]
    assert not products.url_note


def test_a_note_reports_urls_that_do_not_separate_two_clusters():
    products, topics = cluster_pages(assign_urls(build_shop(), "node/{}".format)).clusters
    assert f"cannot tell it from cluster {topics.id}" in products.url_note


PARTS = st.sampled_from(
    ["a", "bc", "12", "7", "/", "/", "-", ".", "?", "=", "&", "#", "(", "%D0", "é", "+"]
)
URLS = st.lists(PARTS, max_size=7).map(lambda parts: "https://a.example/" + "".join(parts))
NO_EMPTY_QUERY = URLS.filter(lambda url: not url.partition("#")[0].endswith("?"))


@given(st.lists(NO_EMPTY_QUERY, min_size=1, max_size=5))
def test_a_shape_matches_the_urls_that_it_came_from(urls):
    shape = infer_url_pattern(urls)
    assert all(re.search(shape.regex, url) for url in urls)
    assert all(
        "/".join(split_path_and_query(url)[0]).startswith(shape.literal_prefix) for url in urls
    )


@given(st.lists(URLS, min_size=10, max_size=10))
def test_precision_and_recall_are_what_the_regex_gives(urls):
    templates = cluster_pages(
        [replace(page, url=url) for page, url in zip(build_shop(4, 4), urls, strict=False)]
    )
    cluster_ids = [*(placement.cluster for placement in templates.placements), None, None]
    for cluster in templates.clusters:
        cluster_ids[-1] = cluster.id
        grown = add_cluster_urls(cluster, list(zip(urls, cluster_ids, strict=True))[8:])
        for measured, count in (cluster, 8), (grown, 10):
            for pattern in measured.url_patterns:
                hits = [cluster_ids[n] for n in range(count) if re.search(pattern.regex, urls[n])]
                assert pattern.precision == hits.count(cluster.id) / len(hits)
                assert pattern.recall == hits.count(cluster.id) / measured.size


def build_listing(path, items):
    rows = "".join(
        f'<li><a href="{url}">More</a><q class="teaser">{make_text(url, 9)}</q></li>'
        for url in items
    )
    return build_page(path, f'<ul class="found">{rows}</ul>', make_text(path))


def test_a_list_with_no_word_of_its_own_is_named_after_what_it_lists():
    products = list(map(build_product, range(18)))
    lists = [build_listing(f"/{n}", [page.url for page in products[n::4]]) for n in range(4)]
    assert [cluster.name for cluster in cluster_pages(products + lists).clusters] == [
        "product",
        "product-list",
    ]


def test_the_pages_that_a_catalogue_lists_are_products():
    def build_item(n):
        return build_page(
            f"/catalogue/{n}", f'<h1 class="a">{make_text(n)}</h1><b class="b">{n}.99</b>'
        )

    lists = [build_listing(f"/{n}", [f"/catalogue/{k}" for k in range(n, 18, 4)]) for n in range(4)]
    assert cluster_pages([*map(build_item, range(18)), *lists]).clusters[0].name == "product"


def test_a_word_in_every_url_names_no_cluster():
    pages = [
        replace(build(n), url=f"https://shop.example/engine.php?id={n}&do={action}")
        for build, action in (
            (build_product, "revisions"),
            (build_topic, "backlinks"),
            (build_recipe, "export"),
        )
        for n in range(8)
    ]
    assert not [
        cluster.name for cluster in cluster_pages(pages).clusters if "engine" in cluster.name
    ]
