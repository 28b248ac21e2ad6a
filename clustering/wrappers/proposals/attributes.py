"""Decide which attributes of an element may hold data."""

import re
from collections.abc import Sequence

from clustering.runtime.document import compile_xpath
from clustering.values.types import FieldType
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.counting import LARGE_MAJORITY, take_sample
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.vocabulary import is_generated_name

# A lazy image has its URL in a `data-` attribute, and a placeholder in `src`.
_IMAGE_SOURCES = (
    "data-src", "data-lazy-src", "data-original", "data-lazy", "data-srcset", "src", "srcset",
)  # fmt: skip
_NOSCRIPT_SOURCE = "following-sibling::*[1][self::noscript]/img/@src"
_LAZY_SOURCE = re.compile(r"data-[a-z0-9_-]*(src|url|image|img)")
_URL_ATTRIBUTES = {"a": "href", "area": "href"} | dict.fromkeys(
    ("video", "audio", "embed", "iframe"), "src"
)
_INTERNAL_ATTRIBUTE = re.compile(
    r"src|toggle|target|track|analytic|event|nonce|token|csrf|hash|index|position|style|class"
    r"|width|height|sizes|testid|react|thumb|column|slide|clipboard|attribute|-pos$|-key$"
    r"|^data-(v|wp|bs|mw|ga|gtm)-|[^a-z0-9_-]"
)
_METADATA_NAME = re.compile(
    r"(og|article|product|book|music|video|place|citation|dc)[:._](?!.*(width|height|type|locale))"
    r"|(description|keywords|author|date)$",
    re.IGNORECASE,
)
_STAR_RATING = re.compile(r"\d (out of \d|stars?\b)", re.IGNORECASE)
_RATING_WORDS = frozenset({"rating", "star", "stars"})
_MIN_RATING_LEVELS, _MAX_RATING_LEVELS = 3, 11  # 0 to 5 stars in halves
_SERIALIZED_VALUE = re.compile(r"[{\[<].*|[^ ]{31,}", re.DOTALL)


def list_data_attributes(nodes: Sequence[Node]) -> list[str]:
    """Return the names of the attributes of `nodes` that are worth proposing as fields."""
    node = nodes[0]
    if node.tag == "meta":
        name = node.get("property") or node.get("name")
        return ["content"] if node.get("itemprop") or _METADATA_NAME.match(name) else []
    if node.tag == "link":
        return ["href"] if node.get("rel") == "canonical" or node.get("itemprop") else []
    if node.tag == "img":
        return _find_image_source(nodes)
    present = list(dict.fromkeys(name for n in take_sample(nodes) for name in n.element.attrib))
    names = [n for n in present if n.startswith("data-") and not _INTERNAL_ATTRIBUTE.search(n)]
    names += [n for n in (_URL_ATTRIBUTES.get(node.tag, ""), "datetime", "content") if n in present]
    if "title" in present and any(map(_is_truncated, nodes)):
        names.append("title")
    return names + _find_rating_attribute(nodes, present)


def _find_rating_attribute(nodes: Sequence[Node], present: list[str]) -> list[str]:
    node = nodes[0]
    if not node.text_count and _STAR_RATING.search(node.get("aria-label")):
        return ["aria-label"]
    if "class" not in present or _RATING_WORDS.isdisjoint(node.name_words):
        return []
    if not node.text_count:
        return [next(name for name in ("title", "aria-label", "class") if name in present)]
    return ["class"] if len({n.classes for n in nodes}) >= _MIN_RATING_LEVELS else []


def _find_image_source(images: Sequence[Node]) -> list[str]:
    """Return the source attribute that varies most among `images`; a placeholder is constant."""
    present = list(dict.fromkeys(name for image in images for name in image.element.attrib))
    names = [name for name in _IMAGE_SOURCES if name in present]
    names += filter(_LAZY_SOURCE.fullmatch, present)
    counts = {
        name: len({url for n in images if (url := n.get(name)) and not url.startswith("data:")})
        for name in names
    }
    for name in names:
        # Where only some images are lazy, their attribute takes precedence over `src`.
        if name.startswith("data-") and counts[name] and _has_placeholders(images, name):
            return [name]
    return [name for name in names if counts[name] >= LARGE_MAJORITY * max(counts.values())][:1]


def _has_placeholders(images: Sequence[Node], lazy_attribute: str) -> bool:
    """Return whether the `images` that have `lazy_attribute` have no `src` of their own."""
    lazy = [image for image in images if image.get(lazy_attribute)]
    sources = {url for image in lazy if (url := image.get("src")) and not url.startswith("data:")}
    return not sources or len(sources) == 1 < len({image.get(lazy_attribute) for image in lazy})


def find_lazy_source(nodes: Sequence[Node], attribute: str) -> str:
    """Return the XPath to the URL of lazy images if `attribute` alone misses some `nodes`."""
    if nodes[0].tag != "img":
        return ""
    if attribute.startswith("data-"):
        return f"@{attribute}" if any(n.get("src") and not n.get(attribute) for n in nodes) else ""
    select_fallback = compile_xpath(_NOSCRIPT_SOURCE)
    is_lazy = attribute == "src" and any(select_fallback(node.element) for node in nodes)
    return _NOSCRIPT_SOURCE if is_lazy else ""


def read_attribute(node: Node, attribute: str, lazy_source: str) -> str:
    """Return `attribute` of `node` or, given `lazy_source`, that URL or else the `src`."""
    if not lazy_source:
        return node.get(attribute).strip()
    return str(next(iter(compile_xpath(lazy_source)(node.element)), node.get("src"))).strip()


def _is_truncated(node: Node) -> bool:
    text = node.first_string
    return text.endswith(("...", "…")) and node.get("title").startswith(text.rstrip(".… ")[:20])


def get_attribute_type(node: Node, attribute: str) -> FieldType | None:
    """Return the type that `attribute` of `node` has whatever its value is, or None."""
    if attribute and node.tag == "img":
        return "image"
    return "url" if attribute in ("href", "src") else None


def is_opaque_attribute(proposal: FieldProposal) -> bool:
    """Return whether `proposal` reads serialized state or generated classes rather than data."""
    if proposal.attribute == "class":
        is_generated = any(map(is_generated_name, proposal.first_values))
        return is_generated or proposal.distinct_count > _MAX_RATING_LEVELS
    is_text = proposal.type == "text" and proposal.attribute.startswith("data-")
    return is_text and bool(_SERIALIZED_VALUE.fullmatch(proposal.first_values[0]))
