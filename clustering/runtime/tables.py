"""Lay out table cells on a grid, and expand the cells that span several rows or columns."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import takewhile
from typing import Any

from lxml import etree

_MAX_SPAN = 1000  # HTML's limit for colspan
# A table whose grid is this many times larger than its markup, or whose spanning cell has more
# bytes than this, is a page layout and is left as it is.
_MAX_GRID_GROWTH, _MAX_SPANNING_CELL_BYTES = 10, 2000
_select_table_rows = etree.XPath("tr | thead/tr | tbody/tr | tfoot/tr")
_has_spanning_cell = etree.XPath(
    "boolean((tr | tbody/tr)[td]/*[@rowspan != 1 or (@colspan > 1 and ../*[2])])"
)


def _list_row_cells(row: Any) -> list[Any]:
    return list(row.iterchildren("td", "th"))


def _get_span(cell: Any, attribute: str) -> int:
    text = cell.get(attribute, "").strip()
    span = min(int(text[:9]), _MAX_SPAN) if text.isdecimal() else 1
    return span or (_MAX_SPAN if attribute == "rowspan" else 1)  # 0 spans the remaining rows


def iter_grid_rows(rows: Sequence[Any], max_width: int = _MAX_SPAN) -> Iterator[list[Any]]:
    """Yield, for each of the `tr` elements `rows`, the cell that covers each column, or None."""
    open_cells: dict[int, tuple[Any, int]] = {}  # by column: a cell, and the row after its last
    for index, row in enumerate(rows):
        if index and row.getparent() is not rows[index - 1].getparent():
            open_cells = {}  # a cell ends with its row group
        covering = {column: cell for column, (cell, end) in open_cells.items() if index < end}
        column = 0
        for cell in _list_row_cells(row):
            while column in covering:
                column += 1
            end_row = index + _get_span(cell, "rowspan")
            for _ in range(max(1, min(_get_span(cell, "colspan"), max_width - column))):
                covering.setdefault(column, cell)
                if column < max_width:
                    open_cells[column] = cell, end_row
                column += 1
        yield [covering.get(column) for column in range(max(covering, default=-1) + 1)]


def _is_header_row(row: Any) -> bool:
    """Return whether `row` is in `thead`, or has only `th` cells after an empty corner cell."""
    cells = _list_row_cells(row)
    is_corner = len(cells) > 1 and not "".join(cells[0].itertext()).strip()
    return row.getparent().tag == "thead" or all(cell.tag == "th" for cell in cells[is_corner:])


def list_header_rows(table: Any) -> list[Any]:
    """Return the leading rows of `table` that name its columns."""
    return list(takewhile(_is_header_row, table.iter("tr")))


def find_spanned_tables(root: Any) -> list[Any]:
    """Return the tables under `root` that have a header, and spanning cells below it."""
    return [t for t in root.iter("table") if _has_spanning_cell(t) and list_header_rows(t)]


def expand_table_spans(table: Any) -> None:
    """Copy each spanning cell below the header of `table` to every position that it covers.

    A row of one cell that spans the whole table is a section heading, and is left as it is.
    """
    header_rows = list_header_rows(table)
    width = max(map(len, iter_grid_rows(header_rows)))
    rows = _select_table_rows(table)[len(header_rows) :]
    cells = [cell for row in rows for cell in _list_row_cells(row)]
    spanning = [
        cell for cell in cells if _get_span(cell, "rowspan") * _get_span(cell, "colspan") > 1
    ]
    if width * len(rows) > _MAX_GRID_GROWTH * len(cells) or any(
        len(etree.tostring(cell)) > _MAX_SPANNING_CELL_BYTES for cell in spanning
    ):
        return
    grid = list(iter_grid_rows(rows, width))
    for row, row_cells in zip(rows, grid, strict=True):
        if len(set(row_cells)) > 1:
            _fill_row(row, row_cells)


def _fill_row(row: Any, grid_cells: list[Any]) -> None:
    for cell in _list_row_cells(row):
        row.remove(cell)
    for cell in grid_cells:
        copy = row.makeelement("td") if cell is None else deepcopy(cell)
        for attribute in ("rowspan", "colspan"):
            copy.attrib.pop(attribute, None)
        row.append(copy)
