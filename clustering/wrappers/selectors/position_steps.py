"""Build steps that distinguish nodes from their siblings by position or by content."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from clustering.dom.tags import CELL_TAGS
from clustering.wrappers.sample.counting import find_majority_value, take_sample
from clustering.wrappers.sample.nodes import TEXT, Node, list_parents
from clustering.wrappers.sample.steps import Step, build_tag_step, is_identifier
from clustering.wrappers.selectors.label_steps import build_sibling_steps
from clustering.wrappers.selectors.name_steps import NameSteps, compute_name_cost

_POSITION_COST, _CELL_POSITION_COST, _RAW_TEXT_POSITION_COST = 2.0, 0.2, 2.5
_FIRST_TEXT_COST, _NON_BLANK_COST = 0.7, 0.1
_UNCLASSED_COST, _NAMED_SIBLING_COST = 1.5, 1.2
_CONTAINS_TAG_COST, _CONTAINS_CELL_COST, _PATH_CHARS_PER_COST = 1.5, 2.2, 20
_MAX_SCANNED_NODES = 100


def build_position_steps(
    names: NameSteps, nodes: Sequence[Node], heads: Sequence[Node]
) -> list[Step]:
    """Return steps from their parents to `nodes`. `heads` are the first in each parent."""
    if nodes[0].tag == TEXT:
        return list(_iter_text_steps(nodes))
    named = names.build_steps(nodes)[0]
    tests = sorted(_iter_content_tests(names, nodes), key=lambda step: step.cost)[:2]
    steps = [named.add_predicate(test.xpath, None, test.cost) for test in tests]
    if len(heads) == len(nodes):
        return [*steps, *_iter_element_steps(names, nodes, named)]
    bare = build_tag_step(nodes[0].tag)
    steps.append(bare.add_predicate("not(@class)", ":not([class])", _UNCLASSED_COST))
    if (start := find_majority_value(head.position for head in heads)) and start > 1:
        css = f":nth-of-type(n+{start})"
        steps.append(bare.add_predicate(f"position() > {start - 1}", css, _POSITION_COST))
    return steps


def _iter_text_steps(nodes: Sequence[Node]) -> Iterator[Step]:
    bare = build_tag_step(TEXT)
    if find_majority_value(node.position for node in nodes) == 1:
        yield Step("text()[1]", None, _FIRST_TEXT_COST)
    non_blank = bare.add_predicate("normalize-space()", None, _NON_BLANK_COST)
    yield non_blank
    if test := _find_position_test(nodes, lambda sibling: sibling.tag == TEXT):
        yield non_blank.add_predicate(test, None, _POSITION_COST)
    if position := find_majority_value((node.position for node in nodes), 0.5):
        yield bare.add_predicate(str(position), None, _RAW_TEXT_POSITION_COST)


def _iter_element_steps(names: NameSteps, nodes: Sequence[Node], named: Step) -> Iterator[Step]:
    tag = nodes[0].tag
    if test := _find_position_test(nodes, lambda sibling: sibling.tag == tag):
        css = f":nth-of-type({test})" if test.isdigit() else {"last()": ":last-of-type"}.get(test)
        cost = _CELL_POSITION_COST if tag in CELL_TAGS else _POSITION_COST
        yield build_tag_step(tag).add_predicate(test, css, cost)
    if named.css and "." in named.css:
        name = named.css.partition(".")[2]
        if test := _find_position_test(
            nodes, lambda node: node.tag == tag and name in node.classes
        ):
            yield named.add_predicate(test, None, _POSITION_COST)
    previous = [node.previous for node in nodes if node.previous and node.previous.tag != TEXT]
    if len(previous) == len(nodes) and len({node.tag for node in previous}) == 1:
        anchor = names.build_steps(previous)[0]
        if anchor.is_semantic:
            step = build_sibling_steps(anchor, previous[0].tag, tag, is_list=False)[0]
            yield replace(step, cost=step.cost + _NAMED_SIBLING_COST, is_semantic=False)


def _find_position_test(nodes: Sequence[Node], is_counted: Callable[[Node], bool]) -> str | None:
    """Return the most frequent position of `nodes` among counted siblings, from either end."""
    starts: Counter[int] = Counter()
    ends: Counter[int] = Counter()
    for node in nodes:
        siblings = list(filter(is_counted, node.parent.children if node.parent else [node]))
        if node not in siblings:
            return None
        position = siblings.index(node) + 1
        starts[position] += 1
        ends[len(siblings) - position] += 1
    (start, start_count), (end, end_count) = starts.most_common(1)[0], ends.most_common(1)[0]
    if start_count >= end_count:
        return str(start)
    return f"last() - {end}" if end else "last()"


def _iter_content_tests(names: NameSteps, nodes: Sequence[Node]) -> Iterator[Step]:
    """Yield paths to descendants that all `nodes` have and their other siblings lack."""
    for (tag, name), descendant in _find_distinctive_contents(nodes).items():
        # A short path is spelled out, so that the row of an outer table does not match too.
        parent = descendant.parent
        if parent is nodes[0] or parent is None:
            path = ""
        else:
            path = f"{build_tag_step(parent.tag).xpath}/" if parent.parent is nodes[0] else ".//"
        path_cost = len(path) / _PATH_CHARS_PER_COST
        if not name:
            yield Step(path + build_tag_step(tag).xpath, None, _CONTAINS_TAG_COST + path_cost)
        elif name.startswith("["):
            yield Step(tag + name, None, _CONTAINS_CELL_COST)
        elif (
            names.sample.is_template_name("." + name) and is_identifier(name) and is_identifier(tag)
        ):
            yield Step(
                path + names.build_class_xpath(tag, name), None, compute_name_cost(name) + path_cost
            )


def _find_distinctive_contents(nodes: Sequence[Node]) -> dict[tuple[str, str], Node]:
    members = set(nodes)
    siblings = (child for parent in list_parents(nodes)[:12] for child in parent.children)
    others = [node for node in siblings if node.tag == nodes[0].tag and node not in members]
    first, *rest = map(_index_contents, take_sample(nodes, 8))
    excluded = {key for other in take_sample(others, 16) for key in _index_contents(other)}
    return {
        key: node
        for key, node in first.items()
        if key not in excluded and all(key in contents for contents in rest)
    }


def _index_contents(node: Node) -> dict[tuple[str, str], Node]:
    """Return descendants of `node` by their tag and a class, a cell's "[position]" or ""."""
    index: dict[tuple[str, str], Node] = {}
    for descendant in islice(node.iter_subtree(), 1, _MAX_SCANNED_NODES):
        if descendant.tag != TEXT:
            for name in ("", *descendant.classes):
                index.setdefault((descendant.tag, name), descendant)
            if descendant.parent is node and descendant.tag == "td" and descendant.position > 1:
                index["td", f"[{descendant.position}]"] = descendant
    return index
