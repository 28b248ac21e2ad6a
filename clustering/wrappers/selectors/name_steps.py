"""Build selector steps from the tag, id, classes and attributes that nodes share."""

import re
from collections.abc import Iterator, Sequence

from clustering.wrappers.sample.nodes import TEXT, Node, count_pages
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import (
    Step,
    build_class_test,
    build_tag_step,
    is_identifier,
    quote_literal,
)
from clustering.wrappers.sample.vocabulary import (
    get_semantic_words,
    is_generated_name,
    is_state_class,
)

_MAX_STEPS = 4
_SEMANTIC_NAME_COST, _LAYOUT_NAME_COST, _GENERATED_NAME_COST = 1, 2.2, 3.5
_NAME_CHARS_PER_COST, _ID_DISCOUNT = 200, 0.1
_MAX_SEMANTIC_COST = 2
_PATH_PREFIX_COST = 1.9
_ATTRIBUTE_COSTS = {
    "itemprop": 0.8, "property": 0.8, "data-testid": 0.8, "data-test": 0.8,
    "itemtype": 1.3, "rel": 1.3, "role": 1.3, "name": 0.8,
}  # fmt: skip
_GENERIC_VALUE_COST = 1.5
_GENERIC_VALUES = frozenset({"nofollow", "noopener", "noreferrer", "noopener noreferrer"})


def compute_name_cost(name: str) -> float:
    """Return the cost of selecting by the id or class `name`."""
    if is_generated_name(name):
        return _GENERATED_NAME_COST
    is_semantic = get_semantic_words(name) and not is_state_class(name)
    return (_SEMANTIC_NAME_COST if is_semantic else _LAYOUT_NAME_COST) + len(
        name
    ) / _NAME_CHARS_PER_COST


class NameSteps:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._class_tests: dict[tuple[str, str], str] = {}

    def build_steps(self, nodes: Sequence[Node]) -> list[Step]:
        """Return the cheapest steps that match all `nodes`, including their bare tag."""
        bare = build_tag_step(nodes[0].tag)
        if nodes[0].tag == TEXT or bare.css is None:
            return [bare]
        steps = [bare, *self._iter_id_steps(nodes), *_iter_attribute_steps(nodes)]
        steps += self._iter_class_steps(nodes)
        return sorted(steps, key=lambda step: step.cost)[:_MAX_STEPS] + [bare] * (
            len(steps) > _MAX_STEPS
        )

    def _iter_id_steps(self, nodes: Sequence[Node]) -> Iterator[Step]:
        name = nodes[0].get("id")
        is_usable = name and name.isprintable() and self.sample.is_template_name("#" + name)
        if (
            is_usable
            and count_pages(nodes) == len(nodes)
            and all(n.get("id") == name for n in nodes)
        ):
            xpath = f"{nodes[0].tag}[@id={quote_literal(name)}]"
            css = f"#{name}" if is_identifier(name) else None
            yield Step(xpath, css, compute_name_cost(name) - _ID_DISCOUNT, is_semantic=True)

    def _iter_class_steps(self, nodes: Sequence[Node]) -> Iterator[Step]:
        tag = nodes[0].tag
        for name in dict.fromkeys(nodes[0].classes):
            # The markup of a sale may be on a single page of the sample.
            is_stable = (
                self.sample.is_template_name("." + name)
                or compute_name_cost(name) < _MAX_SEMANTIC_COST
            )
            if is_stable and name.isprintable() and all(name in node.classes for node in nodes):
                css = f"{tag}.{name}" if is_identifier(name) else None
                cost = compute_name_cost(name)
                yield Step(self.build_class_xpath(tag, name), css, cost, cost < _MAX_SEMANTIC_COST)

    def build_class_xpath(self, tag: str, name: str) -> str:
        """Return the shortest XPath step that is equivalent to `tag.name` on the sample."""
        if (tag, name) not in self._class_tests:
            values = [value for value in self.sample.class_values_by_tag[tag] if name in value]
            token_values = [value for value in values if name in value.split()]
            if token_values == [name]:
                test = f"@class={quote_literal(name)}"
            elif len(token_values) == len(values):
                test = f"contains(@class, {quote_literal(name)})"
            else:
                test = build_class_test(name)
            self._class_tests[tag, name] = test
        return f"{tag}[{self._class_tests[tag, name]}]"


def _iter_attribute_steps(nodes: Sequence[Node]) -> Iterator[Step]:
    tag = nodes[0].tag
    for name, cost in _ATTRIBUTE_COSTS.items():
        value = nodes[0].get(name) if name != "name" or tag in ("meta", "input") else ""
        if value and value.isprintable() and all(node.get(name) == value for node in nodes):
            css = None if re.search(r'["\\]', value) else f'{tag}[{name}="{value}"]'
            is_generic = (name == "property" and " " in value) or value in _GENERIC_VALUES
            xpath = f"{tag}[@{name}={quote_literal(value)}]"
            yield Step(xpath, css, cost + _GENERIC_VALUE_COST * is_generic, is_semantic=True)
    for segment in _find_shared_segments(nodes) if tag == "a" else ():
        yield Step(f'a[contains(@href, "{segment}")]', f'a[href*="{segment}"]', _PATH_PREFIX_COST)


def _find_shared_segments(links: Sequence[Node]) -> list[str]:
    """Return up to two leading path segments that all `links` share: "/blog/" and "/author/"."""
    prefix = links[0].path_prefix
    if not prefix or any(link.path_prefix != prefix for link in links):
        return []
    paths = [link.get("href").partition(prefix)[2] for link in links]
    segment = paths[0].partition("/")[0]
    is_shared = is_identifier(segment) and all(path.startswith(segment + "/") for path in paths)
    return [prefix, f"/{segment}/"] if is_shared and len(set(paths)) > 1 else [prefix]
