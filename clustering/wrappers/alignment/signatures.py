"""Summarize the names and structure of elements, to tell which of them have the same role."""

from collections import Counter
from collections.abc import Hashable

from clustering.dom.tags import CELL_TAGS, HEADING_TAGS, LIST_TAGS
from clustering.wrappers.sample.counting import LARGE_MAJORITY, group_by, take_sample
from clustering.wrappers.sample.nodes import TEXT, Node, count_parents
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.vocabulary import is_state_class

# Siblings whose signatures have this Jaccard similarity have the same role. Lower merges
# unrelated layout rows; higher splits records that have optional cells.
MIN_ROLE_SIMILARITY = 0.5
MIN_RECORD_SIMILARITY = 0.7
MIN_RECORD_SIZE = 5  # nodes; a smaller subtree is a single value
_MIN_RECORD_FEATURES = 4
_MIN_FEATURE_FRACTION = 0.55  # of the records, for a feature of their typical signature
_MAX_DEPTH, _MAX_CHILDREN = 5, 12
_MAX_LINK_ITEM_SIZE = 11  # in a subtree this small, the target of a link identifies the role
_MIN_BRANCH_SIZE = 3
_INLINE_TAGS = frozenset({TEXT, "br", "b", "i", "em", "strong", "u", "code", "sup", "sub", "wbr"})
_METADATA_TAGS = frozenset({"meta", "link", "input"})
_NAME_ATTRIBUTES = ("itemprop", "property", "name", "rel", "data-testid")
# A container is rich text with this many characters in paragraphs of at least that length.
MIN_RICH_TEXT_CHARS, _MIN_PARAGRAPH_CHARS = 120, 41
PARAGRAPH_TAGS = frozenset({TEXT, "p", "pre", "blockquote", "font"})
FORMATTING_TAGS = HEADING_TAGS | {"ul", "ol", "dl", "figure", "b", "i", "em", "strong", "code", "u"}

Signature = frozenset[str]


class Signatures:
    """Computes and caches the names and signatures of the nodes of `sample`."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._classes: dict[tuple[str, ...], list[str]] = {}
        self._names: dict[Hashable, list[str]] = {}
        self._signatures: dict[Node, Signature] = {}

    def get_classes(self, node: Node) -> list[str]:
        """Return the classes of `node` that belong to the template and denote no state."""
        key = tuple(node.classes)
        if key not in self._classes:
            self._classes[key] = [
                name
                for name in key
                if self._sample.is_template_name("." + name) and not is_state_class(name)
            ]
        return self._classes[key]

    def get_names(self, node: Node) -> list[str]:
        """Return the naming attributes, the "#id" and the ".classes" of `node`, in that order."""
        if node.tag == TEXT:
            return []
        # Most elements have no naming attribute, and share their names with many others.
        key = node if node.has_identity or node.tag in _METADATA_TAGS else node.classes
        if (names := self._names.get(key)) is None:
            names = self._names[key] = self._build_names(node)
        return names

    def _build_names(self, node: Node) -> list[str]:
        get = node.element.get
        keys = _NAME_ATTRIBUTES if node.tag in _METADATA_TAGS else ("itemprop",)
        names = [f"{key}={value}" for key in keys if (value := get(key))]
        if (identifier := get("id")) and self._sample.is_template_name("#" + identifier):
            names.append("#" + identifier)
        return names + ["." + name for name in self.get_classes(node)]

    def get_signature(self, node: Node) -> Signature:
        """Return the parent-child tag pairs and the classes in the subtree of `node`."""
        if (signature := self._signatures.get(node)) is None:
            features: set[str] = set()
            self._collect_features(node, 0, features)
            signature = self._signatures[node] = frozenset(features)
        return signature

    def _collect_features(self, node: Node, depth: int, features: set[str]) -> None:
        for child in node.children[:_MAX_CHILDREN]:
            if node.tag == "li" and not depth and child.tag in LIST_TAGS and child.previous:
                continue  # nested replies
            if child.tag not in _INLINE_TAGS:
                features.add(f"{node.tag}>{child.tag}")
                if classes := self.get_classes(child):
                    features.add(f"{child.tag}.{classes[0]}")
                elif child.tag == "a" and node.size <= _MAX_LINK_ITEM_SIZE:
                    features.add(child.path_prefix)
                if child.tag in CELL_TAGS and not depth:
                    features.add(f"{child.tag}{child.position}")
            is_branch = child.size >= _MIN_BRANCH_SIZE and depth < _MAX_DEPTH
            if is_branch and not contains_rich_text(child):
                self._collect_features(child, depth + 1, features)

    def are_similar(self, nodes: list[Node]) -> bool:
        """Return whether `nodes` all have the role of the first, whose signature is not empty."""
        first, *others = map(self.get_signature, nodes)
        return bool(first) and all(
            compute_jaccard(first, other) >= MIN_ROLE_SIMILARITY for other in others
        )

    def are_records(self, nodes: list[Node]) -> bool:
        """Return whether `nodes` are repeated, structured and similar, whatever their classes."""
        is_small = sum(node.size for node in nodes) < MIN_RECORD_SIZE * len(nodes)
        if is_small or len(nodes) < 2 * count_parents(nodes):
            return False
        signatures = [self.get_signature(node) for node in take_sample(nodes, 24)]
        counts = Counter(feature for signature in signatures for feature in signature)
        min_count = _MIN_FEATURE_FRACTION * len(signatures)
        typical = frozenset(feature for feature, count in counts.items() if count > min_count)
        similar = sum(compute_jaccard(typical, s) >= MIN_RECORD_SIMILARITY for s in signatures)
        return len(typical) >= _MIN_RECORD_FEATURES and similar >= LARGE_MAJORITY * len(signatures)


def compute_jaccard(first: Signature, second: Signature) -> float:
    """Return the Jaccard similarity of `first` and `second`; 1 if both are empty."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if first or second else 1.0


def contains_rich_text(node: Node) -> bool:
    """Return whether the children of `node` include paragraphs of page-specific text."""
    if node.content_chars < MIN_RICH_TEXT_CHARS:
        return False
    paragraphs = [c for c in node.children if c.tag in PARAGRAPH_TAGS and not c.leading_label]
    if node.has_child("table", "div", "blockquote"):
        # Old forums close and reopen the post's one span around each quotation.
        spans = (child for child in node.children if child.tag == "span" and child.classes)
        groups = group_by(spans, lambda span: span.classes).values()
        paragraphs += [span for group in groups if len(group) > 1 for span in group]
    char_count = sum(p.content_chars for p in paragraphs if p.char_count >= _MIN_PARAGRAPH_CHARS)
    has_formatting = any(child.tag in FORMATTING_TAGS for child in node.children)
    return char_count >= MIN_RICH_TEXT_CHARS / (2 if has_formatting else 1)
