import pytest

from clustering.errors import PagekinError
from crawler.services.decisions.fields import add_field, drop_fields, list_fields
from crawler.services.decisions.history import undo_decision
from tests.clustering.wrappers.shop import build_listing_page, build_page, make_text

PRICES = [f"£{19 + 3 * number}.00" for number in range(10)]
SALE_NUMBER = 4


def build_shop(get_markup):
    return [
        build_page(f"/item/{n}", f"<h1>{make_text(n)}</h1>{get_markup(n)}<p>{make_text(n, 30)}</p>")
        for n in range(len(PRICES))
    ]


def extract_prices(site, pages):
    return [site.extract_fields(page)["price"] for page in pages]


@pytest.mark.parametrize(
    "sale_markup",
    [
        '<div class="offer"><del>£99.00</del> <ins>{}</ins></div>',
        '<p class="buy"><del><b class="price">£99.00</b></del><ins><b class="now">{}</b></ins></p>',
    ],
    ids=["no value before", "struck-out value before"],
)
def test_example_from_sale_page_extends_the_field(stored_site, sale_markup):
    markups = dict.fromkeys(range(10), '<p class="buy"><b class="price">{}</b></p>')
    pages = build_shop(lambda n: (markups | {SALE_NUMBER: sale_markup})[n].format(PRICES[n]))
    stored_site.serve(pages)
    drop_fields(stored_site.db, None, stored_site.get_cluster(pages[0]).id, ["price"])
    add_field(stored_site.db, None, "price", pages[0].url, css="b.price")
    lines = add_field(stored_site.db, None, "price", "/item/4", value=PRICES[SALE_NUMBER])
    assert extract_prices(stored_site, pages) == PRICES
    assert not [line for line in lines if line.startswith("Warning")]
    undo_decision(stored_site.db, None, None, redo=False)
    assert stored_site.extract_fields(pages[SALE_NUMBER])["price"] != PRICES[SALE_NUMBER]


def test_example_prefers_varying_value_to_equal_constant_one(stored_site):
    teaser = (
        f'<div class="teaser"><a href="/pot">Pot</a><span class="price">{PRICES[0]}</span></div>'
    )
    pages = build_shop(lambda n: teaser + f'<b class="amount">{PRICES[n]}</b>' * (n % 4 != 3))
    stored_site.serve(pages)
    add_field(stored_site.db, None, "price", pages[0].url, value=PRICES[0])
    expected = [None if n % 4 == 3 else price for n, price in enumerate(PRICES)]
    assert extract_prices(stored_site, pages) == expected


def test_example_that_contradicts_most_values_replaces_field_with_warning(stored_site):
    pages = build_shop(
        lambda n: f'<b class="price">£{n}.95</b>' + f'<i class="net">{PRICES[n]}</i>' * (n < 8)
    )
    stored_site.serve(pages)
    lines = add_field(stored_site.db, None, "price", pages[0].url, value=PRICES[0])
    assert extract_prices(stored_site, pages) == [*PRICES[:8], None, None]
    assert "80% of 10 pages (before: 100%)" in lines[1]
    assert lines[-1].startswith("Warning: coverage fell")


def test_constant_example_gives_warning(stored_site):
    stored_site.serve(build_shop(lambda n: ""))
    lines = add_field(stored_site.db, None, "footer", "/item/1", value="All rights reserved")
    assert "every sampled page has the same value" in lines[-1]


def test_example_after_drop_starts_a_new_field(stored_site):
    pages = build_shop(lambda n: f'<b class="price">{PRICES[n]}</b>' + "<i>£1.00</i>" * (n == 0))
    stored_site.serve(pages)
    drop_fields(stored_site.db, None, stored_site.get_cluster(pages[0]).id, ["price"])
    add_field(stored_site.db, None, "price", pages[0].url, css="i")
    assert extract_prices(stored_site, pages[:2]) == ["£1.00", None]


def test_added_column_survives_more_pages(stored_site):
    pages = [build_listing_page(number) for number in range(14)]
    stored_site.serve(pages[:6])
    brand = make_text((11, "b"), 1)
    with pytest.raises(PagekinError, match="It has: products"):
        add_field(stored_site.db, None, "rows.maker", pages[2].url, value=brand)
    lines = add_field(stored_site.db, None, "products.maker", pages[2].url, value=brand)
    assert "50% of the rows" in lines[1]
    stored_site.serve(pages)
    rows = stored_site.extract_item(pages[13])["records"]["products"]
    assert rows[0]["maker"] == make_text((65, "b"), 1)
    table = list_fields(stored_site.db, None, stored_site.get_cluster(pages[0]).id)
    assert table[-1][:3] == ("products.maker", "text", "50%")
