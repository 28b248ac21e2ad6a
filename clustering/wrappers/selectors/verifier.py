"""Run selectors on the sample, and compare their matches with the expected nodes."""

from collections.abc import Collection
from typing import Any

from clustering.runtime.document import compile_xpath
from clustering.wrappers.sample.counting import take_sample
from clustering.wrappers.sample.nodes import PAIR, TEXT, Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import Step

# The error of a selector whose first match is correct, but which also matches in nested rows.
PARTIAL_ERROR = 0.5
_MIN_ROW_SIZE = 9
_MAX_RESPONSIVE_COPIES = 3  # a page may repeat a value for each screen size

Case = tuple[Node, list[Node]]  # a page root or a row, and the nodes expected in it


class SelectorVerifier:
    def __init__(
        self, sample: Sample, cases: list[Case], outer_rows: Collection[Node] | None
    ) -> None:
        """`outer_rows` are the rows that contain other rows, or None if the scopes are pages."""
        self._sample, self._cases, self._outer_rows = sample, cases, outer_rows
        self._quick_cases = take_sample([case for case in cases if case[1]], 3)
        self._expects_text = bool(cases[0][1][0].char_count)
        self._expects_rows = outer_rows is None and any(
            len(nodes) > PAIR and nodes[0].size >= _MIN_ROW_SIZE for _, nodes in self._quick_cases
        )

    def count_errors(self, path: Step, limit: float) -> float:
        """Return the number of cases in which `path` is wrong, counted up to `limit`."""
        errors, partial_error = 0, 0.0
        for index, case in enumerate(self._cases):
            error = self._check_case(path, case)
            errors, partial_error = errors + int(error), max(partial_error, error % 1)
            if errors + partial_error >= limit:
                # The case that rejected this path is likely to reject the next one at once.
                self._cases.insert(0, self._cases.pop(index))
                break
        return errors + partial_error

    def is_promising(self, path: Step) -> bool:
        """Return whether `path` is correct in one of a few cases."""
        return any(self._check_case(path, case) < 1 for case in self._quick_cases[:2])

    def _check_case(self, path: Step, case: Case) -> float:
        scope, nodes = case
        if self._outer_rows is None:
            matches = self._sample.select_cached(scope.page_index, path.xpath)
        else:
            matches = compile_xpath(path.xpath)(scope.element)
        if not nodes:
            # Named rows on a page with another layout are still rows.
            may_match = self._expects_rows and any(step.is_semantic for _, step in path.parts[-3:])
            return not may_match and any(map(self._has_value, matches))
        if nodes[0].tag == TEXT:
            texts = [" ".join(text.split()) for text in matches]
            is_repeated = len(nodes) == 1 and set(texts) == {nodes[0].text}
            return not is_repeated and texts != [node.text for node in nodes]
        expected = [node.element for node in nodes]
        if matches == expected or (len(nodes) == 1 and self._are_copies(matches, nodes[0])):
            return 0
        if scope in (self._outer_rows or ()) and matches[: len(expected)] == expected[:1]:
            return PARTIAL_ERROR
        if len(matches) > len(expected) > 1:
            members = set(expected)
            return [m for m in matches if m in members or self._has_value(m)] != expected
        return 1

    def _are_copies(self, matches: list[Any], node: Node) -> bool:
        if (
            not 1 < len(matches) <= _MAX_RESPONSIVE_COPIES
            or self._expects_rows
            or not node.text_count
        ):
            return False
        copies = map(self._sample.nodes_by_element.get, matches)
        return matches[0] is node.element and all(c and c.digest == node.digest for c in copies)

    def _has_value(self, match: Any) -> bool:
        """Return False for an empty `match` where text is expected, which does no harm."""
        if isinstance(match, str):
            return bool(match.strip())
        node = self._sample.nodes_by_element.get(match)
        return node is None or bool(node.char_count) or not self._expects_text
