"""Subsampling, grouping and majority votes, which make the heuristics tolerate outliers."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# Levels of agreement. A higher one rejects more false patterns and tolerates fewer outliers.
NEARLY_ALL, LARGE_MAJORITY, CLEAR_MAJORITY, SIMPLE_MAJORITY = 0.9, 0.8, 0.7, 0.6
_GOLDEN_RATIO_CONJUGATE = 0.618034


def take_sample(items: Sequence[Item], count: int = 6) -> Sequence[Item]:
    """Return about `count` of `items`, in order. A fixed stride would hit one column of a grid."""
    if len(items) <= count:
        return items
    indices = {int(n * _GOLDEN_RATIO_CONJUGATE % 1 * len(items)) for n in range(count)}
    return [items[index] for index in sorted(indices)]


def group_by(items: Iterable[Item], get_key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return `items` grouped by `get_key`, in order of first occurrence."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(get_key(item), []).append(item)
    return groups


def find_majority_value(values: Iterable[Item], min_fraction: float = NEARLY_ALL) -> Item | None:
    """Return the most frequent of `values`, or None if its frequency is below `min_fraction`.

    >>> find_majority_value("aab", 0.6), find_majority_value("aab", 0.7)
    ('a', None)
    """
    items = list(values)
    if not items:
        return None
    value, count = items[0], items.count(items[0])
    if 2 * count <= len(items):  # usually the first value wins, and no `Counter` is needed
        value, count = Counter(items).most_common(1)[0]
    return value if count >= min_fraction * len(items) else None


def has_majority_value(values: Iterable[object]) -> bool:
    """Return whether nearly all `values` are equal and not empty."""
    return bool(find_majority_value(values))


def is_mostly_true(flags: Iterable[object]) -> bool:
    """Return whether more than half of `flags` are true."""
    votes = list(map(bool, flags))
    return sum(votes) > len(votes) / 2
