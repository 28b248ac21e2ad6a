import pytest

from tests.clustering.small_sites import (
    build_page,
    build_recipe,
    build_topic,
    cluster_pages,
    make_text,
)


def build_listing(path, target_urls):
    rows = "".join(f'<li class="product"><a href="{url}">{url}</a></li>' for url in target_urls)
    return build_page(path, f'<h1>{make_text(path)}</h1><ul class="products">{rows}</ul>')


def name_clusters(pages, item_types):
    """Return the cluster names, the largest first, if the clusters have `item_types`."""
    templates = cluster_pages(pages, detect_types=lambda groups: item_types)
    return [cluster.name for cluster in templates.clusters]


@pytest.mark.parametrize(
    ("item_type", "expected"),
    [("product", "product"), ("job_posting", "job"), ("article", "article")],
)
def test_detail_pages_under_a_listing_url_are_named_for_their_items(item_type, expected):
    main = '<h1 class="name">{}</h1><div class="text">{}</div>'
    pages = [
        build_page(f"/list/{n}", main.format(make_text(n), make_text(-n, 20))) for n in range(8)
    ]
    assert name_clusters(pages, [item_type]) == [expected]


def test_a_listing_is_named_for_the_smaller_cluster_that_it_lists():
    recipes = [build_recipe(n) for n in range(9)]
    urls = [page.url for page in recipes]
    listings = [build_listing(f"/{make_text(n, 1)[:4]}{n}", urls[n % 3 :]) for n in range(12)]
    names = name_clusters([*listings, *recipes], ["article_list", "recipe"])
    assert names == ["recipe-list", "recipe"]


def test_a_listing_is_not_named_for_the_profiles_of_its_authors():
    main = '<dl class="profile"><dt>Name</dt><dd>{}</dd></dl>'
    profiles = [build_page(f"/profile/{n}", main.format(make_text(n))) for n in range(14)]
    topics = [build_topic(n) for n in range(9)]
    urls = [page.url for page in (*profiles, *topics)]
    rows = "".join(f'<tr><td><a href="{url}">{url}</a></td></tr>' for url in urls)
    indexes = [build_page(f"/{n}", f'<table class="x">{rows}</table>', "") for n in range(3)]
    names = name_clusters([*profiles, *topics, *indexes], ["", "forum_thread", ""])
    assert names == ["profile", "forum-topic", "forum-topic-list"]
