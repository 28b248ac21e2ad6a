"""The user's marks that keep or cut a block."""

from collections.abc import Sequence

from msgspec.structs import replace

from clustering.analysis.applicability import build_block_keys
from clustering.cleaning import Mark
from clustering.decisions import MarkBlock
from clustering.dom.blocks import format_css_step
from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.runtime.text import get_visible_text
from crawler.report.rendering import format_block_name
from crawler.services.cleaning.references import ReferencePages
from crawler.store.database import Database
from crawler.store.decisions import add_decision
from crawler.system.console import log_message


def build_block_marks(page: Page, keep: Sequence[str], cut: Sequence[str]) -> list[MarkBlock]:
    """Return site-wide marks for the keys in `keep` and `cut`, which must all be on `page`."""
    marks: dict[str, MarkBlock] = {}
    block_keys = build_block_keys(page)
    requests: tuple[tuple[Mark, Sequence[str]], ...] = (("keep", keep), ("cut", cut))
    for mark, keys in requests:
        for key in (key.strip().lower() for key in keys):
            block = next(iter(block_keys.find_blocks([key])), None)
            if block is None:
                raise PagekinError(f"the page has no block with the key {key}: see the key column")
            text = get_visible_text(block.element)
            name = format_block_name(format_css_step(block.element), text)
            decision = MarkBlock(None, key, mark, name)
            if marks.setdefault(key, decision) != decision:
                raise PagekinError(f"{key} is given to both --keep and --cut")
    return list(marks.values())


def save_block_marks(
    store: Database, references: ReferencePages, marks: list[MarkBlock], *, whole_site: bool
) -> None:
    """Store `marks` for the cluster of `references`, or for its `whole_site`."""
    cluster = None if whole_site else references.cluster
    scope = f"cluster {cluster.name}" if cluster else references.site
    for mark in marks:
        add_decision(store, references.site, replace(mark, cluster=cluster.id if cluster else None))
        log_message(
            f"Saved: {mark.mark} {mark.name} on every page of {scope}. `pagekin undo` reverts it."
        )
