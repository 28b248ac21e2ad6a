"""HTML regenerated from a list of allowed tags and attributes, so that nothing in it can run."""

from collections.abc import Mapping
from html import escape

from clustering.dom.events import TreeFilter, iter_events
from clustering.dom.inline_text import CONTROL_CHARACTERS
from clustering.dom.media import get_image_url, get_media_url, resolve_safe_url
from clustering.dom.parser import Element
from clustering.dom.tags import BLOCK_TAGS, MEDIA_TAGS

_DIV_TAGS = ("body", "button", "center", "dialog", "fieldset", "form", "legend", "main")
_INLINE_TAGS = (
    "a abbr b bdi br cite code del dfn em i img ins kbd mark q rt ruby s samp small strong sub "
    "sup tbody tfoot thead time u var"
)
_OUTPUT_TAGS = (
    {tag: tag for tag in (*BLOCK_TAGS, *_INLINE_TAGS.split())}
    | {"dir": "ul", "menu": "ul", "tt": "code", "strike": "s"}
    | dict.fromkeys((*_DIV_TAGS, "noscript", "search"), "div")
)
_VOID_TAGS = frozenset(("br", "hr", "img"))
_SAFE_ATTRIBUTES = frozenset(("alt", "colspan", "datetime", "dir", "lang", "rowspan", "start"))


def to_safe_html(
    element: Element,
    base_url: str = "",
    *,
    attributes: Mapping[Element, Mapping[str, str]] | None = None,
    tree_filter: TreeFilter | None = None,
    offline: bool = False,
) -> str:
    """Return the part of `element` that `tree_filter` includes, as an HTML fragment.

    Links are resolved against `base_url`. `attributes` are added to the elements that they are
    keyed by. With `offline` the result has no URL: links have no `href`, and an image becomes
    `<span class="image">` around its alternative text.
    """
    parts: list[str] = []
    end_tags: list[str] = []
    for event, node, value in iter_events(element, tree_filter or TreeFilter()):
        if event == "text":
            parts.append(escape(value, quote=False))
        elif event == "start":
            extra = attributes.get(node) if attributes else None
            start_tag, end_tag = _format_tags(
                node, value, extra or {}, None if offline else base_url
            )
            parts.append(start_tag)
            end_tags.append(end_tag)
        else:
            parts.append(end_tags.pop())
    return "".join(parts).strip()


def _format_tags(
    element: Element, tag: str, extra_attributes: Mapping[str, str], base_url: str | None
) -> tuple[str, str]:
    """Return the start and end tags for `element`. Both are empty if it is not allowed."""
    name = _OUTPUT_TAGS.get(tag, "span" if extra_attributes else "")
    attributes = {key: value for key, value in element.items() if key in _SAFE_ATTRIBUTES}
    label = ""
    if base_url is None:
        if tag == "img" or tag in MEDIA_TAGS:
            name, attributes, label = "span", {"class": "image"}, element.get("alt", "")
    elif tag == "a":
        if url := resolve_safe_url(base_url, element.get("href")):
            attributes |= {"href": url, "rel": "noopener noreferrer"}
    elif tag == "img":
        attributes["src"] = get_image_url(element, base_url)
        name = name if attributes["src"] else ""
    elif tag in MEDIA_TAGS and (url := get_media_url(element, base_url)):
        name, attributes, label = "a", {"href": url, "rel": "noopener noreferrer"}, url
    if not name:
        return "", ""
    pairs = {**attributes, **extra_attributes}.items()
    attribute_text = "".join(f' {key}="{escape(value)}"' for key, value in pairs)
    start_tag = CONTROL_CHARACTERS.sub("", f"<{name}{attribute_text}>{escape(label)}")
    return start_tag, "" if name in _VOID_TAGS else f"</{name}>"
