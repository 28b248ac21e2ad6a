"""From a site's records to matrices with a row for each page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.arrays import (
    Hashes,
    Indices,
    Mask,
    build_sparse_matrix,
    count_rows_by_column,
    find_indices,
    hash_pairs,
    hash_strings,
)
from clustering.features.markers import Markers, read_markers
from clustering.features.path_table import PathTable, read_path_table
from clustering.features.rich_text import find_rich_text_nodes, fold_rich_text
from clustering.features.text_frequency import build_label_matrix, find_data_texts
from clustering.features.trie import MIN_PAGE_COUNT, Trie, build_trie, count_class_pages


@dataclass(frozen=True)
class Vocabulary:
    """The fitted state that is needed to read further pages of a site."""

    class_page_counts: Mapping[str, int]
    rich_text_keys: Hashes  # of the paths that are folded into their parents, ascending


@dataclass(frozen=True)
class PathMatrices:
    """The paths and markers of each page."""

    trie: Trie
    presence: sparse.csr_array  # pages by nodes, with rich text folded
    folded_node: Indices  # for each node: itself, or the container of its rich text
    tag_key: Hashes  # for each node: a hash of its path without classes
    local_key: Hashes  # for each node: a hash of its path from the nearest step with a class
    markers: Markers


@dataclass(frozen=True)
class SiteMatrices:
    """The paths of each page, and the amount of text at each."""

    vocabulary: Vocabulary
    paths: PathMatrices
    unfolded_presence: sparse.csr_array  # includes the frequent paths inside rich text
    labels: sparse.csr_array  # pages by the texts that several pages have
    text_lengths: sparse.csr_array  # pages by nodes, in characters
    data_lengths: sparse.csr_array  # the same, without the template's constant text
    signals: Indices
    text_checksums: Indices  # equal for pages that have the same texts

    @property
    def page_count(self) -> int:
        return len(self.signals)


def build_site_matrices(records: Iterable[bytes], urls: Sequence[str]) -> SiteMatrices:
    """Return the matrices of `records`. `urls` is aligned with them, or empty."""
    table = read_path_table(records)
    class_page_counts = count_class_pages(table)
    trie = build_trie(table, class_page_counts)
    shape = (table.page_count, len(trie.key))
    presence = build_sparse_matrix(table.page, trie.node_of, shape)
    is_data = find_data_texts(table, trie, presence)
    is_rich_text = find_rich_text_nodes(table, trie, presence, is_data)
    paths = _build_path_matrices(table, urls, trie, is_rich_text)
    is_frequent = count_rows_by_column(presence) >= MIN_PAGE_COUNT
    presence.data *= (is_frequent | (paths.folded_node == np.arange(shape[1])))[presence.indices]
    presence.eliminate_zeros()

    def sum_by_node(text_lengths: Indices) -> sparse.csr_array:
        entry_lengths = np.bincount(table.text_entry, text_lengths, len(table.page))
        entries = np.flatnonzero(entry_lengths)
        nodes = paths.folded_node[trie.node_of[entries]]
        return build_sparse_matrix(table.page[entries], nodes, shape, entry_lengths[entries])

    checksums = np.bincount(table.page[table.text_entry], table.text_hash, table.page_count)
    return SiteMatrices(
        vocabulary=Vocabulary(class_page_counts, trie.key[is_rich_text]),
        paths=paths,
        unfolded_presence=presence,
        labels=build_label_matrix(table, trie),
        text_lengths=sum_by_node(table.text_length),
        data_lengths=sum_by_node(table.text_length * is_data),
        signals=table.signals,
        text_checksums=checksums.astype(np.int64),
    )


def read_path_matrices(
    records: Iterable[bytes], urls: Sequence[str], vocabulary: Vocabulary
) -> PathMatrices:
    """Return the path matrices of further `records`, read with a site's fitted `vocabulary`."""
    table = read_path_table(records)
    trie = build_trie(table, vocabulary.class_page_counts)
    is_rich_text = find_indices(vocabulary.rich_text_keys, trie.key) >= 0
    return _build_path_matrices(table, urls, trie, is_rich_text)


def sum_columns_by_key(matrix: sparse.csr_array, keys: Hashes) -> tuple[sparse.csr_array, Hashes]:
    """Return `matrix` with the columns of equal `keys` summed, and the new columns' keys."""
    distinct_keys, column = np.unique(keys, return_inverse=True)
    shape = (len(keys), len(distinct_keys))
    return matrix @ build_sparse_matrix(np.arange(len(keys)), column, shape), distinct_keys


def _build_path_matrices(
    table: PathTable, urls: Sequence[str], trie: Trie, is_rich_text: Mask
) -> PathMatrices:
    folded_node = fold_rich_text(trie, is_rich_text)
    tag_key = hash_strings(f"<{name.partition('.')[0]}>" for name in trie.names)[trie.name]
    local_key = hash_strings(f"//{name}" for name in trie.names)[trie.name]
    has_class = trie.has_class
    for level in trie.levels:
        tag_key[level] = hash_pairs(tag_key[trie.parent[level]], tag_key[level])
        classless = level[~has_class[level]]
        local_key[classless] = hash_pairs(local_key[trie.parent[classless]], local_key[classless])
    shape = (table.page_count, len(trie.key))
    presence = build_sparse_matrix(table.page, folded_node[trie.node_of], shape)
    return PathMatrices(trie, presence, folded_node, tag_key, local_key, read_markers(table, urls))
