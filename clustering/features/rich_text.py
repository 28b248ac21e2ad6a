"""Find the markup that belongs to an author's rich text rather than to the template."""

import numpy as np
from scipy import sparse

from clustering.arrays import Indices, Mask, build_sparse_matrix, count_rows_by_column, find_indices
from clustering.features.path_table import PathTable
from clustering.features.trie import Trie

# In characters. Lower values match product summaries; higher values miss short posts.
_MIN_RICH_TEXT_LENGTH = 120
# A node is a rich text container if it holds rich text on this fraction of its pages.
_MIN_CONTAINER_FRACTION = 0.3
# Rich text editors do not produce these, so their ancestors belong to the template.
_TEMPLATE_TAGS = frozenset(
    ("form", "h1", "nav", "header", "footer", "select", "button", "textarea")
)


def find_rich_text_nodes(
    table: PathTable, trie: Trie, presence: sparse.csr_array, is_data: Mask
) -> Mask:
    """Return which nodes of `trie` are siblings of rich text on most of their pages.

    Rich text is data, by the mask `is_data`, in classless paragraphs or after line breaks.
    """
    is_line_break = table.has_tag({"br"})
    is_paragraph = trie.is_paragraph[trie.node_of]
    is_rich_text = is_data & (is_line_break | is_paragraph)[table.text_entry]
    entries = table.text_entry[is_rich_text]
    nodes = trie.node_of[entries]
    containers = np.where(is_paragraph[entries], trie.parent[nodes], nodes)
    lengths = build_sparse_matrix(
        table.page[entries], containers, presence.shape, table.text_length[is_rich_text]
    )
    has_rich_text = lengths >= _MIN_RICH_TEXT_LENGTH
    page_counts = count_rows_by_column(presence)
    is_container = count_rows_by_column(has_rich_text) >= _MIN_CONTAINER_FRACTION * page_counts
    sibling_counts = _count_children_of_cells(has_rich_text, presence, trie.parent, is_container)
    return (2 * sibling_counts >= page_counts) & ~_find_template_ancestors(trie)


def fold_rich_text(trie: Trie, is_rich_text: Mask) -> Indices:
    """Return for each node of `trie` itself, or the container or paragraph that replaces it.

    A container's direct paragraphs stay, which distinguishes pages with rich text there.
    """
    folded_node = np.arange(len(trie.key), dtype=np.int32)
    is_inside, is_paragraph = is_rich_text.copy(), trie.is_paragraph
    for level in trie.levels:
        parents = trie.parent[level]
        is_folded = is_inside[parents] | (is_rich_text[level] & ~is_paragraph[level])
        is_inside[level] |= is_inside[parents]
        folded_node[level] = np.where(is_folded, folded_node[parents], level)
    return folded_node


def _count_children_of_cells(
    parent_cells: sparse.csr_array, presence: sparse.csr_array, parent: Indices, is_container: Mask
) -> Indices:
    """Return for each node the number of its pages on which its parent is in `parent_cells`."""
    # Cells are matched by a sorted key, because a product of columns would be quadratic.
    width = np.uint64(presence.shape[1])
    parents, cells = parent_cells.tocoo(), presence.tocoo()
    is_in_container = is_container[parent[cells.col]]
    rows, children = cells.row[is_in_container].astype(np.uint64), cells.col[is_in_container]
    keys = np.sort(parents.row.astype(np.uint64) * width + parents.col.astype(np.uint64))
    is_match = find_indices(keys, rows * width + parent[children].astype(np.uint64)) >= 0
    return np.bincount(children[is_match], minlength=presence.shape[1])


def _find_template_ancestors(trie: Trie) -> Mask:
    """Return which nodes of `trie` are, or contain, one of `_TEMPLATE_TAGS`."""
    is_ancestor = trie.has_tag(_TEMPLATE_TAGS)
    for level in reversed(trie.levels):
        is_ancestor[trie.parent[level[is_ancestor[level]]]] = True
    return is_ancestor
