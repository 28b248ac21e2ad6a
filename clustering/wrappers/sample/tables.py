"""Find the headers, data rows and columns of tables."""

from itertools import takewhile

from clustering.runtime.tables import iter_grid_rows
from clustering.wrappers.sample.counting import (
    CLEAR_MAJORITY,
    NEARLY_ALL,
    group_by,
    is_mostly_true,
    take_sample,
)
from clustering.wrappers.sample.nodes import (
    PAIR,
    TEXT,
    Node,
    group_by_parent,
    has_distinct_parents,
)
from clustering.wrappers.sample.pages import Sample

_MIN_WIDE_ROW_CELLS, _MIN_WIDE_ROW_TEXTS = 5, 4
_MIN_SEPARATOR_FRACTION = 0.25  # fewer equal rows are a coincidence
_MAX_SECTION_FRACTION = 0.4
_MAX_SPAN_DIGITS, _MAX_HEADER_ROWS = 3, 4


def find_header_row(row: Node) -> Node | None:
    """Return the row that names the columns of `row`, if its table has one."""
    table = row.find_closest("table", 3)
    if table is None or table.first_text is None:
        return None
    parts = (part for part in table.children if part.text_count and part.tag != "caption")
    first_text = next(parts, table).first_text or table
    header = next((node for node in first_text.iter_ancestors() if node.tag == "tr"), None)
    if header and len(header.children) == 1 and header.parent:  # a title above the header
        header = next((n for n in header.parent.children[:3] if n.previous is header), None)
    if header is None or header is row or len(header.children) <= 1:
        return None
    if table not in header.get_ancestors_or_self(3):
        return None
    if header.is_header_row or (header.parent and header.parent.tag == "thead"):
        return header
    is_plain = header.text_count > PAIR and all(cell.text_count <= 1 for cell in header.children)
    return header if is_plain and not header.content_chars and header.parent is row.parent else None


def has_header_row(row: Node) -> bool:
    """Return whether `row` is a table row under a row of `th` cells."""
    header = find_header_row(row) if row.tag == "tr" else None
    return header is not None and header.is_header_row


def get_column_header(cell: Node) -> str:
    """Return the header above `cell`, or "". Stacked headers are joined: "Wind Max"."""
    row = cell.parent
    header_row = find_header_row(row) if row else None
    if row is None or header_row is None:
        return ""
    offset = sum(map(_get_colspan, row.children[: row.children.index(cell)]))
    if any(header.get("rowspan") or header.get("colspan") for header in header_row.children):
        headers = _list_stacked_headers(header_row, offset)
        if len(headers) > 1 or any(header.parent is not header_row for header in headers):
            return " ".join(header.first_string for header in headers)
    for header in header_row.children:
        offset -= _get_colspan(header)
        if offset < 0:
            return header.first_string
    return ""


def _list_stacked_headers(top_row: Node, column: int) -> list[Node]:
    """Return the header cells with text in `column`, from `top_row` downwards."""
    siblings = top_row.parent.children if top_row.parent else []
    start = siblings.index(top_row)
    rows = list(
        takewhile(lambda row: row.is_header_row, siblings[start : start + _MAX_HEADER_ROWS])
    )
    cells = {cell.element: cell for row in rows for cell in row.children if cell.text_count}
    grid = iter_grid_rows([row.element for row in rows])
    elements = dict.fromkeys(element for row in grid for element in row[column : column + 1])
    return [cells[element] for element in elements if element in cells]


def list_column_labels(node: Node) -> tuple[str, ...]:
    """Return the header texts of `node` if it is, or only wraps, a table with a header row."""
    while node.tag != "table":
        parts = [child for child in node.children if child.text_count]
        if len(parts) != 1:
            return ()
        node = parts[0]
    rows = (n for part in node.children[:3] for n in (part, *part.children[:2]) if n.is_header_row)
    header = next(rows, None)
    return tuple(cell.first_string for cell in header.children if cell.text_count) if header else ()


def _get_colspan(cell: Node) -> int:
    span = cell.get("colspan")
    if span.isdecimal() and len(span) <= _MAX_SPAN_DIGITS:
        return int(span)
    return int(cell.tag != TEXT)


def is_header(sample: Sample, row: Node) -> bool:
    """Return whether `row` names columns, with `th` cells or by being constant in `sample`."""
    if row.is_header_row:
        return True
    is_wide = min(row.text_count, len(row.children)) > PAIR and row.previous is None
    texts = (node.text for node in row.iter_subtree() if node.tag == TEXT)
    min_pages = max(2, NEARLY_ALL * len(sample))
    return is_wide and all(sample.text_page_counts[text] >= min_pages for text in texts)


def are_wide_rows(nodes: list[Node]) -> bool:
    """Return whether `nodes` are table rows with too many cells to be key-value pairs."""
    return nodes[0].tag == "tr" and is_mostly_true(
        len(row.children) >= _MIN_WIDE_ROW_CELLS and row.text_count >= _MIN_WIDE_ROW_TEXTS
        for row in nodes
    )


def find_data_rows(rows: list[Node]) -> list[Node]:
    """Return the `rows` that fill the columns under a header row, if most of them do."""
    data_rows = []
    for siblings in group_by_parent(rows):
        header = find_header_row(siblings[0])
        if not header or not header.is_header_row:
            continue
        # Two columns with labels in the first are key-value rows, whatever their header says.
        is_wide = sum(map(_get_colspan, header.children)) > PAIR
        if is_wide or all(row.children and row.children[0].variable_chars for row in siblings):
            data_rows += [row for row in siblings if len(row.children) >= len(header.children)]
    section_count = sum(
        len(row.children) == 1 and _get_colspan(row.children[0]) > 1 for row in rows
    )
    # Where most rows span the table, they are the second halves of records.
    other_count = len(rows) - section_count * (section_count < _MAX_SECTION_FRACTION * len(rows))
    return data_rows if len(data_rows) > CLEAR_MAJORITY * other_count else []


def find_separator_rows(rows: list[Node]) -> dict[Node, None]:
    """Return the `rows` that repeat one text between records, such as "Back to top"."""
    constant = (row for row in rows if not row.content_chars and 0 < row.text_count <= PAIR)
    separators = max(group_by(constant, lambda row: row.char_count).values(), key=len, default=[])
    is_frequent = _MIN_SEPARATOR_FRACTION < len(separators) / len(rows) < CLEAR_MAJORITY
    has_one_text = len({row.first_string for row in separators}) == 1
    return dict.fromkeys(separators) if is_frequent and has_one_text else {}


def group_cells_by_header(cells: list[Node]) -> list[list[Node]]:
    """Return `cells` by column header if their rows differ in width, or else nothing."""
    widths = {len(siblings) for siblings in group_by_parent(cells)}
    if len(widths) == 1 or not all(map(get_column_header, take_sample(cells))):
        return []
    columns = group_by(cells, lambda cell: get_column_header(cell).rstrip(" ▼▲"))
    return [column for column in columns.values() if has_distinct_parents(column)]
