"""Which elements a reader sees, as far as tags and attributes tell without style sheets."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from clustering.dom.parser import Element
from clustering.dom.tags import HEADING_TAGS, MEDIA_TAGS
from clustering.runtime.text import INVISIBLE_TAGS, is_hidden

# Elements that have neither visible text nor a visible box.
NON_RENDERED_TAGS = INVISIBLE_TAGS | {"head", "title", "meta", "link"}
# Elements whose text is not for reading: code, form controls and fallbacks.
NON_TEXT_TAGS = (
    INVISIBLE_TAGS
    | MEDIA_TAGS
    | {"head", "title", "noembed", "noframes", "canvas", "map", "annotation", "annotation-xml"}
    | {"datalist", "select", "textarea", "input", "button", "rp"}
)
# `is_non_text` is false for every other tag.
POSSIBLY_NON_TEXT_TAGS = NON_TEXT_TAGS | {"a", "span"}

_COLLAPSIBLE_NAME = re.compile(r"tab-?(?:pane|content)|accordion|collaps|spoiler", re.IGNORECASE)
_PERMALINK_TEXTS = frozenset("¶§#🔗")
_MAX_TOGGLE_ELEMENT_COUNT = 6


def is_permanently_hidden(attributes: Mapping[str, str]) -> bool:
    """Return whether `attributes` hide an element that is not a collapsed tab or panel.

    >>> is_permanently_hidden({"style": "display: none"})
    True
    >>> is_permanently_hidden({"hidden": "", "role": "tabpanel"})
    False
    """
    if not is_hidden(attributes) or attributes.get("hidden") == "until-found":
        return False
    names = " ".join(attributes.get(name, "") for name in ("role", "id", "class"))
    return _COLLAPSIBLE_NAME.search(names) is None


def is_non_text(element: Element, tag: str) -> bool:
    """Return whether the text of `element`, whose tag is `tag`, is left out of every output."""
    if tag == "a":
        return element.text in _PERMALINK_TEXTS and not len(element)
    if tag == "span":
        return _is_hidden_span(*element.items()) or _is_edit_link(element)
    if tag in ("noscript", "object"):
        # A fallback with paragraphs is content: some applications put their whole page there.
        return not _contains_paragraph(element)
    if tag == "button":
        return not (_is_in_heading(element) or _contains_paragraph(element))
    return tag in NON_TEXT_TAGS


def is_disclosure_control(element: Element) -> bool:
    """Return whether `element` expands a panel, as an accordion's question does."""
    if element.get("aria-haspopup", "false") != "false":
        return False
    if element.get("aria-label") or element.get("role") == "tab":
        return False  # an icon, or one of a row of tabs
    toggle = element.get("data-toggle") or element.get("data-bs-toggle")
    parent = element.getparent()
    names = f"{element.get('class')} {None if parent is None else parent.get('class')}"
    return (
        element.get("aria-expanded") is not None
        or element.get("aria-controls") is not None
        or toggle == "collapse"
        or "faq" in names
        or (element.text or "").rstrip().endswith(("?", "？"))
        or _COLLAPSIBLE_NAME.search(names) is not None
    )


def is_collapsed_panel(element: Element) -> bool:
    """Return whether the hidden `element` is a panel that a control beside it expands."""
    if element.get("role") == "region":
        return True
    previous = element.getprevious()
    toggles = () if previous is None else islice(previous.iter("*"), _MAX_TOGGLE_ELEMENT_COUNT)
    return any(
        (toggle.tag == "button" or toggle.get("aria-expanded")) and is_disclosure_control(toggle)
        for toggle in toggles
    )


@lru_cache(maxsize=4096)
def _is_hidden_span(*attributes: tuple[str, str]) -> bool:
    return is_permanently_hidden(dict(attributes))


def _is_edit_link(span: Element) -> bool:
    return "edit" in span.get("class", "") and _is_in_heading(span) and span.find("a") is not None


def _contains_paragraph(element: Element) -> bool:
    return next(element.iter("p", *HEADING_TAGS), None) is not None


def _is_in_heading(element: Element) -> bool:
    parent = element.getparent()
    return parent is not None and parent.tag in HEADING_TAGS
