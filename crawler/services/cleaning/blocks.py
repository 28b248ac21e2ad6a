"""A page's blocks, with their counts and verdicts, as a table or as JSON."""

from dataclasses import astuple, dataclass

import msgspec
from lxml import etree

from clustering.cleaning import Category
from clustering.dom.blocks import Counts, count_tags, find_top_level_blocks
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.pages import Page
from crawler.services.cleaning.references import ReferencePages
from crawler.system.console import log_message
from crawler.system.tables import print_table

_MAX_NAME_LENGTH = 24
_MAX_TEXT_LENGTH = 32
_MAX_INDENT = 12


@dataclass(frozen=True)
class BlockRow:
    key: str
    name: str
    depth: int  # how many listed blocks are around it
    top_level: bool  # one of the paper's blocks
    counts: Counts
    verdict: str
    category: Category
    reason: str
    text: str


@dataclass(frozen=True)
class BlockTable:
    url: str
    kin: str  # describes the reference pages; the name is a key of `--json`
    site_type: str
    counts: Counts
    blocks: list[BlockRow]


def build_block_table(page: Page, references: ReferencePages, *, include_all: bool) -> BlockTable:
    """Return the top-level and labelled blocks of `page`; with `include_all`, every block."""
    root = repair_tree(parse_page(page))
    cleaned = references.cleaner.clean_tree(root, page.url)
    top_level = set(find_top_level_blocks(root))
    selected = top_level | {label.element for label in cleaned.blocks}
    elements = (
        element for element in root.iter(etree.Element) if include_all or element in selected
    )
    rows = []
    depths: dict[Element, int] = {}
    for label in cleaned.get_block_labels(elements):
        element = label.element
        depth = next((depths[outer] + 1 for outer in element.iterancestors() if outer in depths), 0)
        depths[element] = depth
        rows.append(
            BlockRow(
                key=label.key,
                name=label.name,
                depth=depth,
                top_level=element in top_level,
                counts=label.counts,
                verdict="keep" if label.keep else "cut",
                category=label.category,
                reason=label.reason,
                text=label.excerpt,
            )
        )
    return BlockTable(
        page.url, references.description, references.cleaner.site_type, count_tags(root), rows
    )


def print_blocks(table: BlockTable, *, as_json: bool) -> None:
    """Print `table` for reading or, with `as_json`, as JSON."""
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(table)).decode())
        return
    log_message(f"{table.url or 'standard input'} ({table.kin}; site type: {table.site_type})")
    rows = [("", "(the page)", *map(str, astuple(table.counts)), "", "", "")]
    for row in table.blocks:
        name = (
            "· " * min(row.depth, _MAX_INDENT)
            + _truncate_text(row.name, _MAX_NAME_LENGTH)
            + " *" * row.top_level
        )
        verdict = "keep" if row.category == "content" else f"{row.verdict}: {row.category}"
        text = _truncate_text(row.text, _MAX_TEXT_LENGTH)
        rows.append((row.key, name, *map(str, astuple(row.counts)), verdict, row.reason, text))
    print_table(("key", "block", "img", "obj", "link", "list", "verdict", "reason", "text"), rows)
    log_message(
        "* a top-level block, as the paper has them. To overrule a verdict: --keep KEY, --cut KEY"
    )


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
