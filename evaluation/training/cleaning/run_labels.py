"""Derive a label for each text run of a page from the page's expected text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluation.cleaning.overlap import split_words

_SHINGLE_LENGTH = 4
# A run with less of its words in matching shingles than this is probably not expected at all.
_MIN_COVERAGE = 0.2
_MAJORITY = 0.5
# How runs are ranked when they compete for the same expected words.
_WHOLE_LINE_CONFIDENCE, _NEIGHBOR_PRIORITY, _LENGTH_PRIORITY = 0.8, 0.3, 0.05
_NEIGHBOR_WINDOW = np.array([1, 2, 4, 0, 4, 2, 1]) / 14


def label_runs(texts: Sequence[str], expected_text: str) -> NDArray[np.float64]:
    """Return, for each of `texts`, the fraction of its words that `expected_text` contains.

    Each expected word is given to one run only, so of two copies the one amid content gets it.
    """
    runs = [split_words(text) for text in texts]
    expected_words = split_words(expected_text)
    expected_lines = {tuple(split_words(line)) for line in expected_text.splitlines()}
    coverage = _compute_shingle_coverage(runs, expected_words)
    is_line = np.array([tuple(words) in expected_lines for words in runs])
    half_window = len(_NEIGHBOR_WINDOW) // 2
    support = np.convolve(coverage, _NEIGHBOR_WINDOW)[half_window:-half_window]
    confidence = np.maximum(coverage, _WHOLE_LINE_CONFIDENCE * is_line)
    remaining = Counter(expected_words)
    labels = np.zeros(len(runs))
    priority = (
        confidence
        + _NEIGHBOR_PRIORITY * support
        + _LENGTH_PRIORITY * np.log1p([len(words) for words in runs])
    )
    for index in np.argsort(-priority, kind="stable"):
        words = Counter(runs[index])
        if not words:
            labels[index] = support[index]
        elif confidence[index] >= _MIN_COVERAGE or support[index] > _MAJORITY:
            matched = words & remaining
            labels[index] = matched.total() / words.total()
            if labels[index] >= _MAJORITY:
                remaining.subtract(matched)
            else:
                labels[index] = min(labels[index], confidence[index])
    return labels


def _compute_shingle_coverage(runs: list[list[str]], expected: list[str]) -> NDArray[np.float64]:
    """Return the fraction of each run's words that lie in a shingle that `expected` has too."""
    shingles = set(zip(*(expected[offset:] for offset in range(_SHINGLE_LENGTH)), strict=False))
    words = [word for run in runs for word in run]
    page_shingles = zip(*(words[offset:] for offset in range(_SHINGLE_LENGTH)), strict=False)
    starts = [shingle in shingles for shingle in page_shingles] or [False]
    is_covered = np.convolve(starts, np.ones(_SHINGLE_LENGTH)) > 0
    lengths = np.array([len(run) for run in runs])
    sums, ends = np.concatenate(([0], np.cumsum(is_covered))), np.cumsum(lengths)
    return np.asarray((sums[ends] - sums[ends - lengths]) / np.maximum(lengths, 1))
