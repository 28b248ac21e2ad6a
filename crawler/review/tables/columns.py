"""The sort order of a column's values, and the values that are unlike the rest of it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from math import log, log1p

from clustering.values.formats import infer_format
from clustering.values.parser import parse_value
from clustering.values.types import FieldType

SortKey = tuple[int, float, str]  # the kind of value, its number, and its text

_NUMBER, _DATE, _TEXT = range(3)
_FORMAT_SAMPLE_SIZE = 2000
_MIN_VALUE_COUNT = 8  # fewer values establish no majority
_MIN_MAJORITY_FRACTION = 0.85
_MAX_RARE_FRACTION = 0.05
# An outlier is this many interquartile ranges beyond a quartile, on a logarithmic scale.
_OUTLIER_RANGE_COUNT = 2
_MIN_LOG_RANGE = log(2.5)  # so that nearly constant values do not make every other one an outlier
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_WORDS, _DIGITS = re.compile(r"[^\W\d]+(?:[ '’-][^\W\d]+)*"), re.compile(r"\d+(?:[.,]\d+)*")


def compute_sort_keys(values: Sequence[str], field_type: FieldType) -> list[SortKey]:
    """Return a key for each of `values`. Numbers, prices and dates are compared by value.

    >>> values = ["1.200,00 €", "on request", "95,50 €"]
    >>> [value for _, value in sorted(zip(compute_sort_keys(values, "price"), values))]
    ['95,50 €', '1.200,00 €', 'on request']
    """
    if field_type not in ("number", "price", "date"):
        return [(_TEXT, 0, value.casefold()) for value in values]
    value_format = infer_format(values[:: len(values) // _FORMAT_SAMPLE_SIZE + 1])

    @cache
    def compute_key(value: str) -> SortKey:
        if field_type == "date" and _ISO_DATE.match(value):
            return _DATE, 0, value
        parsed = parse_value(value, field_type, value_format)
        parsed = parsed["amount"] if isinstance(parsed, dict) else parsed
        if isinstance(parsed, int | float):
            return _NUMBER, parsed, ""
        return (_DATE, 0, parsed) if parsed != value else (_TEXT, 0, value.casefold())

    return list(map(compute_key, values))


def find_unusual_values(
    values: Sequence[str], lengths: Sequence[int], keys: Sequence[SortKey]
) -> dict[int, str]:
    """Return the index of each unusual one of the non-empty `values`, with the reason.

    `values` may be truncated. `lengths` are their full lengths, and `keys` their sort keys.

    >>> values = [*(f"£{n}" for n in range(10, 30)), "£99999", "Call us"]
    >>> find_unusual_values(values, list(map(len, values)), compute_sort_keys(values, "price"))
    {20: 'much larger than the others', 21: 'another format than the others'}
    """
    if len(values) < _MIN_VALUE_COUNT:
        return {}
    numbers = {index: key[1] for index, key in enumerate(keys) if key[0] == _NUMBER}
    if len(numbers) >= _MIN_MAJORITY_FRACTION * len(values):
        reasons = _find_outliers(numbers, "much smaller", "much larger")
    else:
        reasons = _find_outliers(dict(enumerate(lengths)), "much shorter", "much longer")
    formats = [
        _describe_format(value) if key[0] == _TEXT else key[0]
        for value, key in zip(values, keys, strict=True)
    ]
    counts = Counter(formats)
    if max(counts.values()) >= _MIN_MAJORITY_FRACTION * len(values):
        max_count = max(_MAX_RARE_FRACTION * len(values), 1)
        rare = (index for index, name in enumerate(formats) if counts[name] <= max_count)
        reasons |= dict.fromkeys(rare, "another format")
    return {index: f"{reason} than the others" for index, reason in sorted(reasons.items())}


def _describe_format(value: str) -> str:
    """Return `value` with each phrase as `a` and each number as `9`. All URLs have one format."""
    return "url" if value.startswith("http") else _DIGITS.sub("9", _WORDS.sub("a", value))


def _find_outliers(
    numbers: Mapping[int, float], low_reason: str, high_reason: str
) -> dict[int, str]:
    logarithms = {index: log1p(max(number, 0)) for index, number in numbers.items()}
    ordered = sorted(logarithms.values())
    low, high = ordered[len(ordered) // 4], ordered[3 * len(ordered) // 4]
    margin = _OUTLIER_RANGE_COUNT * max(high - low, _MIN_LOG_RANGE)
    return {
        index: low_reason if value < low else high_reason
        for index, value in logarithms.items()
        if not low - margin <= value <= high + margin
    }
