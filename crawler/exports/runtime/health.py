"""Measure how well a spider's selectors still fit the site."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# Below this fraction of its pages, a template or a required field counts as broken.
_MIN_HEALTHY_FRACTION = 0.5
# Fewer pages than this may be exceptions.
_MIN_EVIDENCE_COUNT = 3


class CoverageMonitor:
    """Counts recognized pages and extracted values, by template name."""

    def __init__(self) -> None:
        self.item_count = 0
        self._expected_counts = Counter[str]()
        self._unrecognized_counts = Counter[str]()
        # By "template/field" or "template/group/column".
        self._attempt_counts = Counter[str]()
        self._value_counts = Counter[str]()
        self._required_paths: set[str] = set()

    def record_recognition(self, expected_template: str, has_item: bool) -> None:
        """Record a page whose URL has the shape of the pages of `expected_template`."""
        self._expected_counts[expected_template] += 1
        self._unrecognized_counts[expected_template] += not has_item

    def record_item(self, template: str, spec: Mapping[str, Any], item: Mapping[str, Any]) -> None:
        """Record which fields and columns of the wrapper `spec` have a value in `item`."""
        self.item_count += 1
        self._record_values(template, spec["fields"], item["fields"])
        self._record_values(template, spec["records"], item["records"])
        for group in spec["records"]:
            for row in item["records"][group["name"]]:
                self._record_values(f"{template}/{group['name']}", group["columns"], row)

    def _record_values(self, prefix: str, specs: Sequence[Any], values: Mapping[str, Any]) -> None:
        for spec in specs:
            path = f"{prefix}/{spec['name']}"
            self._attempt_counts[path] += 1
            self._value_counts[path] += bool(values[spec["name"]])
            if spec["required"]:
                self._required_paths.add(path)

    def compute_coverage(self) -> dict[str, float]:
        """Return the fraction of pages, or of rows, in which each field has a value."""
        counts = self._attempt_counts.items()
        return {path: round(self._value_counts[path] / count, 3) for path, count in counts}

    def find_failures(self) -> Iterator[str]:
        """Yield a message for each template and each required field that is broken."""
        for template, page_count in self._expected_counts.items():
            unrecognized_count = self._unrecognized_counts[template]
            if _is_broken(page_count - unrecognized_count, page_count):
                yield f"{unrecognized_count} of {page_count} {template} pages are not recognized"
        for path in sorted(self._required_paths):
            value_count, attempt_count = self._value_counts[path], self._attempt_counts[path]
            if _is_broken(value_count, attempt_count):
                yield f"required field {path} has a value {value_count} times in {attempt_count}"


def _is_broken(success_count: int, total_count: int) -> bool:
    is_mostly_failing = success_count < _MIN_HEALTHY_FRACTION * total_count
    return is_mostly_failing and total_count - success_count >= _MIN_EVIDENCE_COUNT
