"""The grid positions of a table's cells."""

from clustering.dom.parser import Element

# A larger span would let a small page produce a huge grid.
MAX_COLUMN_SPAN = 20
_MAX_ROW_SPAN = 1000
_MAX_SPANNED_COLUMN_COUNT = 100
_MAX_NUMBER_LENGTH = 8
_SECTION_TAGS = ("thead", "tbody", "tfoot")

# For each column of a row, the cell that starts in it or reaches it from above; otherwise None.
Row = list[Element | None]


def build_grid(table: Element) -> dict[Element, Row]:
    """Return the cells of each `tr` of `table` by column, with row and column spans resolved."""
    grid = {}
    for section in (table, *table.iterchildren(*_SECTION_TAGS)):
        # By column: the cell that covers it from above, and the first row that it does not cover.
        spanning: dict[int, tuple[Element | None, int]] = {}
        for index, row in enumerate(section.iterchildren("tr")):
            if spanning:
                spanning = {column: span for column, span in spanning.items() if span[1] > index}
            grid[row] = _place_cells(row, index, spanning)
    return grid


def _place_cells(row: Element, index: int, spanning: dict[int, tuple[Element | None, int]]) -> Row:
    """Return the columns of `row`, and add its cells that span later rows to `spanning`."""
    columns: Row = []
    for cell in row.iterchildren("td", "th"):
        while len(columns) in spanning:
            columns.append(spanning[len(columns)][0])
        start = len(columns)
        columns.append(cell)
        if column_span := cell.get("colspan"):
            columns += [None] * (min(parse_count(column_span, 1), MAX_COLUMN_SPAN) - 1)
        if (row_span := cell.get("rowspan")) and start < _MAX_SPANNED_COLUMN_COUNT:
            end = index + (parse_count(row_span, 1) or _MAX_ROW_SPAN)
            spanning |= {column: (columns[column], end) for column in range(start, len(columns))}
    for column in range(len(columns), max(spanning, default=-1) + 1):
        columns.append(spanning.get(column, (None, 0))[0])
    return columns


def parse_count(text: str | None, default: int) -> int:
    """Return the attribute value `text` as a non-negative integer, or `default`."""
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) <= _MAX_NUMBER_LENGTH else default
