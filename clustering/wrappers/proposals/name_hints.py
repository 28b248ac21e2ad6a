"""Read what the markup calls a value: its microdata, ids, classes and link targets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clustering.runtime.extractor import is_old_price_element
from clustering.wrappers.model import slugify_label
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.counting import (
    LARGE_MAJORITY,
    find_majority_value,
    is_mostly_true,
    take_sample,
)
from clustering.wrappers.sample.nodes import TEXT, Node
from clustering.wrappers.sample.vocabulary import (
    FIELD_NAMES,
    build_word_set,
    get_semantic_words,
    is_state_class,
)

SCHEMA_NAME_ALIASES = {
    "headline": "title",
    "article_body": "body",
    "item_list_element": "items",
    "offers": "price",
    "review_body": "body",
    "rating_value": "rating",
}
RECORD_WORDS = build_word_set(
    """answer article book comment commit course event faq job listing member message offer
    photo post product question recipe result review revision thread topic video"""
)
_OWNER_WORDS = RECORD_WORDS | build_word_set("card entry page node taxonomy terms meta views")
_GENERIC_WORDS = build_word_set("content page site article entry")
_NAMES_BY_REL = {"tag": "tags", "author": "author", "category tag": "categories"}
_PROFILE_URL = re.compile(
    r"(?<![a-z])((author|user|member|profile)s?[/.:]|viewprofile)", re.IGNORECASE
)
_TAXONOMY_URL = re.compile(
    r"/(?:(?P<tags>tags?)|(?P<category>categor(?:y|ies)))/[^/]+/?(?:index.html)?$"
)
_MAX_PERSON_NAME_CHARS = 27
_MIN_SEGMENT_CHARS = 3
_MIN_STYLE_CLASS_FIELDS = 3  # a class on this many fields describes their style, not their meaning
_MAX_NAMING_ANCESTORS, _MAX_EXTRA_TEXTS = 5, 2


class MarkupName(NamedTuple):
    name: str
    is_known: bool  # it contains a word of `FIELD_NAMES`


def get_declared_name(node: Node) -> str:
    """Return the name that microdata, `meta` or `rel` gives the value of `node`, or ""."""
    if node.get("rel") == "canonical" or node.get("property") == "og:url":
        return "canonical url"
    if node.tag == "meta" and not node.get("itemprop"):
        return re.sub(r"^(og|article|product):", "", node.get("property") or node.get("name"))
    element = node.parent if node.tag == TEXT and node.parent else node
    name = element.get("itemprop").rpartition(" ")[2]  # "dateCreated datePublished"
    if name == "name":
        item = next((n for n in element.iter_ancestors() if n.get("itemtype")), None)
        return (item.get("itemprop") if item else "") or name
    return name or _NAMES_BY_REL.get(element.get("rel"), "")


def find_style_classes(proposals: Sequence[FieldProposal]) -> set[str]:
    """Return the classes that too many of `proposals` have for them to be a name."""
    counts: Counter[str] = Counter()
    for node in {proposal.nodes[0] for proposal in proposals if proposal.is_visible}:
        counts.update({name for n in node.get_ancestors_or_self(2) for name in n.classes})
    return {name for name, count in counts.items() if count >= _MIN_STYLE_CLASS_FIELDS}


def is_old_price(node: Node) -> bool:
    """Return whether markup shows `node` as a price that no longer applies."""
    around = (n for n in node.get_text_ancestors(6) if n.text_count <= max(1, node.text_count))
    return any(is_old_price_element(n.element) for n in around if n.tag != TEXT)


def are_profile_links(nodes: Sequence[Node]) -> bool:
    """Return whether most `nodes` are short texts that link to a person's profile."""
    return is_mostly_true(
        node.char_count <= _MAX_PERSON_NAME_CHARS and _PROFILE_URL.search(_get_link_url(node))
        for node in take_sample(nodes)
    )


def detect_taxonomy(nodes: Sequence[Node]) -> str:
    """Return "tags" or "category" if `nodes` link to such pages, or else ""."""
    matches = (_TAXONOMY_URL.search(_get_link_url(node)) for node in take_sample(nodes))
    return find_majority_value((m.lastgroup if m else "" for m in matches), LARGE_MAJORITY) or ""


def _get_link_url(node: Node) -> str:
    link = (node.first_text or node).find_closest("a", 5)
    return link.get("href") if link else ""


def iter_markup_names(
    proposal: FieldProposal, rows: set[Node], style_classes: set[str]
) -> Iterator[MarkupName]:
    """Yield names from the ids and classes of `proposal` and its nearest ancestors."""
    nodes = take_sample(proposal.nodes)
    if rows and proposal.alternatives:  # a name that all variants share is the column's
        variants = [*nodes, *(other.nodes[0] for other in proposal.alternatives)]
        nodes = variants if any(map(get_semantic_words, find_shared_names(variants))) else nodes
    max_texts = max(node.text_count for node in nodes) + _MAX_EXTRA_TEXTS
    for _ in range(_MAX_NAMING_ANCESTORS):
        node = nodes[0]
        if node in rows and node.text_count > 1:
            return
        for name in find_shared_names(nodes):
            yield from _derive_names(name, style_classes)
        # A byline's class names its first value, and not those that follow.
        follows_value = node.previous and not node.previous.is_label and node.text_count
        nodes = [child.parent for child in nodes if child.parent]
        if not nodes:
            return
        if not proposal.many and (follows_value or min(n.text_count for n in nodes) > max_texts):
            return


def _derive_names(identifier: str, style_classes: set[str]) -> Iterator[MarkupName]:
    words = get_semantic_words(identifier)
    specific = [word for word in words if word not in _OWNER_WORDS]
    if known := [FIELD_NAMES[word] for word in words if word in FIELD_NAMES]:
        # In "author-name" the first word is the more specific one.
        precise = [word for word in known if word not in ("name", "content", "body")]
        yield MarkupName("_".join(dict.fromkeys(precise[-2:] or known[-1:])), is_known=True)
        yield MarkupName("_".join(specific[-2:]), is_known=True)
    elif words and identifier not in style_classes:
        yield MarkupName("_".join((specific or words)[-3:]), is_known=False)


def find_shared_names(nodes: Sequence[Node]) -> list[str]:
    """Return the test id, id and classes that `nodes` have in common."""
    identifiers = (
        find_majority_value(node.get(attribute).rstrip("0123456789") for node in nodes)
        for attribute in ("data-testid", "id")
    )
    classes = (name for name in nodes[0].classes if all(name in node.classes for node in nodes))
    return [*filter(None, identifiers), *(name for name in classes if not is_state_class(name))]


def find_link_section(nodes: Sequence[Node]) -> str:
    """Return the path segment that the links of `nodes` share: "author" for /author/ann."""
    segments = []
    for node in nodes[:12]:
        path = re.sub(r"^\w*:?//[^/]*|[?#].*", "", _get_link_url(node)).strip("/")
        segment = path.rpartition("/")[0].rpartition("/")[2]
        segments.append(segment if segment.isalpha() and len(segment) >= _MIN_SEGMENT_CHARS else "")
    section = slugify_label(find_majority_value(segments, LARGE_MAJORITY) or "")
    return "category" if section in ("shop", "cat", "categories", "collections") else section


def iter_context_words(node: Node, rows: set[Node], style_classes: set[str]) -> Iterator[str]:
    """Yield words from the ancestors of `node` that can qualify a duplicate name."""
    if node.tag == "meta":
        yield "meta"
    for ancestor in (node, *node.iter_ancestors()):
        if ancestor in rows or ancestor.tag == "body":
            return
        for name in (ancestor.get("id"), *ancestor.classes):
            if not is_state_class(name) and name not in style_classes:
                yield from set(get_semantic_words(name)[-1:]) - _GENERIC_WORDS
