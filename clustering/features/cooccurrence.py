"""Find the blocks that occur on the same pages as another block or a marker.

The blocks of one template co-occur with each other and with that template's markers. An optional
block, a banner or a table in rich text occurs independently.
"""

import numpy as np
from scipy import sparse

from clustering.arrays import Indices, Mask, count_rows_by_column, group_by_depth
from clustering.features.trie import MIN_PAGE_COUNT

# A path belongs to its ancestor's block if it is on this fraction of the ancestor's pages.
_SAME_BLOCK_FRACTION = 0.85
# Jaccard index, of both presence and absence. Lower values pair blocks by chance; higher values
# fail on a few outlier pages.
_MIN_JACCARD_INDEX = 0.8
# The comparison is quadratic in blocks and linear in pages.
_MAX_PAGE_COUNT = 1200
_MAX_COLUMN_COUNT = 800


def find_block_roots(presence: sparse.csr_array, parent: Indices) -> Indices:
    """Return for each column of `presence` its highest ancestor on nearly the same pages."""
    page_counts = count_rows_by_column(presence)
    block_root = np.arange(len(parent))
    for level in group_by_depth(parent):
        parent_root = block_root[parent[level]]
        is_same_block = page_counts[level] >= _SAME_BLOCK_FRACTION * page_counts[parent_root]
        block_root[level] = np.where(is_same_block, parent_root, level)
    return block_root


def find_cooccurring_paths(
    presence: sparse.csr_array, block_root: Indices, markers: sparse.csr_array
) -> Mask:
    """Return which columns of `presence` have a block that co-occurs with another or a marker."""
    stride = -(-presence.shape[0] // _MAX_PAGE_COUNT)
    presence, markers = presence[::stride], markers[::stride]
    roots = np.flatnonzero(block_root == np.arange(len(block_root)))
    blocks = roots[_find_varying_columns(presence[:, roots])]
    dense = np.hstack(
        [presence[:, blocks].toarray(), markers[:, _find_varying_columns(markers)].toarray()]
    )
    page_counts = dense.sum(axis=0)
    intersection = dense[:, : len(blocks)].T @ dense
    union = page_counts[: len(blocks), None] + page_counts - intersection
    jaccard_index = np.minimum(
        intersection / (union + 1), (len(dense) - union) / (len(dense) - intersection + 1)
    )
    np.fill_diagonal(jaccard_index, 0)
    cooccurs = np.zeros(len(block_root), bool)
    cooccurs[blocks] = jaccard_index.max(axis=1, initial=0) >= _MIN_JACCARD_INDEX
    return cooccurs[block_root]


def _find_varying_columns(matrix: sparse.csr_array) -> Indices:
    """Return the most frequent columns of `matrix` that are on several pages but not on all."""
    page_counts = count_rows_by_column(matrix)
    columns = np.flatnonzero((page_counts >= MIN_PAGE_COUNT) & (page_counts < matrix.shape[0]))
    return columns[np.argsort(-page_counts[columns], kind="stable")[:_MAX_COLUMN_COUNT]]
