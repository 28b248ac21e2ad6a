"""A few regular expressions for each cluster's URLs, measured on all URLs of the site."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from clustering.arrays import Indices, Mask
from clustering.features.page_signals import WORD
from clustering.results import UrlPattern
from clustering.url_patterns import UrlPattern as UrlShape
from clustering.url_patterns import get_query_keys, infer_url_pattern, split_path_and_query

MIN_PATTERN_ACCURACY = 0.9  # below this precision or recall, URLs do not identify a cluster
_MAX_PATTERN_COUNT = 5
_MIN_F1_GAIN = 0.01  # for one more pattern
_SAMPLE_SIZE = 200  # URLs of a cluster
# A shape below this precision is refined, within the following limits on the search.
_TARGET_PRECISION = 0.99
_MAX_REFINEMENT_DEPTH = 3
_MAX_SUBSET_COUNT = 6
_MAX_SHAPE_COUNT = 24
_DIGITS = re.compile(r"\d+")


class UrlIndex:
    """A site's URLs, sorted by path so that a pattern runs only on those with its prefix."""

    def __init__(self, urls: Sequence[str]) -> None:
        self.urls = urls
        paths = ["/".join(split_path_and_query(url)[0]) for url in urls]
        self._order = np.array(sorted(range(len(urls)), key=paths.__getitem__), np.intp)
        self._paths = [paths[page] for page in self._order.tolist()]
        self._matches: dict[str, Indices] = {}

    def find_matches(self, shape: UrlShape) -> Indices:
        """Return the indices of the URLs that `shape` matches."""
        if shape.regex not in self._matches:
            start = bisect_left(self._paths, shape.literal_prefix)
            end = bisect_left(self._paths, shape.literal_prefix + "\U0010ffff")
            search, urls = re.compile(shape.regex).search, self.urls
            matches = [page for page in self._order[start:end].tolist() if search(urls[page])]
            self._matches[shape.regex] = np.array(matches, np.int32)
        return self._matches[shape.regex]


def find_url_patterns(index: UrlIndex, group: Indices) -> tuple[tuple[UrlPattern, ...], Indices]:
    """Return the patterns that greedily maximize F1 on `group`, and all pages that they match."""
    is_member = np.zeros(len(index.urls), bool)
    is_member[group] = True
    urls = sorted(url for page in group.tolist() if "://" in (url := index.urls[page]))
    matches_by_shape = _propose_shapes(index, is_member, urls[:: len(urls) // _SAMPLE_SIZE + 1])
    is_matched = np.zeros(len(index.urls), bool)
    patterns: list[UrlPattern] = []
    true_count = match_count = 0

    def compute_f1_with(shape: UrlShape) -> float:
        added = matches_by_shape[shape][~is_matched[matches_by_shape[shape]]]
        total = match_count + len(added) + len(group)
        return float(2 * (true_count + is_member[added].sum()) / total)

    while matches_by_shape and len(patterns) < _MAX_PATTERN_COUNT:
        best = max(matches_by_shape, key=compute_f1_with)
        current_f1 = 2 * true_count / (match_count + len(group))
        if patterns and compute_f1_with(best) < current_f1 + _MIN_F1_GAIN:
            break
        matches = matches_by_shape.pop(best)
        member_count = int(is_member[matches].sum())
        precision, recall = member_count / len(matches), member_count / len(group)
        patterns.append(UrlPattern(best.regex, best.text, precision, recall))
        is_matched[matches] = True
        true_count, match_count = int(is_matched[group].sum()), int(is_matched.sum())
    return tuple(sorted(patterns, key=lambda pattern: -pattern.recall)), np.flatnonzero(is_matched)


def _propose_shapes(index: UrlIndex, is_member: Mask, urls: list[str]) -> dict[UrlShape, Indices]:
    """Return the matches of the shape of `urls` and, while imprecise, of their subsets' shapes."""
    matches_by_shape: dict[UrlShape, Indices] = {}
    queue = [(urls, 0)] if urls else []
    for subset, depth in queue:
        shape = infer_url_pattern(subset)
        if shape in matches_by_shape or not len(matches := index.find_matches(shape)):
            continue
        matches_by_shape[shape] = matches
        if len(matches_by_shape) == _MAX_SHAPE_COUNT:
            break
        if depth < _MAX_REFINEMENT_DEPTH and is_member[matches].mean() < _TARGET_PRECISION:
            queue += [(smaller, depth + 1) for smaller in _iter_subsets(subset)]
    return matches_by_shape


def _iter_subsets(urls: list[str]) -> Iterator[list[str]]:
    """Yield large subsets of `urls` that share one layout key, and those that share a word key."""
    for iter_keys in _iter_layout_keys, _iter_word_keys:
        for keys in zip(*map(iter_keys, urls), strict=False):
            counts = Counter(keys).most_common(_MAX_SUBSET_COUNT)
            frequent = {key: count for key, count in counts if count > 1}
            if frequent and counts[0][1] < len(urls) <= 2 * sum(frequent.values()):
                for frequent_key in frequent:
                    yield [url for url, key in zip(urls, keys, strict=True) if key == frequent_key]
                break


def _iter_layout_keys(url: str) -> Iterator[Hashable]:
    segments, query = split_path_and_query(url)
    yield len(segments)
    yield get_query_keys(query)
    yield from (_DIGITS.sub("0", part) for part in (*segments, *query.split("&")))


def _iter_word_keys(url: str) -> Iterator[Hashable]:
    segments, query = split_path_and_query(url)
    words = tuple(WORD.findall(f"{segments[-1]} {query}"))
    yield tuple(segments[-2:-1])
    yield from (words[:1], words[:2], words[-1:], words[-2:])
