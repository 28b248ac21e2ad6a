"""Find elements whose inner markup is part of one value: cents, footnotes, ruby, sort keys."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from clustering.runtime.text import BLOCK_TAGS, get_visible_text, is_hidden
from clustering.values.detection import detect_type

_MAX_ELEMENTS, _MAX_ANNOTATED_ELEMENTS = 6, 60
_TWO_DIGITS = re.compile(r"\s*[.,]?\d\d\D{0,4}")
_SUPERSCRIPT_NUMBER = re.compile(r"\d[⁰¹²³⁴-⁹]")
_NUMBER = re.compile(r"\d+(?:[.,' ]\d+)*")
_SEPARATE_VALUE_TAGS = BLOCK_TAGS | {"a", "img", "td", "th", "del", "s", "strike"}


def find_atomic_elements(root: Any) -> dict[Any, str]:
    """Return the elements under `root` that are read as a single text, each with that text."""
    return {element: get_visible_text(element) for element in _iter_atomic_elements(root)}


def _iter_atomic_elements(root: Any) -> Iterator[Any]:
    for element in root.iter("ruby", "sup", "small", "span"):
        parent = element.getparent()
        if element.tag == "ruby":
            is_atomic = _is_inline(parent, _MAX_ANNOTATED_ELEMENTS)
        elif element.tag == "sup" or _TWO_DIGITS.fullmatch(element.text or ""):
            is_atomic = _is_inline(parent, _MAX_ELEMENTS) and _is_split_number(parent, element)
        else:
            is_atomic = False
        if is_atomic or (parent.tag == "td" and _is_sort_key(element, parent)):
            yield parent


def _is_inline(element: Any, max_descendants: int) -> bool:
    descendants = list(islice(element.iterdescendants("*"), max_descendants + 1))
    return len(descendants) <= max_descendants and not any(
        node.tag in _SEPARATE_VALUE_TAGS or node.get("itemprop") for node in descendants
    )


def _is_split_number(parent: Any, part: Any) -> bool:
    """Return whether `part` holds only the end of the one number in `parent`."""
    text = get_visible_text(parent)
    numbers = _NUMBER.findall(text)
    if len(numbers) != 1 or numbers[0] in (part.text or ""):
        return False
    is_fraction = re.search(r"\d[.,]\d\d$", numbers[0]) and detect_type([text]) == "price"
    return bool(is_fraction or _SUPERSCRIPT_NUMBER.search(text))


def _is_sort_key(element: Any, cell: Any) -> bool:
    is_leaf = not len(element) and bool(element.text)
    return is_leaf and is_hidden(element) and _is_inline(cell, _MAX_ELEMENTS)
