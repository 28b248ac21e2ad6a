import random

from clustering.templates.sampling import draw_sample
from tests.clustering.small_sites import (
    build_page,
    build_recipe,
    build_shop,
    extract_records,
    make_text,
)

PAGES = [*build_shop(200, 100), *map(build_recipe, range(3))]
BUDGET = 90_000


def find_representatives(pages):
    urls = [page.url for page in pages]
    sample = draw_sample(extract_records(pages), urls, BUDGET)
    return {url: urls[sample.pages[row]] for url, row in zip(urls, sample.row_of, strict=True)}


def test_a_large_site_is_sampled_and_keeps_its_rare_template():
    representatives = find_representatives(PAGES)
    assert len(set(representatives.values())) < 60
    assert all(
        url.split("/")[3] == representative.split("/")[3]
        for url, representative in representatives.items()
    )


def test_the_sample_does_not_depend_on_the_order_of_pages():
    assert find_representatives(random.Random(1).sample(PAGES, len(PAGES))) == find_representatives(
        PAGES
    )


def test_pages_that_differ_only_beside_rich_text_are_represented_by_their_directory():
    def build_article(directory, block, n):
        return build_page(f"/{directory}/{n}", f"<p>{make_text((directory, n), 40)}</p>{block}")

    blocks = {"item": "<ul><li>In stock</li></ul>", "story": "<h6>Share</h6>"}
    representatives = find_representatives(
        [build_article(*pair, n) for pair in blocks.items() for n in range(150)]
    )
    assert len(set(representatives.values())) < 100
    assert all(
        url.split("/")[3] == representative.split("/")[3]
        for url, representative in representatives.items()
    )
