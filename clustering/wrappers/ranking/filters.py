"""Reject values that vary between pages but are no data: navigation, actions and trackers."""

import re
from collections.abc import Sequence

from clustering.dom.tags import HEADING_TAGS
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.counting import is_mostly_true, take_sample
from clustering.wrappers.sample.nodes import PAIR, TEXT, Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.vocabulary import (
    PAGE_WORDS,
    is_next_link_text,
    is_previous_link_text,
)

_NAVIGATION_LABEL = re.compile(
    r"\W*(prev|previous|next|share|related|tweet|vorherige\w?|nächste\w?|précédente?|suivante?)"
    r"(\W*$| (post|article|by|on|this|in|topic|thema|beitrag|artikel)\b)",
    re.IGNORECASE,
)
_PAGE_POSITION = re.compile(
    rf"({PAGE_WORDS})\W{{0,2}}(\d+( ?\S{{1,3}} ?\d+)?)?"
    r"|(\w+:? ){0,2}\d+ ?(-|–|to) ?\d+ (of|von|de|sur|из) \d.*",
    re.IGNORECASE,
)
# The words before or after a link, which are meaningless without it.
_SENTENCE_FRAGMENT = re.compile(
    r"(^|\s)(by|of|from|to|von|[“\"(\[«])$|^[”\")\]»](\s|$)|\s[])]$|^\d+[.)]$"
)
_SCREEN_READER_CLASS = re.compile(r"sr-only|screen-reader|visually-?hidden|invisible")
_ACTION_URL = re.compile(
    r"^mailto:\?|sharer|/plugins/like|/widgets/|/share\b|/intent/|replytocom|add[-_]to[-_]|wishlist"
    r"|/feeds?/|[?&/=](reply|quote|edit|undo|report|login|vote|delete|compare|print)($|[&/=?#.])",
    re.IGNORECASE,
)
_MENU_WORDS = frozenset({"menu", "tabs", "nav"})
_MAX_MENU_VARIATION = 1.5  # distinct items on all pages, per item of the longest menu
_MIN_DISTINCT_LIST_ITEMS = 4
_MAX_PAGE_COUNT_CHARS, _MAX_SECTION_HEADING_CHARS = 19, 29
_MIN_STEM_CHARS, _MAX_ENDING_CHARS = 4, 3
_MIN_PAGES_PER_TRANSLATION = 3


def is_noise(sample: Sample, proposal: FieldProposal) -> bool:
    """Return whether `proposal`, a field or a column, is part of the site's user interface."""
    texts = take_sample(proposal.first_values, 12)
    is_action = proposal.type == "url" and is_mostly_true(map(_ACTION_URL.search, texts))
    if is_action or _NAVIGATION_LABEL.match(proposal.label):
        return True
    if not proposal.nodes:
        return False
    if _is_navigation(proposal):
        return True
    if proposal.type == "image":
        return _is_tracking_pixel(proposal.nodes[0])
    if proposal.attribute.startswith("data-"):
        is_endpoint = proposal.attribute.endswith("-url") and "?" in texts[0]
        is_flag_list = proposal.many and len(proposal.distinct_items) < _MIN_DISTINCT_LIST_ITEMS
        return is_endpoint or is_flag_list
    return not proposal.is_title and (
        _is_interface_text(proposal, texts) or _is_translated_constant(sample, proposal)
    )


def _is_navigation(proposal: FieldProposal) -> bool:
    node = proposal.nodes[0]
    if (
        proposal.many
        and proposal.is_visible
        and all(map(_is_heading_or_tab, take_sample(proposal.nodes, 8)))
    ):
        return True
    is_phone_link = proposal.type == "url" and proposal.first_values[0].startswith("tel:")
    if node.tag == "thead" or (is_phone_link and node.variable_chars) or _is_menu(proposal):
        return True
    ancestors = node.get_text_ancestors(4)
    is_page_count = node.char_count <= _MAX_PAGE_COUNT_CHARS and any(
        "pagination" in ancestor.name_words for ancestor in ancestors
    )
    return is_page_count or any(ancestor.get("rel") in ("prev", "next") for ancestor in ancestors)


def _is_interface_text(proposal: FieldProposal, texts: Sequence[str]) -> bool:
    node = proposal.nodes[0]
    is_visible_text = proposal.is_visible and proposal.type == "text"
    if is_visible_text and _SCREEN_READER_CLASS.search(node.get("class")):
        return True
    if proposal.attribute not in ("", "content") or proposal.type not in ("text", "number"):
        return False
    if _PAGE_POSITION.fullmatch(proposal.label) or is_mostly_true(
        map(_PAGE_POSITION.fullmatch, texts)
    ):
        return True
    are_arrows = (is_next_link_text(text) or is_previous_link_text(text) for text in texts)
    if node.starts_with_link and is_mostly_true(are_arrows):
        return True
    return not proposal.label and (
        (proposal.distinct_count == PAIR and _are_singular_and_plural(set(proposal.first_values)))
        or (node.tag == TEXT and is_mostly_true(map(_SENTENCE_FRAGMENT.search, texts)))
    )


def _is_menu(proposal: FieldProposal) -> bool:
    """Return whether `proposal` is a menu that varies only by the items that a page omits."""
    ancestors = proposal.nodes[0].get_ancestors_or_self(4) if proposal.many else []
    if all(_MENU_WORDS.isdisjoint(node.name_words) for node in ancestors):
        return False
    return len(proposal.distinct_items) < _MAX_MENU_VARIATION * max(
        map(len, proposal.values.values())
    )


def _is_heading_or_tab(node: Node) -> bool:
    link = (node.first_text or node).find_closest("a", 3)
    if node.tag in ("dt", "th") or node.get("role") == "tab":
        return True
    if link:
        return link.get("href").startswith("#") and not node.variable_chars
    return (
        node.tag in HEADING_TAGS
        and not node.is_link
        and node.char_count <= _MAX_SECTION_HEADING_CHARS
    )


def _are_singular_and_plural(texts: set[str]) -> bool:
    stem = min(texts, key=len)[:-1]
    max_length = len(stem) + _MAX_ENDING_CHARS
    return (
        len(texts) == PAIR
        and len(stem) >= _MIN_STEM_CHARS
        and all(t.isalpha() and t.startswith(stem) and len(t) <= max_length for t in texts)
    )


def _is_tracking_pixel(image: Node) -> bool:
    is_top_level = image.parent is not None and image.parent.tag == "body"
    has_query = "?" in image.get("src") and image.get("src").count("=") > 1
    return "1" in (image.get("width"), image.get("height")) or (is_top_level and has_query)


def _is_translated_constant(sample: Sample, proposal: FieldProposal) -> bool:
    """Return whether `proposal` is template text that varies only with the page's language."""
    max_count = len(proposal.values) / _MIN_PAGES_PER_TRANSLATION
    if not 1 < proposal.distinct_count <= max_count or proposal.has_explicit_label:
        return False
    translations = {
        (sample.documents[scope.page_index].root.get("lang"), values)
        for scope, values in proposal.values.items()
    }
    return len(translations) == len({language for language, _ in translations})


def is_self_reference(sample: Sample, proposal: FieldProposal) -> bool:
    """Return whether `proposal` links to its own page, or displays a URL of its own site."""
    node = proposal.nodes[0]
    if node.get("rel") == "canonical":
        return False
    if node.get("property") == "og:url":
        return bool(sample.documents[node.page_index].select('//link[@rel="canonical"]'))
    displays_url = node.first_string.startswith("http") and not proposal.has_explicit_label
    count = 0
    for scope, values in proposal.values.items():
        url = sample.documents[scope.page_index].url
        count += displays_url and values[0].startswith("/".join(url.split("/")[:3]) + "/")
        count += values[0].partition("#")[0] == url
    return count > len(proposal.values) / 2
