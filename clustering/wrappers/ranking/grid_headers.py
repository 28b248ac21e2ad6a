"""Label columns by the header of a table that is built from `div`s, `span`s or list items."""

from dataclasses import replace

from clustering.dom.tags import HEADING_TAGS
from clustering.wrappers.proposals.types import FieldProposal, GroupProposal
from clustering.wrappers.sample.counting import LARGE_MAJORITY, find_majority_value, take_sample
from clustering.wrappers.sample.label_detection import MAX_LABEL_LENGTH
from clustering.wrappers.sample.nodes import TEXT, Node, group_by_parent, has_letter

_MIN_COLUMNS = 3  # two texts above a list are as often its title and a count


def apply_grid_header(group: GroupProposal) -> GroupProposal:
    """Return `group` without its header row, and with the header's labels on its columns."""
    if group.json_path or group.rows[0].tag == "tr":
        return group
    widths = (len(_list_cells(row)) for row in take_sample(group.rows, 12))
    width = find_majority_value(widths, LARGE_MAJORITY) or 0
    if width < _MIN_COLUMNS:
        return group
    headers = [_find_header(siblings[0], width) for siblings in group_by_parent(group.rows)]
    labels = find_majority_value(headers, LARGE_MAJORITY)
    if not labels or len(headers) == 1:
        return group
    rows = {row: _list_cells(row) for row in group.rows if _read_header(row) != labels}
    if len(rows) <= len(headers):
        return group
    cell_labels = {
        cell: label
        for cells in rows.values()
        if len(cells) == width
        for cell, label in zip(cells, labels, strict=True)
    }
    columns = [
        _label_column(replace(column, values=values), cell_labels)
        for column in group.columns
        if (values := {row: value for row, value in column.values.items() if row in rows})
    ]
    return replace(group, rows=list(rows), columns=columns)


def _label_column(column: FieldProposal, cell_labels: dict[Node, str]) -> FieldProposal:
    ancestors = (n for node in take_sample(column.nodes) for n in node.get_ancestors_or_self(5))
    cells = [node for node in ancestors if node in cell_labels]
    label = find_majority_value(map(cell_labels.get, cells), LARGE_MAJORITY)
    if not label or column.has_explicit_label:
        return column
    if column.is_visible and all(cell.text_count <= column.nodes[0].text_count for cell in cells):
        return replace(column, label=label, has_explicit_label=True)
    return replace(column, heading=label)


def _list_cells(row: Node) -> list[Node]:
    while len(row.children) == 1:
        row = row.children[0]
    return [child for child in row.children if child.tag != TEXT]


def _find_header(first_row: Node, width: int) -> tuple[str, ...]:
    """Return `width` labels from before `first_row` or its container, or from the row itself."""
    previous = next((n.previous for n in first_row.get_ancestors_or_self(2) if n.previous), None)
    headers = (_read_header(node) for node in (previous, first_row) if node)
    return next((labels for labels in headers if len(labels) == width), ())


def _read_header(row: Node) -> tuple[str, ...]:
    """Return the cell texts of `row` if they are constant labels, and no menu or record."""
    cells = _list_cells(row)
    texts = [cell.first_text for cell in cells if cell.first_text]
    is_header = (
        not row.variable_chars
        and all(cell.text_count <= 1 and cell.tag not in HEADING_TAGS for cell in cells)
        and all(text.char_count <= MAX_LABEL_LENGTH and has_letter(text.text) for text in texts)
        and sum(not text.is_link for text in texts) > 1
    )
    return tuple(cell.first_string for cell in cells) if is_header else ()
