"""Random edits of a labelled page, which keep the network from memorizing whole pages."""

import numpy as np
from lxml import etree

from clustering.cleaning.pooling import Floats, compute_prefix_sums
from clustering.dom.layout import Block, Layout

_MAX_REMOVAL_RATE = 0.25
_MAX_REMOVED_FRACTION = 0.3  # of the page's runs, in one block
# Short posts above long comments are common on the web, and rare in the corpus.
_TRUNCATION_RATE = 0.4
_MIN_TRUNCATED_FRACTION = 0.05
_ANONYMIZATION_RATE = 0.15


def perturb_page(layout: Layout, labels: Floats, random: np.random.Generator) -> None:
    """Empty random blocks in the tree of `layout`, whose runs have `labels`.

    Some pages also lose the end of their content, or all their classes and ids.
    """
    sums = compute_prefix_sums(labels)
    removal_rate = random.uniform(0, _MAX_REMOVAL_RATE)
    max_content = sums[-1] + 1
    if random.random() < _TRUNCATION_RATE:
        max_content = 2 + sums[-1] * _MIN_TRUNCATED_FRACTION ** random.random()

    def is_removed(block: Block) -> bool:
        run_count, content = block.end - block.start, sums[block.end] - sums[block.start]
        if sums[block.start] > max_content and 2 * content > run_count:
            return True
        is_only_child = block.parent and block.parent.end - block.parent.start == run_count
        is_small = run_count < _MAX_REMOVED_FRACTION * len(labels)
        has_start = sums[block.start] < 1 <= sums[block.end]
        return is_small and not is_only_child and not has_start and random.random() < removal_rate

    for block in list(layout.iter_outermost(layout.blocks[0], is_removed)):
        block.element.clear(keep_tail=True)
    if random.random() < _ANONYMIZATION_RATE:
        etree.strip_attributes(layout.blocks[0].element, "class", "id")
