import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.pages import PageList
from clustering.wrappers.routes import learn_link_filter
from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_listing_page,
    build_page,
    build_product_page,
    make_text,
)


@pytest.fixture(scope="module")
def link_filter():
    sorted_lists = [
        build_page(f"/list?page={n}&sort=price", '<a href="/product/1">x</a>') for n in range(3)
    ]
    posts = [
        build_page(f"/blog/{make_text(n, 1)}", '<a href="/product/1">Our best</a>')
        for n in range(9)
    ]
    groups = {
        "product": [build_product_page(n) for n in range(20)],
        "list": [build_listing_page(n) for n in range(6)] + sorted_lists,
        "post": posts,
        None: [
            build_page(
                "/departments", '<a href="/list?page=0">All</a> <a href="/list?page=70">Sale</a>'
            )
        ],
    }
    pages = PageList(page for group in groups.values() for page in group)
    return learn_link_filter(
        pages, [name for name, group in groups.items() for _ in group], {"product"}
    )


def test_target_pages_and_their_listings_are_followed(link_filter):
    assert link_filter.should_follow(f"{ORIGIN}/product/99999")
    assert link_filter.should_follow(f"{ORIGIN}/list?page=800", "list")
    assert f"{ORIGIN}/departments" in link_filter.start_urls


@pytest.mark.parametrize(
    "path", ["/blog/news", "/list?page=2&sort=price", "/product/3?add=1", "/cart"]
)
def test_other_pages_are_not_followed(link_filter, path):
    assert not link_filter.should_follow(ORIGIN + path)


def test_the_links_of_an_unrelated_template_are_not_followed(link_filter):
    assert not link_filter.should_follow(f"{ORIGIN}/product/7", "post")


@given(st.text())
def test_arbitrary_text_after_an_excluded_prefix_is_not_followed(link_filter, text):
    assert not link_filter.should_follow(f"{ORIGIN}/blog/x{text}")


def build_linking_page(path, *targets):
    return build_page(path, "".join(f'<a href="{target}">x</a>' for target in targets))


def learn_filter(groups, *target_ids):
    pages = PageList(page for group in groups.values() for page in group)
    return learn_link_filter(
        pages, [name for name, group in groups.items() for _ in group], target_ids
    )


FORUM = {
    "topic": [
        build_linking_page(f"/bb/topic/{n}", f"/bb/forum/{n // 10}", f"/bb/user/{n}")
        for n in range(30)
    ],
    "forum": [
        build_linking_page(
            f"/bb/forum/{n}", f"/bb/forum/{n + 1}", *(f"/bb/topic/{n}{k}" for k in range(10))
        )
        for n in range(4)
    ],
    "section": [
        build_linking_page(f"/bb/section/{n}", f"/bb/forum/{2 * n}", f"/bb/forum/{2 * n + 1}")
        for n in range(3)
    ],
    "user": [
        build_linking_page(f"/bb/user/{n}", f"/bb/topic/{n}", "/bb/forum/1") for n in range(20)
    ],
    None: [build_linking_page("/bb/", *(f"/bb/section/{n}" for n in range(3)))],
}


def test_ancestor_listings_are_followed_and_backlinking_pages_are_not():
    link_filter = learn_filter(FORUM, "topic")
    assert link_filter.should_follow(f"{ORIGIN}/bb/section/9")
    assert link_filter.should_follow(f"{ORIGIN}/bb/forum/77", "section")
    assert not link_filter.should_follow(f"{ORIGIN}/bb/user/5", "topic")


@pytest.mark.parametrize("pagination", ["?page=2", "/page/2/", "?start=50", "?_next=a%2Cb"])
def test_unsampled_second_page_is_classified_like_the_first(pagination):
    link_filter = learn_filter(FORUM, "topic")
    assert link_filter.should_follow(f"{ORIGIN}/bb/forum/3{pagination}")
    assert not link_filter.should_follow(f"{ORIGIN}/bb/user/3{pagination}")


def test_filter_for_all_clusters_starts_at_the_shortest_url_and_follows_unknown_pages():
    link_filter = learn_filter(FORUM, "topic", "forum", "section", "user")
    assert link_filter.start_urls[0] == f"{ORIGIN}/bb/"
    assert link_filter.should_follow(f"{ORIGIN}/archive/2020/may.html")
    assert not link_filter.should_follow(f"{ORIGIN}/files/2020/may.pdf")
    assert not link_filter.should_follow(f"{ORIGIN}/bb/forum/3?sort=date")
