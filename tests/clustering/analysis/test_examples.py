from dataclasses import replace

import pytest

from clustering.analysis.fields import FieldTask, publish_fields
from clustering.analysis.state import ClusterState
from clustering.decisions import AddField, DropField, RenameField
from clustering.dom.parser import parse_page
from clustering.errors import PagekinError
from clustering.pages import PageList
from clustering.wrappers import Wrapper
from clustering.wrappers.edits import apply_field_decisions, select_field_decisions
from clustering.wrappers.examples.fields import find_matched_elements, validate_example
from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_listing_page,
    build_page,
    build_product_page,
    extract_page_item,
    learn_wrapper,
    make_text,
)

PAGES = [build_product_page(n) for n in range(12)]


def build_example(**arguments):
    return AddField("c", "mine", build_product_page(4).url, **arguments)


def publish_examples(pages, *examples, wrapper=None, state=None):
    wrapper, state = wrapper or Wrapper(), state or ClusterState()
    task = FieldTask(range(len(pages)), wrapper, state, examples, is_induced=False)
    return publish_fields(PageList(pages), {"c": task})["c"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"value": "U4X"}, "U33X"),
        ({"value": " £14.50 "}, "£43.50"),
        ({"value": "14.50"}, "43.50"),
        ({"value": make_text(4).upper()}, make_text(33)),
        ({"xpath": "count(//h1)"}, "1"),
        ({"value": make_text(5)}, make_text(34)),
        ({"value": f"{ORIGIN}/img/4.jpg"}, f"{ORIGIN}/img/33.jpg"),
        ({"value": "All rights reserved"}, "All rights reserved"),
        ({"css": "aside a::attr(href)"}, f"{ORIGIN}/product/34"),
        ({"xpath": "//h1/text()"}, make_text(33)),
        ({"xpath": "/html/body/main/div/img"}, f"{ORIGIN}/img/33.jpg"),
        # Page 33 has no weight, so there the same position holds another row.
        ({"xpath": "/html/body/main/div/table/tr[2]/td"}, "U33X"),
    ],
)
def test_example_is_generalized_to_cluster(arguments, expected):
    assert validate_example(build_product_page(4), build_example(**arguments))
    [field] = publish_examples(PAGES, build_example(**arguments)).examples.values()
    assert field.coverage == 1
    assert extract_page_item(Wrapper(fields=(field,)), build_product_page(33))["fields"] == {
        "mine": expected
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"value": "U4Y"}, 'Nearest: "U4X"'),
        ({"value": " "}, "is not on"),
        ({"xpath": "//h1["}, "not a valid XPath"),
        ({"css": "h1 >"}, "not a CSS selector"),
        ({"css": "video"}, "finds no value"),
        ({}, "one of a value"),
    ],
)
def test_invalid_example_is_rejected_with_hint(arguments, message):
    with pytest.raises(PagekinError, match=message):
        validate_example(build_product_page(4), build_example(**arguments))


def test_example_keeps_its_selector_after_its_value_changes():
    example = build_example(value="U4X")
    state = publish_examples(PAGES, example).state
    changed = [replace(page, body=page.body.replace(b"U4X", b"U99X")) for page in PAGES]
    [field] = publish_examples(changed, example, state=state).examples.values()
    assert extract_page_item(Wrapper(fields=(field,)), changed[4])["fields"] == {"mine": "U99X"}


def test_field_decisions_apply_in_order():
    wrapper = learn_wrapper([build_listing_page(n) for n in range(5)])
    decisions = [
        RenameField("c", wrapper.records[0].name, "goods"),
        RenameField("c", "goods.price", "cost"),
        DropField("c", "goods.brand"),
        DropField("c", "title"),
        DropField("another", "goods"),
    ]
    after = apply_field_decisions(wrapper, select_field_decisions(decisions, "c"), {})
    for item in (extract_page_item(after, build_listing_page(7)), after.example_rows[0]):
        assert "title" not in item["fields"]
        assert list(item["records"]["goods"][0]) == ["title", "url", "cost"]


def test_find_matched_elements_returns_source_elements():
    fields = {field.name: field for field in learn_wrapper(PAGES).fields}
    root = parse_page(build_product_page(5))
    assert [
        [e.tag for e in find_matched_elements(fields[name], root)] for name in ("image", "tags")
    ] == [["img"], ["a"] * 3]


def test_substring_example_generalizes_when_rest_of_line_varies():
    def build_flat_page(n):
        return build_page(
            f"/f/{n}", f"<p class=facts>{n} rooms, built {1990 + n} in {make_text(n)}</p>"
        )

    example = AddField("c", "year", build_flat_page(4).url, "1994")
    [field] = publish_examples([build_flat_page(n) for n in range(9)], example).examples.values()
    assert extract_page_item(Wrapper(fields=(field,)), build_flat_page(12))["fields"] == {
        "year": "2002"
    }


@pytest.mark.parametrize("arguments", [{"value": make_text((11, "b"), 1)}, {"css": "span.brand"}])
def test_column_is_added_by_example(arguments):
    pages = [build_listing_page(n) for n in range(6)]
    wrapper = learn_wrapper(pages)
    [group] = wrapper.records
    example = AddField("c", f"{group.name}.maker", pages[2].url, rows=group.xpath, **arguments)
    assert validate_example(pages[2], example)
    examples = publish_examples(pages, example, wrapper=wrapper).examples
    assert examples[example].coverage == 0.5
    rows = extract_page_item(
        apply_field_decisions(wrapper, [example], examples), build_listing_page(8)
    )["records"][group.name]
    assert [row["maker"] for row in rows[:2]] == [None, make_text((41, "b"), 1)]


def test_column_example_outside_rows_is_rejected():
    example = AddField("c", "products.x", build_listing_page(2).url, "Page 2", rows="//li")
    with pytest.raises(PagekinError, match="in no row of products"):
        validate_example(build_listing_page(2), example)
