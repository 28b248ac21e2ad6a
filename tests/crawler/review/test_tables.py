import csv
import io
import json
import threading
from dataclasses import replace

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from crawler.demo import demo_pages
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.review.tables import routes
from crawler.review.tables.sources import PageRows, TableSource
from crawler.review.tables.table import DataTable, Query
from crawler.services.items import ItemOptions, write_items
from crawler.system.workers import Workers
from tests.crawler.review.conftest import SAME_ORIGIN, SITE


@pytest.fixture(autouse=True)
def wait_for_whole_tables(monkeypatch):
    monkeypatch.setattr(routes, "_READ_TIMEOUT_SECONDS", None)


def get_page(client, url, **query):
    response = client.get(url, query_string=query or None, follow_redirects=False)
    assert response.status_code == 200, response.text[-600:]
    return html.fromstring(response.text)


def read_column(page, name):
    index = page.xpath("//thead//th/a/text()").index(name) + 2
    return [cell.text_content().strip() for cell in page.xpath(f"//tbody/tr/td[{index}]")]


def build_table(values, field_type):
    pages = [PageRows(f"https://a.example/{n}", [{"value": v}]) for n, v in enumerate(values)]
    table = DataTable(TableSource("", "", "", {"value": field_type}, lambda *_: iter(pages)))
    table.start_reading(Workers())
    table.wait_until_complete()
    return table


def select_values(table, **query):
    return [row["value"] for row in table.iter_documents(table.select_row_ids(Query(**query)))]


@given(st.lists(st.none() | st.integers(1, 10**7)), st.booleans())
def test_prices_sort_by_amount_with_missing_values_last(amounts, descending):
    table = build_table([amount and f"${amount:,}.00" for amount in amounts], "price")
    expected = [f"${a:,}.00" for a in sorted(filter(None, amounts), reverse=descending)]
    missing = [None] * amounts.count(None)
    assert select_values(table, sort="value", descending=descending) == expected + missing
    assert select_values(table, column="value", filter="missing") == missing


@pytest.mark.parametrize(
    ("field_type", "pattern", "unusual"),
    [
        ("price", "£{}.99", ["£1,250,000.00", "Call us"]),
        ("date", "{} May 2024", ["Yesterday's news"]),
        ("text", "AB-{}", ["not available"]),
        ("text", "A description of product {} that goes on for a while.", ["."]),
    ],
)
def test_unusual_filter_selects_only_outliers(field_type, pattern, unusual):
    table = build_table([*map(pattern.format, range(1, 30)), *unusual], field_type)
    assert select_values(table, column="value", filter="unusual") == unusual


def test_search_needs_every_word_in_any_case_and_takes_no_pattern():
    table = build_table(["Große Kanne", "kleine Kanne", "100% Tee"], "text")
    assert select_values(table, q="kanne GROSSE") == ["Große Kanne"]
    assert select_values(table, q="%") == ["100% Tee"]


def test_table_answers_queries_while_it_is_being_read():
    has_first_row, may_continue = threading.Event(), threading.Event()

    def read_pages(*_):
        yield PageRows("first", [{"value": "b"}])
        has_first_row.set()
        may_continue.wait()
        yield PageRows("second", [{"value": "a"}])

    table = DataTable(TableSource("", "", "", {"value": "text"}, read_pages))
    table.start_reading(Workers())
    has_first_row.wait()
    assert (table.is_complete, select_values(table, sort="value")) == (False, ["b"])
    may_continue.set()
    table.wait_until_complete()
    assert select_values(table, sort="value") == ["a", "b"]


def test_downloads_have_the_rows_of_the_items_command(client, demo_store, tmp_path):
    for suffix in ("jsonl", "csv"):
        path = tmp_path / f"items.{suffix}"
        write_items(str(demo_store), None, ItemOptions(["product"], output_path=path))
        assert client.get(f"{SITE}/data.{suffix}?table=items:product").data == path.read_bytes()
    parquet = client.get(f"{SITE}/data.parquet?table=items:product&q=tomato-sungold").data
    [row] = pyarrow.parquet.read_table(io.BytesIO(parquet)).to_pylist()
    assert "Sungold" in row["name"]


def test_pages_of_a_record_table_have_every_row_once(client, load_result):
    key = f"cluster:{load_result().find_cluster('product').id}:reviews"
    text = client.get(f"{SITE}/data.csv", query_string={"table": key}).data.decode("utf-8-sig")
    expected = [row["rating"] for row in csv.DictReader(io.StringIO(text))]
    page, ratings = get_page(client, f"{SITE}/data", table=key), []
    while urls := page.xpath("//a[.='Next']/@href"):
        ratings += read_column(page, "rating")
        page = get_page(client, urls[0])
    assert ratings
    assert ratings + read_column(page, "rating") == expected


def test_every_table_and_the_links_to_them_load(client, load_result):
    product = load_result().find_cluster("product").id
    for key in get_page(client, f"{SITE}/data").xpath("//select[@name='table']//@value"):
        has_rows = get_page(client, f"{SITE}/data", table=key).xpath("//tbody//a[.='preview']")
        assert bool(has_rows) == (key != "items:product:variants")
    for path in ("/", f"/cluster/{product}"):
        for url in get_page(client, SITE + path).xpath("//a[.='See and download all']/@href"):
            assert get_page(client, url).xpath("//tbody//a[.='preview']")
    assert client.get(f"{SITE}/data?table=unknown").status_code == 404
    assert client.get(f"{SITE}/data?sort=unknown").status_code == 400
    assert client.get(f"{SITE}/data?filter=unknown").status_code == 400


def test_missing_value_is_corrected_from_its_row_and_a_change_is_listed(client, demo, load_result):
    [page] = [item.page for item in demo_pages() if item.page.url.endswith("/tomato-sungold")]
    [line] = client.get(f"{SITE}/data.jsonl?table=items:product&q=tomato-sungold").data.splitlines()
    sku = json.loads(line)["sku"]
    body = (
        page.body.replace(sku.encode(), b"")
        .replace(b"SKU", b"")
        .replace(b"</h1>", b"</h1><kbd>ZZ-1</kbd>")
    )
    import_captures(demo, [Capture(replace(page, body=body))])

    changes = get_page(client, f"{SITE}/data", table="changes", q="sku")
    assert set(read_column(changes, "old")) == {sku}

    query = {"table": "items:product", "column": "sku", "filter": "missing"}
    [url] = get_page(client, f"{SITE}/data", **query).xpath("//a[.='fix']/@href")
    [form] = [f for f in get_page(client, url).forms if f.action.endswith("add-field")]
    data = dict(form.form_values()) | {"value": "ZZ-1"}
    assert client.post(form.action, data=data, headers=SAME_ORIGIN).status_code == 200
    skus = read_column(get_page(client, f"{SITE}/data", table="items:product"), "sku")
    assert (len(set(filter(None, skus))), "ZZ-1" in skus) == (48, True)
