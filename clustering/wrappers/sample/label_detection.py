"""Decide which recurring texts are labels, such as "Price:" or a `th`."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from clustering.dom.tags import HEADING_TAGS
from clustering.wrappers.sample.counting import CLEAR_MAJORITY
from clustering.wrappers.sample.nodes import COLONS, INLINE_LABEL, PAIR, Node, has_letter
from clustering.wrappers.sample.vocabulary import FIELD_NAMES, is_core_name

MAX_LABEL_LENGTH = 48
# The first cell of a two-cell row is a label if it recurs on this fraction of the pages.
_MIN_ROW_LABEL_FRACTION = 0.2
# Bare text in an optional block is a label only if it recurs on this many pages.
_MIN_BARE_LABEL_PAGES = 4
_LABEL_TAGS = frozenset({"th", "dt", "label", "legend"})
_EMPHASIS_TAGS = HEADING_TAGS - {"h1"} | {"b", "strong", "caption"}
_LABEL_CLASS = re.compile(r"label|lbl|(?<![a-z])(key|term|caption)(?![a-z])", re.IGNORECASE)
_BYLINE = re.compile(r"(posted|written|reviewed|submitted|asked|answered) by", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d[0-9]?:")


class LabelStrength(Enum):
    NONE = auto()
    IMPLICIT = auto()  # only its recurrence suggests a label
    EXPLICIT = auto()  # markup or a colon makes it a label


@dataclass(frozen=True)
class LabelDetector:
    sample_size: int
    name_page_counts: Counter[str]

    def classify_text(self, node: Node, page_count: int) -> LabelStrength:
        """Return the strength as a label of the text `node`, which is on `page_count` pages."""
        text, parent = node.text, node.parent
        if len(text) > MAX_LABEL_LENGTH or parent is None or not has_letter(text):
            return LabelStrength.NONE
        if len(text) == 1 and parent.tag in HEADING_TAGS:  # a letter of an alphabetical index
            return LabelStrength.NONE
        if text.endswith(COLONS):
            return LabelStrength.EXPLICIT
        if _TIME_OF_DAY.match(text) or text.startswith(COLONS) or INLINE_LABEL.match(text):
            return LabelStrength.NONE
        containers = _list_sole_containers(parent)
        is_explicit = self._check_markup(node, containers, page_count) if containers else None
        if is_explicit is not None:
            return LabelStrength.EXPLICIT if is_explicit else LabelStrength.NONE
        is_implicit = self._is_implicit_label(node, containers, page_count)
        return LabelStrength.IMPLICIT if is_implicit else LabelStrength.NONE

    def _check_markup(self, node: Node, containers: list[Node], page_count: int) -> bool | None:
        """Return whether `containers` make `node` a label, or None if they do not decide it."""
        outermost = containers[-1]
        if (outermost.element.tail or "").lstrip().startswith(COLONS):
            return True
        if _is_data_cell(outermost):
            return False
        for container in containers:
            if container.tag in _LABEL_TAGS or _LABEL_CLASS.search(container.get("class")):
                is_term = container.tag not in _LABEL_TAGS and outermost.tag in ("li", "ul")
                return not node.is_link or (page_count > self.sample_size / 2 and not is_term)
            row = container.parent
            if container.tag == "td" and row and row.children[0] is container and not node.is_link:
                is_pair = len(row.children) == PAIR and not _is_author_cell(containers)
                return is_pair and page_count >= _MIN_ROW_LABEL_FRACTION * self.sample_size
        return None

    def _is_implicit_label(self, node: Node, containers: list[Node], page_count: int) -> bool:
        tags = {container.tag for container in containers}
        if node.is_link or self.sample_size == 1 or "h1" in tags:
            return False
        if _BYLINE.fullmatch(node.text):  # reviews and comments may be on few pages
            return True
        names = (name for container in containers[:1] for name in container.classes)
        if any(map(is_core_name, names)) and node.text.lower() not in (*FIELD_NAMES, "by"):
            return False  # "In stock", on every page
        if tags & _EMPHASIS_TAGS:
            return page_count >= self.sample_size / 2
        if containers:
            return page_count == self.sample_size
        classes = node.parent.classes if node.parent else ()
        parent_pages = self.name_page_counts["." + classes[0]] if classes else self.sample_size
        return page_count >= CLEAR_MAJORITY * parent_pages and page_count >= min(
            _MIN_BARE_LABEL_PAGES, CLEAR_MAJORITY * self.sample_size
        )


def _list_sole_containers(parent: Node) -> list[Node]:
    """Return `parent` and its ancestors for as long as they contain only one text."""
    if sum(1 for child in parent.children if child.children or child.text) != 1:
        return []
    containers = [parent]
    while (ancestor := containers[-1].parent) and len(ancestor.children) == 1:
        containers.append(ancestor)
    return containers


def _is_author_cell(containers: list[Node]) -> bool:
    """Return whether a row's first cell names a poster, whose name can recur like a label."""
    row = containers[-1].parent
    if row and row.children[-1].first_string.partition(" ")[0].endswith(COLONS):
        return True
    words = (word for container in containers for word in container.name_words)
    return any(FIELD_NAMES.get(word) in ("author", "username") for word in words)


def _is_data_cell(cell: Node) -> bool:
    """Return whether `cell` is under a header row, where even a recurring text is a value."""
    siblings = cell.parent.children if cell.parent else []
    is_row_header = cell.tag == "th" and len(siblings) > PAIR and siblings[-1].tag == "td"
    if cell.tag != "td" and not is_row_header:
        return False
    table = cell.find_closest("table", 4)
    sections = table.children[:3] if table else []
    rows = (row for top in sections for row in ([top] if top.tag == "tr" else top.children[:2]))
    return any(
        len(row.children) > PAIR
        and all(c.tag == "th" for c in row.children[not row.children[0].children :])
        for row in rows
    )
