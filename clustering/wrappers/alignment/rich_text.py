"""Distinguish rich text, which an author marked up and is one field, from template markup."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from clustering.dom.tags import HEADING_TAGS, LIST_TAGS
from clustering.wrappers.alignment.signatures import (
    FORMATTING_TAGS,
    MIN_RICH_TEXT_CHARS,
    PARAGRAPH_TAGS,
    Signatures,
    contains_rich_text,
)
from clustering.wrappers.sample.counting import (
    CLEAR_MAJORITY,
    LARGE_MAJORITY,
    SIMPLE_MAJORITY,
    take_sample,
)
from clustering.wrappers.sample.nodes import (
    COLONS,
    DOCUMENT,
    TEXT,
    Node,
    count_parents,
    sum_chars,
    sum_content_chars,
)
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.texts import is_byline
from clustering.wrappers.sample.vocabulary import COMMENT_WORDS, build_word_set, split_words

# A slot is rich text if this fraction of its nodes has paragraphs, and records and other
# template markup have less than that fraction of its characters.
MIN_RICH_TEXT_FRACTION, _MAX_STRUCTURED_FRACTION = 0.25, 0.4
_MIN_SECTIONED_FRACTION = 1 / 8
_MIN_FRAGMENTS_PER_PARENT = 1.2
_MIN_RECORD_LIST_SIZE = 21
# Limits for text that is too short for `contains_rich_text`.
_MIN_SHORT_CHARS, _MAX_SHORT_CHARS = 60, 1000
_MIN_DISTINCT_TEXTS, _MIN_DISTINCT_SIGNATURES = 3, 4
_MAX_LABELLED_FRACTION = 0.3  # a few authors write key-value lines; a template always does
_MAX_FACT_CHARS = 80

_ARTICLE_BODY = re.compile(
    r"(?<!\S)(entry|post|article)[-_]*(body|content|text)(?!\S)", re.IGNORECASE
)
_STRUCTURAL_TAGS = frozenset({DOCUMENT, "html", "head", "body", "table", "tbody", "tr", *LIST_TAGS})
_AUTHOR_TAGS = PARAGRAPH_TAGS | FORMATTING_TAGS | {"div", "a"}
_FRAGMENT_TAGS = PARAGRAPH_TAGS | (FORMATTING_TAGS - {"b", "strong"})
_RICH_TEXT_WORDS = build_word_set("description desc body content summary excerpt message")


def is_rich_text_slot(signatures: Signatures, slot: Slot) -> bool:
    """Return whether an author, and not the template, arranged the content of `slot`."""
    nodes = slot.nodes
    if slot.tag in _STRUCTURAL_TAGS:
        return False
    if _are_article_bodies(nodes):
        return True
    containers = [node for node in nodes if contains_rich_text(node)]
    if containers and containers[0].has_child("span"):
        containers = [
            node
            for node in nodes
            if contains_rich_text(node)
            or any(child.tag == "span" and contains_rich_text(child) for child in node.children)
        ]
    if len(containers) < max(1, MIN_RICH_TEXT_FRACTION * len(nodes)):
        return _are_short_rich_texts(signatures, nodes)
    structured_chars, template_chars = (
        sum(
            sum_chars(child.nodes) for child in slot.children if test(signatures, child, len(nodes))
        )
        for test in (_is_structured, is_template_part)
    )
    total = sum_chars(nodes)
    is_unstructured = structured_chars < _MAX_STRUCTURED_FRACTION * total
    return is_unstructured and template_chars < CLEAR_MAJORITY * total


def are_sectioned_articles(nodes: list[Node]) -> bool:
    """Return whether `nodes` hold an article's subheadings, each followed by a block of text."""
    if nodes[0].tag not in ("div", "article", "main", "section", "td"):
        return False
    articles = take_sample(nodes, 20)
    sectioned_count = section_chars = 0
    for article in articles:
        blocks = [
            c for c in article.children if c.tag in ("div", "section") and contains_rich_text(c)
        ]
        section_chars += sum_content_chars(blocks)
        headings = (block.previous for block in blocks[1:] if block.previous)
        sectioned_count += any(
            h.tag in HEADING_TAGS and h.tag != "h1" and h.content_chars for h in headings
        )
    is_frequent = sectioned_count >= max(1, _MIN_SECTIONED_FRACTION * len(articles))
    return is_frequent and section_chars > CLEAR_MAJORITY * sum_content_chars(articles)


def _is_structured(signatures: Signatures, slot: Slot, parent_count: int) -> bool:
    nodes = slot.nodes
    if slot.is_repeated:
        is_frequent = count_parents(nodes) > parent_count / 2
        has_class = bool(signatures.get_classes(nodes[0]))
        return is_frequent and has_class and signatures.are_records(nodes)
    if len(nodes) > parent_count / 2:
        list_count = sum(_contains_records(signatures, node) for node in take_sample(nodes, 8))
        if list_count > min(8, len(nodes)) * SIMPLE_MAJORITY:
            return True
    is_part = is_template_part(signatures, slot, parent_count)
    return is_part and not any(map(contains_rich_text, nodes))


def _contains_records(signatures: Signatures, node: Node) -> bool:
    """Return whether `node` is mostly a list of linked records with template classes."""
    while node.size >= _MIN_RECORD_LIST_SIZE:
        largest = max(node.children, key=lambda child: child.size)
        if largest.size < node.size / 2:
            rows = [child for child in node.children if child.tag == largest.tag]
            are_linked = all(any(n.tag == "a" for n in row.iter_subtree()) for row in rows[:4])
            has_class = bool(signatures.get_classes(largest))
            return has_class and are_linked and signatures.are_records(rows)
        node = largest
    return False


def is_template_part(signatures: Signatures, slot: Slot, parent_count: int) -> bool:
    """Return whether the template put `slot`, such as a title, into its rich-text parent."""
    min_count, node = CLEAR_MAJORITY * parent_count, slot.nodes[0]
    if slot.is_repeated or len(slot.nodes) < min_count:
        return False
    labels = Counter(n.leading_label or n.preceding_label for n in slot.nodes)
    label, count = labels.most_common(1)[0]
    is_section = slot.tag == "section" and not node.get("id")
    is_section = is_section or (slot.tag in LIST_TAGS and bool(node.preceding_label))
    if label and count >= min_count and (is_section or are_inline_facts(slot.nodes)):
        return True
    return not slot.is_positional and (
        slot.tag in ("header", "footer")
        or _are_titles(slot.nodes)
        or bool(signatures.get_names(node))
    )


def find_article_fragments(signatures: Signatures, siblings: list[Node]) -> dict[Node, None]:
    """Return the `siblings` that one article is split into, around images and advertisements."""
    if siblings[0].tag not in ("div", "section", "article"):
        return {}
    min_chars = MIN_RICH_TEXT_CHARS / 2
    blocks = [n for n in siblings if n.content_chars >= min_chars and _has_only_paragraphs(n)]
    names = Counter(name for node in blocks for name in signatures.get_classes(node) or [""])
    for name, count in names.most_common(2):
        if name:
            fragments = [node for node in siblings if name in node.classes]
        else:
            unnamed = (node for node in siblings if not signatures.get_classes(node))
            fragments = list(filter(_has_only_paragraphs, unnamed))
        words = (*split_words(name), *(blocks[0].parent or blocks[0]).name_words)
        is_split = len(fragments) > _MIN_FRAGMENTS_PER_PARENT * count_parents(fragments)
        if COMMENT_WORDS.isdisjoint(words) and count > len(fragments) / 2 and is_split:
            return dict.fromkeys(fragments)
    return {}


def _has_only_paragraphs(block: Node) -> bool:
    """Return whether `block` has paragraphs and no author, date or linked title."""
    while len(block.children) == 1 and block.children[0].tag == "div":
        block = block.children[0]
    parts = [child for child in block.children if child.text_count]
    paragraphs = [part for part in parts if part.tag == "p"]
    return (
        len({paragraph.classes for paragraph in paragraphs}) == 1
        and parts[0].tag not in HEADING_TAGS
        and all(part.tag in _FRAGMENT_TAGS for part in parts)
        and not any(part.starts_with_link and part.text_count == 1 for part in parts)
        and not any(paragraph.leading_label for paragraph in paragraphs)
    )


def _are_article_bodies(nodes: list[Node]) -> bool:
    """Return whether `nodes` are named as an article's body, and have its paragraphs."""
    if not _ARTICLE_BODY.search(f"{nodes[0].get('class')} {nodes[0].get('itemprop')}"):
        return False
    count = sum(any(c.tag == "p" and not c.classes for c in node.children) for node in nodes)
    is_long = sum_content_chars(nodes) > MIN_RICH_TEXT_CHARS * len(nodes)
    return is_long and count > SIMPLE_MAJORITY * len(nodes)


def _are_short_rich_texts(signatures: Signatures, nodes: list[Node]) -> bool:
    """Return whether `nodes` are named as rich text, and hold unclassed paragraphs."""
    if _RICH_TEXT_WORDS.isdisjoint((*nodes[0].name_words, *split_words(nodes[0].get("itemprop")))):
        return False
    if len({node.digest for node in nodes}) < _MIN_DISTINCT_TEXTS:
        return False
    if _has_irregular_markup(signatures, take_sample(nodes, 12)):
        return True
    parts = [child for node in nodes for child in node.children if child.text_count]
    plain = [
        part
        for part in parts
        if part.tag in _AUTHOR_TAGS
        and not part.classes
        and (part.tag == TEXT or not part.leading_label)
    ]
    facts = [part for part in plain if part.tag == "div" or part.leading_label]
    has_many_facts = len(facts) > _MAX_LABELLED_FRACTION * len(parts)
    if has_many_facts and count_parents(facts) > _MAX_LABELLED_FRACTION * len(nodes):
        return False
    items = (part.children[0] for part in plain if part.tag in LIST_TAGS)
    template_lists = sum(sum(bool(c.classes) for c in item.children) > 1 for item in items)
    break_count = sum(child.tag in ("p", "br", "ul") for node in nodes for child in node.children)
    return (
        template_lists <= len(nodes) / 2
        and break_count > len(nodes) / 3
        and len(plain) > LARGE_MAJORITY * len(parts)
        and sum_chars(nodes) > _MIN_SHORT_CHARS * len(nodes)
    )


def _has_irregular_markup(signatures: Signatures, nodes: Sequence[Node]) -> bool:
    """Return whether short `nodes` differ in structure and have no template classes inside."""
    if not _MIN_SHORT_CHARS < sum_content_chars(nodes) / len(nodes) < _MAX_SHORT_CHARS:
        return False
    if len(set(map(signatures.get_signature, nodes))) < max(
        _MIN_DISTINCT_SIGNATURES, len(nodes) / 2
    ):
        return False
    subtrees = (islice(node.iter_subtree(), 1, 60) for node in nodes)
    return sum(any(map(signatures.get_classes, subtree)) for subtree in subtrees) < len(nodes) / 4


def _are_titles(nodes: list[Node]) -> bool:
    follow_text = (n.previous and n.previous.content_chars > MIN_RICH_TEXT_CHARS / 2 for n in nodes)
    return nodes[0].tag == "h1" or (nodes[0].tag in HEADING_TAGS and not any(follow_text))


def are_inline_facts(nodes: list[Node]) -> bool:
    """Return whether `nodes` inside rich text are a value, such as "Material: wool"."""
    node, previous = nodes[0], nodes[0].previous
    if is_byline(node):
        return True
    if node.tag == TEXT and previous and previous.tag in HEADING_TAGS:
        return sum_chars(nodes) < MIN_RICH_TEXT_CHARS * len(nodes)
    is_marked = node.leading_label.endswith(COLONS) or node.get("itemprop") or node.classes
    is_labelled = previous and node.preceding_label and previous.starts_with_explicit_label
    return bool(is_marked or is_labelled) and sum_chars(nodes) < _MAX_FACT_CHARS * len(nodes)
