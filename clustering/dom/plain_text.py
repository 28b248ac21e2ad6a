"""Text runs as plain text."""

from collections.abc import Iterable

from clustering.dom.layout import Block, Run, build_layout
from clustering.dom.parser import Element
from clustering.dom.tables import build_grid
from clustering.dom.tags import CELL_TAGS

_MAX_INDENT_LEVEL = 8


def to_text(element: Element) -> str:
    """Return all the text of `element`, as `join_runs` lays it out."""
    return join_runs(build_layout(element).runs)


def join_runs(runs: Iterable[Run]) -> str:
    """Return `runs` as text, with blank lines between paragraphs and tabs between cells."""
    parts: list[str] = []
    columns = _ColumnIndex()
    previous = None
    for run in runs:
        block = run.block
        if block.tag in CELL_TAGS and block is not previous:
            parts.append(_get_cell_separator(previous, block, columns))
        elif previous is None:
            pass
        elif block.tag == "li" == previous.tag:
            parts.append("\n" + "  " * _count_outer_lists(block))
        else:
            parts.append("\n" if block.tag == "dd" else "\n\n")
        parts.append(run.text)
        previous = block
    return "".join(parts)


class _ColumnIndex(dict[Element, int]):
    """The column of each cell. A table is measured when one of its cells is first looked up."""

    def __missing__(self, cell: Element) -> int:
        table = next(cell.iterancestors("table"), None)
        if table is not None and table not in self:
            self[table] = 0
            for row in build_grid(table).values():
                self.update(
                    (other, column) for column, other in enumerate(row) if other is not None
                )
        return self.get(cell, 0)


def _get_cell_separator(previous: Block | None, cell: Block, columns: _ColumnIndex) -> str:
    if previous is None or previous.tag not in CELL_TAGS:
        # A header row often starts with an empty corner.
        indent = "\t" * columns[cell.element] if cell.tag == "th" else ""
        return indent if previous is None else f"\n\n{indent}"
    if cell.parent is not previous.parent:
        return "\n" + "\t" * columns[cell.element]
    return "\t" * max(columns[cell.element] - columns[previous.element], 1)


def _count_outer_lists(item: Block) -> int:
    """Return how many lists directly contain the list of `item`."""
    count, block = 0, item.parent and item.parent.parent
    while block and block.tag in ("li", "ul", "ol") and count < _MAX_INDENT_LEVEL:
        count += block.tag != "li"
        block = block.parent
    return count
