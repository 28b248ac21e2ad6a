"""The visible text of an element."""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from lxml import etree

INVISIBLE_TAGS = frozenset({"script", "style", "template", "noscript", "svg"})
BLOCK_TAGS = frozenset(
    re.findall(
        r"\w+",
        """address article aside blockquote br caption center dd details div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre
        section summary table tbody tfoot thead tr ul""",
    )
)
# Ruby annotations stand above the line, so they are not part of the base text.
_SKIPPED_TAGS = INVISIBLE_TAGS | {"rt", "rp"}
# Placeholders that survive whitespace normalization. A parsed page has no NUL character.
_LINE_BREAK, _PRESERVED_SPACE = "\0", "\1"
_TAG_SEPARATORS = dict.fromkeys(BLOCK_TAGS, _LINE_BREAK) | {"td": " ", "th": " "}

_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I).search
_HIDING_CLASS = re.compile(
    r"(?<!\S)(?:hidden|hide|d-none|sortkey|sr-only|visually-?hidden|element-invisible"
    r"|screen-reader-(?:text|only))(?!\S)"
).search
_RESPONSIVE_CLASS = re.compile(r"\bd-(?:sm|md|lg|x+l)-|\b(?:sm|md|lg|xl):").search
# A longer hidden text in rich text is collapsed content (a tab, "read more"), which is kept.
_MAX_HIDDEN_LABEL_LENGTH = 60
_CENTS_CLASS = re.compile(r"cents?\b|fraction|decimal|pence|minor|\bsup", re.IGNORECASE).search
_TO_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def normalize_whitespace(text: str | None) -> str:
    """Return `text` on one line, with single spaces."""
    return " ".join(text.split()) if text else ""


def is_hidden(element: Any) -> bool:
    """Return whether an attribute, inline style or utility class hides `element`."""
    for name, value in element.items():
        if name == "class":
            if _HIDING_CLASS(value) and not _RESPONSIVE_CLASS(value):
                return True
        elif name == "hidden" or (name == "style" and _HIDING_STYLE(value)):
            return True
    return False


def get_visible_text(
    element: Any, lines: bool = False, is_excluded: Callable[[Any], bool] | None = None
) -> str:
    """Return the text of `element` as a browser shows it: with `lines`, a line for each block.

    Hidden descendants, and those that `is_excluded` accepts, are left out unless they hold all of
    the text.

    >>> get_visible_text(etree.HTML("<p>$19<sup>95</sup><b hidden>0019</b></p>"))
    '$19⁹⁵'
    """
    if not len(element) and element.tag != "pre":
        return normalize_whitespace(element.text)
    is_invisible = _is_hidden_label if lines else is_hidden
    is_omitted = (lambda e: is_excluded(e) or is_invisible(e)) if is_excluded else is_invisible
    return _render_text(element, lines, is_omitted) or _render_text(element, lines, lambda _: False)


def _is_hidden_label(element: Any) -> bool:
    if not is_hidden(element):
        return False
    lengths = accumulate(len(text.strip()) for text in element.itertext())
    return all(length <= _MAX_HIDDEN_LABEL_LENGTH for length in lengths)


def _get_raised_digits(element: Any, parts: list[str]) -> str | None:
    """Return the digits of `element` in superscript if they would extend the number in `parts`."""
    if not parts or not parts[-1].rstrip()[-1:].isdecimal():
        return None
    if element.tag not in ("sup", "small") and not _CENTS_CLASS(element.get("class", "")):
        return None
    text = "".join(element.itertext()).strip()
    pattern = r"\d+\D{0,4}" if element.tag == "sup" else r"\d\d\D{0,4}"
    return text.translate(_TO_SUPERSCRIPT) if re.fullmatch(pattern, text) else None


def _render_text(element: Any, lines: bool, is_omitted: Callable[[Any], bool]) -> str:
    parts: list[str] = []
    pre_depth = 0
    walker = etree.iterwalk(element, events=("start", "end", "comment", "pi"))
    for event, node in walker:
        tag = node.tag
        if tag in _TAG_SEPARATORS:
            parts.append(_TAG_SEPARATORS[tag])
            if tag == "pre" and lines:
                pre_depth += 1 if event == "start" else -1
        if node is element:
            text = node.text if event == "start" else None
        elif event != "start":
            text = node.tail
        elif tag in _SKIPPED_TAGS or is_omitted(node):
            walker.skip_subtree()
            continue
        elif text := _get_raised_digits(node, parts):
            walker.skip_subtree()
        else:
            text = node.text
        if text and pre_depth:
            parts.append(text.replace("\n", _LINE_BREAK).replace(" ", _PRESERVED_SPACE))
        elif text:
            parts.append(text)
    blocks = filter(None, map(normalize_whitespace, "".join(parts).split(_LINE_BREAK)))
    return ("\n" if lines else " ").join(blocks).replace(_PRESERVED_SPACE, " ").strip()
