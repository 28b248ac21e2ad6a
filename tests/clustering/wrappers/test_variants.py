"""Values and rows whose markup varies between pages or rows."""

import pytest

from tests.clustering.wrappers.shop import ORIGIN, extract_fields, extract_records, make_text

PRICE_MARKUPS = [
    ('<p class="cost"><span>{new}</span></p>', '<p class="cost"><s>{old}</s> <b>{new}</b></p>'),
    ('<p class="price">{new}</p>', '<p class="price"><del>{old}</del> {new}</p>'),
    (
        '<p class="price"><span class="amount">{new}</span></p>',
        '<p class="price"><del><span class="amount">{old}</span></del>'
        ' <ins><span class="amount">{new}</span></ins></p>',
    ),
    (
        '<span class="price">{new}</span>',
        '<span class="old-price">{old}</span><span class="special-price">{new}</span>',
    ),
]


def render_price(markups, amount, is_sale):
    return markups[is_sale].format(new=f"${amount}.50", old=f"${amount + 100}.00")


def render_card(key, content, class_name="card"):
    link = f'<h3><a href="/p/{make_text(key, 1)}">{make_text(key)}</a></h3>'
    return f'<div class="{class_name}">{link}{content}</div>'


@pytest.mark.parametrize("markups", PRICE_MARKUPS)
@pytest.mark.parametrize("sale_pages", [{2, 20}, {1, 4, 7, 20}])
def test_price_is_the_current_one_on_a_sale_page(markups, sale_pages):
    def render_product(n):
        return render_price(markups, n, n in sale_pages)

    assert extract_fields(render_product, page_count=10)["price"] == "$20.50"


@pytest.mark.parametrize("markups", PRICE_MARKUPS[1:3])
def test_struck_out_price_is_skipped_when_no_sampled_page_has_a_sale(markups):
    assert extract_fields(lambda n: render_price(markups, n, n == 20))["price"] == "$20.50"


@pytest.mark.parametrize("markups", PRICE_MARKUPS)
def test_sale_card_with_its_own_class_is_a_row_with_both_prices(markups):
    def render_grid(n):
        cards = (
            render_card((n, k), render_price(markups, n + k, k == 1), "deal" if k == 1 else "card")
            for k in range(5)
        )
        return f'<div class="grid">{"".join(cards)}</div>'

    rows = extract_records(render_grid)["products"]
    assert [row["price"] for row in rows] == [f"${20 + k}.50" for k in range(5)]
    assert [row["old_price"] for row in rows] == [None, "$121.00", None, None, None]


def test_missing_price_is_not_filled_from_another_field():
    def render_product(n):
        price = f'<span class="price">${n}.50</span>' * (n % 4 != 0)
        return f'<div class="buy">{price}<em class="shipping">${n + 1}.10</em></div>'

    fields = extract_fields(render_product, page_count=12)
    assert (fields["price"], fields["shipping"]) == (None, "$21.10")


def test_two_states_in_one_position_are_one_field():
    def render_product(n):
        state = f'<b class="stock">Only {n} units</b>' if n % 4 else '<i class="gone">Sold out</i>'
        return f'<div><p class="price">${n}.00</p>{state}</div>'

    assert extract_fields(render_product, page_count=12)["stock"] == "Sold out"


@pytest.mark.parametrize(
    "lazy_image",
    [
        '<img src="/blank.gif" data-src="{}">',
        '<img class="lazyload" src="data:image/gif;base64,AA" data-lazy-src="{}">',
        '<img src="/blank.gif"><noscript><img src="{}"></noscript>',
    ],
)
@pytest.mark.parametrize("eager_count", [0, 2, 5])
def test_eager_and_lazy_images_are_one_column(lazy_image, eager_count):
    def render_grid(n):
        markups = ['<img src="{}">'] * eager_count + [lazy_image] * (6 - eager_count)
        images = (markup.format(f"/{n}-{k}.jpg") for k, markup in enumerate(markups))
        return "".join(render_card((n, k), image) for k, image in enumerate(images))

    [rows] = extract_records(render_grid).values()
    assert [row["image"] for row in rows] == [f"{ORIGIN}/20-{k}.jpg" for k in range(6)]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("${0}<sup>{1}</sup>", "$20⁷⁵"),
        ('<i>$</i><span class="whole">{0}</span><span class="fraction">{1}</span>', "$20⁷⁵"),
        ("$<b>{0}</b><span>.{1}</span>", "$20.75"),
    ],
)
def test_amount_split_over_elements_is_one_field(markup, expected):
    fields = extract_fields(lambda n: f'<p class="price">{markup.format(n, 95 - n)}</p>')
    assert fields == {"title": make_text(20), "price": expected}


def test_ruby_annotation_is_not_part_of_the_value():
    def render_place(n):
        value = f"<ruby>北{n}<rt>きた</rt></ruby>の<ruby>園<rt>えん</rt></ruby>"
        return f"<dl><dt>Place</dt><dd>{value}</dd></dl>"

    assert extract_fields(render_place)["place"] == "北20の園"


@pytest.mark.parametrize("class_attribute", [' class="comment"', ""])
def test_chain_of_single_replies_deeper_than_the_sample_is_one_group(class_attribute):
    def render_thread(n):
        comments = (
            f'<div{class_attribute}><b class="author">{make_text((n, k), 1)}</b>'
            f"<p>{make_text((k, n), 8)}</p>"
            for k in range(150)
        )
        return "".join(comments) + "</div>" * 150

    [rows] = extract_records(render_thread, page_count=3).values()
    expected = [[make_text((20, k), 1), make_text((k, 20), 8)] for k in range(150)]
    assert [list(row.values()) for row in rows] == expected
