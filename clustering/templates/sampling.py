"""Bound the work on a large site with a sample that retains its rare templates.

An initial sample is drawn by URL hash, and every other page is compared with it. The most distant
pages join the sample. Each remaining page is represented by its nearest sampled page.
"""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from clustering.arrays import Floats, Indices, hash_strings
from clustering.features.matrices import build_site_matrices
from clustering.features.vectors import RecordVectorizer
from clustering.hierarchy import assign_leaves, compute_similarities, find_distinct_rows

# Building the matrices takes about four times the size of the records in memory.
MAX_SAMPLE_BYTES = 150 * 2**20
# Fractions of that budget. They sum to less than 1 because a sample is processed twice.
_INITIAL_SAMPLE_FRACTION = 0.3
_OUTLIER_FRACTION = 0.15
_MIN_OUTLIER_DISTANCE = 0.05
_MAX_REPRESENTATIVE_COUNT = 3000
_MAX_BATCH_SIZE = 4000
_MAX_BATCH_BYTES = 16 * 2**20
_PAGE_OVERHEAD_BYTES = 500


@dataclass(frozen=True)
class Sample:
    """The sampled pages, in an order that does not depend on the input order."""

    pages: Indices  # for each row
    records: deque[bytes]
    row_of: Indices  # for each page of the site: its row, or its representative's

    def drain_records(self) -> Iterator[bytes]:
        """Yield and remove each record, so that its memory is released early."""
        while self.records:
            yield self.records.popleft()


class _BoundedHeap:
    """The records with the lowest keys that fit a byte budget, for any insertion order."""

    def __init__(self, budget: float) -> None:
        self._free_bytes = budget
        self._heap: list[tuple[float, int, bytes]] = []
        self._lowest_evicted_key = float("inf")

    def push(self, key: float, page: int, record: bytes) -> None:
        if key < self._lowest_evicted_key:
            heapq.heappush(self._heap, (-key, page, record))
            self.reduce_budget(len(record) + _PAGE_OVERHEAD_BYTES)

    def reduce_budget(self, byte_count: float) -> None:
        self._free_bytes -= byte_count
        while self._free_bytes < 0 and len(self._heap) > 1:
            negated_key, _, record = heapq.heappop(self._heap)
            self._lowest_evicted_key = -negated_key
            self._free_bytes += len(record) + _PAGE_OVERHEAD_BYTES

    def get_records(self) -> dict[int, bytes]:
        return {page: record for _, page, record in self._heap}


def draw_sample(
    features: Sequence[bytes], urls: Sequence[str], budget: int = MAX_SAMPLE_BYTES
) -> Sample:
    """Return all pages if `features` fit in `budget` bytes, else a sample from two passes."""
    hashes = hash_strings(urls)
    initial = _BoundedHeap(budget)
    for page, record in enumerate(features):
        if not urls[page]:
            hashes[page] = xxh3_64_intdigest(record)
        initial.push(int(hashes[page]), page, record)
    sampled = initial.get_records()
    representative_of = np.arange(len(urls))
    if len(sampled) < len(urls):
        initial.reduce_budget(budget * (1 - _INITIAL_SAMPLE_FRACTION))
        sampled = initial.get_records()
        outliers = _BoundedHeap(budget * _OUTLIER_FRACTION)
        for batch, nearest, distances in _compare_with_sample(features, urls, sampled):
            representative_of[list(batch)] = nearest
            for (page, record), distance in zip(batch.items(), distances.tolist(), strict=True):
                if distance > _MIN_OUTLIER_DISTANCE:
                    # The key orders by descending distance, then by hash.
                    outliers.push(int(-distance * 2**24) * 2**64 + int(hashes[page]), page, record)
        sampled |= outliers.get_records()
    pages = _sort_pages(sampled, urls)
    representative_of[pages] = pages
    row_of = np.zeros(len(urls), np.intp)
    row_of[pages] = np.arange(len(pages))
    records = deque(sampled[page] for page in pages)
    return Sample(np.array(pages), records, row_of[representative_of])


def _sort_pages(records: dict[int, bytes], urls: Sequence[str]) -> list[int]:
    return sorted(records, key=lambda page: (urls[page], records[page]))


def _compare_with_sample(
    features: Sequence[bytes], urls: Sequence[str], sampled: dict[int, bytes]
) -> Iterator[tuple[dict[int, bytes], Indices, Floats]]:
    """Yield batches of the pages not in `sampled`, with each one's nearest page and distance."""
    pages = _sort_pages(sampled, urls)
    site = build_site_matrices((sampled[page] for page in pages), [urls[page] for page in pages])
    vectorizer, vectors = RecordVectorizer.fit_transform(site)
    del site
    rows = np.unique(assign_leaves(vectors, _MAX_REPRESENTATIVE_COUNT)[0], return_index=True)[1]
    representatives, reference_vectors = np.array(pages)[rows], vectors[rows]
    del vectors
    for batch in _iter_unsampled_batches(features, sampled):
        batch_vectors = vectorizer.transform(batch.values(), [urls[page] for page in batch])
        nearest, distances = _find_nearest_rows(batch_vectors, reference_vectors)
        yield batch, representatives[nearest], distances


def _iter_unsampled_batches(
    features: Sequence[bytes], sampled: dict[int, bytes]
) -> Iterator[dict[int, bytes]]:
    batch, byte_count = {}, 0
    for page, record in enumerate(features):
        if page not in sampled:
            batch[page], byte_count = record, byte_count + len(record)
        if len(batch) == _MAX_BATCH_SIZE or byte_count > _MAX_BATCH_BYTES:
            yield batch
            batch, byte_count = {}, 0
    if batch:
        yield batch


def _find_nearest_rows(
    rows: sparse.csr_array, references: sparse.csr_array
) -> tuple[Indices, Floats]:
    """Return for each of `rows` the nearest row of `references`, and its cosine distance."""
    first_rows, inverse = find_distinct_rows(rows)
    rows = rows[first_rows]
    products = compute_similarities(rows, references) / np.sqrt(references.power(2).sum(axis=1))
    distances = 1 - products.max(axis=1) / np.sqrt(rows.power(2).sum(axis=1))
    return products.argmax(axis=1)[inverse], distances[inverse]
