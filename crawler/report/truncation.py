"""Truncate a page for a preview: a few of each repeated element, and the start of each text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from lxml import etree

from clustering.dom.parser import Element
from clustering.dom.tags import BLOCK_TAGS, CELL_TAGS
from clustering.dom.visibility import is_non_text

# The characters that an element costs, even without text.
_ELEMENT_COST = 4
# Text beside a required element is its label, and is shown even if the budget is spent.
_LABEL_LENGTH = 40
_MAX_ATTRIBUTE_LENGTH = 80
_MAX_CELL_COUNT = 24
_RETAINED_END_COUNT = 500
_find_wide_parents = etree.XPath(f"descendant-or-self::*[*[{4 * _RETAINED_END_COUNT}]]")
_SPACES = re.compile(r"\s+")


@dataclass
class _Budget:
    characters: int
    is_preformatted: bool = False


@dataclass
class _StackFrame:
    """An element whose children are being visited."""

    element: Element
    children: Iterator[Element]
    budget: _Budget
    sibling_counts: Counter[object] = field(default_factory=Counter)
    placeholder: Element | None = None  # replaces the latest omitted children
    omitted_count: int = 0


def truncate_tree(
    body: Element,
    budgets: Mapping[Element, int],
    required: Iterable[Element],
    max_repeat_count: int,
) -> list[Element]:
    """Truncate `body` in place, and return the placeholder elements for what was omitted.

    `budgets` limits the characters inside some elements, including `body`. The `required` elements
    are always kept, as are the first `max_repeat_count` of similar siblings.
    """
    return _Truncator(budgets, collect_ancestors_or_self(required), max_repeat_count).truncate(body)


@contextmanager
def hide_excess_siblings(body: Element) -> Iterator[None]:
    """Temporarily remove the middle of each very long sibling sequence under `body`."""
    middle = slice(_RETAINED_END_COUNT, -_RETAINED_END_COUNT)
    hidden = [(parent, parent[middle]) for parent in _find_wide_parents(body)]
    for parent, _ in hidden:
        del parent[middle]
    yield
    for parent, children in hidden:
        parent[_RETAINED_END_COUNT:_RETAINED_END_COUNT] = children


def collect_ancestors_or_self(elements: Iterable[Element]) -> set[Element]:
    """Return `elements` and all of their ancestors."""
    result: set[Element] = set()
    for element in elements:
        node: Element | None = element
        while node is not None and node not in result:
            result.add(node)
            node = node.getparent()
    return result


@dataclass
class _Truncator:
    budgets: Mapping[Element, int]
    retained: set[Element]
    max_repeat_count: int
    placeholders: list[Element] = field(default_factory=list)
    is_after_ellipsis: bool = False  # no text follows the latest ellipsis yet

    def truncate(self, body: Element) -> list[Element]:
        stack = [self._enter(body, _Budget(self.budgets[body]))]
        while stack:
            parent = stack[-1]
            child = next(parent.children, None)
            if child is None:
                stack.pop()
                parent.element.tail = self._truncate_text(
                    parent.element.tail, (stack or [parent])[-1].budget
                )
            elif not isinstance(child.tag, str) or is_non_text(child, child.tag):
                if parent.budget.characters > 0 or child.getnext() in self.retained:
                    child.tail = self._truncate_text(child.tail, parent.budget)
                else:
                    child.tail = None
            else:
                is_surplus = self._is_surplus(child, parent)
                has_budget = parent.budget.characters > 0 or child.tag in CELL_TAGS
                if (
                    child in self.retained
                    or self._is_label(child)
                    or (has_budget and not is_surplus)
                ):
                    parent.placeholder, parent.omitted_count = None, 0
                    stack.append(self._enter(child, self._get_budget(child, parent.budget)))
                else:
                    self._omit(child, parent, is_surplus)
        return self.placeholders

    def _enter(self, element: Element, budget: _Budget) -> _StackFrame:
        element.text = self._truncate_text(element.text, budget)
        for name, value in element.items():
            if len(value) > _MAX_ATTRIBUTE_LENGTH and name.isascii() and name.isalpha():
                element.set(name, _replace_control_characters(value[:_MAX_ATTRIBUTE_LENGTH]))
        return _StackFrame(element, iter(list(element)), budget)

    def _get_budget(self, element: Element, outer: _Budget) -> _Budget:
        outer.characters -= _ELEMENT_COST
        if element in self.budgets:
            outer.characters -= _LABEL_LENGTH
            return _Budget(self.budgets[element], outer.is_preformatted or element.tag == "pre")
        if element.tag == "pre":
            outer.characters //= 2
            return _Budget(outer.characters, is_preformatted=True)
        if outer.characters < _LABEL_LENGTH and self._is_label(element):
            return _Budget(_LABEL_LENGTH)
        return outer

    def _is_surplus(self, child: Element, parent: _StackFrame) -> bool:
        """Count `child` among its similar siblings, and return whether it exceeds the limit."""
        tag = child.tag
        if tag not in BLOCK_TAGS or tag == "p":
            return False
        classes = "" if tag in ("tr", "li", "td") else child.get("class", "")
        parent.sibling_counts[signature := (tag, classes.partition(" ")[0])] += 1
        return parent.sibling_counts[signature] > (
            _MAX_CELL_COUNT if tag in CELL_TAGS else self.max_repeat_count
        )

    def _is_label(self, element: Element) -> bool:
        is_inline = element.tag not in BLOCK_TAGS or element.tag in ("td", "th", "dt")
        return is_inline and element.getnext() in self.retained

    def _omit(self, child: Element, parent: _StackFrame, is_surplus: bool) -> None:
        parent.omitted_count += is_surplus or child.tag in ("tr", "li")
        if parent.placeholder is None and (parent.omitted_count or not self.is_after_ellipsis):
            parent.placeholder = etree.Element("tr" if child.tag == "tr" else "span")
            if child.tag == "tr":
                etree.SubElement(parent.placeholder, "td", colspan=str(_MAX_CELL_COUNT))
            child.addprevious(parent.placeholder)
            self.placeholders.append(parent.placeholder)
        if parent.placeholder is not None:
            label = parent.placeholder[0] if len(parent.placeholder) else parent.placeholder
            label.text = f"+{parent.omitted_count:,} more" if parent.omitted_count else "…"
        self.is_after_ellipsis = True
        parent.element.remove(child)

    def _truncate_text(self, text: str | None, budget: _Budget) -> str | None:
        if not text:
            return None
        if not budget.is_preformatted:
            text = _SPACES.sub(" ", text)
            if text == " ":
                return text
        max_length = max(budget.characters, _LABEL_LENGTH)
        budget.characters -= len(text)
        self.is_after_ellipsis = len(text) > max_length
        if self.is_after_ellipsis:
            text = (text[:max_length].rpartition(" ")[0] or text[:max_length]) + "… "
        return _replace_control_characters(text)


def _replace_control_characters(text: str) -> str:
    """Return `text` without the control characters that lxml parses but refuses to assign."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)
