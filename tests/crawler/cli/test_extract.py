import csv
import json
import re

import pytest

from crawler.demo import demo_pages
from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_listing_page,
    build_page,
    build_product_page,
    make_text,
)


def parse_items(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_every_content_page_gives_an_item(invoke, demo_store):
    items = parse_items(invoke("extract"))
    no_data_templates = ("redirect", "login", "home")
    assert {item["url"] for item in items} == {
        d.page.url for d in demo_pages() if d.template not in no_data_templates
    }


def test_items_can_be_selected_typed_and_rendered_as_markdown(invoke, demo_store):
    options = (
        "--cluster",
        "product",
        "--fields",
        "price, description,reviews.date",
        "--typed",
        "--markdown",
    )
    items = parse_items(invoke("extract", *options))
    assert len(items) == 48
    assert list(items[0]["fields"]) == ["price", "description"]
    assert items[0]["fields"]["price"]["currency"] == "GBP"
    assert "\n\n" in items[0]["fields"]["description"]
    assert all(row["date"].startswith("20") for item in items for row in item["records"]["reviews"])


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--fields", "prize"), "Nearest: price"), (("--out", "pagekin.db"), "the store itself")],
)
def test_invalid_option_is_rejected_before_any_output(invoke, demo_store, options, message):
    process = invoke("extract", *options, fails=True)
    assert message in process.stderr
    assert not process.stdout


def test_csv_keeps_formulas_as_text_and_long_text_whole(invoke, store_pages, tmp_path):
    texts = {n: make_text(n, 4000 if n == 0 else 30) for n in range(4)}
    posts = [
        build_page(
            f"/post/{n}",
            f"<article><h1>=SUM({n})</h1><div class=body><p>{texts[n]}</p></div></article>",
        )
        for n in texts
    ]
    store_pages(posts + [build_listing_page(n) for n in range(4)])
    invoke("extract", "--format", "csv", "--out", "sheets")
    tables = {
        path.name: read_rows(path) for path in (tmp_path / "sheets" / "shop.example").iterdir()
    }
    [first] = [
        row for rows in tables.values() for row in rows if row.get("url") == f"{ORIGIN}/post/0"
    ]
    assert first["title"] == "'=SUM(0)"
    assert first["body"] + first["body (2)"] == texts[0]
    [cards] = [rows for name, rows in tables.items() if name.count(".") == 2]
    assert (len(cards), list(cards[0])) == (20, ["page_url", "title", "url", "brand", "price"])


def test_canonical_option_keeps_one_page_per_canonical_url(invoke, store_pages):
    def build_copy(n, query):
        return build_page(
            f"/p/{n}{query}",
            f"<h1>{make_text(n)}</h1>",
            f'<link rel="canonical" href="/p/{n}">',
        )

    store_pages(
        [build_copy(n, query) for n in range(3) for query in ("?from=a", "")]
        + [build_copy(3, "?only")]
    )
    urls = sorted(item["url"] for item in parse_items(invoke("extract", "--canonical")))
    assert urls == [f"{ORIGIN}/p/{end}" for end in ("0", "1", "2", "3?only")]


def test_pages_without_a_row_are_counted_by_reason(invoke, demo_store):
    process = invoke("extract", "--cluster", "product")
    total = len(demo_pages())
    [message] = process.stderr.splitlines()
    summary, _, reasons = message.rpartition("no row: ")
    assert summary == f"seeds.example: {total - 48} of {total} pages gave "
    assert sum(map(int, re.findall(r"\d+", reasons))) == total - 48
    assert all(reason in reasons for reason in ("--cluster", "(redirect)", "in no cluster"))


def test_field_commands_change_the_extracted_fields(invoke, store_pages):
    store_pages(map(build_product_page, range(8)))
    cluster = parse_items(invoke("extract"))[0]["cluster"]
    example = ("--page", "/product/2", "--value", make_text(3))
    assert "100% of 8" in invoke("field", "add", "also", *example).stderr
    invoke("field", "rename", cluster, "sku", "code")
    invoke("field", "drop", cluster, "weight")
    assert "already has" in invoke("field", "rename", cluster, "code", "also", fails=True).stderr
    process = invoke("extract")
    fields = {item["url"]: item["fields"] for item in parse_items(process)}[f"{ORIGIN}/product/4"]
    assert (fields["also"], fields["code"], "weight" in fields) == (make_text(5), "U4X", False)
    assert not process.stderr
    assert "code" in invoke("field", "list", cluster).stdout
