import json
from zlib import crc32

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.items import extract_standard_item
from clustering.schemas.extraction import extract_lone_item
from clustering.schemas.induction import induce_cluster_mapping
from clustering.schemas.registry import ITEM_TYPES
from clustering.schemas.types.product import PRODUCT
from clustering.wrappers.item_mapping import validate_mapping
from clustering.wrappers.model import to_spec
from tests.clustering.schemas.shops import (
    NAMES,
    build_json_ld,
    build_page,
    build_sale_price,
    build_summary,
    get_price,
)


def parse_document(page):
    return Document(parse_page(page), page.url)


def extract_product(main, **options):
    return extract_lone_item(parse_document(build_page(0, main, **options)))


def extract_cluster(pages):
    mapping = to_spec(induce_cluster_mapping(PRODUCT, pages, None))
    return [extract_standard_item(mapping, parse_document(page)) for page in pages]


def test_lone_page_without_structured_data_gives_a_product():
    extra_html = '<p>Brand: <a href="/b">Forge</a></p><p class="stock">In stock</p>'
    assert extract_product(build_summary(0, build_sale_price(0), extra_html)) == {
        "url": "https://shop.example/products/0",
        "type": "product",
        "name": "Copper kettle",
        "price": "12.50",
        "regularPrice": "200.00",
        "currencyRaw": "€",
        "currency": "EUR",
        "availability": "InStock",
        "sku": "LD-100",
        "brand": {"name": "Forge"},
        "mainImage": {"url": "https://shop.example/img/0.jpg"},
        "images": [{"url": "https://shop.example/img/0.jpg"}],
        "description": "The copper kettle is made in small batches.",
    }


@pytest.mark.parametrize(
    ("price_html", "options", "expected"),
    [
        ("<s>1.499,00 €</s> 1.299,00 €", {"language": "de"}, ("1299.00", "1499.00", "EUR")),
        (
            "<span>$</span><span>19</span><sup>95</sup>",
            {"host": "shop.com.au"},
            ("19.95", None, "AUD"),
        ),
        ("<b>1 299 kr</b>", {"language": "sv", "host": "shop.se"}, ("1299.00", None, "SEK")),
        ("<b>¥1,280</b>", {"language": "ja", "host": "shop.jp"}, ("1280.00", None, "JPY")),
        ('<i class="old-price">£30</i><i class="new-price">£24</i>', {}, ("24.00", "30.00", "GBP")),
        ("<i>RRP £30</i> <i>£24</i> <i>Save £6</i>", {}, ("24.00", "30.00", "GBP")),
        ("<span>$<!-- -->42.00</span>", {}, ("42.00", None, None)),
    ],
)
def test_displayed_price_gives_amounts_and_currency(price_html, options, expected):
    product = extract_product(build_summary(0, price_html), **options)
    assert (product["price"], product.get("regularPrice"), product.get("currency")) == expected


def test_shared_currency_sign_takes_the_declared_code():
    head = build_json_ld(name=NAMES[0], offers={"price": 1199, "priceCurrency": "INR"})
    product = extract_product(build_summary(0, "<b>Rs. 1,199.00</b>"), head=head)
    assert (product["price"], product["currency"], product["currencyRaw"]) == (
        "1199.00",
        "INR",
        "Rs.",
    )


@pytest.mark.parametrize(
    ("extra_html", "expected"),
    [
        ("<ul><li>Artikelnummer: 47-11</li></ul>", "47-11"),
        ("<dl><dt>Артикул</dt><!-- x --><dd>Ж-204</dd></dl>", "Ж-204"),
        ("<table><tr><th>Product&nbsp;code:</th><td>AB 12</td></tr></table>", "AB 12"),
        ("<table><tr><th>SKU</th><td></td></tr><tr><th>Pack 2</th><td>9 g</td></tr></table>", None),
        ("<dl><dt>SKU</dt><dd></dd><dt>Pack 2</dt><dd>9 g</dd></dl>", None),
        ("<div><b>SKU:</b><span></span></div><div><b>Pack 2</b><span>9 g</span></div>", None),
        ("<ul><li><b>SKU:</b></li><li><b>Weight:</b> 9 g</li></ul>", None),
        ("<p>Discount code <button>Apply</button></p>", None),
    ],
)
def test_sku_follows_its_label(extra_html, expected):
    main = build_summary(0, extra_html=extra_html).replace("SKU: <b>LD-100</b>", "")
    assert extract_product(main).get("sku") == expected


def test_variants_come_from_script_state_in_minor_units():
    variants = [
        {"id": 1, "title": "Small", "sku": "S", "price": 1250, "available": False},
        {
            "id": 2,
            "title": "Large",
            "sku": "L",
            "price": 1800,
            "compare_at_price": 2000,
            "available": True,
        },
    ]
    head = f"<script>var product = {json.dumps({'variants': variants})};</script>"
    product = extract_product(build_summary(0), head=head)
    assert product["availability"] == "InStock"
    assert product["variants"] == [
        {
            "name": "Small",
            "sku": "S",
            "price": "12.50",
            "availability": "OutOfStock",
            "currency": "EUR",
        },
        {
            "name": "Large",
            "sku": "L",
            "price": "18.00",
            "regularPrice": "20.00",
            "availability": "InStock",
            "currency": "EUR",
        },
    ]


def test_variants_come_from_a_data_attribute():
    variations = [
        {"attributes": {"size": "S", "color": "red"}, "display_price": 12.5, "is_in_stock": True},
        {"attributes": {"size": "L", "color": "red"}, "display_price": 14, "is_in_stock": False},
    ]
    form = f"<form data-product_variations='{json.dumps(variations)}'></form>"
    variants = extract_product(build_summary(0, extra_html=form))["variants"]
    assert [(v["name"], v["price"]) for v in variants] == [
        ("S / red", "12.50"),
        ("L / red", "14.00"),
    ]


def test_variants_of_another_product_are_ignored():
    variants = [{"id": 1, "title": "A", "price": 7700}, {"id": 2, "title": "B", "price": 8800}]
    head = f"<script>var upsell = {json.dumps({'variants': variants})};</script>"
    assert "variants" not in extract_product(build_summary(0), head=head)


def test_product_validates_with_zyte_common_items(monkeypatch):
    monkeypatch.setenv("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")
    from zyte_common_items import Product

    head = build_json_ld(
        name=NAMES[0],
        gtin13="4006381333931",
        brand={"name": "Forge"},
        aggregateRating={"ratingValue": "4.5", "reviewCount": 12},
        offers=[{"sku": sku, "price": "12.50", "availability": "InStock"} for sku in "AB"],
    )
    table = (
        "<table><tr><th>Weight:</th><td>1 kg</td></tr><tr><th>Volume</th><td>2 l</td></tr></table>"
    )
    breadcrumbs = '<ol class="breadcrumb"><li><a href="/">Home</a></li><li>Kitchen</li></ol>'
    item = extract_product(breadcrumbs + build_summary(0, build_sale_price(0)) + table, head=head)
    del item["type"]
    product = Product.from_dict(item)
    assert not product._unknown_fields_dict
    assert (product.gtin[0].type, product.aggregateRating.reviewCount) == ("gtin13", 12)
    assert [variant.sku for variant in product.variants] == ["A", "B"]
    assert [breadcrumb.name for breadcrumb in product.breadcrumbs] == ["Home", "Kitchen"]
    assert (product.additionalProperties[0].name, product.brand.name) == ("Weight", "Forge")


def test_cluster_finds_sale_markup_that_the_first_sample_lacks():
    pages = [
        build_page(n, build_summary(n, build_sale_price(n) if n in (17, 24) else None))
        for n in range(len(NAMES))
    ]
    products = extract_cluster(pages)
    assert [product["price"] for product in products] == list(map(get_price, range(len(NAMES))))
    regular_prices = {n: p["regularPrice"] for n, p in enumerate(products) if "regularPrice" in p}
    assert regular_prices == {17: "217.00", 24: "224.00"}


def test_page_without_a_price_does_not_take_that_of_a_teaser():
    pages = [build_page(n, build_summary(n, "" if n % 3 else None)) for n in range(9)]
    expected = [None if n % 3 else get_price(n) for n in range(9)]
    assert [product.get("price") for product in extract_cluster(pages)] == expected


def test_displayed_price_wins_a_conflict_with_stale_markup():
    declared = {n: "5.00" if n == 3 else get_price(n) for n in range(8)}
    pages = [
        build_page(n, build_summary(n), build_json_ld(name=NAMES[n], offers={"price": price}))
        for n, price in declared.items()
    ]
    assert [product["price"] for product in extract_cluster(pages)] == list(
        map(get_price, declared)
    )


def test_amount_on_every_page_is_not_the_price():
    minimum_order = '<b class="price">€75.00</b> minimum'
    pages = [
        build_page(n, build_summary(n, f"{minimum_order} <span>€{get_price(n)}</span>"))
        for n in range(6)
    ]
    assert [product["price"] for product in extract_cluster(pages)] == list(
        map(get_price, range(6))
    )


def test_price_that_a_sidebar_repeats_on_every_page_is_kept():
    sidebar = f'<aside><a href="/best"><img src="/b.jpg">Bestseller</a> €{get_price(2)}</aside>'
    tier = '<p class="price">10 or more: €4.00</p>'
    pages = [
        build_page(n, build_summary(n, extra_html=tier * (n == 2)) + sidebar) for n in range(6)
    ]
    assert [product["price"] for product in extract_cluster(pages)] == list(
        map(get_price, range(6))
    )


def test_empty_cell_in_a_cluster_gives_no_value():
    def build_main(number, sku):
        entries = f"<dl><dt>SKU</dt><dd>{sku}</dd><dt>Pack 2</dt><dd>9 g</dd></dl>"
        return build_summary(number).replace(f"<p>SKU: <b>LD-{100 + number}</b></p>", entries)

    skus = ["K-1", "K-2", "", "K-4", "K-5"]
    products = extract_cluster([build_page(n, build_main(n, sku)) for n, sku in enumerate(skus)])
    assert [product.get("sku", "") for product in products] == skus


def test_sold_out_page_is_out_of_stock():
    def build_stock(number):
        return f'<p class="stock">{"Ausverkauft" if number == 2 else "Auf Lager"}</p>'

    pages = [build_page(n, build_summary(n, extra_html=build_stock(n))) for n in range(6)]
    statuses = [product["availability"] for product in extract_cluster(pages)]
    assert statuses == ["InStock", "InStock", "OutOfStock", "InStock", "InStock", "InStock"]


def test_page_without_an_item_gives_none():
    page = Page.from_document(
        '<title>Log in</title><h1>Log in</h1><input type="password">', "https://a.example/login"
    )
    assert extract_lone_item(parse_document(page)) is None


ODD_FRAGMENTS = [
    '<fb:like class="price" data-price="1e999">€1</fb:like>',
    "<p class='a\"b price'>SKU:<b>\"x' \x0b</b></p>",
    '<a href="http://[">Brand:</a><o:p>Forge</o:p>',
    '<meta itemprop="price" content="NaN"><meta property="og:image" content="http://[">',
    '<script>price = 1e400; sku: "\\ud800"; var variants = [{"a":1,"b":[[</script>',
    '<script>x = {"price": ' + "9" * 5000 + "}</script>",
    build_json_ld(name=["a", {}], offers=[[1], None, {"price": {"a": []}}], image={}, brand=7),
    build_json_ld(name="a", aggregateRating={"ratingValue": 1e308, "reviewCount": "-"}, sku=True),
    "<h2>Description</h2><!-- a --><?pi b?>text",
    '<h1><a href="">€0</a></h1><del>€9 999 999 999 999 999 999 999 999 999 999 999</del>',
    '<div class="breadcrumb"><a>/</a></div><div class="gallery"><img></div></html><p>late</p>',
    "<div>" * 300,
    build_summary(1),
]


@given(
    st.lists(st.sampled_from(ODD_FRAGMENTS), max_size=4),
    st.sampled_from(sorted(ITEM_TYPES)),
    st.booleans(),
)
def test_malformed_pages_give_a_valid_mapping(fragments, type_name, is_cluster):
    pages = [
        build_page(n, build_summary(n, extra_html="".join(fragments)))
        for n in range(1 + is_cluster)
    ]
    mapping = induce_cluster_mapping(ITEM_TYPES[type_name], pages, None)
    validate_mapping(mapping)
    item = extract_standard_item(to_spec(mapping), parse_document(pages[0]))
    assert (
        item is None
        or json.loads(json.dumps(item, allow_nan=False, ensure_ascii=False).encode())["type"]
        == type_name
    )


@pytest.mark.parametrize("fragment", ODD_FRAGMENTS, ids=lambda text: crc32(text.encode()))
def test_malformed_fragment_leaves_the_product_intact(fragment):
    pages = [build_page(n, build_summary(n) + fragment) for n in range(2, 4)]
    products = extract_cluster(pages)
    json.dumps(products, allow_nan=False, ensure_ascii=False).encode()
    assert [product["name"] for product in products] == NAMES[2:4]
