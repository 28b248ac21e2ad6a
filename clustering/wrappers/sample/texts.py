"""Read and compare the texts of nodes, and tell template text from data."""

import re
from itertools import islice

from clustering.dom.tags import HEADING_TAGS
from clustering.runtime.text import get_visible_text
from clustering.wrappers.sample.counting import SIMPLE_MAJORITY, has_majority_value
from clustering.wrappers.sample.nodes import COLONS, TEXT, Node

# Long texts are only compared with each other, so their start is enough.
_MAX_READ_CHARS, _MAX_READ_NODES, _MAX_KEY_CHARS = 600, 40, 200
_MAX_CONNECTIVE_CHARS, _MAX_DISTINCT_CONNECTIVES = 19, 3
_MAX_BYLINE_TEXTS, _MAX_BYLINE_CHARS = 5, 119
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def read_node_text(node: Node) -> str:
    """Return the visible text of `node`, truncated if it is long."""
    if node.tag == TEXT:
        return node.text
    if node.has_only_text and node.children[0].tag == TEXT:
        return node.children[0].text
    if node.char_count > _MAX_READ_CHARS:
        texts = (n.text for n in islice(node.iter_subtree(), _MAX_READ_NODES) if n.text)
        return " ".join(texts)[:_MAX_READ_CHARS]
    return get_visible_text(node.element)


def build_text_key(text: str) -> str:
    """Return the start of `text` without case, spaces and punctuation, for comparisons."""
    return _NON_ALPHANUMERIC.sub("", text[:_MAX_KEY_CHARS].casefold())


def are_template_texts(nodes: list[Node]) -> bool:
    """Return whether `nodes` are labels, or connectives such as the "of" in "3 of 20"."""
    texts = [node.first_text.text for node in nodes if node.first_text]
    if all(node.is_label for node in nodes):
        return len(set(texts)) == 1 or all(text.endswith(COLONS) for text in texts)
    is_constant = not any(node.content_chars for node in nodes)
    if is_constant and has_majority_value(map(_get_label_heading, nodes)):
        return True
    if not any(n.tag == TEXT and n.parent and len(n.parent.children) > 1 for n in nodes):
        return False
    connectives = [
        text
        for text in texts
        if text[0].islower() and len(text) <= _MAX_CONNECTIVE_CHARS and not re.search(r"\d", text)
    ]
    is_majority = len(connectives) > SIMPLE_MAJORITY * len(texts)
    return is_majority and len(set(connectives)) <= _MAX_DISTINCT_CONNECTIVES


def _get_label_heading(node: Node) -> str:
    headings = (child for child in node.children if child.tag in HEADING_TAGS and child.is_label)
    return next((heading.first_string for heading in headings), "")


def is_byline(node: Node) -> bool:
    """Return whether `node` is a short line such as "Posted by Ann on 3 May"."""
    is_short = node.text_count <= _MAX_BYLINE_TEXTS and node.char_count <= _MAX_BYLINE_CHARS
    return is_short and node.leading_label.lower().endswith(" by")
