"""Short runs that are data: prices, facts and fields. Each function returns a flag for each run."""

import re
from itertools import islice

import numpy as np

from clustering.cleaning.page_arrays import MAX_LABEL_SIZE, Flags, PageArrays
from clustering.cleaning.pooling import compute_prefix_sums
from clustering.cleaning.selection import find_main_block
from clustering.dom.layout import Block
from clustering.values.detection import contains_price

_MAX_PRICE_DISTANCE = 12  # in runs after the headline
_MAX_PRICE_SIZE = 60
_MAX_FACT_SIZE = 120
_MIN_FACT_COUNT = 4  # fewer are as likely to be a byline
_MIN_FACT_FRACTION = 0.6
_MAX_FACT_DISTANCE = 20  # in runs after the kept text
_MIN_KEPT_FRACTION = 0.5
_MIN_ITEM_COUNT = 2
_MAX_ITEM_DEPTH = 8
_MAX_ITEM_RUN_COUNT = 12
_MIN_ITEM_FRACTION = 0.2
_LABELLED_VALUE = re.compile(r"[^\d:：]{2,30}(?:: |：)\S")


def find_price(page: PageArrays, headline: Block | None) -> Flags:
    """Flag the first short run with a price that closely follows `headline`."""
    flags = np.zeros(len(page.owners), bool)
    start = headline.end if headline else len(flags)
    for index, run in enumerate(page.layout.runs[start : start + _MAX_PRICE_DISTANCE], start):
        is_candidate = run.size <= _MAX_PRICE_SIZE and not run.link_size and page.is_clean[index]
        if is_candidate and contains_price(run.text):
            flags[index] = True
            break
    return flags


def find_priced_items(page: PageArrays, is_price: Flags) -> Flags:
    """Flag the items of a product grid, if the page's first price, `is_price`, is in one."""
    runs = np.flatnonzero(is_price)
    ancestors = page.layout.runs[runs[0]].block.iter_ancestors_or_self() if len(runs) else ()
    for block in islice(ancestors, _MAX_ITEM_DEPTH):
        if block.link_count and 1 < block.end - block.start <= _MAX_ITEM_RUN_COUNT:
            indices = np.flatnonzero(page.blocks.paths == block.path)
            if len(indices) > _MIN_ITEM_COUNT:
                items = page.flag_blocks(map(page.layout.blocks.__getitem__, indices))
                return items & page.is_clean & ~page.is_constant
    return np.zeros(len(is_price), bool)


def find_facts(page: PageArrays, is_kept: Flags) -> Flags:
    """Flag the blocks of labelled values, such as specifications, in or near the kept text."""
    kept_indices = np.flatnonzero(is_kept)
    is_candidate = page.is_clean & ~is_kept & (page.sizes <= _MAX_FACT_SIZE)
    is_candidate[: kept_indices[0]] = is_candidate[kept_indices[-1] + _MAX_FACT_DISTANCE :] = False
    is_candidate &= ~page.is_in_context("<form>")
    is_label, is_fact = np.zeros((2, len(is_kept) + 1), bool)
    for index in np.flatnonzero(is_candidate & (page.link_sizes < page.sizes)).tolist():
        run = page.layout.runs[index]
        if run.block.tag in ("th", "dt") or run.text.endswith((":", "：")):
            is_label[index] = is_fact[index] = is_fact[index + 1] = True
        elif _LABELLED_VALUE.match(run.text):
            is_label[index] = is_fact[index] = True
    flags = np.zeros(len(is_kept), bool)
    if is_label.sum() < _MIN_FACT_COUNT:
        return flags
    is_label, is_fact = is_label[:-1], is_fact[:-1] & is_candidate
    sums = compute_prefix_sums(np.array((is_label, is_fact, is_fact & ~page.is_constant)).T)
    for blocks in page.ancestors.T[:2]:  # a list, or the table around a row
        starts, ends = page.blocks.starts[blocks], page.blocks.ends[blocks]
        label_counts, fact_counts, unique_counts = (sums[ends] - sums[starts]).T
        is_filled = fact_counts >= _MIN_FACT_FRACTION * (ends - starts)
        flags |= is_fact & (label_counts >= _MIN_FACT_COUNT) & is_filled & (unique_counts > 0)
    return flags


def find_same_path_runs(page: PageArrays, is_kept: Flags) -> Flags:
    """Flag the runs whose path has mostly kept text, so that no short reply is lost."""
    _, groups = np.unique(page.blocks.paths[page.owners], return_inverse=True)
    kept_sizes = np.bincount(groups, page.sizes * is_kept)
    is_mostly_kept = kept_sizes > _MIN_KEPT_FRACTION * np.bincount(groups, page.sizes)
    return is_mostly_kept[groups] & ~page.is_constant


def find_item_fields(page: PageArrays, is_kept: Flags) -> Flags:
    """Flag what the partly kept items of a listing lack: short runs, and those that others keep."""
    blocks, items = page.blocks, page.ancestors[:, 0]
    _, groups, counts = np.unique(blocks.paths, return_inverse=True, return_counts=True)
    sums = compute_prefix_sums(np.array((page.sizes * is_kept, page.sizes)).T)
    kept_sizes, sizes = (sums[blocks.ends[items]] - sums[blocks.starts[items]]).T
    is_item = (counts[groups[items]] > _MIN_ITEM_COUNT) & (blocks.link_counts[items] > 0)
    is_field = (page.sizes <= MAX_LABEL_SIZE) & (kept_sizes > _MIN_KEPT_FRACTION * sizes)
    is_field |= (kept_sizes > 0) & find_same_path_runs(page, is_kept)
    flags: Flags = is_item & is_field & page.is_clean & ~page.is_constant
    return flags


def find_inner_runs(page: PageArrays, is_kept: Flags) -> Flags:
    """Flag the unique runs between the first and last kept ones that have no noise hint."""
    return _is_between(is_kept) & ~page.is_constant & page.is_clean


def _is_between(flags: Flags) -> Flags:
    return np.maximum.accumulate(flags) & np.maximum.accumulate(flags[::-1])[::-1]


def find_fields(page: PageArrays, is_kept: Flags, *, is_record: bool) -> Flags:
    """Flag the unique runs around the kept ones, and the short constants that label them.

    The search covers the block of the kept runs from the first of them or, if the page `is_record`,
    also all that follows it and the unlinked text before it.
    """
    main = find_main_block(page.layout, is_kept.tolist()) or page.layout.blocks[0]
    is_eligible = page.is_clean.copy()
    first_kept = is_kept.argmax()
    is_eligible[:first_kept] &= is_record & (page.link_sizes[:first_kept] == 0)
    if not is_record:
        is_eligible[main.end :] = False
    # An item of a listing may be on many pages, and its siblings show that it is no constant.
    _, groups = np.unique(page.blocks.paths[page.owners], return_inverse=True)
    unique_counts = np.bincount(groups, ~page.is_constant)
    is_item = (unique_counts >= _MIN_ITEM_COUNT) & (
        unique_counts >= _MIN_ITEM_FRACTION * np.bincount(groups)
    )
    is_value = is_eligible & (~page.is_constant | is_item[groups])
    is_label = is_eligible & (page.sizes <= MAX_LABEL_SIZE) & (page.link_sizes == 0)
    is_before_value = np.append(is_value[1:], False)
    flags: Flags = is_value | (is_label & (is_before_value | _is_between(is_value)))
    return flags
