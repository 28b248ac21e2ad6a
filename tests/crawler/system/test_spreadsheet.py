import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.system.spreadsheet import escape_cell, open_csv_writer


@pytest.mark.parametrize("text", ["=1+1", " =A1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1"])
def test_formula_is_escaped(text):
    assert escape_cell(text) == f"'{text}"


@pytest.mark.parametrize("value", ["-5", "+1,200.50", "-12%", "a=b", 7, None])
def test_number_and_plain_text_are_not_escaped(value):
    assert escape_cell(value) == value


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"])), min_size=2))
def test_row_round_trips(tmp_path_factory, row):
    path = tmp_path_factory.mktemp("csv") / "rows.csv"
    with open_csv_writer(path, ["a"]) as write_row:
        write_row(row)
    with path.open(encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream)) == [["a"], list(map(escape_cell, row))]
