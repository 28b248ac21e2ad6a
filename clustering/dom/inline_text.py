"""Elements whose text differs from their text nodes. Plain text, Markdown and HTML share these."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from lxml import etree

from clustering.dom.formulas import delimit_tex, format_math, format_script
from clustering.dom.parser import Element
from clustering.dom.tags import BLOCK_TAGS
from clustering.dom.visibility import POSSIBLY_NON_TEXT_TAGS, is_non_text, is_permanently_hidden
from clustering.runtime.text import normalize_whitespace

# Control characters can command a terminal, and are never part of a text.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")

_LINE_NUMBER_CLASS = re.compile(
    r"line-?_?n(?:o|um)|gutter|blob-num|ln-numbers|(?<![\w-])(?:ln|lnt|gl)(?![\w-])", re.IGNORECASE
)
# Formula renderers write a visual copy of each formula beside its source.
_FORMULA_CLASS = re.compile(r"(?<![\w-])(?:katex|mwe-math-element|MathJax\w*)(?![\w-])")
# A span with none of these in its class needs no look beyond its attributes.
_SPECIAL_SPAN_CLASS = re.compile(r"katex|math|edit", re.IGNORECASE)
_MAX_SOURCE_DISTANCE = 2  # a preview and a rendering precede the script that has the TeX
_LINE_CLASSES = frozenset(("line", "code-line", "token-line"))
_ICON_NAME_ATTRIBUTES = ("alt", "aria-label", "title")


def get_replacement_text(element: Element, tag: str) -> str | None:
    """Return the text that stands for all of `element`: "" to omit it, None to read it as it is."""
    if formatter := _FORMATTERS.get(tag):
        return formatter(element)
    return "" if tag in POSSIBLY_NON_TEXT_TAGS and is_non_text(element, tag) else None


@lru_cache(maxsize=4096)
def is_plain_span(*attributes: tuple[str, str]) -> bool:
    """Return whether a span with `attributes` has no replacement text, whatever it contains."""
    values = dict(attributes)
    return not (
        "aria-hidden" in values
        or _SPECIAL_SPAN_CLASS.search(values.get("class", ""))
        or is_permanently_hidden(values)
    )


def _format_span(span: Element) -> str | None:
    if is_plain_span(*span.items()):
        return None
    if _FORMULA_CLASS.search(span.get("class", "")):
        return _format_rendered_formula(span)
    if span.get("aria-hidden") == "true" and _has_adjacent_math(span):
        return ""
    if is_non_text(span, "span"):
        return "" if (math := span.find("math")) is None else format_math(math)
    return None


def _format_rendered_formula(element: Element) -> str | None:
    siblings = islice(element.itersiblings(), _MAX_SOURCE_DISTANCE)
    if "MathJax" in element.get("class", "") and any(map(_is_tex_script, siblings)):
        return ""
    math = next(element.iter("math"), None)
    return None if math is None else format_math(math)


def _has_adjacent_math(element: Element) -> bool:
    previous = element.getprevious()
    adjacent = (
        None if previous is None or (previous.tail or "").strip() else previous,
        None if (element.tail or "").strip() else element.getnext(),
    )
    return any(
        sibling is not None and (sibling.tag == "math" or sibling.find("math") is not None)
        for sibling in adjacent
    )


def _is_tex_script(element: Element) -> bool:
    return element.tag == "script" and element.get("type", "").startswith("math/tex")


def _format_script_element(script: Element) -> str:
    if not _is_tex_script(script):
        return ""
    return delimit_tex(script.text, is_display="display" in script.get("type", ""))


def _format_ruby_text(element: Element) -> str:
    reading = normalize_whitespace("".join(element.itertext()))
    return reading and f"({reading})"


_FORMATTERS: dict[str, Callable[[Element], str | None]] = {
    "span": _format_span,
    "math": format_math,
    "mjx-container": _format_rendered_formula,
    "script": _format_script_element,
    "sup": lambda element: format_script(element, "sup"),
    "sub": lambda element: format_script(element, "sub"),
    "rt": _format_ruby_text,
}
# `get_replacement_text` is None for every other tag.
REPLACEABLE_TAGS = POSSIBLY_NON_TEXT_TAGS | _FORMATTERS.keys()


def is_line_numbers(element: Element) -> bool:
    """Return whether `element` is a code listing's line number, or its column of them."""
    if not _is_line_number_class(element.get("class", "")):
        return False
    return not "".join(element.itertext()).strip("0123456789.:| \t\r\n\xa0")


@lru_cache(maxsize=4096)
def _is_line_number_class(classes: str) -> bool:
    return _LINE_NUMBER_CLASS.search(classes) is not None


def get_code_text(pre: Element) -> str:
    """Return the text of the `pre` element with its line breaks, and without line numbers."""
    pieces = [""]
    walk = etree.iterwalk(pre, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag = str(element.tag)
        is_mid_line = pieces[-1][-1:] not in ("", "\n")
        if event == "start" if tag == "br" else is_mid_line and _starts_line(element, tag, event):
            pieces.append("\n")
        if event != "start":
            text = None if element is pre else element.tail
        elif _is_omitted_from_code(element, tag):
            walk.skip_subtree()
            continue
        else:
            text = element.text
        if text:
            pieces.append(text)
    return CONTROL_CHARACTERS.sub("", "".join(pieces)).strip("\n").rstrip()


def _starts_line(element: Element, tag: str, event: str) -> bool:
    """Return whether a line of code ends at `event`. Highlighters style line spans as blocks."""
    if tag == "span":
        return event == "start" and element.get("class") in _LINE_CLASSES
    return tag in BLOCK_TAGS and tag != "td"


def _is_omitted_from_code(element: Element, tag: str) -> bool:
    return is_line_numbers(element) or (tag in POSSIBLY_NON_TEXT_TAGS and is_non_text(element, tag))


def get_icon_text(cell: Element) -> str:
    """Return the names of the icons in a table `cell` that has no text of its own."""
    names = []
    for element in cell.iterdescendants("img", "svg", "i", "span"):
        name = next(filter(None, map(element.get, _ICON_NAME_ATTRIBUTES)), None)
        if name is None and element.tag == "svg":
            name = element.findtext("title")
        elif name is None and element.tag == "span" and is_non_text(element, "span"):
            name = element.text  # a label for screen readers
        names.append(normalize_whitespace(name))
    return CONTROL_CHARACTERS.sub("", " ".join(dict.fromkeys(filter(None, names))))
