import csv
import json
import os
from dataclasses import replace
from decimal import Decimal

import pyarrow.parquet
import pytest

from clustering.errors import PagekinError
from crawler.services.extract import ExtractOptions, extract_sites
from crawler.services.items import ItemOptions, write_items
from crawler.services.selection import FieldSelection


@pytest.fixture(autouse=True)
def _use_one_process(monkeypatch):
    monkeypatch.setitem(os.environ, "PAGEKIN_WORKERS", "1")


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_formats_hold_the_same_products(demo_store, tmp_path):
    for name in ("items.jsonl", "items.CSV", "items.parquet"):
        write_items(str(demo_store), None, ItemOptions(["product"], output_path=tmp_path / name))
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_bytes().splitlines()]
    expected = [(item["url"], item["sku"], Decimal(item["price"])) for item in items]
    csv_rows = read_csv_rows(tmp_path / "items.CSV")
    parquet_rows = pyarrow.parquet.read_table(tmp_path / "items.parquet").to_pylist()
    assert len(expected) == 48
    assert [(row["url"], row["sku"], Decimal(row["price"])) for row in csv_rows] == expected
    assert [(row["url"], row["sku"], row["price"]) for row in parquet_rows] == expected
    assert list(csv_rows[0]) == list(parquet_rows[0])
    assert list(csv_rows[0])[:5] == ["url", "type", "site", "name", "price"]


def test_empty_table_has_the_columns_of_its_type(demo_store, tmp_path):
    write_items(str(demo_store), None, ItemOptions(["event"], output_path=tmp_path / "a.parquet"))
    table = pyarrow.parquet.read_table(tmp_path / "a.parquet")
    assert table.num_rows == 0
    assert "location.name" in table.column_names


def test_rows_option_gives_a_row_for_each_post(demo_store, capsys):
    write_items(str(demo_store), None, ItemOptions(["forum_thread"]))
    threads = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    write_items(str(demo_store), None, ItemOptions(row_attribute="posts", output_format="csv"))
    rows = csv.DictReader(capsys.readouterr().out.splitlines(keepends=True))
    expected = [(t["url"], post["text"]) for t in threads for post in t["posts"]]
    assert len(expected) > len(threads)
    assert [(row["url"], row["posts.text"]) for row in rows] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ItemOptions(output_format="parquet"), "needs a file"),
        (ItemOptions(["product"], row_attribute="posts"), "--type forum_thread"),
    ],
)
def test_invalid_options_fail_before_the_store_is_opened(options, message):
    with pytest.raises(PagekinError, match=message):
        write_items("missing.db", None, options)


def test_extract_writes_one_table_or_a_directory(demo_store, tmp_path):
    options = ExtractOptions("parquet", tmp_path / "all.parquet", typed=True)
    for path in (options.output_path, tmp_path / "tables"):
        selection = FieldSelection(["product"], ["price", "reviews"])
        extract_sites(str(demo_store), None, selection, replace(options, output_path=path), None)
    rows = pyarrow.parquet.read_table(options.output_path).to_pylist()
    assert list(rows[0]) == ["url", "cluster", "price", "price_currency", "reviews"]
    assert {(type(row["price"]), row["price_currency"]) for row in rows} == {(float, "GBP")}
    [reviews_path] = (tmp_path / "tables").glob("*/product.reviews.parquet")
    review_count = sum(len(json.loads(row["reviews"])) for row in rows)
    assert pyarrow.parquet.read_table(reviews_path).num_rows == review_count
