"""Build selector steps from the label before, after or inside a value."""

import re
from collections.abc import Iterator, Sequence

from clustering.dom.tags import HEADING_TAGS
from clustering.runtime.document import compile_xpath
from clustering.wrappers.sample.counting import find_majority_value
from clustering.wrappers.sample.nodes import PAIR, TEXT, Node
from clustering.wrappers.sample.steps import Step, build_tag_step, quote_literal
from clustering.wrappers.sample.tables import list_column_labels
from clustering.wrappers.selectors.name_steps import NameSteps

_EXPLICIT_LABEL_COST, _HEADING_LABEL_COST, _IMPLICIT_LABEL_COST = 0.7, 1.3, 2.2
_LEADING_LABEL_COST, _BARE_TEXT_LABEL_COST = 1.3, 3.0
_TABLE_HEADER_COST, _MAX_HEADER_TESTS = 3.6, 4
_SIBLING_COST = 0.4
_VARIANT_COST = 0.25  # for each further form of one step
# A large block starts with its label only until something is inserted before that.
_MAX_SMALL_BLOCK_TEXTS, _LARGE_BLOCK_COST = 12, 2.5
_MAX_SEPARATOR_CHARS = 3


def build_label_steps(names: NameSteps, nodes: Sequence[Node], heads: Sequence[Node]) -> list[Step]:
    """Return steps to `nodes` by their label. `heads` are the first of them in each parent."""
    node = nodes[0]
    steps = list(_iter_preceding_label_steps(names, nodes, heads))
    if node.caption and len(captions := [n.caption for n in nodes if n.caption]) == len(nodes):
        sibling = f"/preceding-sibling::{build_tag_step(node.tag).xpath}[1]"
        steps += [
            Step(step.xpath + sibling, None, step.cost + _SIBLING_COST, is_semantic=True)
            for step in _build_text_steps(names, captions)
        ]
    if node.tag == "table":
        steps += _iter_table_header_steps(nodes)
    are_links = node.tag == "a" and len(nodes) > PAIR
    if are_links and all(n.text_count == 1 and n.first_string == node.first_string for n in nodes):
        steps += _build_text_steps(names, nodes)[:1]
    if node.tag != TEXT and (label := find_majority_value(n.leading_label for n in nodes)):
        start = re.split(r"[^\x20-\U0010ffff]|\xa0", label)[0]
        test = f"starts-with(normalize-space(), {quote_literal(start)})"
        size_cost = _LARGE_BLOCK_COST * (node.text_count > _MAX_SMALL_BLOCK_TEXTS)
        for step in names.build_steps(nodes)[:2]:
            cost = _LEADING_LABEL_COST + step.cost / 2 + size_cost
            steps.append(Step(f"{step.xpath}[{test}]", None, cost, is_semantic=True))
    return steps


def _iter_table_header_steps(tables: Sequence[Node]) -> Iterator[Step]:
    """Yield steps to `tables` by one of their column labels, and by several together."""
    first, *others = map(list_column_labels, tables)
    labels = [
        text for text in first if text.isprintable() and all(text in other for other in others)
    ]
    tests = [
        f"[.//th[normalize-space()={quote_literal(text)}]]" for text in labels[:_MAX_HEADER_TESTS]
    ]
    for index, test in enumerate([*tests, "".join(tests)] if tests else []):
        yield Step(
            f"table{test}", None, _TABLE_HEADER_COST + index * _VARIANT_COST, is_semantic=True
        )


def _iter_preceding_label_steps(
    names: NameSteps, nodes: Sequence[Node], heads: Sequence[Node]
) -> Iterator[Step]:
    if not find_majority_value(node.preceding_label for node in heads):
        return
    labels = [node.previous for node in heads if node.previous and node.preceding_label]
    is_list = len(heads) < len(nodes)
    if labels[0].tag != TEXT:
        if find_majority_value(label.tag for label in labels):
            for step in _build_text_steps(names, labels):
                yield from build_sibling_steps(step, labels[0].tag, nodes[0].tag, is_list)
    elif nodes[0].tag != TEXT and (label := heads[0].preceding_label).isprintable():
        # The nearest earlier text, other than a separator, must contain the label.
        min_length = min(_MAX_SEPARATOR_CHARS, len(label) - 1)
        text = f"preceding-sibling::text()[string-length(normalize-space()) > {min_length}][1]"
        xpath = f"{build_tag_step(nodes[0].tag).xpath}[contains({text}, {quote_literal(label)})]"
        yield Step(xpath if is_list else f"{xpath}[1]", None, _BARE_TEXT_LABEL_COST)


def _build_text_steps(names: NameSteps, labels: Sequence[Node]) -> list[Step]:
    """Return steps to the elements `labels` by their text."""
    test = _build_text_test(labels)
    if test is None:
        return []
    label = labels[0]
    bare, named = build_tag_step(label.tag), names.build_steps(labels)[0]
    # Reading the text of every `div` is slow, so those are filtered by class first.
    steps = dict.fromkeys([named, bare] if label.tag == "div" else [bare, named])
    cost = _HEADING_LABEL_COST if label.tag in HEADING_TAGS else _IMPLICIT_LABEL_COST
    cost = _EXPLICIT_LABEL_COST if label.starts_with_explicit_label else cost
    return [Step(f"{s.xpath}[{test}]", None, cost + i * _VARIANT_COST) for i, s in enumerate(steps)]


def _build_text_test(labels: Sequence[Node]) -> str | None:
    text = find_majority_value(str(compile_xpath("normalize-space()")(n.element)) for n in labels)
    if text and text.isprintable():
        return f"normalize-space()={quote_literal(text)}"
    text = find_majority_value(label.first_string for label in labels if label.first_text) or ""
    if text not in compile_xpath("string()")(labels[0].element):
        text = max(text.split(), key=len, default="")
    return f"contains(., {quote_literal(text)})" if text and text.isprintable() else None


def build_sibling_steps(anchor: Step, anchor_tag: str, tag: str, is_list: bool) -> list[Step]:
    """Return steps from `anchor` to its next sibling with `tag`, or to all of them if `is_list`."""
    if is_list:
        tests = "".join(anchor.xpath.partition("[")[1:])
        filters = ["", f"[preceding-sibling::{build_tag_step(anchor_tag).xpath}[1]{tests}]"]
    else:
        filters = ["[1]", "[normalize-space()][1]", "[2]"] if tag == TEXT else ["[1]", "[2]"]
    xpath = f"{anchor.xpath}/following-sibling::{build_tag_step(tag).xpath}"
    cost = anchor.cost + _SIBLING_COST
    return [
        Step(xpath + test, None, cost + index * _VARIANT_COST, anchor.css is None)
        for index, test in enumerate(filters)
    ]
