"""List the possible names of a field, from its label, markup and type."""

import re
from collections.abc import Iterator

from clustering.dom.tags import HEADING_TAGS
from clustering.values.detection import is_phone_number, is_relative_date
from clustering.wrappers.model import slugify_label
from clustering.wrappers.proposals.name_hints import (
    SCHEMA_NAME_ALIASES,
    MarkupName,
    are_profile_links,
    detect_taxonomy,
    find_link_section,
    get_declared_name,
    iter_markup_names,
)
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.counting import SIMPLE_MAJORITY, find_majority_value
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.vocabulary import build_word_set, split_words

_NAMES_BY_LABEL = {
    "by": "author", "posted_by": "author", "written_by": "author", "submitted_by": "author",
    "von": "author", "par": "author", "por": "author", "posted_on": "date", "posted": "date",
    "posted_in": "categories", "filed_under": "categories", "tagged": "tags",
    "you_are_here": "breadcrumbs", "reviewed_by": "author", "started_by": "author",
}  # fmt: skip
# These are no labels on their own: "12 of 30".
_STOP_WORDS = build_word_set("of on in at and or to the for from is a re")
_PRICE_NAMES = dict.fromkeys(
    ("old", "was", "original", "compare", "del", "s", "strike"), "old_price"
)
_PRICE_NAMES |= {word: f"{word}_price" for word in ("sale", "special", "retail", "regular", "club")}
_PRICE_NAMES |= {word: word for word in ("msrp", "salary", "shipping", "discount")}
# An ancestor with more classes or more texts describes the product and not the price.
_MAX_PRICE_CLASSES, _MAX_EXTRA_PRICE_TEXTS = 4, 2
_RICH_TEXT_NAMES = build_word_set("description summary excerpt bio")
_NON_NUMERIC_NAMES = ("author", "avatar", "title", "name", "description", "summary")
_NAMES_BY_MEDIA_TAG = {
    "iframe": "embed_url", "embed": "embed_url", "video": "video_url", "audio": "audio_url",
}  # fmt: skip
_CONTACT_TESTS = {
    "phone": is_phone_number,
    "email": re.compile(r"[^\s@]+@\S+\.\w+").fullmatch,
    "website": re.compile(r"(https?://|www\.)\S+").fullmatch,
}
_COUNT_WITH_UNIT = re.compile(r"\(?[\d.,]+ ([^\W\d_]{3,}|[^\W\d_]{2,} [^\W\d_]+)\)?")


def iter_name_candidates(
    proposal: FieldProposal, rows: set[Node], style_classes: set[str]
) -> Iterator[str]:
    """Yield names for `proposal`, best first. The last one only gives its type."""
    if proposal.is_title and not rows:
        yield "title"
    label, is_explicit = _normalize_label(proposal)
    yield from _iter_explicit_names(proposal, label if is_explicit else "")
    if not proposal.nodes:
        yield "value"
        return
    markup_names = list(iter_markup_names(proposal, rows, style_classes))
    known = [name for name, is_known in markup_names if is_known]
    if proposal.type == "number":
        known = [name for name in known if not name.endswith(_NON_NUMERIC_NAMES)]
    yield from _iter_source_names(proposal)
    yield from _iter_type_names(proposal, known, label, is_column=bool(rows))
    yield from _iter_content_names(proposal)
    yield from _iter_context_names(proposal, markup_names, known, label)
    if rows and proposal.is_visible and "content" in known:
        yield "content"
    if proposal.nodes[0].tag in HEADING_TAGS:
        yield "heading"
    yield {"rich_text": "body", "url": "link"}.get(proposal.type, proposal.type)


def _normalize_label(proposal: FieldProposal) -> tuple[str, bool]:
    """Return the label of `proposal` as a name, and whether it takes precedence over markup."""
    label = (
        ""
        if proposal.type == "image"
        else slugify_label(proposal.label.strip(":").partition(":")[0])
    )
    if label in _STOP_WORDS and not (proposal.has_explicit_label and label in ("from", "to")):
        return "", False
    is_explicit = (
        proposal.has_explicit_label or label in _NAMES_BY_LABEL or proposal.attribute == "href"
    )
    return _NAMES_BY_LABEL.get(label, label), is_explicit


def _add_url_suffix(name: str, proposal: FieldProposal) -> str:
    return name + "_url" if proposal.type == "url" else name


def _iter_explicit_names(proposal: FieldProposal, label: str) -> Iterator[str]:
    """Yield the names that the page states: by attribute, `label`, link target or microdata."""
    node = proposal.nodes[0] if proposal.nodes else None
    if node and node.tag in _NAMES_BY_MEDIA_TAG and proposal.attribute == "src":
        yield _NAMES_BY_MEDIA_TAG[node.tag]
    if proposal.attribute.startswith("data-") and proposal.type != "image":
        yield slugify_label(proposal.attribute.removeprefix("data-")) or "data"
    if label and (label, proposal.type) != ("author", "date"):
        yield _add_url_suffix(label, proposal)
    is_text = proposal.is_visible and proposal.type == "text" and not proposal.is_title
    if is_text and (taxonomy := detect_taxonomy(proposal.nodes)):
        yield "categories" if proposal.many and taxonomy == "category" else taxonomy
    declared = get_declared_name(node) if node else ""
    declared = declared if declared == "canonical url" else proposal.declared_name or declared
    is_link_text = declared == "url" and node and not proposal.attribute
    if not is_link_text and (name := slugify_label(" ".join(split_words(declared)))):
        yield "tags" if proposal.many and name == "tag" else SCHEMA_NAME_ALIASES.get(name, name)


def _iter_source_names(proposal: FieldProposal) -> Iterator[str]:
    node, attribute = proposal.nodes[0], proposal.attribute
    if proposal.is_title and attribute:
        yield "title"
    if attribute == "aria-label":
        yield "rating"
    elif attribute == "title":
        yield "full_title" if node.text_count else "rating"
    elif attribute == "datetime":
        yield "datetime"
    elif node.tag == "title" and not attribute:
        yield "page_title"


def _iter_type_names(
    proposal: FieldProposal, known: list[str], label: str, is_column: bool
) -> Iterator[str]:
    node, heading = proposal.nodes[0], slugify_label(proposal.heading)
    ancestors = node.get_ancestors_or_self(3)
    if proposal.type == "image":
        if proposal.attribute == "href":
            yield "full_images" if proposal.many else "full_image"
        is_avatar = any("avatar" in n.name_words or "avatar" in n.get("src") for n in ancestors)
        yield "avatar" if is_avatar else "images" if proposal.many else "image"
    if proposal.type == "price" and proposal.fallbacks:
        yield "price"  # it is the regular price on some pages and the sale price on others
    if proposal.type == "price":
        words = (
            word
            for ancestor in ancestors
            if ancestor.text_count <= node.text_count + _MAX_EXTRA_PRICE_TEXTS
            and len(ancestor.classes) <= _MAX_PRICE_CLASSES
            for word in (*ancestor.name_words, ancestor.tag)
        )
        yield next((_PRICE_NAMES[word] for word in words if word in _PRICE_NAMES), "price")
    if (
        proposal.type == "date"
        or node.tag == "time"
        or all(map(is_relative_date, proposal.first_values))
    ):
        yield from [heading, "date"] if is_column and heading else ["date"]
    if proposal.type == "rich_text":
        names = (*known, *split_words(proposal.heading))
        yield next((name for name in names if name in _RICH_TEXT_NAMES), "body")
        yield from filter(None, [label, heading])


def _iter_content_names(proposal: FieldProposal) -> Iterator[str]:
    """Yield names from the values: a kind of contact, or the unit of a count ("12 reviews")."""
    if proposal.attribute:
        return
    values = proposal.first_values
    if proposal.type == "text":
        yield from (name for name, test in _CONTACT_TESTS.items() if all(map(test, values)))
    units = [match[1] if match else "" for match in map(_COUNT_WITH_UNIT.fullmatch, values)]
    if stem := find_majority_value((unit.removesuffix("s") for unit in units), SIMPLE_MAJORITY):
        yield slugify_label(max((unit for unit in units if unit.startswith(stem)), key=len))


def _iter_context_names(
    proposal: FieldProposal, markup_names: list[MarkupName], known: list[str], label: str
) -> Iterator[str]:
    """Yield names from classes, an implicit `label`, the heading and the links' targets."""
    is_person = (
        proposal.is_visible and proposal.type == "text" and are_profile_links(proposal.nodes)
    )
    if (
        proposal.is_title
        and not is_person
        and not (known and known[0].endswith(("author", "username")))
    ):
        yield "title"
    names = [name for name in known[:2] if name not in ("content", "body")]
    names += filter(None, [label, "author" if is_person else ""])
    names += [name for name, is_known in markup_names if not is_known][:1]
    if (heading := slugify_label(proposal.heading)) and heading not in _STOP_WORDS:
        names.append(heading)
    yield from (_add_url_suffix(name, proposal) for name in names)
    if not proposal.attribute and proposal.nodes[0].starts_with_link:
        yield from filter(None, [find_link_section(proposal.nodes)])
