import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsel import Selector

from clustering.pages import Page
from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_listing_page,
    build_page,
    build_product_page,
    extract_page_item,
    learn_wrapper,
    make_text,
)


@pytest.fixture(scope="module")
def products():
    return learn_wrapper([build_product_page(n) for n in range(30)])


def test_labels_name_fields_and_are_stripped_on_unseen_page(products):
    fields = extract_page_item(products, build_product_page(44))["fields"]
    assert fields["title"] == make_text(44)
    assert fields["price"] == "£54.50"
    assert fields["author"] == make_text((44, "maker"))
    assert (fields["upc"], fields["weight"], fields["год_выпуска"]) == ("U44X", "45 kg", "2034")
    assert fields["stock_level"] == "132"


def test_lazy_image_is_read_from_its_data_attribute_and_made_absolute(products):
    assert (
        extract_page_item(products, build_product_page(44))["fields"]["image"]
        == f"{ORIGIN}/img/44.jpg"
    )


def test_rich_text_is_one_field_and_tags_are_one_list(products):
    fields = extract_page_item(products, build_product_page(44))["fields"]
    assert fields["description"] == f"{make_text((44, 1), 20)}\n{make_text((44, 2), 9)} new"
    assert fields["tags"] == [make_text((44, n), 1) for n in range(3)]


def test_title_and_price_rank_first_and_duplicates_and_boilerplate_are_dropped(products):
    assert [field.name for field in products.fields[:2]] == ["title", "price"]
    values = list(extract_page_item(products, build_product_page(44))["fields"].values())
    assert values.count(make_text(44)) == 1
    assert make_text(45) not in values


def test_types_and_coverages_are_measured_on_every_page(products):
    fields = {field.name: field for field in products.fields}
    variants = [fields[name].type for name in ("price", "image", "description", "upc")]
    assert variants == ["price", "image", "rich_text", "text"]
    assert (products.pages, fields["weight"].coverage, fields["upc"].coverage) == (30, 20 / 30, 1)


def test_missing_key_value_row_does_not_shift_other_fields(products):
    fields = extract_page_item(products, build_product_page(45))["fields"]
    assert (fields["weight"], fields["upc"]) == (None, "U45X")


def test_cell_with_few_different_values_is_a_field():
    def build_book_page(n):
        return build_page(
            f"/b/{n}",
            f"<h1>{make_text(n)}</h1><table><tr><th>Binding</th>"
            f"<td>{'Hard' if n % 2 else 'Soft'}</td></tr></table>",
        )

    assert (
        extract_page_item(
            learn_wrapper([build_book_page(n) for n in range(8)]), build_book_page(9)
        )["fields"]["binding"]
        == "Hard"
    )


def test_lists_distinguished_only_by_label_are_complete():
    def render_links(n, segment):
        return ", ".join(
            f'<a href="/{segment}/{k}">{make_text((n, segment, k), 1)}</a>'
            for k in range(1 + n % 3)
        )

    def build_post_page(n):
        return build_page(
            f"/p/{n}",
            f"<h1>{make_text(n)}</h1>"
            f"<p>Genres: {render_links(n, 'g')} Cast: {render_links(n, 'c')}</p>",
        )

    fields = extract_page_item(
        learn_wrapper([build_post_page(n) for n in range(9)]), build_post_page(11)
    )["fields"]
    assert fields["genres"] == [make_text((11, "g", k), 1) for k in range(3)]
    assert fields["cast"] == [make_text((11, "c", k), 1) for k in range(3)]


def test_rich_text_among_other_fields_selects_only_paragraphs():
    def build_book_page(n):
        key_values = "".join(
            f"<tr><th>{key}</th><td>{make_text((n, key), 5)}</td></tr>" for key in "ABC"
        )
        top = f'<div class="top"><h1>{make_text(n)}</h1><p class="price">£{n}</p></div>'
        rich_text = f"<p>{make_text(n, 30)}</p><ul><li>{make_text((n, 1))}</li></ul>"
        return build_page(
            f"/b/{n}",
            f'<article>{top}{rich_text}<table class="facts">{key_values}</table></article>',
        )

    fields = extract_page_item(
        learn_wrapper([build_book_page(n) for n in range(6)]), build_book_page(9)
    )["fields"]
    assert fields["body"] == f"{make_text(9, 30)}\n{make_text((9, 1))}"


def test_article_split_into_blocks_is_one_field():
    def build_article_page(n):
        blocks = (
            f'<div class="story-body"><p>{make_text((n, k), 20)}</p></div>'
            for k in range(2 + n % 2)
        )
        return build_page(
            f"/a/{n}", f"<h1>{make_text(n)}</h1>" + '<div class="ad">Buy</div>'.join(blocks)
        )

    body = extract_page_item(
        learn_wrapper([build_article_page(n) for n in range(6)]), build_article_page(9)
    )["fields"]["body"]
    assert body.split("\n") == [make_text((9, k), 20) for k in range(3)]


def test_xpath_and_css_match_the_same_nodes_in_parsel(products):
    selector = Selector(text=build_product_page(44).body.decode())
    for field in products.fields:
        assert selector.xpath(field.xpath)
        assert (
            not field.css
            or selector.css(field.css).getall() == selector.xpath(field.xpath).getall()
        )


def test_grid_yields_rows_with_null_for_missing_cell():
    wrapper = learn_wrapper([build_listing_page(n) for n in range(6)])
    item = extract_page_item(wrapper, build_listing_page(8))
    [rows] = item["records"].values()
    assert rows[0] == {
        "title": make_text(40),
        "url": f"{ORIGIN}/product/40",
        "brand": None,
        "price": "£50.50",
    }
    assert [row["brand"] is None for row in rows] == [True, False, True, False, True]
    assert item["next_page"] == f"{ORIGIN}/list?page=9"
    assert extract_page_item(wrapper, build_listing_page(8, last=8))["next_page"] is None


def test_link_to_the_next_article_is_no_next_page():
    def build_post_page(n):
        tags = "".join(f'<a rel="tag" href="/t/{k}">{make_text((n, k), 1)}</a>' for k in range(3))
        return build_page(
            f"/post/{n}",
            f"<h1>{make_text(n)}</h1><p>{tags}</p>"
            f'<a rel="next" href="/post/{n + 1}">{make_text(n + 1, 4)}</a>',
        )

    assert learn_wrapper([build_post_page(n) for n in range(6)]).next_page is None


def test_table_columns_are_named_by_header_and_keep_empty_cells():
    def build_table_page(n):
        rows = "".join(
            f"<tr><td>{make_text((n, k))}</td>"
            f"<td>{'&nbsp;' if k == 1 else make_text((k, n), 1)}</td><td>{n * k}</td></tr>"
            for k in range(4)
        )
        return build_page(
            f"/t/{n}", f"<table><tr><th>Team</th><th>City</th><th>Points</th></tr>{rows}</table>"
        )

    [rows] = extract_page_item(
        learn_wrapper([build_table_page(n) for n in range(6)]), build_table_page(9)
    )["records"].values()
    assert len(rows) == 4
    assert rows[1] == {"team": make_text((9, 1)), "city": None, "points": "9"}


def test_record_may_span_siblings_and_lack_the_second():
    def build_glossary_page(n):
        entries = "".join(
            f'<dt><a href="/w/{n}/{k}">{make_text((n, k))}</a></dt>'
            + f"<dd>{make_text((k, n), 5)}</dd>" * (k != 2)
            for k in range(5 + n % 3)
        )
        return build_page(f"/g/{n}", f"<dl>{entries}</dl>")

    [rows] = extract_page_item(
        learn_wrapper([build_glossary_page(n) for n in range(6)]), build_glossary_page(9)
    )["records"].values()
    assert [list(row.values())[-1] for row in rows[1:4]] == [
        make_text((1, 9), 5),
        None,
        make_text((3, 9), 5),
    ]


def test_nested_replies_are_rows_too():
    def render_comment(key, inner=""):
        return f"""<li class="comment"><b class="author">{make_text(key, 1)}</b>
            <time>2024-05-0{key[1] + 1}</time>
            <div class="said"><p>{make_text(key, 20)}</p></div>{inner}</li>"""

    def build_thread_page(n):
        reply = f"<ol>{render_comment((n, 3))}</ol>"
        return build_page(
            f"/c/{n}",
            f"<ol>{render_comment((n, 0), reply)}"
            f"{render_comment((n, 1))}{render_comment((n, 2))}</ol>",
        )

    rows = extract_page_item(
        learn_wrapper([build_thread_page(n) for n in range(6)]), build_thread_page(9)
    )["records"]["comments"]
    assert [row["author"] for row in rows] == [make_text((9, k), 1) for k in (0, 3, 1, 2)]


def test_embedded_json_yields_fields_and_rows_that_parsel_selects():
    def build_app_page(n):
        offers = [{"seller": make_text((n, k)), "cost": n + k} for k in range(3)]
        state = {"props": {"pageProps": {"sku": f"S{n}", "sellers": offers}}, "buildId": str(n)}
        json_ld = {
            "@graph": [{"@type": "WebSite", "name": "x"}, {"@type": "Book", "isbn": f"I{n}"}]
        }
        head = f"""<script id="__NEXT_DATA__" type="application/json">{json.dumps(state)}</script>
            <script type="application/ld+json">{json.dumps(json_ld)}</script>"""
        return build_page(f"/a/{n}", "<div id=app></div>", head)

    wrapper = learn_wrapper([build_app_page(n) for n in range(5)])
    item = extract_page_item(wrapper, build_app_page(7))
    assert item["fields"] == {"sku": "S7", "isbn": "I7"}
    assert item["records"]["sellers"][2] == {"seller": make_text((7, 2)), "cost": "9"}
    for field in wrapper.fields:
        script = Selector(text=build_app_page(7).body.decode()).xpath(f"{field.xpath}/text()")
        assert script.jmespath(field.json_path).get() == item["fields"][field.name]


def test_wrapper_is_independent_of_page_order(products):
    assert learn_wrapper([build_product_page(n) for n in reversed(range(30))]) == products


def test_deep_nesting_and_a_long_table_are_handled():
    def build_large_page(n):
        rows = "".join(f"<tr><td>r{n}x{k}</td><td>{k * n}</td></tr>" for k in range(3000))
        deep = "<div>" * 1500 + f"<p>{make_text(n)}</p><hr>" + "</div>" * 1500
        return build_page(f"/h/{n}", f"<h1>{make_text((n, 0))}</h1><table>{rows}</table>{deep}")

    wrapper = learn_wrapper([build_large_page(n) for n in range(1, 4)])
    assert wrapper.fields[0].name == "title"
    assert wrapper.records[0].rows == 9000
    assert make_text(7) in extract_page_item(wrapper, build_large_page(7))["fields"].values()


def test_pages_that_cannot_be_parsed_give_an_empty_wrapper():
    broken = replace(build_product_page(0), body=b"<div>" * 3000)
    assert learn_wrapper([broken, broken]).fields == ()


_TEXTS = st.sampled_from(
    [
        "",
        "Price:",
        "By",
        "a \"b\" 'c':",
        "x\xa0y:",
        "3",
        "£4",
        "é\x01",
        "Next",
        "{n}",
        "long {n} " * 30,
    ]
)
_TAGS = st.sampled_from(
    ["div", "p", "a", "b", "li", "ul", "table", "tr", "td", "th", "dt", "dd", "h1", "x:y", "img"]
)
_ATTRIBUTES = st.sampled_from(
    [
        "",
        'class="price"',
        "class='a\"b 1x'",
        'id="i{n}"',
        'href="http://[{n}"',
        'href="/p/{n}" rel=next',
        'data-x="{n}"',
        'src="{n}"',
    ]
)
_MARKUP = st.recursive(
    _TEXTS,
    lambda inner: st.builds(
        lambda tag, extra, children, count: f"<{tag} {extra}>{''.join(children)}</{tag}>" * count,
        _TAGS, _ATTRIBUTES, st.lists(inner, max_size=4), st.integers(1, 3),
    ),
    max_leaves=14,
)  # fmt: skip


@given(st.lists(_MARKUP, min_size=1, max_size=3))
def test_any_markup_yields_valid_selectors_and_unique_names(templates):
    pages = [
        Page.from_document(
            templates[n % len(templates)].replace("{n}", make_text(n, 1)), f"{ORIGIN}/{n}"
        )
        for n in range(6)
    ]
    wrapper = learn_wrapper(pages)
    items = [extract_page_item(wrapper, page) for page in pages]
    assert len({field.name for field in wrapper.fields}) == len(wrapper.fields)
    for field in wrapper.fields:
        assert field.coverage == sum(bool(item["fields"][field.name]) for item in items) / 6
        if field.css:
            Selector(text="<p>").css(field.css)
