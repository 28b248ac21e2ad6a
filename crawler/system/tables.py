"""Tables on standard output."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crawler.system.console import strip_control_characters

_PIPE_WIDTH = 1000  # keeps each row on one line in a pipe or a file


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print `rows` of untrusted text under `header`, with numeric columns right-aligned."""
    cells = [[strip_control_characters(cell) for cell in row] for row in rows]
    if not cells:
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, column in zip(header, zip(*cells, strict=True), strict=True):
        is_numeric = all(not cell.strip("0123456789,.%") for cell in column) and any(column)
        table.add_column(title, justify="right" if is_numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
