"""The sample: a cluster's pages as lightweight trees with cross-page statistics."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from lxml import etree

from clustering.dom.parser import Element
from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.text import INVISIBLE_TAGS
from clustering.wrappers.sample.atomic import find_atomic_elements
from clustering.wrappers.sample.label_detection import LabelDetector, LabelStrength
from clustering.wrappers.sample.navigation import mark_navigation
from clustering.wrappers.sample.nodes import DOCUMENT, TEXT, Node, has_word

# Below this depth, one named leaf of each kind is kept, or else the text. It bounds recursion too.
MAX_DEPTH = 100
_NAMED_LEAVES = (
    "(p | descendant::*[self::h1 or @class or @id])[not(* or self::script or self::style)]"
)
# Below this depth, elements that only wrap another are skipped, so that they use up no depth.
_UNWRAP_DEPTH = 40
# More siblings add no information, so the middle of a longer sequence is removed.
MAX_SIBLINGS = 80
# Cells and terms each have a label of their own, so more of them are kept.
_MAX_SIBLINGS_BY_PARENT = {"tr": 1000, "dl": 400}
_TRAILING_SIBLINGS = 8
_DIGEST_OPTIONS = 8
_SKIPPED_TAGS = INVISIBLE_TAGS | {"datalist", "object", "map"}
_IMAGE_FALLBACK = (
    "count(*) = 1 and img[@src][not(@width = 1)] and not(parent::body or parent::head)"
    " and not(../img)"
)
_OPAQUE_TAGS = frozenset({"select", "iframe"})  # their content is not page text
_VOLATILE_ATTRIBUTES = frozenset({"class", "style", "id", "onclick"})

# A text with its parent's tag and first class: a category name that is in every page's menu
# is still data in a heading.
_TextContext = tuple[str, str, Sequence[str]]


class Sample:
    """The pages that a wrapper is induced from. It modifies the trees of `documents`."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.nodes_by_element: dict[Element, Node] = {}
        self.text_page_counts: Counter[str] = Counter()
        self.name_page_counts: Counter[str] = Counter()  # keys are "#id" and ".class"
        self.class_values_by_tag: dict[str, set[str]] = {}
        self._context_page_counts: Counter[_TextContext] = Counter()
        self._matches: dict[tuple[int, str], list[Any]] = {}
        # Each page's nodes in document order.
        self.pages = [self._build_tree(index, page) for index, page in enumerate(documents)]
        self.roots = [nodes[0] for nodes in self.pages]
        detector = LabelDetector(len(self), self.name_page_counts)
        for nodes in self.pages:
            for node in reversed(nodes):
                if node.tag == TEXT:
                    self._summarize_text(node, detector)
                else:
                    _summarize_element(node)
        self.breadcrumbs = list(filter(None, map(mark_navigation, self.pages)))

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def min_support(self) -> int:
        """The number of pages on which a pattern must occur to count as part of the template."""
        return min(2, len(self))

    def select_cached(self, page_index: int, xpath: str) -> list[Any]:
        """Return the matches of `xpath` on a page. Neighbouring fields try the same selectors."""
        key = page_index, xpath
        if key not in self._matches:
            self._matches[key] = self.documents[page_index].select(xpath)
        return self._matches[key]

    def release_nodes(self) -> None:
        """Break the nodes' reference cycles, which is faster than garbage collection."""
        for nodes in self.pages:
            for node in nodes:
                node.parent = node.previous = node.first_text = None

    def is_template_name(self, name: str) -> bool:
        """Return whether `name`, an "#id" or a ".class", is not specific to one page."""
        return self.name_page_counts[name] >= self.min_support

    def _build_tree(self, page_index: int, page: Document) -> list[Node]:
        page.expand_tables()
        root = page.root
        builder = _TreeBuilder(self, Node(DOCUMENT, root, None, page_index))
        for position, element in enumerate([root, *root.itersiblings(etree.Element)], 1):
            builder.add_element(builder.nodes[0], element, position, 0)
        self._context_page_counts.update(set(builder.texts))
        self.text_page_counts.update({context[0] for context in builder.texts})
        self.name_page_counts.update(builder.names)
        return builder.nodes

    def _summarize_text(self, node: Node, detector: LabelDetector) -> None:
        node.char_count, node.digest = len(node.text), hash(node.text)
        parent = node.parent or node
        page_count = self._context_page_counts[node.text, parent.tag, parent.classes[:1]]
        sample_size = len(self.documents)
        if page_count <= max(1, sample_size // 2):
            node.variable_chars = node.char_count
            node.content_chars = 0 if node.is_link else node.char_count
        if has_word(node.text):
            node.first_text, node.text_count = node, 1
            if page_count > 1 or sample_size == 1:
                strength = detector.classify_text(node, page_count)
                node.is_label = strength is not LabelStrength.NONE
                node.is_explicit_label = strength is LabelStrength.EXPLICIT


def _summarize_element(node: Node) -> None:
    previous, digests = None, []
    for child in node.children:
        digests.append(child.digest)
        child.previous = previous
        node.char_count += child.char_count
        node.content_chars += child.content_chars
        node.variable_chars += child.variable_chars
        node.size += child.size
        if child.text_count:
            previous = child if child.tag != "head" else None
            node.text_count += child.text_count
            node.first_text = node.first_text or child.first_text
    node.is_label = node.text_count == 1 and node.starts_with_label
    for name, value in node.element.items():
        if name in ("id", "itemprop"):
            node.has_identity = True
        if name not in _VOLATILE_ATTRIBUTES:
            digests.append(hash(value))
    if node.tag == "select":
        digests += [hash(option.text) for option in node.element[:_DIGEST_OPTIONS]]
    node.digest = hash(tuple(digests))


class _TreeBuilder:
    """Builds the nodes of one page, and collects its texts and names."""

    def __init__(self, sample: Sample, root: Node) -> None:
        self._sample = sample
        self._atomic_texts = find_atomic_elements(root.element)
        self.nodes = [root]
        self.texts: list[_TextContext] = []
        self.names: set[str] = set()

    def add_element(self, parent: Node, element: Any, position: int, depth: int) -> None:
        while depth > _UNWRAP_DEPTH and len(element) == 1 and _is_plain_wrapper(element):
            element = element[0]
        node = Node(element.tag, element, parent, parent.page_index, len(self.texts))
        node.position = position
        self._sample.nodes_by_element[element] = node
        parent.children.append(node)
        self.nodes.append(node)
        if classes := element.get("class"):
            node.classes, names = _split_classes(classes)
            self.names.update(names)
            self._sample.class_values_by_tag.setdefault(node.tag, set()).add(classes)
        if identifier := element.get("id"):
            self.names.add("#" + identifier)
        if node.tag in _OPAQUE_TAGS:
            return
        if self._atomic_texts and element in self._atomic_texts:
            self._add_text(node, self._atomic_texts[element], 1)
        elif depth < MAX_DEPTH:
            self._add_children(node, depth + 1)
        elif depth == MAX_DEPTH and (leaves := compile_xpath(_NAMED_LEAVES)(element)):
            # An XPath with several descendant steps takes cubic time on the removed levels.
            distinct = {(leaf.tag, leaf.get("class"), leaf.get("id")): leaf for leaf in leaves}
            element[:] = list(distinct.values())[-MAX_SIBLINGS:]
            for leaf in element:
                self.add_element(node, leaf, 1, depth + 1)
        else:
            etree.strip_elements(element, *INVISIBLE_TAGS, with_tail=False)
            etree.strip_tags(element, "*")
            self._add_text(node, "".join(element.itertext()), 1)

    def _add_children(self, node: Node, depth: int) -> None:
        element = node.element
        tag_counts: dict[Any, int] = {TEXT: 0}
        if text := element.text:
            tag_counts[TEXT] = 1
            self._add_text(node, text, 1)
        if len(element) > MAX_SIBLINGS:
            limit = _MAX_SIBLINGS_BY_PARENT.get(node.tag, MAX_SIBLINGS)
            del element[limit - _TRAILING_SIBLINGS : -_TRAILING_SIBLINGS]
        for child in element:
            tag = child.tag
            tag_counts[tag] = position = tag_counts.get(tag, 0) + 1
            if isinstance(tag, str) and (tag not in _SKIPPED_TAGS or _is_image_fallback(child)):
                self.add_element(node, child, position, depth)
            if text := child.tail:
                tag_counts[TEXT] += 1
                self._add_text(node, text, tag_counts[TEXT])

    def _add_text(self, parent: Node, raw_text: str, position: int) -> None:
        if text := " ".join(raw_text.split()):
            node = Node(TEXT, parent.element, parent, parent.page_index, len(self.texts))
            node.text, node.position = text, position
            self.texts.append((text, parent.tag, parent.classes[:1]))
            parent.children.append(node)
            self.nodes.append(node)


@lru_cache(maxsize=4096)
def _split_classes(value: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """Return the names in the class attribute `value`, as they are and with a leading "."."""
    names = tuple(value.split())
    return names, frozenset("." + name for name in names)


def _is_image_fallback(element: Any) -> bool:
    """Return whether `element` is a `noscript` with an image that a script would insert."""
    return element.tag == "noscript" and bool(compile_xpath(_IMAGE_FALLBACK)(element))


def _is_plain_wrapper(element: Any) -> bool:
    child = element[0]
    return (
        element.tag in ("div", "span", "font")
        and isinstance(child.tag, str)
        and child.tag not in _SKIPPED_TAGS
        and not (element.text or "").strip()
        and not (child.tail or "").strip()
    )
