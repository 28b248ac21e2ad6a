"""The vectors from which the hierarchy of one application's pages is built."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from clustering.arrays import Floats, Indices, count_rows_by_column, scale_rows
from clustering.features.cooccurrence import find_block_roots, find_cooccurring_paths
from clustering.features.matrices import SiteMatrices, build_site_matrices
from clustering.features.trie import MIN_PAGE_COUNT
from clustering.features.vectors import (
    build_path_views,
    compute_rarity_weights,
    select_weighted_columns,
    weight_by_rarity,
)
from clustering.hierarchy import normalize_rows

# Weights of a block that co-occurs with nothing, outside and inside rich text. Higher values
# sort pages by their optional blocks; lower values miss templates that differ by one block.
_INDEPENDENT_BLOCK_WEIGHT = 0.55
_RICH_TEXT_WEIGHT = 0.25
# Rarer words, or larger weights, would sort pages by subject.
_MIN_WORD_FRACTION = 0.02
_MARKER_WEIGHT = 0.55
_LABEL_WEIGHT = 0.5
# Added to the squared norm, so that a page's only marker or label does not get the full weight.
_MARKER_SMOOTHING = 2
_LABEL_SMOOTHING = 4


def compute_page_vectors(records: Iterable[bytes]) -> sparse.csr_array:
    """Return the default representation, without URLs, of one or more `records`."""
    site = build_site_matrices(records, ())
    pages = np.arange(site.page_count)
    return append_word_vectors(site, pages, compute_path_vectors(site, pages))


def compute_path_vectors(site: SiteMatrices, pages: Indices) -> sparse.csr_array:
    """Return a unit vector of weighted paths for each of `pages` in `site`.

    Rich text is not folded here, because two templates may differ only beside it.
    """
    paths, presence = site.paths, site.unfolded_presence[pages]
    nodes = np.flatnonzero(count_rows_by_column(presence))
    presence, parent = presence[:, nodes], np.searchsorted(nodes, paths.trie.parent[nodes])
    block_root = find_block_roots(presence, parent)
    weights = np.where(parent[block_root] == block_root, 1, _INDEPENDENT_BLOCK_WEIGHT)
    weights[paths.folded_node[nodes] != nodes] = _RICH_TEXT_WEIGHT
    weights[find_cooccurring_paths(presence, block_root, paths.markers.presence[pages])] = 1
    features, _, columns = build_path_views(paths, presence, nodes)
    factors: Floats = np.zeros(features.shape[1], np.float32)
    np.maximum.at(factors, columns, np.tile(weights.astype(np.float32), len(columns) // len(nodes)))
    return normalize_rows(weight_by_rarity(features, factors))


def append_word_vectors(
    site: SiteMatrices, pages: Indices, path_vectors: sparse.csr_array
) -> sparse.csr_array:
    """Return `path_vectors` extended with the weighted markers and labels of `pages` in `site`."""
    markers = _compute_word_vectors(site.paths.markers.presence[pages], _MARKER_SMOOTHING)
    labels = _compute_word_vectors(site.labels[pages], _LABEL_SMOOTHING)
    parts = path_vectors, markers * _MARKER_WEIGHT, labels * _LABEL_WEIGHT
    return sparse.hstack(parts, format="csr")


def _compute_word_vectors(presence: sparse.csr_array, smoothing: float) -> sparse.csr_array:
    page_counts, total = count_rows_by_column(presence), presence.shape[0]
    min_page_count = max(MIN_PAGE_COUNT, _MIN_WORD_FRACTION * total)
    columns = np.flatnonzero((page_counts >= min_page_count) & (page_counts < total))
    weights = compute_rarity_weights(page_counts[columns] / total)
    vectors = select_weighted_columns(presence, columns, weights)
    return scale_rows(vectors, 1 / np.sqrt(vectors.power(2).sum(axis=1) + smoothing))
