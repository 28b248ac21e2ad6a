"""Count the pages that have each text, to separate a template's constant text from its data."""

import numpy as np
from scipy import sparse

from clustering.arrays import (
    Hashes,
    Indices,
    Mask,
    build_sparse_matrix,
    count_rows_by_column,
    find_indices,
)
from clustering.features.path_table import PathTable
from clustering.features.trie import MIN_PAGE_COUNT, Trie

_CHUNK_SIZE = 2**20
_MIN_LABEL_LENGTH = 3  # characters; shorter texts are separators and counts
_FIELD_BITS = np.uint64(16)  # the width of a text's hash and of its length


def find_data_texts(table: PathTable, trie: Trie, presence: sparse.csr_array) -> Mask:
    """Return which texts of `table` are on one page, or on at most half of those with the path."""
    keys = trie.node_of[table.text_entry].astype(np.uint64) << _FIELD_BITS | table.text_hash
    distinct_keys, page_counts, _ = _count_pages(
        keys, table.page[table.text_entry], table.page_count
    )
    repeated_keys, page_counts = distinct_keys[page_counts > 1], page_counts[page_counts > 1]
    path_page_counts = count_rows_by_column(presence)[repeated_keys >> _FIELD_BITS]
    constant_keys = repeated_keys[2 * page_counts > path_page_counts]
    is_data = np.empty(len(keys), bool)
    for start in range(0, len(keys), _CHUNK_SIZE):
        chunk = slice(start, start + _CHUNK_SIZE)
        is_data[chunk] = find_indices(constant_keys, keys[chunk]) < 0
    return is_data


def build_label_matrix(table: PathTable, trie: Trie) -> sparse.csr_array:
    """Return a matrix of pages by labels: texts of `table` that several pages have, at any path.

    Link texts are excluded, because menus vary by section more than by template.
    """
    is_link = trie.has_tag({"a"})
    is_outside_link = ~(is_link | is_link[trie.parent])[trie.node_of]
    selected = is_outside_link[table.text_entry] & (table.text_length >= _MIN_LABEL_LENGTH)
    keys = table.text_hash[selected].astype(np.uint64) << _FIELD_BITS | table.text_length[selected]
    _, page_counts, pages = _count_pages(
        keys, table.page[table.text_entry[selected]], table.page_count
    )
    is_label = (page_counts >= MIN_PAGE_COUNT) & (page_counts < table.page_count)
    label_count = int(is_label.sum())
    columns = np.repeat(np.arange(label_count, dtype=np.int32), page_counts[is_label])
    rows = pages[np.repeat(is_label, page_counts)]
    return build_sparse_matrix(rows, columns, (table.page_count, label_count))


def _count_pages(keys: Indices, page: Indices, page_count: int) -> tuple[Hashes, Indices, Indices]:
    """Return the distinct `keys`, the number of pages with each, and those pages, key by key."""
    page_bits = np.uint64(page_count.bit_length())
    pairs = keys.astype(np.uint64, copy=False) << page_bits
    pairs |= page.view(np.uint32)
    pairs.sort()
    pairs = pairs[_find_run_starts(pairs)]
    pages = pairs.astype(np.int32) & (2 ** page_count.bit_length() - 1)
    pairs >>= page_bits
    starts = np.flatnonzero(_find_run_starts(pairs))
    return pairs[starts], np.diff(starts, append=len(pairs)), pages


def _find_run_starts(values: Indices) -> Mask:
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start
