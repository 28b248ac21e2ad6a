"""A layout as arrays, one for each property of its blocks or runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from clustering.cleaning.pooling import Floats, Indices, compute_prefix_sums
from clustering.dom.layout import Block, Layout
from clustering.dom.markup import Markup
from clustering.dom.tags import HEADING_TAGS

Flags = NDArray[np.bool_]

ANCESTOR_COUNT = 4
MAX_LABEL_SIZE = 40
# A run of this many unlinked characters is rich text. A shorter one counts in proportion.
RICH_TEXT_SIZE = 100
_SHORT_TEXT_WEIGHT = 0.05  # so that a page of links or fields has a measure of its text too
_MIN_CONTEXT_WEIGHT = 0.5

# What a run inherits from each block that contains it.
CONTEXT_NAMES = (
    *("navigation", "related", "advertising", "comments", "chrome", "hidden", "main"),
    *("heading", "<li>", "<table>", "<form>", "<figure>", "<header>", "<article>"),
    *("<blockquote>", "<pre>", "<dl>"),
)
NOISE_CONTEXT_COUNT = CONTEXT_NAMES.index("main")
_CONTEXT_BITS = {name: 1 << index for index, name in enumerate(CONTEXT_NAMES)}
_CONTEXT_BITS |= {f"<{tag}>": _CONTEXT_BITS["heading"] for tag in HEADING_TAGS}
_CONTEXT_SHIFTS = np.arange(len(CONTEXT_NAMES))
_get_block_row = attrgetter(
    *("path", "depth", "start", "end", "end_index"),
    *("link_count", "media_count", "object_count", "control_count"),
)


@dataclass(frozen=True, slots=True)
class BlockArrays:
    paths: Indices
    depths: Indices
    starts: Indices
    ends: Indices
    end_indices: Indices
    link_counts: Indices
    media_counts: Indices
    object_counts: Indices
    control_counts: Indices
    markups: list[Markup]  # the distinct ones
    markup_indices: Indices
    # Where a depth-first tour of the blocks enters and leaves each of them.
    entries: Indices
    exits: Indices


@dataclass(frozen=True, slots=True)
class PageArrays:
    layout: Layout
    blocks: BlockArrays
    # The rest are by run.
    owners: Indices  # the index of the innermost block
    ancestors: Indices  # the blocks around it that each add runs to the last, innermost first
    sizes: Floats
    link_sizes: Floats
    is_constant: Flags  # the template's own text
    is_stale: Flags
    contexts: Floats  # a column for each of `CONTEXT_NAMES`: how many such blocks contain the run
    rich_sizes: Floats  # characters of unique, unlinked running text
    noise_weights: Floats  # near 1 in a small block with a noise hint, near 0 in a large one
    is_clean: Flags  # not in a block of noise, by `noise_weights`

    def flag_blocks(self, blocks: Iterable[Block]) -> Flags:
        """Return whether each run is in one of `blocks`."""
        flags = np.zeros(len(self.owners), bool)
        for block in blocks:
            flags[block.start : block.end] = True
        return flags

    def is_in_context(self, name: str) -> Flags:
        """Return whether each run is inside a block with `name`, one of `CONTEXT_NAMES`."""
        return self.contexts[:, CONTEXT_NAMES.index(name)] > _MIN_CONTEXT_WEIGHT


def build_page_arrays(
    layout: Layout, constant_flags: list[bool], stale_paths: frozenset[int]
) -> PageArrays:
    """Return the arrays of `layout`, which must have runs. `constant_flags` is by run."""
    runs, blocks = layout.runs, _build_block_arrays(layout)
    owners = np.array([run.block.index for run in runs])
    sizes = np.array([run.size for run in runs], np.float32)
    link_sizes = np.array([run.link_size for run in runs], np.float32)
    is_constant = np.array(constant_flags)
    is_stale = np.array([run.block.path in stale_paths for run in runs])
    plain_sizes = (sizes - link_sizes) * ~is_constant
    rich_sizes = plain_sizes * np.minimum(plain_sizes / RICH_TEXT_SIZE, 1)

    masks = np.array([_get_context_mask(markup) for markup in blocks.markups])
    flags = (masks[:, None] >> _CONTEXT_SHIFTS & 1).astype(np.float32)[blocks.markup_indices]
    # A hint on a block that has most of the page's text is probably a misleading name.
    sums = compute_prefix_sums(rich_sizes + _SHORT_TEXT_WEIGHT * sizes * ~is_constant)
    fractions = (sums[blocks.ends] - sums[blocks.starts]) / (sums[-1] + 1)
    flags[:, :NOISE_CONTEXT_COUNT] *= np.minimum(2 * (1 - fractions), 1)[:, None]
    tour = np.empty((2 * len(flags), flags.shape[1]), np.float32)
    tour[blocks.entries], tour[blocks.exits] = flags, -flags
    contexts = tour.cumsum(0)[blocks.entries[owners]]
    noise_weights = np.minimum(contexts[:, :NOISE_CONTEXT_COUNT].sum(1), 1)
    ancestors = _find_ancestors(layout, owners)
    return PageArrays(
        *(layout, blocks, owners, ancestors, sizes, link_sizes, is_constant, is_stale),
        *(contexts, rich_sizes, noise_weights, noise_weights < _MIN_CONTEXT_WEIGHT),
    )


def _build_block_arrays(layout: Layout) -> BlockArrays:
    values = np.fromiter(chain.from_iterable(map(_get_block_row, layout.blocks)), np.intp)
    columns = values.reshape(len(layout.blocks), -1).T.copy()
    paths, depths, starts, ends, end_indices, links, media, objects, controls = columns
    indices: dict[Markup, int] = {}
    markup_indices = [indices.setdefault(block.markup, len(indices)) for block in layout.blocks]
    return BlockArrays(
        *(paths, depths, starts, ends, end_indices, links, media, objects, controls),
        markups=list(indices),
        markup_indices=np.array(markup_indices),
        entries=2 * np.arange(len(paths)) - depths,
        exits=2 * end_indices - depths - 1,
    )


def _get_context_mask(markup: Markup) -> int:
    return (
        _CONTEXT_BITS.get(markup.tokens[0], 0)
        | (_CONTEXT_BITS[markup.hint.category] if markup.hint else 0)
        | _CONTEXT_BITS["hidden"] * markup.is_hidden
        | _CONTEXT_BITS["main"] * markup.is_main
    )


def _find_ancestors(layout: Layout, owners: Indices) -> Indices:
    """Return the ancestors of each run, less wrappers that have no more runs than their child."""
    larger = [0]  # by block: its nearest ancestor with more runs
    for block in layout.blocks[1:]:
        parent = block.parent or block
        has_same_runs = parent.start == block.start and parent.end == block.end
        larger.append(larger[parent.index] if has_same_runs else parent.index)
    next_ancestor = np.array(larger)
    is_single = np.array([run.block.end - run.block.start == 1 for run in layout.runs])
    levels = [np.where(is_single, next_ancestor[owners], owners)]
    for _ in range(ANCESTOR_COUNT - 1):
        levels.append(next_ancestor[levels[-1]])
    return np.array(levels).T
