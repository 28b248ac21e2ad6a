"""The features and weights of Nekrestyanov and Pavlova (2002): Basis(k, l, attr).

Each node gives one feature: its name, the names of its `k` nearest ancestors, and its ordered
subtree of height `l`. A feature is stored as a 64-bit hash that is identical in every process.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from clustering.dom.parser import MAX_DEPTH, Element
from clustering.settings import Basis, Weight

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Hashes: TypeAlias = NDArray[np.uint64]
Nodes: TypeAlias = NDArray[np.intp]

_ENTRY_DTYPE = np.dtype([("feature", "<u8"), ("count", "<u4")])
# No path is this long, even in a repaired tree, so it represents k = infinity.
_UNBOUNDED_DISTANCE = 2 * MAX_DEPTH


def extract_basis(root: Element, basis: Basis) -> bytes:
    """Return the counts of the `basis` features under `root`, for `build_basis_matrix`.

    The cost is one tree traversal and at most 50 array passes, for any `k` and `l`.
    """
    return _encode_record(*_flatten_tree(root, basis.attr), basis)


def extract_bases(root: Element, bases: Sequence[Basis]) -> list[bytes]:
    """Return one record for each of `bases`, from at most two traversals of `root`."""
    trees = {attr: _flatten_tree(root, attr) for attr in {basis.attr for basis in bases}}
    return [_encode_record(*trees[basis.attr], basis) for basis in bases]


def build_basis_matrix(records: Iterable[bytes], weight: Weight) -> "csr_array":
    """Return a matrix with a row for each of `records` and a column for each distinct feature.

    With the `weight` tfidf, a feature on every page is 0, so a row can be all zeros.
    """
    from scipy.sparse import csr_array

    pages = list(records)
    lengths = np.array([len(record) // _ENTRY_DTYPE.itemsize for record in pages], np.intp)
    entries = np.frombuffer(b"".join(pages), _ENTRY_DTYPE)
    features, page_counts = np.unique(entries["feature"], return_counts=True)
    columns = np.searchsorted(features, entries["feature"])
    row_starts = np.concatenate(([0], np.cumsum(lengths)))

    values = entries["count"].astype(np.float64)
    if weight == "bool":
        values[:] = 1
    if weight in ("freq", "tfidf") and pages:
        values /= np.repeat(np.add.reduceat(values, row_starts[:-1]), lengths)
    if weight == "tfidf":
        # The paper's formula divides by the logarithm, which contradicts its text and is
        # undefined for df = N.
        values *= np.log(len(pages) / page_counts)[columns]
    matrix = csr_array((values, columns, row_starts), shape=(len(pages), len(features)))
    matrix.eliminate_zeros()
    return matrix


def _encode_record(names: Hashes, parents: Nodes, basis: Basis) -> bytes:
    features = names
    if basis.k != 0:
        length = _UNBOUNDED_DISTANCE if basis.k is None else basis.k
        features = _combine(features, _hash_context(names, parents, length, _gather_ancestors))
    if basis.l:
        features = _combine(features, _hash_context(names, parents, basis.l, _gather_descendants))
    distinct_features, counts = np.unique(features[1:], return_counts=True)
    record = np.empty(len(distinct_features), _ENTRY_DTYPE)
    record["feature"], record["count"] = distinct_features, counts
    return record.tobytes()


def _flatten_tree(root: Element, attr: bool) -> tuple[Hashes, Nodes]:
    """Return each node's name hash and parent, breadth first. Node 0 is a sentinel above `root`."""
    text_name = _hash_name("#text")
    names = [0, _hash_name(str(root.tag), *(root.keys() if attr else ()))]
    parents = [0, 0]
    queue = [(1, root)]
    for index, element in queue:
        if (text := element.text) and not text.isspace():
            names.append(text_name)
            parents.append(index)
        for child in element:
            if isinstance(tag := child.tag, str):  # a comment is not a node, but its tail is
                queue.append((len(names), child))
                names.append(_hash_name(tag, *child.keys()) if attr else _hash_name(tag))
                parents.append(index)
            if (text := child.tail) and not text.isspace():
                names.append(text_name)
                parents.append(index)
    return np.array(names, np.uint64), np.array(parents, np.intp)


@lru_cache(maxsize=4096)
def _hash_name(tag: str, *attributes: str) -> int:
    return xxh3_64_intdigest(" ".join((tag, *sorted(attributes))).encode())


def _hash_context(
    names: Hashes, parents: Nodes, distance: int, gather: Callable[[Hashes, Nodes], Hashes]
) -> Hashes:
    """Return a hash of the nodes within `distance` of each node, in the direction of `gather`.

    It uses repeated doubling: the nodes within a + b are those within a, and those within b of
    the nodes at exactly a.
    """
    adjacent = gather(names, parents)
    context, ancestors = adjacent, parents
    for bit in f"{min(distance, _UNBOUNDED_DISTANCE):b}"[1:]:
        context, ancestors = _combine(context, gather(context, ancestors)), ancestors[ancestors]
        if bit == "1":
            context, ancestors = _combine(context, gather(adjacent, ancestors)), parents[ancestors]
    return context


def _gather_ancestors(hashes: Hashes, ancestors: Nodes) -> Hashes:
    return hashes[ancestors]


def _gather_descendants(hashes: Hashes, ancestors: Nodes) -> Hashes:
    """Return for each node a hash of the sequence of nodes that have it in `ancestors`."""
    # In breadth-first order, the descendants of one node at one depth are contiguous.
    positions = np.arange(len(ancestors)) - np.searchsorted(ancestors, ancestors)
    sums = np.zeros_like(hashes)
    np.add.at(sums, ancestors, _combine(hashes, positions.astype(np.uint64)))
    return sums


def _combine(first: Hashes, second: Hashes) -> Hashes:
    """Return a hash of each ordered pair. The constants are those of SplitMix64."""
    mixed: Hashes = (first ^ (first >> 30)) * 0xBF58476D1CE4E5B9 + second + 0x9E3779B97F4A7C15
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB
    mixed ^= mixed >> 31
    return mixed
