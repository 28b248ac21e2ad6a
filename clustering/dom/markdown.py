"""A layout as CommonMark, with pipe tables."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Struct

from clustering.dom.inline_markdown import format_inline_markup, format_run, make_fence
from clustering.dom.layout import Block, MediaRun, Run, build_layout
from clustering.dom.parser import Element
from clustering.dom.tables import MAX_COLUMN_SPAN, build_grid, parse_count
from clustering.dom.tags import CELL_TAGS, HEADING_TAGS, LIST_TAGS

# Each level indents all that is inside it, so deeper structure is written flat.
_MAX_DEPTH = 40
# A cell with more paragraphs than this lays out a page, and is no datum.
_MAX_CELL_PARAGRAPH_COUNT = 4
_MIN_COLUMN_COUNT = 2
_MIN_FENCE_LENGTH = 3
_LANGUAGE_ANCESTOR_COUNT = 2
_LANGUAGE_CLASS = re.compile(r"\b(?:language|lang|highlight)-(?!default|none)([\w+#]+)")
_LINE_START = re.compile(r"\n(?=.)")


class _Container(Struct, eq=False, gc=False):
    """An element whose Markdown depends on all that it contains."""

    element: Element
    tag: str
    depth: int
    children: "list[str | _Container]"


def to_markdown(element: Element, base_url: str = "") -> str:
    """Return all of `element` as Markdown, with links resolved against `base_url`."""
    layout = build_layout(element)
    return format_markdown(merge_runs(enumerate(layout.runs), layout.media_runs), base_url)


def merge_runs(
    runs: Iterable[tuple[int, Run]], media_runs: Iterable[MediaRun]
) -> list[Run | MediaRun]:
    """Return `runs`, each given with its index, and `media_runs` together in document order."""
    merged: list[Run | MediaRun] = []
    pending = list(media_runs)[::-1]
    for index, run in runs:
        while pending and pending[-1].position <= index:
            merged.append(pending.pop())
        merged.append(run)
    return merged + pending[::-1]


def format_markdown(runs: Iterable[Run | MediaRun], base_url: str) -> str:
    """Return `runs` as Markdown, inside the lists, tables and quotes of their blocks."""
    top: list[str | _Container] = []
    containers: dict[Block, _Container] = {}
    for run in runs:
        block = run.block
        children = (containers.get(block) or _find_container(block, containers, top)).children
        if isinstance(run, MediaRun):
            if text := format_inline_markup(run.inline_markup, base_url):
                children.append(text)
        elif block.tag == "pre" or (block.parent is None and block.element.tag == "pre"):
            children.append(_format_code_block(run.text, block.element))
        else:
            children += format_run(run, base_url)
    return "\n\n".join(_format_children(top))


def _find_container(
    block: Block, containers: dict[Block, _Container], top: list[str | _Container]
) -> _Container:
    """Return the innermost container of `block`, and add the missing ones to `containers`."""
    missing = [block]
    while (parent := missing[-1].parent) and parent not in containers:
        missing.append(parent)
    if parent:
        container = containers[parent]
    else:
        root = missing.pop()
        container = containers[root] = _Container(root.element, str(root.element.tag), 0, [])
        top.append(container)
    for inner in reversed(missing):
        if inner.tag in _FORMATTERS and container.depth < _MAX_DEPTH:
            child = _Container(inner.element, inner.tag, container.depth + 1, [])
            container.children.append(child)
            container = child
        containers[inner] = container
    return container


def _format_children(children: list[str | _Container]) -> list[str]:
    paragraphs: list[str] = []
    for child in children:
        if isinstance(child, str):
            paragraphs.append(child)
        else:
            paragraphs += _FORMATTERS.get(child.tag, _format_content)(child)
    return paragraphs


def _format_content(container: _Container) -> list[str]:
    return _format_children(container.children)


def _format_heading(heading: _Container) -> list[str]:
    text = " ".join(" ".join(_format_children(heading.children)).split())
    return [f"{'#' * int(heading.tag[1])} {text}"] if text else []


def _format_quote(quote: _Container) -> list[str]:
    text = "\n\n".join(_format_children(quote.children))
    return ["\n".join(f"> {line}" if line else ">" for line in text.split("\n"))] if text else []


def _format_item(item: _Container) -> list[str]:
    return _format_list(_Container(item.element, "ul", item.depth, [item]))


def _format_list(container: _Container) -> list[str]:
    items: list[tuple[str, list[str]]] = []  # each one's marker and paragraphs
    number = parse_count(container.element.get("start"), 1)
    for child in container.children:
        if isinstance(child, str) or child.tag != "li":
            # A list that is a direct child of a list belongs to the item before it.
            if not items or isinstance(child, str) or child.tag not in LIST_TAGS:
                items.append(("", []))
            items[-1][1].extend(_format_children([child]))
        elif container.tag == "ol":
            number = parse_count(child.element.get("value"), number)
            items.append((f"{number}. ", _format_children(child.children)))
            number += 1
        else:
            items.append(("- ", _format_children(child.children)))
    texts = [marker + _join_item(parts, len(marker)) for marker, parts in items if parts]
    is_tight = all(marker for marker, _ in items) and not any("\n\n" in text for text in texts)
    return [("\n" if is_tight else "\n\n").join(texts)] if texts else []


def _join_item(paragraphs: list[str], indent: int) -> str:
    text = paragraphs[0]
    for paragraph in paragraphs[1:]:
        text += ("\n" if paragraph.startswith(("- ", "1. ")) else "\n\n") + paragraph
    return _LINE_START.sub("\n" + " " * indent, text) if "\n" in text else text


def _format_table(table: _Container) -> list[str]:
    """Return a pipe table, or the paragraphs of the cells if `table` only lays them out."""
    captions: list[str] = []
    rows: list[Element] = []
    cells: dict[Element | None, list[str]] = {}
    for child in table.children:
        if isinstance(child, str) or child.tag != "tr":
            captions += _format_children([child])
            continue
        rows.append(child.element)
        for cell in child.children:
            key = child.element if isinstance(cell, str) else cell.element
            cells.setdefault(key, []).extend(_format_children([cell]))
    lines = _format_rows(table.element, rows, cells) if _is_data(list(cells.values())) else []
    return captions + (
        ["\n".join(lines)] if lines else [p for cell in cells.values() for p in cell]
    )


def _is_data(cells: list[list[str]]) -> bool:
    return sum(map(bool, cells)) >= _MIN_COLUMN_COUNT and not any(
        len(cell) > _MAX_CELL_PARAGRAPH_COUNT
        or any(paragraph.startswith(("```", "| ", "#", "> ")) for paragraph in cell)
        for cell in cells
    )


def _format_rows(
    table: Element, rows: list[Element], cells: dict[Element | None, list[str]]
) -> list[str]:
    """Return the lines of a pipe table, or none if `cells` do not form a grid."""
    grid = build_grid(table)
    columns = [grid.get(row, []) for row in rows]
    width = max(map(len, columns))
    is_sparse = width * len(rows) > MAX_COLUMN_SPAN * len(cells)
    if width < _MIN_COLUMN_COUNT or is_sparse or cells.keys() - {c for row in columns for c in row}:
        return []
    texts = {
        cell: " ".join(" ".join(parts).split()).replace("|", r"\|") for cell, parts in cells.items()
    }
    lines = [[texts.get(cell, "") for cell in row] + [""] * (width - len(row)) for row in columns]
    has_header = next(rows[0].iterancestors()).tag == "thead" or not any(
        texts.get(cell) for cell in rows[0].iterchildren("td")
    )
    header = lines.pop(0) if has_header else [""] * width
    return [f"| {' | '.join(line)} |" for line in (header, ["---"] * width, *lines)]


def _format_code_block(code: str, pre: Element) -> str:
    ancestors = islice(pre.iterancestors(), _LANGUAGE_ANCESTOR_COUNT)
    classes = (element.get("class", "") for element in (pre, *pre.iterchildren("code"), *ancestors))
    language = _LANGUAGE_CLASS.search(" ".join(classes))
    fence = make_fence(code, _MIN_FENCE_LENGTH)
    return f"{fence}{language[1] if language else ''}\n{code}\n{fence}"


_FORMATTERS: dict[str, Callable[[_Container], list[str]]] = {
    **dict.fromkeys(HEADING_TAGS, _format_heading),
    **dict.fromkeys(LIST_TAGS, _format_list),
    **dict.fromkeys((*CELL_TAGS, "tr"), _format_content),
    "li": _format_item,
    "blockquote": _format_quote,
    "table": _format_table,
}
