"""The classifier's input: numbers and tokens for each run, and the ranges that are its context.

Changing a feature needs a new fit: `python -m evaluation.training.cleaning`.
"""

from collections import Counter
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from clustering.cleaning.metadata import Genre
from clustering.cleaning.norms import Norm
from clustering.cleaning.page_arrays import PageArrays
from clustering.cleaning.pooling import Floats, Indices, Pooling, compute_prefix_sums
from clustering.dom.blocks import WRAPPER_FRACTION
from clustering.dom.layout import Block
from clustering.dom.markup import parse_markup

MARKUP_RANGE_COUNT = 5  # of `PageFeatures.markup_pooling`

_CHARACTER_CLASSES = {
    "space": " \n\t",
    "digit": "0123456789",
    "comma": ",;،、，；",
    "sentence_end": ".!。！।",
    "question": "?？؟",
    "colon": ":：",
    "currency": "$¢£¥€₹₽₩₫₺₴円",
    "quote": '"“”„«»「」',
    "separator": "|/•·›>→-–—",
    "bracket": "()[]（）",
    "copyright": "©@",
    "ellipsis": "…",
}
_UPPERCASE, _OTHER_CHARACTER = len(_CHARACTER_CLASSES), len(_CHARACTER_CLASSES) + 1
_CHARACTER_CLASS_COUNT = _OTHER_CHARACTER + 1
_LAST_CASED_CODE = 0x58F  # Latin, Greek, Cyrillic and Armenian
_SPACE, _DIGIT, _CURRENCY = map(list(_CHARACTER_CLASSES).index, ("space", "digit", "currency"))
_DENSITY_CLASSES = [_SPACE, _DIGIT, _UPPERCASE]
_LEADING_CLASSES = [
    *map(list(_CHARACTER_CLASSES).index, ("digit", "quote", "separator", "bracket")),
    _UPPERCASE,
]
_IDENTITY = np.eye(_CHARACTER_CLASS_COUNT, dtype=np.float32)
_MAX_WORD_COUNT = 12
_MAX_WORDS_LENGTH = 100
_WINDOW_LENGTH = 5
_MAX_SHORT_SIZE = 40
_NOISE_DISCOUNT = 0.9
_MIN_DATE_DIGIT_COUNT = 4
_MAX_CONTEXT_COUNT = 2
# The names of a block that wraps the whole page say little about any one run.
_WRAPPER_DISCOUNT = 0.8

# The columns of the quantities that are summed over blocks.
_SIZE, _TRUSTED, _RICH, _LINKED, _CONSTANT, _NOISY, _RUNS, _HEADINGS, _PRICES, _NUMBERS = range(10)


def _build_character_table() -> NDArray[np.uint8]:
    table = np.full(2**16, _OTHER_CHARACTER, np.uint8)
    table[[code for code in range(_LAST_CASED_CODE) if chr(code).isupper()]] = _UPPERCASE
    for index, characters in enumerate(_CHARACTER_CLASSES.values()):
        table[list(map(ord, characters))] = index
    return table


_CHARACTER_TABLE = _build_character_table()


@dataclass(frozen=True, slots=True)
class PageFeatures:
    numeric: Floats  # a row for each run
    words: list[list[str]]  # the first words of each run
    markup_tokens: list[tuple[str, ...]]  # of each distinct markup
    markup_pooling: Pooling  # from distinct markups to runs
    context_pooling: Pooling  # from runs to runs


def extract_features(
    page: PageArrays, headline: Block | None, genre: Genre, norm: Norm
) -> PageFeatures:
    """Return the features of each run of `page`. Block counts are relative to `norm`."""
    texts = [run.text for run in page.layout.runs]
    character_counts, character_features = _compute_character_features(texts, page.sizes)
    quantities = _compute_quantities(page, character_counts)
    sums = compute_prefix_sums(quantities)
    core = _find_core(page, quantities[:, _TRUSTED])
    anchor = headline.start if headline else 0
    groups = _group_by_path(page)
    block_features = _compute_block_features(page, sums, anchor, core)
    run_count = len(texts)
    page_features = [
        *(genre == name for name in get_args(Genre)),
        headline is not None,
        *np.log1p(sums[-1]),
        *(sums[-1, 1:] / sums[-1, 0]),
    ]
    numeric = np.concatenate(
        (
            _compute_run_features(page, texts, sums[:, _TRUSTED], anchor, core),
            character_features,
            np.minimum(page.contexts, _MAX_CONTEXT_COUNT),
            block_features[page.ancestors].reshape(run_count, -1),
            _compute_group_features(groups, quantities),
            _compute_norm_features(page, norm),
            np.broadcast_to(page_features, (run_count, len(page_features))),
        ),
        axis=1,
        dtype=np.float32,
    )
    words = [
        text[:_MAX_WORDS_LENGTH].lower().split(None, _MAX_WORD_COUNT)[:_MAX_WORD_COUNT]
        for text in texts
    ]
    markup_tokens, markup_pooling = _build_markup_pooling(page)
    context_pooling = _build_context_pooling(page, groups, anchor)
    return PageFeatures(numeric, words, markup_tokens, markup_pooling, context_pooling)


def _compute_character_features(texts: list[str], sizes: Floats) -> tuple[Indices, Floats]:
    """Return each text's count of each character class, and the features made from them."""
    lengths = np.array(list(map(len, texts)))
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    classes = _CHARACTER_TABLE.take(codes, mode="clip")
    offsets = np.arange(len(texts)) * _CHARACTER_CLASS_COUNT
    counts = np.bincount(
        offsets.repeat(lengths) + classes, minlength=len(texts) * _CHARACTER_CLASS_COUNT
    ).reshape(len(texts), -1)
    ends = lengths.cumsum()
    float_counts = counts.astype(np.float32)
    return counts, np.concatenate(
        (
            np.log1p(float_counts[:, :_UPPERCASE]),
            np.sqrt(float_counts[:, _DENSITY_CLASSES] / sizes[:, None]),
            _IDENTITY[classes[ends - lengths]][:, _LEADING_CLASSES],
            _IDENTITY[classes[ends - 1]][:, _DIGIT:],
        ),
        axis=1,
    )


def _compute_quantities(page: PageArrays, character_counts: Indices) -> Floats:
    """Return the quantities that are summed over blocks, a column for each."""
    has_digits = character_counts[:, _DIGIT] > 0
    is_short = page.sizes < _MAX_SHORT_SIZE
    return np.array(
        (
            page.sizes,
            page.rich_sizes * (1 - _NOISE_DISCOUNT * page.noise_weights),
            page.rich_sizes,
            page.link_sizes,
            page.sizes * page.is_constant,
            page.sizes * page.noise_weights,
            np.ones(len(is_short)),
            page.is_in_context("heading"),
            has_digits & is_short & (character_counts[:, _CURRENCY] > 0),
            is_short & (character_counts[:, _DIGIT] >= _MIN_DATE_DIGIT_COUNT),
        ),
        np.float32,
    ).T


def _find_core(page: PageArrays, trusted_sizes: Floats) -> int:
    """Return the index of the block whose own paragraphs have the most rich text."""
    return int(np.bincount(page.ancestors[:, 0], trusted_sizes).argmax())


def _compute_run_features(
    page: PageArrays, texts: list[str], trusted_sums: NDArray[np.float64], anchor: int, core: int
) -> Floats:
    blocks, indices = page.blocks, np.arange(len(texts))
    copy_counts = Counter(texts)
    first_indices = dict(zip(reversed(texts), range(len(texts) - 1, -1, -1), strict=True))
    trusted_before = trusted_sums[:-1] / (trusted_sums[-1] + 1)
    owner_depths = blocks.depths[page.owners]
    return np.array(
        (
            np.log(page.sizes),
            np.log1p(page.rich_sizes),
            page.link_sizes / page.sizes,
            page.link_sizes > 0,
            page.is_constant,
            page.is_constant * np.log(page.sizes),
            page.is_stale,
            page.noise_weights,
            np.log(list(map(copy_counts.__getitem__, texts))),
            indices > list(map(first_indices.__getitem__, texts)),
            ["\n" in text for text in texts],
            [text.endswith("...") for text in texts],
            page.owners == page.ancestors[:, 0],
            np.log1p(blocks.link_counts[page.owners]),
            blocks.media_counts[page.owners] > 0,
            np.arcsinh(owner_depths - blocks.depths[core]),
            np.log1p(owner_depths - blocks.depths[page.ancestors[:, 0]]),
            indices / len(texts),
            trusted_before,
            trusted_before - trusted_before[anchor],
            indices == anchor,
            indices < anchor,
            np.arcsinh(indices - anchor),
            np.log1p(np.maximum(blocks.starts[core] - indices, 0)),
            np.log1p(np.maximum(indices + 1 - blocks.ends[core], 0)),
            indices == blocks.starts[page.ancestors[:, 0]],
            indices + 1 == blocks.ends[page.ancestors[:, 0]],
        ),
        np.float32,
    ).T


def _compute_block_features(
    page: PageArrays, sums: NDArray[np.float64], anchor: int, core: int
) -> Floats:
    """Return the features that a block gives to the runs of which it is an ancestor."""
    blocks = page.blocks
    totals = (sums[blocks.ends] - sums[blocks.starts]).astype(np.float32).T
    run_counts = np.maximum(totals[_RUNS], 1)
    _, path_indices, path_counts = np.unique(blocks.paths, return_inverse=True, return_counts=True)
    indices = np.arange(len(run_counts))
    return np.concatenate(
        (
            np.log1p(totals[[_SIZE, _RUNS]]),
            np.sqrt(totals[[_SIZE, _TRUSTED]] / (sums[-1, [_SIZE, _TRUSTED], None] + 1)),
            totals[[_RICH, _LINKED, _CONSTANT, _NOISY]] / (totals[_SIZE] + 1),
            totals[[_HEADINGS, _PRICES, _NUMBERS]] / run_counts,
            np.log1p(
                np.array((blocks.link_counts, blocks.media_counts, blocks.control_counts))
                / run_counts
            ),
            (
                np.log(path_counts[path_indices]),
                (blocks.starts <= anchor) & (anchor < blocks.ends),
                (indices <= core) & (core < blocks.end_indices),
                blocks.paths == blocks.paths[core],
            ),
        ),
        dtype=np.float32,
    ).T


def _group_by_path(page: PageArrays) -> Pooling:
    """Return the pooling that sums, for each run, over all runs with the same path."""
    paths = page.blocks.paths[page.owners]
    order = paths.argsort(kind="stable")
    sorted_paths = paths[order]
    starts, ends = sorted_paths.searchsorted(paths), sorted_paths.searchsorted(paths, "right")
    return Pooling(order, np.ones(len(order), np.float32), starts, ends)


def _compute_group_features(groups: Pooling, quantities: Floats) -> Floats:
    totals = groups.apply(quantities).T
    return np.concatenate(
        (
            np.log1p((totals[_RUNS], totals[_SIZE] / totals[_RUNS])),
            totals[[_RICH, _LINKED, _CONSTANT]] / totals[_SIZE],
            np.sqrt(
                totals[[_SIZE, _TRUSTED]] / (quantities[:, [_SIZE, _TRUSTED]].sum(0)[:, None] + 1)
            ),
        )
    ).T


def _compute_norm_features(page: PageArrays, norm: Norm) -> Floats:
    """Return the paper's four counts of each run's top-level block, relative to `norm`."""
    blocks = page.blocks
    block_counts = blocks.end_indices - np.arange(len(blocks.paths))
    is_wrapper = block_counts >= WRAPPER_FRACTION * len(block_counts)
    # The wrappers form one chain from the root, so a top-level block ends where the next starts.
    reach = np.maximum.accumulate(np.where(is_wrapper, 0, blocks.end_indices))
    is_top_level = is_wrapper | (np.arange(len(reach)) >= np.concatenate(([0], reach[:-1])))
    top_level = np.maximum.accumulate(np.arange(len(reach)) * is_top_level)[page.owners]
    is_list = np.array([markup.tokens[0] in ("<ul>", "<ol>", "<li>") for markup in blocks.markups])
    list_sums = compute_prefix_sums(is_list[blocks.markup_indices])
    objects, links = blocks.object_counts[top_level], blocks.link_counts[top_level]
    images = blocks.media_counts[top_level] - objects
    lists = list_sums[blocks.end_indices[top_level]] - list_sums[top_level]
    limits = (norm.max_images, norm.max_objects, norm.max_links, norm.max_lists)
    ratios = np.array((images, objects, links, lists)).T / np.maximum(limits, 1)
    return np.sqrt(np.minimum(ratios, 1), dtype=np.float32)


def _build_markup_pooling(page: PageArrays) -> tuple[list[tuple[str, ...]], Pooling]:
    """Return the distinct markups' tokens, and the pooling that gives each run five sums of them.

    They are its inline element, its block, and three stretches of the chain of its ancestors. In a
    tour that adds a block on entry and subtracts it on exit, such a stretch is a range.
    """
    blocks, run_count = page.blocks, len(page.owners)
    markup_indices = {markup: index for index, markup in enumerate(blocks.markups)}
    inline_indices = [
        -1
        if run.inline is None
        else markup_indices.setdefault(
            parse_markup(str(run.inline.tag), *run.inline.items()), len(markup_indices)
        )
        for run in page.layout.runs
    ]
    tour_length = 2 * len(blocks.paths)
    indices = np.empty(tour_length + run_count, np.intp)
    indices[blocks.entries] = indices[blocks.exits] = blocks.markup_indices
    indices[tour_length:] = inline_indices
    size_sums = compute_prefix_sums(page.sizes)
    size_fractions = (size_sums[blocks.ends] - size_sums[blocks.starts]) / size_sums[-1]
    block_weights = 1 - _WRAPPER_DISCOUNT * size_fractions
    weights = np.empty(len(indices), np.float32)
    weights[blocks.entries], weights[blocks.exits] = block_weights, -block_weights
    weights[tour_length:] = indices[tour_length:] >= 0
    indices[tour_length:] = np.maximum(indices[tour_length:], 0)
    owner = blocks.entries[page.owners]
    first, second = (blocks.entries[page.ancestors[:, :2]] + 1).T
    inline = np.arange(tour_length, len(indices))
    starts = np.array((inline, owner, first, second, np.zeros_like(owner))).T
    ends = np.array((inline + 1, owner + 1, owner + 1, first, second)).T
    return [markup.tokens for markup in markup_indices], Pooling(indices, weights, starts, ends)


def _build_context_pooling(page: PageArrays, groups: Pooling, anchor: int) -> Pooling:
    """Return the pooling that gives each run the size-weighted means of its contexts."""
    run_count = len(page.owners)
    index = np.arange(run_count)
    first, last = np.zeros_like(index), np.full_like(index, run_count)
    ranges = (
        (np.maximum(index - 1, 0), index),
        (index + 1, np.minimum(index + 2, run_count)),
        (np.maximum(index - _WINDOW_LENGTH, 0), index),
        (index + 1, np.minimum(index + 1 + _WINDOW_LENGTH, run_count)),
        *zip(page.blocks.starts[page.ancestors.T], page.blocks.ends[page.ancestors.T], strict=True),
        (groups.starts + run_count, groups.ends + run_count),
        # These three are divided by the page's size, so that they tell how much text they have.
        (np.minimum(index, anchor), index),
        (index + 1, last),
        (first, last),
    )
    starts, ends = np.array(ranges).transpose(1, 2, 0).copy()
    indices = np.concatenate((index, groups.indices))
    weights = page.sizes[indices]
    sums = compute_prefix_sums(weights)
    totals = sums[ends] - sums[starts]
    totals[:, -3:] = sums[run_count] / 2
    return Pooling(indices, weights, starts, ends, (1 / (totals + 1)).astype(np.float32))
