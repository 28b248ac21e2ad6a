"""Array types and the array operations that the site-wide steps share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from xxhash import xxh3_64_intdigest

Indices = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def mix_bits(values: Hashes) -> Hashes:
    """Return the SplitMix64 finalizer of each of `values`."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def hash_pairs(first: Hashes, second: Hashes) -> Hashes:
    """Return a hash of each ordered pair of `first` and `second`."""
    return mix_bits(first * np.uint64(0x9E3779B97F4A7C15) + second)


def hash_strings(strings: Iterable[str]) -> Hashes:
    """Return a hash of each of `strings` that is identical in every process."""
    encoded = (string.encode("utf-8", "replace") for string in strings)
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64)


def find_indices(sorted_keys: Hashes, queries: Indices) -> Indices:
    """Return the index in `sorted_keys` of each of `queries`, or -1 where it is absent."""
    if not len(sorted_keys):
        return np.full(len(queries), -1)
    indices = np.searchsorted(sorted_keys, queries).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[indices] == queries, indices, -1)


def split_by_group(group_of: Indices, group_count: int) -> list[Indices]:
    """Return the ascending indices of each group in `group_of`. Group -1 is omitted.

    >>> [group.tolist() for group in split_by_group(np.array([1, -1, 0, 1]), 2)]
    [[2], [0, 3]]
    """
    order = np.argsort(group_of, kind="stable")
    boundaries = np.searchsorted(group_of[order], np.arange(group_count + 1))
    return list(np.split(order, boundaries)[1:-1])


def group_by_depth(parent: Indices) -> list[Indices]:
    """Return the nodes at each depth from 1 of the forest `parent`. A root is its own parent."""
    depth = (parent != np.arange(len(parent))).astype(np.int16)
    while (remaining_depth := depth[parent]).any():
        depth, parent = depth + remaining_depth, parent[parent]
    return split_by_group(depth, int(depth.max(initial=0)) + 1)[1:]


def build_membership_matrix(
    group_of: Indices, group_count: int, weights: Floats | None = None
) -> sparse.csr_array:
    """Return the matrix that sums rows by `group_of`, times `weights`. Group -1 is omitted."""
    rows = np.flatnonzero(group_of >= 0).astype(np.int32)
    values = np.ones(len(rows), np.float32) if weights is None else weights[rows]
    cells = (group_of[rows].astype(np.int32), rows)
    return sparse.csr_array((values, cells), shape=(group_count, len(group_of)))


def build_sparse_matrix(
    rows: Indices, columns: Indices, shape: tuple[int, int], values: Indices | None = None
) -> sparse.csr_array:
    """Return the sum of `values` in each cell of `rows` and `columns`; without them, 1 in each."""
    cells = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    if values is None:
        return sparse.csr_array((np.ones(len(rows), bool), cells), shape=shape).astype(np.float32)
    return sparse.csr_array((values.astype(np.float32), cells), shape=shape)


def replace_values(matrix: sparse.csr_array, values: Floats | Mask) -> sparse.csr_array:
    """Return a matrix with the sparsity pattern of `matrix` and the data `values`."""
    arrays = (values.astype(np.float32, copy=False), matrix.indices, matrix.indptr)
    return sparse.csr_array(arrays, shape=matrix.shape)


def binarize(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return a matrix with 1 where `matrix` is positive."""
    return replace_values(matrix, matrix.data > 0)


def count_rows_by_column(matrix: sparse.csr_array) -> Indices:
    """Return the number of stored values in each column of `matrix`."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def scale_rows(matrix: sparse.csr_array, factors: Floats) -> sparse.csr_array:
    """Return `matrix` with each row multiplied by its entry in `factors`."""
    return replace_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))
