"""Match extracted fields with the labelled fields of a corpus set."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

FieldKey = tuple[str, ...]  # a cluster and a field, or a cluster, a record group and a column
ExtractedValues = Mapping[str, Mapping[FieldKey, str]]  # by URL
ExpectedValues = Mapping[str, set[str]]  # one labelled field's accepted values, by URL


def _normalize_value(value: object) -> str:
    return " ".join(str(value).split()).strip(" :,;-|")


def collect_first_values(item: Mapping[str, Any]) -> dict[FieldKey, str]:
    """Return the first value of each field of `item`, and of each column of a group's first row."""
    cluster = item["cluster"]
    values: dict[FieldKey, Any] = {(cluster, name): v for name, v in item["fields"].items()}
    for group, rows in item["records"].items():
        values |= {(cluster, group, name): v for row in rows[:1] for name, v in row.items()}
    return {k: _normalize_value(v[0] if isinstance(v, list) else v) for k, v in values.items() if v}


def collect_expected_values(gold: Mapping[str, Mapping[str, Any]]) -> dict[str, ExpectedValues]:
    """Return the fields of `gold` that vary. A label that most values start with is optional."""
    fields: dict[str, dict[str, list[str]]] = {}
    for url, row in gold.items():
        for name, values in row.get("fields", {}).items():
            fields.setdefault(name, {})[url] = values
    result: dict[str, ExpectedValues] = {}
    for name, pages in fields.items():
        counts = Counter(v[: v.find(":") + 1] for values in pages.values() for v in set(values))
        prefixes = ["", *(prefix for prefix, count in counts.items() if count > len(pages) / 2)]
        if len({values[0] for values in pages.values() if values}) > 1:
            result[name] = {
                url: {
                    _normalize_value(v.removeprefix(prefix)) for v in values for prefix in prefixes
                }
                for url, values in pages.items()
            }
    return result


def find_best_match(expected: ExpectedValues, extracted: ExtractedValues) -> tuple[float, FieldKey]:
    """Return the highest F1 over pages of any field in `extracted`, and that field's key."""
    extracted_counts = Counter(key for url in expected for key in extracted.get(url, ()))
    correct_counts = Counter(
        key
        for url, accepted in expected.items()
        for key, value in extracted.get(url, {}).items()
        if value in accepted
    )
    expected_count = sum(map(bool, expected.values()))
    scores = (
        (2 * correct_counts[k] / (n + expected_count), k) for k, n in extracted_counts.items()
    )
    return max(scores, default=(0.0, ()))
