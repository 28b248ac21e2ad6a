"""Read the text of forum posts, and assign other elements (author, date) to their posts.

A post is identified by its body, because many forums have no element for a whole post: its parts
are sibling table rows, or its replies are nested in it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from clustering.runtime.dates import parse_date
from clustering.runtime.document import Document
from clustering.runtime.text import get_visible_text
from clustering.runtime.value_format import ValueFormat

_SHARED_ANCESTOR = -1
# Class names of what forum software adds to the author's text.
_POST_BOILERPLATE = re.compile(
    r"signature|(?<![a-z])(?:sig|share|social|socials|reactions?|navigation|toolbar)(?![a-z])"
    r"|last-?edit|edit-?(?:reason|note)|expand-?link|quoteexpand",
    re.IGNORECASE,
).search
_SIGNATURE_DELIMITER = re.compile(r"(?m)^_{17,18}$")
_match_post_id = re.compile(
    r"(?:\D*(?:post|comment|message|msg|answer|reply|entry)\D*|[pc]_?)?(\d+)", re.IGNORECASE
).fullmatch
_POST_ID_ATTRIBUTES = ("data-post-id", "data-pid", "data-answerid", "data-questionid", "id", "name")
# The attributes are more precise than the text, which is often relative ("2 days ago").
_POST_DATE_ATTRIBUTES = ("datetime", "content", "title", "data-datestring")
_UNIX_TIME_ATTRIBUTES = ("data-timestamp", "data-time")
_MAX_POST_DATE_LENGTH = 200
_MAX_CONTAINER_LEVELS = 10


class PostLocator:
    """Assigns elements to the posts whose bodies are `bodies`, by their position in the tree."""

    def __init__(self, bodies: Sequence[Any], positions: Mapping[Any, int]) -> None:
        """`positions` gives each element's index in document order, in which `bodies` are."""
        self._bodies = bodies
        self._positions = positions
        self._body_positions = [positions[body] for body in bodies]
        # For each ancestor of a body: its post's index, and how many levels it is above the body.
        self._owners: dict[Any, tuple[int, int]] = {}
        for index, body in enumerate(bodies):
            self._owners[body] = index, 0
            for level, ancestor in enumerate(body.iterancestors(), 1):
                owner = self._owners.get(ancestor)
                if owner and owner[0] == _SHARED_ANCESTOR:
                    break
                self._owners[ancestor] = (_SHARED_ANCESTOR if owner else index), level

    def locate_element(self, element: Any) -> tuple[int, tuple[int, int]] | None:
        """Return the index of the post of `element` and its distance, or None if it has no post.

        An element inside a body has none. One between two posts belongs to the next.
        """
        ancestor = element
        while ancestor is not None and ancestor not in self._owners:
            ancestor = ancestor.getparent()
        if ancestor is None or ancestor is element:
            return None
        index, level = self._owners[ancestor]
        if index != _SHARED_ANCESTOR:
            return (index, (0, level)) if level else None
        position = self._positions[element]
        index = bisect_left(self._body_positions, position)
        if index == len(self._bodies):
            return None
        return index, (1, self._body_positions[index] - position)

    def iter_containers(self, index: int) -> Iterator[Any]:
        """Yield the body of the post at `index` and its ancestors, up to one with its replies."""
        body = self._bodies[index]
        for element in (body, *islice(body.iterancestors(), _MAX_CONTAINER_LEVELS)):
            if index and self._positions[element] < self._body_positions[index - 1]:
                return
            yield element
            if self._owners[element][0] == _SHARED_ANCESTOR:
                return

    def assign_elements(self, elements: Iterable[Any]) -> dict[int, Any]:
        """Return the nearest of `elements` for each post index that has one."""
        nearest: dict[int, tuple[tuple[int, int], Any]] = {}
        for element in elements:
            if location := self.locate_element(element):
                index, distance = location
                if index not in nearest or distance < nearest[index][0]:
                    nearest[index] = distance, element
        return {index: element for index, (_, element) in nearest.items()}


def remove_nested_elements(elements: Sequence[Any]) -> list[Any]:
    """Return those of `elements` that are not inside another one."""
    element_set = set(elements)
    return [element for element in elements if element_set.isdisjoint(element.iterancestors())]


def has_media(element: Any) -> bool:
    """Return whether `element` contains an image or a player, which can be all of a post."""
    return next(element.iter("img", "video", "iframe"), None) is not None


def is_post_boilerplate(element: Any) -> bool:
    """Return whether `element` is a signature, an edit note or a control inside a post's body."""
    return element.tag == "button" or bool(_POST_BOILERPLATE(element.get("class", "")))


def get_post_text(body: Any) -> str:
    """Return the text that the author wrote in `body`, with its quotations."""
    text = get_visible_text(body, lines=True, is_excluded=is_post_boilerplate)
    return _SIGNATURE_DELIMITER.split(text, maxsplit=1)[0].strip()


def parse_post_date(element: Any, value_format: ValueFormat | None = None) -> str | None:
    """Return the absolute date in the attributes or the text of `element`, in ISO 8601."""
    for text in (*map(element.get, _POST_DATE_ATTRIBUTES), get_visible_text(element)):
        if text and (date := parse_date(text[:_MAX_POST_DATE_LENGTH], value_format)):
            return date
    for name in _UNIX_TIME_ATTRIBUTES:
        if match := re.fullmatch(r"(\d{10})(?:\d{3})?", element.get(name, "")):
            return datetime.fromtimestamp(int(match[1]), UTC).isoformat()
    return None


def _find_post_id(elements: Iterable[Any]) -> str | None:
    values = (element.get(name, "") for element in elements for name in _POST_ID_ATTRIBUTES)
    return next((match[1] for match in map(_match_post_id, values) if match), None)


def _read_post_value(column: Mapping[str, Any], source: Mapping[str, Any], element: Any) -> Any:
    if column["type"] == "date":
        return parse_post_date(element, column.get("format"))
    if column["type"] == "identifier":
        return _find_post_id([element])
    text = get_visible_text(element)
    match = re.search(source.get("pattern", "(.*)"), text[:_MAX_POST_DATE_LENGTH])
    return match[1] if match else None


def read_posts(source: Mapping[str, Any], document: Document) -> list[dict[str, Any]]:
    """Return a flat dict for each post whose body the `xpath` of `source` selects.

    Each of its `columns` selects elements in the whole page, which go to their nearest post.
    """
    bodies = [
        body
        for body in remove_nested_elements(document.select(source["xpath"]))
        if any(map(str.strip, body.itertext())) or has_media(body)
    ]
    if not bodies:
        return []
    elements = document.select("//*")
    locator = PostLocator(bodies, dict(zip(elements, range(len(elements)), strict=True)))
    posts: list[dict[str, Any]] = [
        {
            "postId": _find_post_id(locator.iter_containers(index)),
            "text": get_post_text(body),
        }
        for index, body in enumerate(bodies)
    ]
    for column in source.get("columns", ()):
        for column_source in column["sources"]:
            matches = document.select(column_source["xpath"])
            for index, element in locator.assign_elements(matches).items():
                if not posts[index].get(column["name"]):
                    posts[index][column["name"]] = _read_post_value(column, column_source, element)
    return [{name: value for name, value in post.items() if value} for post in posts]
