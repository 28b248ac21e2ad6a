from hypothesis import given
from hypothesis import strategies as st

from clustering.schemas.entities import PageItem, merge_entities

ORIGIN = "https://shop.example"


def build_page(path, canonical_path=None, type="product", **attributes):
    item = {"url": ORIGIN + path, "type": type, **attributes}
    return PageItem(item, ORIGIN + (canonical_path or path))


def list_paths(pages):
    return [[url.removeprefix(ORIGIN) for url in e["urls"]] for e in merge_entities(pages)]


def test_product_at_several_urls_is_one_entity():
    pages = [
        build_page("/sale/products/mug", "/products/mug", name="Mug", price="4.00"),
        build_page("/products/mug?variant=2", "/products/mug", name="Mug - Red", price="5.00"),
        build_page("/products/mug", name="Mug", sku="M1", price="4.00"),
        build_page("/index.php?product_id=7", name="Mug", sku="M1"),
    ]
    [entity] = merge_entities(pages)
    assert (entity["url"], entity["price"]) == (f"{ORIGIN}/products/mug", "4.00")
    assert len(entity["urls"]) == 4


def test_shared_sku_or_canonical_url_does_not_merge_different_products():
    pages = [build_page(f"/{name}", "/", name=name, sku="TBD") for name in ("mug", "jug")]
    assert list_paths(pages) == [["/mug"], ["/jug"]]


def test_pages_of_a_long_article_keep_their_text():
    pages = [
        build_page(path, "/a", "article", headline="A", articleBody=body)
        for path, body in (("/a", "One"), ("/a/2", "Two"), ("/a?print=1", "One"))
    ]
    assert list_paths(pages) == [["/a", "/a?print=1"], ["/a/2"]]


def test_listing_row_fills_only_missing_attributes():
    rows = [
        {"url": f"{ORIGIN}/mug/", "name": "M...", "price": "4.00", "currency": "EUR"},
        {"url": f"{ORIGIN}/jug", "price": "7.00", "regularPrice": "8.00"},
    ]
    pages = [
        build_page("/mug", name="Mug"),
        build_page("/jug", name="Jug", price="9.00"),
        build_page("/all", type="product_list", products=rows),
    ]
    mug, jug, _ = merge_entities(pages)
    assert (mug["name"], mug["price"], mug["currency"]) == ("Mug", "4.00", "EUR")
    assert (jug["price"], jug.get("regularPrice")) == ("9.00", None)


@given(st.permutations(range(12)), st.booleans())
def test_thread_has_each_post_once_in_order(page_indices, has_ids):
    posts = [{"text": f"Post {n}"} | ({"postId": str(n)} if has_ids else {}) for n in range(25)]
    pages = [
        build_page(
            f"/topic.php?start={2 * index}&id=5" if index else "/topic.php?id=5",
            type="forum_thread",
            posts=[posts[0], *posts[2 * index + 1 : 2 * index + 3]],
        )
        for index in page_indices
    ]
    other = build_page("/topic.php?id=6", type="forum_thread", posts=[{"text": "Thanks"}] * 2)
    assert [e["posts"] for e in merge_entities([*pages, other])] == [posts, other.item["posts"]]
