"""Find the constant text around a value: its label, its heading, its prefix and its suffix."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from clustering.dom.tags import CELL_TAGS, HEADING_TAGS
from clustering.wrappers.sample.counting import (
    LARGE_MAJORITY,
    SIMPLE_MAJORITY,
    find_majority_value,
    take_sample,
)
from clustering.wrappers.sample.nodes import COLONS, Node
from clustering.wrappers.sample.tables import get_column_header

_PREFIX = re.compile(
    r"""[^\W\d_][^:：]{0,38}?\s?(?::(?=\s|$|[^\d/])|：)
      | (?:(?:posted|written|published|submitted|updated|filed|added|last\ updated|reviewed
              |started|created|asked|answered)\ )?
        (?:by|von|par|por|door|av)(?=\ )
      | (?:posted|published|submitted|updated|added|last\ updated)(?:\ (?:on|in|at))?(?=\ )
      | (?:on|am|le|el)(?=\ (?:\w{3,9}[,.]?\ )?\d)
      | [:：|·•»›,]+ | [-–—/](?=\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_TRAILING_SEPARATOR = re.compile(r"\s*[|·•»›,;:¶]$|\s[-–—]$")
_TITLE_SEPARATOR = re.compile(r"\s(?:[|·•»«›~@\-–—]|::)\s|:\s|\s?\|\s?|\s\[")
_BRACKETED = re.compile(r"\([^()]+\)|\[[^][]+\]")
_DATE_WITH_PERIOD = re.compile(r".{0,50}(:\d\d|\d{4})\.")
_MAX_LABEL_ANCESTORS = 6
# An explicit label covers a value of up to this many texts, such as an amount and its unit.
_MAX_VALUE_TEXTS = 3


def find_affixes(texts: Mapping[Node, str], attribute: str) -> tuple[str, str]:
    """Return the prefix and suffix to strip from `texts`, which were read from `attribute`."""
    values, node = list(texts.values()), next(iter(texts))
    if attribute == "class":
        columns = zip(*map(str.split, values), strict=False)
        constant = takewhile(lambda names: len(set(names)) == 1, columns)
        return " ".join(names[0] for names in constant), ""
    if node.tag == "title" or node.get("property") == "og:title":
        return find_site_name_affixes(values)
    if attribute:
        return "", ""
    labels = (node.leading_label if node.text_count > 1 else "" for node in texts)
    prefix = find_majority_value(labels, LARGE_MAJORITY) or ""
    if not prefix.endswith(COLONS):
        # In a heading with a single value, a label cannot be told from the start of a title.
        is_ambiguous = len(set(values)) == 1 and node.tag in HEADING_TAGS
        prefix = "" if is_ambiguous else find_constant_prefix(values)
    if not prefix and all(map(_BRACKETED.fullmatch, values)):
        return values[0][0], values[0][-1]
    if all(map(_DATE_WITH_PERIOD.fullmatch, values)):
        return prefix, "."
    matches = (_TRAILING_SEPARATOR.search(value[-3:]) for value in values)
    return prefix, find_majority_value((match[0].strip() for match in matches if match), 0.5) or ""


def find_constant_prefix(values: Sequence[str]) -> str:
    """Return the label or separator that most `values` start with, or ""."""
    prefixes = (match[0] if match else "" for match in map(_PREFIX.match, values))
    return find_majority_value(prefixes, LARGE_MAJORITY) or ""


def find_site_name_affixes(titles: list[str]) -> tuple[str, str]:
    """Return the prefix and suffix that most page `titles` share, such as "| The Shop"."""
    if len(set(titles)) <= 1:
        return "", ""
    prefixes: Counter[str] = Counter()
    suffixes: Counter[str] = Counter()
    for title in titles:
        for separator in _TITLE_SEPARATOR.finditer(title):
            prefixes[title[: separator.end()].strip()] += 1
            suffixes[title[separator.start() :].strip()] += 1
    min_count = LARGE_MAJORITY * len(titles)
    prefix, suffix = (
        max((text for text, count in counts.items() if count >= min_count), key=len, default="")
        for counts in (prefixes, suffixes)
    )
    return prefix, suffix


class Label(NamedTuple):
    text: str = ""
    is_exclusive: bool = False  # otherwise it is a heading over further values
    is_explicit: bool = False  # markup or a colon makes it a label


def find_label(nodes: Sequence[Node], is_collection: bool) -> Label:
    """Return the majority label of `nodes`. Any label before a list or a body is exclusive."""
    labels = (_find_node_label(node, is_collection) for node in take_sample(nodes, 12))
    return find_majority_value(labels, SIMPLE_MAJORITY) or Label()


def _find_node_label(value: Node, is_collection: bool) -> Label:
    if value.tag in ("meta", "link", "title"):
        return Label()
    node = value
    for _ in range(_MAX_LABEL_ANCESTORS):
        is_exclusive = (
            is_collection
            or node.text_count <= max(value.text_count, 1)
            or (node.tag == "td" and 0 < node.variable_chars <= value.variable_chars)
        )
        if node.tag in CELL_TAGS and (header := get_column_header(node)):
            return Label(header, is_exclusive, is_explicit=True)
        if label := node.preceding_label:
            is_explicit = node.previous is not None and node.previous.starts_with_explicit_label
            is_exclusive = is_exclusive or (is_explicit and node.text_count <= _MAX_VALUE_TEXTS)
            return Label(label, is_exclusive, is_explicit)
        if caption := node.caption:
            return Label(caption.first_string, is_exclusive, is_explicit=True)
        if node.previous or node.parent is None:
            break
        node = node.parent
    cell = node.find_closest("td", 2)
    return Label(get_column_header(cell) if cell else "")
