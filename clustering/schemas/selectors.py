"""Propose XPaths for an element that may also select its counterpart on the template's pages."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from clustering.schemas.page import IndexedPage, Node

_MAX_PATH_LENGTH = 8
_MAX_ANCHOR_COUNT = 3
_IDENTIFYING_ATTRIBUTES = ("itemprop", "data-testid", "name", "id")
_is_plain_tag = re.compile(r"[a-z][a-z\d-]*").fullmatch
# A name with several digits usually identifies a record and differs on each page.
_is_stable_name = re.compile(r"(?!.*\d{2})[\w :\[\]./-]+", re.ASCII).fullmatch


def quote_literal(text: str) -> str:
    """Return `text` as an XPath string expression."""
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", "", text)
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"


def get_tag_test(node: Node) -> str:
    """Return the XPath name test for `node`. A tag such as `fb:like` is not a valid one."""
    return node.tag if _is_plain_tag(node.tag) else "*"


def propose_xpaths(node: Node, shared_classes: Collection[str] = ()) -> Iterator[str]:
    """Yield paths to `node` from its nearest identifiable ancestors, the shortest first.

    A class attribute with digits is used only if it is in `shared_classes`.
    """
    ancestors = list(node.iter_ancestors(_MAX_PATH_LENGTH))
    steps = [_build_step(ancestor, shared_classes) for ancestor in ancestors]
    anchors = [n for n, step in enumerate(steps) if "[" in step or step in ("h1", "main", "body")]
    anchors = anchors[:_MAX_ANCHOR_COUNT] or [len(steps) - 1]
    for anchor in anchors:
        yield "//" + "/".join(steps[anchor::-1])
    if anchors[0] == 0 and anchors[-1] > 1:
        yield f"//{steps[anchors[-1]]}//{steps[0]}"
    for sibling in islice(node.element.itersiblings("*", preceding=True), 1):
        if anchors[0] and _is_plain_tag(sibling.tag) and _is_stable_name(sibling.get("id", "")):
            yield f'//{sibling.tag}[@id="{sibling.get("id")}"]/following-sibling::*[1]'
    indexed_steps = [_build_indexed_step(ancestor) for ancestor in ancestors[: anchors[-1]]]
    yield "//" + "/".join([steps[anchors[-1]], *reversed(indexed_steps)])


def find_shared_classes(pages: Sequence[IndexedPage]) -> set[str]:
    """Return the class attributes that most of `pages` have, and so belong to their template."""
    counts = Counter(value for page in pages for value in page.document.class_names)
    shared = (value for value, count in counts.items() if count > len(pages) / 2)
    return {value for value in shared if value and value.isprintable() and '"' not in value}


def generalize_nodes(pages: Sequence[IndexedPage], nodes: Sequence[Node | None]) -> list[str]:
    """Return XPaths that, tried in order, select `nodes[n]` on `pages[n]` and little else.

    Each path selects one element at most. A None in `nodes` stands for a page that lacks it.
    """
    if len(pages) == 1:
        return [build_absolute_xpath(node) for node in nodes if node]
    outcomes: dict[str, dict[int, bool]] = {}
    shared_classes = find_shared_classes(pages)
    for xpath in dict.fromkeys(
        x for node in nodes if node for x in propose_xpaths(node, shared_classes)
    ):
        matches = [page.document.select(xpath) for page in pages]
        is_unique = max(map(len, matches)) == 1
        outcomes[xpath if is_unique else f"({xpath})[1]"] = {
            index: node is not None and elements[0] is node.element
            for index, (elements, node) in enumerate(zip(matches, nodes, strict=True))
            if elements
        }
    remaining, selected = set(range(len(pages))), []

    def compute_gain(xpath: str) -> tuple[int, bool]:
        results = [outcomes[xpath][index] for index in remaining & outcomes[xpath].keys()]
        return results.count(True) - results.count(False), not xpath.startswith("(")

    while outcomes and compute_gain(best := max(outcomes, key=compute_gain))[0] > 0:
        selected.append(best)
        remaining -= outcomes[best].keys()
    return selected


def build_absolute_xpath(node: Node) -> str:
    """Return the positional path that selects exactly `node` on its own page."""
    steps = [_build_indexed_step(ancestor) for ancestor in node.iter_ancestors(node.depth + 1)]
    return "/" + "/".join(reversed(steps))


def _build_step(node: Node, shared_classes: Collection[str]) -> str:
    tag = get_tag_test(node)
    if tag in ("html", "body"):
        return tag
    for name in (*_IDENTIFYING_ATTRIBUTES, "class"):
        value = node.element.get(name, "")
        if _is_stable_name(value) or (name == "class" and value in shared_classes):
            return f'{tag}[@{name}="{value}"]'
    if token := next(filter(_is_stable_name, node.element.get("class", "").split()), None):
        return f'{tag}[contains(concat(" ", normalize-space(@class), " "), " {token} ")]'
    return tag


def _build_indexed_step(node: Node) -> str:
    tag = get_tag_test(node)
    return f"{tag}[{1 + sum(1 for _ in node.element.itersiblings(tag, preceding=True))}]"
