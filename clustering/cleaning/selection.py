"""Which runs of a page are kept: the value that the cleaning steps pass on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from clustering.dom.events import Boundary
from clustering.dom.layout import Block, Layout, Run, build_layout
from clustering.dom.markup import Category


class Decision(NamedTuple):
    keep: bool
    category: Category
    reason: str


@dataclass(frozen=True, slots=True)
class Selection:
    layout: Layout
    is_kept: Sequence[bool]  # by run
    headline: Block | None = None
    is_product: bool = False
    # Decisions on whole blocks that the classifier did not make, such as the user's marks.
    decisions: Mapping[Block, Decision] = field(default_factory=dict)


def apply_decisions(selection: Selection, decisions: Mapping[Block, Decision]) -> Selection:
    """Return `selection` with `decisions` in force. They replace any inside their blocks."""
    is_kept = list(selection.is_kept)
    is_overruled = [False] * len(selection.layout.blocks)
    for block in sorted(decisions, key=lambda block: block.index):  # the innermost comes last
        is_kept[block.start : block.end] = [decisions[block].keep] * (block.end - block.start)
        is_overruled[block.index : block.end_index] = [True] * (block.end_index - block.index)
    earlier = {b: d for b, d in selection.decisions.items() if not is_overruled[b.index]}
    return replace(selection, is_kept=is_kept, decisions={**earlier, **decisions})


def complete_selection(selection: Selection) -> Selection:
    """Return the same selection on a layout in which no block is skipped."""
    if not selection.layout.skipped_blocks:
        return selection
    layout = build_layout(selection.layout.blocks[0].element)
    blocks = {block.element: block for block in layout.blocks}
    pairs = zip(selection.layout.runs, selection.is_kept, strict=True)
    kept_boundaries = {get_boundary(run) for run, is_kept in pairs if is_kept}
    return Selection(
        layout,
        [get_boundary(run) in kept_boundaries for run in layout.runs],
        selection.headline and blocks[selection.headline.element],
        selection.is_product,
        {blocks[b.element]: d for b, d in selection.decisions.items() if b.element in blocks},
    )


def get_boundary(run: Run) -> Boundary:
    """Return the block boundary at which `run` begins. It identifies the run in any layout."""
    return run.boundary, run.boundary is run.block.element


def find_main_block(layout: Layout, is_kept: Sequence[bool]) -> Block | None:
    """Return the innermost block that contains all kept runs, or None if no run is kept."""
    if True not in is_kept:
        return None
    first, last = is_kept.index(True), -1 - is_kept[::-1].index(True)
    return layout.runs[first].block.find_common_ancestor(layout.runs[last].block)
