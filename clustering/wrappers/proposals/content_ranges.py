"""Select only the rich text of a container that also holds other fields."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from clustering.dom.tags import HEADING_TAGS
from clustering.wrappers.alignment.rich_text import MIN_RICH_TEXT_FRACTION
from clustering.wrappers.alignment.signatures import MIN_RICH_TEXT_CHARS, contains_rich_text
from clustering.wrappers.sample.counting import find_majority_value
from clustering.wrappers.sample.nodes import DOCUMENT, TEXT, Node, sum_chars
from clustering.wrappers.sample.slots import Slot
from clustering.wrappers.sample.steps import Step, build_class_test, is_identifier, quote_literal
from clustering.wrappers.sample.texts import is_byline
from clustering.wrappers.sample.vocabulary import get_semantic_words

# Excluding every named child may lose an author's figure, so it is done only if other fields
# have this fraction of the container's characters.
_MIN_TEMPLATE_FRACTION = 0.12
_MAX_EXCLUDED_NAMES = 4  # more would make the selector unreadable
_MIN_NAME_FRACTION = 0.2


@dataclass(frozen=True)
class ContentRange:
    step: Step  # from the container to the elements of the rich text
    select_parts: Callable[[Node], list[Node]]  # the same selection on the sample's nodes


def find_content_range(slot: Slot) -> ContentRange | None:
    """Return the range of the rich-text `slot` without its child slots, or None for all of it."""
    if any(node.has_child(TEXT) for node in slot.nodes):
        return None
    content_range = _exclude_template_parts(slot)
    bylines = next(
        (child.nodes for child in slot.children if all(map(is_byline, child.nodes))), None
    )
    return _exclude_bylines(content_range, bylines) if bylines else content_range


def _exclude_bylines(
    content_range: ContentRange | None, bylines: list[Node]
) -> ContentRange | None:
    """Return `content_range` without `bylines` and any small print that follows them."""
    whole = content_range or ContentRange(Step("*", "*"), lambda node: node.children)
    label = find_majority_value(node.leading_label for node in bylines)
    byline = bylines[0]
    if (
        not label
        or not label.isprintable()
        or byline not in whole.select_parts(byline.parent or byline)
    ):
        return content_range
    test = f"starts-with(normalize-space(), {quote_literal(label)})"
    step = whole.step.add_predicate(f"not({test})")
    excluded = set(bylines)
    siblings = (child for node in bylines if node.parent for child in node.parent.children)
    notes = [node for node in siblings if node.previous in excluded and _is_small_print(node)]
    if len(notes) > len(bylines) / 2:
        step = step.add_predicate(f"not(small and preceding-sibling::*[1][{test}])")
        excluded.update(notes)
    return ContentRange(
        step, lambda node: [c for c in whole.select_parts(node) if c not in excluded]
    )


def _is_small_print(node: Node) -> bool:
    return any(c.tag == "small" and c.text_count == node.text_count for c in node.children)


def _exclude_template_parts(slot: Slot) -> ContentRange | None:
    template_parts = {node for child in slot.children for node in child.nodes}
    start = min(_count_leading_parts(node, template_parts) for node in slot.nodes)
    later = [child for node in slot.nodes for child in node.children[start:]]
    later_parts = [child for child in later if child in template_parts]
    is_significant = sum_chars(later_parts) > _MIN_TEMPLATE_FRACTION * sum_chars(slot.nodes)
    if is_significant and not any(_is_unnamed(n) or contains_rich_text(n) for n in later_parts):
        step = Step(
            "*[not(@class or @id or self::section)]", ":not([class]):not([id]):not(section)"
        )
        return ContentRange(step, lambda node: list(filter(_is_unnamed, node.children)))
    names = _find_leading_names(slot.nodes)
    if names and any(_get_part_name(child) in names for child in later):
        return _exclude_names(names)
    if start:
        step = Step(f"*[position() > {start}]", f":nth-child(n+{start + 1})")
        return ContentRange(step, lambda node: node.children[start:])
    return None


def _get_part_name(node: Node) -> str:
    """Return a CSS selector that marks `node` as the template's, or "" if an author may own it."""
    if node.tag in ("h1", "header", "nav"):
        return node.tag
    if node.tag in ("figure", "pre") or node.tag in HEADING_TAGS:
        return ""
    if not node.classes and is_identifier(node.get("id")):
        return "#" + node.get("id")
    return next(("." + c for c in node.classes if is_identifier(c) and get_semantic_words(c)), "")


def _find_leading_names(containers: list[Node]) -> list[str]:
    """Return the names of short parts that occur before the rich text and never inside it."""
    leading_counts: Counter[str] = Counter()
    inner_names: set[str] = set()
    for container in containers:
        parts = [child for child in container.children if child.text_count]
        leading = list(takewhile(_get_part_name, parts[:-1]))
        leading_counts.update(map(_get_part_name, leading))
        long_parts = [part for part in leading if part.content_chars >= MIN_RICH_TEXT_CHARS]
        inner_names.update(map(_get_part_name, long_parts + parts[len(leading) :]))
    min_count = _MIN_NAME_FRACTION * len(containers)
    names = [
        name for name, n in leading_counts.items() if n > min_count and name not in inner_names
    ]
    return names[:_MAX_EXCLUDED_NAMES]


def _exclude_names(names: list[str]) -> ContentRange:
    tests = (
        {".": build_class_test(name[1:]), "#": f'@id="{name[1:]}"'}.get(name[0], f"self::{name}")
        for name in names
    )
    step = Step(f"*[not({' or '.join(tests)})]", "".join(f":not({name})" for name in names))
    return ContentRange(
        step, lambda node: [c for c in node.children if _get_part_name(c) not in names]
    )


def _is_unnamed(node: Node) -> bool:
    return not node.get("class") and not node.get("id") and node.tag != "section"


def _count_leading_parts(container: Node, template_parts: set[Node]) -> int:
    """Return how many of `template_parts`, such as a title, come first in `container`."""
    count = 0
    for child, element in zip(
        container.children[:-1], container.element.iterchildren("*"), strict=False
    ):
        is_short = child.content_chars < MIN_RICH_TEXT_CHARS
        if not (child.element is element and child in template_parts and is_short):
            break
        count += 1
    return count


def find_loose_paragraphs(slot: Slot) -> ContentRange | None:
    """Return the paragraphs among the children of `slot` that have no container of their own."""
    containers = [node for node in slot.nodes if contains_rich_text(node)]
    if len(containers) < MIN_RICH_TEXT_FRACTION * len(slot.nodes) or slot.tag in (DOCUMENT, "html"):
        return None
    paragraphs = (
        c for node in containers for c in node.children if c.tag == "p" and _is_unnamed(c)
    )
    char_count = sum(node.content_chars for node in paragraphs if not node.leading_label)
    if char_count < MIN_RICH_TEXT_CHARS * len(containers):
        return None
    child_tags = {child.tag for node in slot.nodes for child in node.children if _is_unnamed(child)}
    tags = ["p", *sorted(child_tags & {"ul", "ol", "pre", "blockquote"})]
    step = Step("p[not(@class or @id)]", "p:not([class]):not([id])")
    if len(tags) > 1:
        step = Step(f"*[{' or '.join(f'self::{tag}' for tag in tags)}][not(@class or @id)]", None)
    return ContentRange(
        step, lambda node: [c for c in node.children if c.tag in tags and _is_unnamed(c)]
    )
