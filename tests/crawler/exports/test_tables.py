import csv
from pathlib import Path

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.errors import PagekinError
from clustering.schemas.registry import ITEM_TYPES
from clustering.schemas.typed_items import ITEM_CLASSES
from crawler.exports.item_tables import build_item_row, list_item_columns
from crawler.exports.tables import check_table_output, open_table, select_format

TEXT = st.text(st.characters(exclude_categories=["Cs"]))


def write_rows(path, rows, columns=None):
    check_table_output(path, select_format(path))
    with open_table() as table:
        for row in rows:
            table.add_row(row)
        table.write_file(path, select_format(path), columns or table.infer_column_types())


@given(st.lists(st.fixed_dictionaries({"a": st.none() | TEXT, "b": st.integers(-9, 9)})))
def test_parquet_round_trips(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("tables") / "rows.parquet"
    write_rows(path, rows, {"a": str, "b": int})
    assert pyarrow.parquet.read_table(path).to_pylist() == rows


def test_column_of_mixed_or_huge_values_is_text(tmp_path):
    write_rows(tmp_path / "a.parquet", [{"a": 1, "b": 2**63}, {"a": "n/a", "b": 1}])
    columns = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pydict()
    assert columns == {"a": ["1", "n/a"], "b": [str(2**63), "1"]}


def test_item_cells_are_text_in_a_spreadsheet(tmp_path):
    item = {
        "url": "https://www.shop.example/a",
        "type": "product",
        "name": "=1+1",
        "brand": {"name": "Acme"},
        "images": [{"url": "https://a.example/1"}, {"url": "https://a.example/2"}],
        "variants": [{"sku": "A"}],
    }
    write_rows(tmp_path / "a.csv", [build_item_row(item)], list_item_columns(["product"]))
    [row] = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert {name: cell for name, cell in row.items() if cell} == {
        "url": "https://www.shop.example/a",
        "type": "product",
        "site": "shop.example",
        "name": "'=1+1",
        "brand.name": "Acme",
        "images": "https://a.example/1 | https://a.example/2",
        "variants": '[{"sku":"A"}]',
    }


def test_only_an_earlier_parquet_output_is_replaced(tmp_path):
    for value in ("old", "new"):
        write_rows(tmp_path / "own.parquet", [{"a": value}])
    assert pyarrow.parquet.read_table(tmp_path / "own.parquet").to_pydict() == {"a": ["new"]}
    pyarrow.parquet.write_table(pyarrow.table({"b": [1]}), tmp_path / "other.parquet")
    with pytest.raises(PagekinError, match="not an earlier output"):
        write_rows(tmp_path / "other.parquet", [{"a": "new"}])
    assert pyarrow.parquet.read_table(tmp_path / "other.parquet").to_pydict() == {"b": [1]}


def test_unsupported_suffix_is_refused():
    with pytest.raises(PagekinError, match=r"cannot write a \.xlsx file"):
        select_format(Path("items.xlsx"))


@pytest.mark.parametrize("type_name", ITEM_TYPES)
def test_every_attribute_has_a_column(type_name):
    names = {attribute.name.partition("[]")[0] for attribute in ITEM_TYPES[type_name].attributes}
    names -= ITEM_CLASSES[type_name].__annotations__.keys()
    assert names <= list_item_columns([type_name]).keys()
