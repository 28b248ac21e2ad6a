"""Learn an approximate selector for rows that no single name or position identifies.

Among hundreds of rows a few are always irregular, and old tables distinguish rows only by
their content. So predicates are added greedily for as long as they reduce the error.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from clustering.wrappers.sample.counting import LARGE_MAJORITY, find_majority_value, take_sample
from clustering.wrappers.sample.nodes import Node, list_parents
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import Step, build_tag_step, is_identifier, quote_literal
from clustering.wrappers.selectors.name_steps import NameSteps, compute_name_cost

# A missed row costs more than an extra one, which is mostly empty and then omitted.
MIN_RECALL, MIN_PRECISION, _MISSED_ROW_WEIGHT = 0.9, 0.75, 2
# A predicate must correct this fraction of the rows for each unit of its cost.
_MIN_GAIN_PER_COST = 0.004
_MAX_PAGES, _MAX_PREDICATES, _MAX_CONTENT_TESTS = 8, 3, 14
_MAX_ANCHORS, _MAX_ANCHOR_DISTANCE = 3, 8
_MAX_DEPTH, _MAX_SCANNED_NODES, _MAX_CHILDREN = 4, 60, 12
_ID_COST, _TAG_COST, _LINK_COST, _CELL_COST, _DEPTH_COST = 1, 2.5, 1.5, 1.5, 0.5
_ID_STEM = re.compile(r"([a-zA-Z_-]{2,})\d+")
_LINK_STEM = re.compile(r"[a-zA-Z]{4,}(?=\.\w{3,4}\W|[/=])")
_ROOT = Step("", "")


def learn_row_selector(sample: Sample, rows: Sequence[Node]) -> Step | None:
    """Return a selector that matches nearly all `rows` and little else, or None."""
    page_indices = take_sample(list(dict.fromkeys(row.page_index for row in rows)), _MAX_PAGES)
    expected = {row.element for row in rows if row.page_index in page_indices}
    names = NameSteps(sample)

    def select_rows(path: Step) -> set[object]:
        matches = (m for index in page_indices for m in sample.select_cached(index, path.xpath))
        return {m for m in matches if (node := sample.nodes_by_element.get(m)) and node.text_count}

    def compute_loss(matches: set[object], cost: float) -> float:
        errors = _MISSED_ROW_WEIGHT * len(expected - matches) + len(matches - expected)
        return errors / len(expected) + _MIN_GAIN_PER_COST * cost

    any_row = _ROOT.join_step(build_tag_step(rows[0].tag))
    tests = {t: select_rows(any_row.add_predicate(t.xpath)) for t in _iter_tests(names, rows)}

    def refine_path(path: Step) -> tuple[Step, set[object]]:
        matches = select_rows(path)
        for _ in range(_MAX_PREDICATES if tests else 0):
            test = min(tests, key=lambda test: compute_loss(matches & tests[test], test.cost))
            if compute_loss(matches & tests[test], test.cost) >= compute_loss(matches, 0):
                break
            matches &= tests[test]
            path = path.add_predicate(test.xpath, test.css, test.cost)
        return path, matches

    results = map(refine_path, _iter_base_paths(names, rows))
    path, matches = min(results, key=lambda result: compute_loss(result[1], result[0].cost))
    min_correct = max(MIN_RECALL * len(expected), MIN_PRECISION * len(matches))
    return path if len(matches & expected) >= min_correct else None


def _iter_base_paths(names: NameSteps, rows: Sequence[Node]) -> Iterator[Step]:
    """Yield the tag and names of `rows`, alone and under their nearest named ancestors."""
    bare = build_tag_step(rows[0].tag)
    steps = [*(step for step in names.build_steps(rows)[:2] if step != bare), bare]
    yield from map(_ROOT.join_step, steps)
    ancestors, anchor_count = rows, 0
    for distance in range(_MAX_ANCHOR_DISTANCE):
        ancestors = list_parents(ancestors)
        tag = find_majority_value((node.tag for node in ancestors), LARGE_MAJORITY)
        if not tag or tag == "html" or anchor_count == _MAX_ANCHORS:
            return
        anchor = names.build_steps([node for node in ancestors if node.tag == tag])[0]
        if "[" in anchor.xpath or anchor.is_semantic:
            anchor_count += 1
            yield _ROOT.join_step(anchor).join_step(steps[0])
            if not distance and bare.xpath != "tr":
                yield _ROOT.join_step(anchor).join_step(steps[0], "/")


def _iter_tests(names: NameSteps, rows: Sequence[Node]) -> Iterator[Step]:
    """Yield predicates that nearly all `rows` satisfy."""
    rows = take_sample(rows, 16)
    matches = (_ID_STEM.fullmatch(row.get("id")) for row in rows)
    if stem := find_majority_value(match[1] if match else "" for match in matches):
        yield Step(f"starts-with(@id, {quote_literal(stem)})", f'[id^="{stem}"]', _ID_COST)
    counts = Counter(
        step for row in rows for step in dict.fromkeys(_iter_content_paths(names, row))
    )
    frequent = [step for step, count in counts.items() if count >= MIN_RECALL * len(rows)]
    yield from sorted(frequent, key=lambda step: step.cost)[:_MAX_CONTENT_TESTS]


def _iter_content_paths(names: NameSteps, row: Node) -> Iterator[Step]:
    """Yield child-axis paths to the descendants of `row`, which an outer row does not match."""
    queue = [(row, "", 0)]
    for node, prefix, depth in islice(queue, _MAX_SCANNED_NODES):
        for child in node.children[:_MAX_CHILDREN]:
            if not is_identifier(child.tag):
                continue
            path, cost = prefix + child.tag, depth * _DEPTH_COST
            yield Step(path, None, _TAG_COST + cost)
            for name in child.classes[:2]:
                if names.sample.is_template_name("." + name) and is_identifier(name):
                    xpath = prefix + names.build_class_xpath(child.tag, name)
                    yield Step(xpath, None, compute_name_cost(name) + cost)
            if child.tag == "a" and (stem := _LINK_STEM.search(child.get("href").split("//")[-1])):
                yield Step(f'{path}[contains(@href, "{stem[0]}")]', None, _LINK_COST + cost)
            if not depth and child.tag == "td" and child is node.children[-1]:
                yield Step(f"td[{child.position}]", None, _CELL_COST)
            if depth + 1 < _MAX_DEPTH:
                queue.append((child, path + "/", depth + 1))
