"""A selection of runs as nested decisions on blocks, each with a category and a reason."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from operator import mul

from clustering.cleaning.block_keys import BlockKeys
from clustering.cleaning.profiles import Profile, find_constant_runs
from clustering.cleaning.selection import Decision, Selection, find_main_block
from clustering.dom.blocks import Counts, count_tags, format_css_step
from clustering.dom.layout import Block
from clustering.dom.markup import Category
from clustering.dom.parser import Element
from clustering.dom.plain_text import join_runs
from clustering.runtime.text import normalize_whitespace

_MAX_EXCERPT_RUN_COUNT = 8
_MAX_EXCERPT_LENGTH = 200
_LINK_LIST_FRACTION = 0.6
_MIN_KEPT_FRACTION = 0.5
# These are kept around any kept part, which would lose its meaning without them.
_STRUCTURE_TAGS = frozenset(("table", "tr", "ul", "ol", "dl", "li", "blockquote"))
_PARTLY_KEPT = Decision(True, "content", "partly kept: the content is inside it")


@dataclass(frozen=True)
class BlockLabel:
    """What became of one block. Labels nest, and the innermost one decides."""

    element: Element
    keep: bool
    category: Category
    reason: str
    key: str  # for marks: the same on every page of the template
    excerpt: str  # its first words

    @property
    def name(self) -> str:
        """The block as a CSS step, such as `div#sidebar`."""
        return format_css_step(self.element)

    @property
    def counts(self) -> Counts:
        return count_tags(self.element)


def partition_blocks(selection: Selection) -> dict[Block, bool]:
    """Return the fewest blocks that account for `selection`, each with whether it is kept.

    They nest, and the innermost one decides. They are in document order.
    """
    layout, decisions = selection.layout, selection.decisions
    sizes = [run.size for run in layout.runs]
    size_sums = list(accumulate(sizes, initial=0))
    kept_sums = list(accumulate(map(mul, sizes, selection.is_kept), initial=0))
    main = find_main_block(layout, selection.is_kept) or layout.blocks[0]
    owners = {run.block for run, kept in zip(layout.runs, selection.is_kept, strict=True) if kept}
    explicit_ancestors = _collect_ancestors(decisions)
    partition: dict[Block, bool] = {}
    inherited: dict[Block | None, bool | None] = {None: None}
    index = 0
    while index < len(layout.blocks):
        block = layout.blocks[index]
        size = size_sums[block.end] - size_sums[block.start]
        kept_size = kept_sums[block.end] - kept_sums[block.start]
        keep = outer = inherited[block.parent]
        if block in decisions:
            keep = decisions[block].keep
        elif kept_size:
            is_mostly_kept = kept_size >= _MIN_KEPT_FRACTION * size or block.tag in _STRUCTURE_TAGS
            keep = outer or block in owners or (is_mostly_kept and main.contains(block)) or outer
        elif size or (outer is None and block not in explicit_ancestors):
            keep = False
        if keep is not None and (keep != outer or block in decisions):
            partition[block] = keep
        inherited[block] = keep
        is_uniform = (
            keep is not None and kept_size == size * keep and block not in explicit_ancestors
        )
        index = block.end_index if is_uniform else index + 1
    return partition


def _collect_ancestors(blocks: Iterable[Block]) -> set[Block]:
    ancestors: set[Block] = set()
    for block in blocks:
        for ancestor in islice(block.iter_ancestors_or_self(), 1, None):
            if ancestor in ancestors:
                break
            ancestors.add(ancestor)
    return ancestors


class BlockLabeler:
    """Explains a selection whose layout is complete."""

    def __init__(self, selection: Selection, profile: Profile) -> None:
        self._selection, self._layout = selection, selection.layout
        self._keys = BlockKeys(self._layout)
        self._partition = partition_blocks(selection)
        runs = self._layout.runs
        is_constant = find_constant_runs(self._layout, profile)
        self._size_sums = list(accumulate((run.size for run in runs), initial=0))
        self._link_sums = list(accumulate((run.link_size for run in runs), initial=0))
        self._unique_sums = list(accumulate((not flag for flag in is_constant), initial=0))
        is_kept = selection.is_kept
        self._first_kept = is_kept.index(True) if True in is_kept else 0

    def list_labels(self) -> list[BlockLabel]:
        """Return the fewest labels that account for every block, in document order."""
        return self._build_labels(list(self._decisions))

    def get_labels(self, elements: Iterable[Element]) -> list[BlockLabel]:
        """Return a label for each of `elements` that is a block."""
        blocks = {block.element: block for block in self._layout.blocks}
        return self._build_labels([blocks[element] for element in elements if element in blocks])

    @cached_property
    def _decisions(self) -> dict[Block, Decision]:
        decisions = {}
        for block, keep in self._partition.items():
            decision = self._selection.decisions.get(block) or self._explain(block, keep)
            decisions[block] = decision
            if not keep and block not in self._selection.decisions:
                decisions |= dict(self._explain_inner_noise(block, decision))
        return dict(sorted(decisions.items(), key=lambda item: item[0].index))

    def _explain(self, block: Block, keep: bool) -> Decision:
        if not keep:
            return self._explain_cut(block)
        is_headline = block is self._selection.headline
        return Decision(True, "content", "the headline" if is_headline else "the main content")

    def _explain_cut(self, block: Block) -> Decision:
        """Return the most telling of the features that speak against `block`."""
        start, end = block.start, block.end
        size = self._size_sums[end] - self._size_sums[start]
        link_fraction = (self._link_sums[end] - self._link_sums[start]) / max(size, 1)
        if hint := block.markup.hint:
            return Decision(False, hint.category, hint.reason)
        if block.markup.is_hidden:
            return Decision(False, "chrome", "hidden from readers")
        if link_fraction > _LINK_LIST_FRACTION:
            category: Category = "navigation" if start <= self._first_kept else "related"
            return Decision(False, category, f"{link_fraction:.0%} of its text is links")
        if size and self._unique_sums[end] == self._unique_sums[start]:
            return Decision(False, "chrome", "the same on other pages of the site")
        if block.control_count:
            return Decision(False, "chrome", "a form or buttons")
        reason = "classified as noise by its text and position" if size else "outside the content"
        return Decision(False, "chrome", reason)

    def _explain_inner_noise(
        self, outer: Block, decision: Decision
    ) -> Iterator[tuple[Block, Decision]]:
        """Yield the blocks in the cut block `outer` whose markup names another category."""
        for block in self._layout.iter_outermost(
            outer, lambda b: b.markup.hint or b in self._partition
        ):
            hint = block.markup.hint
            if hint and hint.category != decision.category and block not in self._partition:
                yield block, Decision(False, hint.category, hint.reason)

    def _build_labels(self, blocks: list[Block]) -> list[BlockLabel]:
        return [
            BlockLabel(block.element, *self._find_decision(block), key, self._get_excerpt(block))
            for block, key in zip(blocks, self._keys.compute_keys(blocks), strict=True)
        ]

    def _find_decision(self, block: Block) -> Decision:
        decisions = map(self._decisions.get, block.iter_ancestors_or_self())
        return next(filter(None, decisions), _PARTLY_KEPT)

    def _get_excerpt(self, block: Block) -> str:
        runs = self._layout.runs[block.start : min(block.end, block.start + _MAX_EXCERPT_RUN_COUNT)]
        return normalize_whitespace(join_runs(runs)[:_MAX_EXCERPT_LENGTH])
