"""Selector steps, each in XPath and, where expressible, in CSS."""

import re
from dataclasses import dataclass

from clustering.wrappers.sample.nodes import TEXT

is_identifier = re.compile(r"[a-zA-Z_][\w-]*", re.ASCII).fullmatch

_SEMANTIC_TAG_COSTS = dict.fromkeys(("h1", "title", "time", "main", "address"), 1.0)
_SEMANTIC_TAG_COSTS["article"] = 1.3
_TEXT_COST, _TAG_COST, _IRREGULAR_TAG_COST = 0.5, 1.7, 3


@dataclass(frozen=True)
class Step:
    """One step, or a path of steps. A lower `cost` means more readable and more robust."""

    xpath: str
    css: str | None
    cost: float = 0
    is_semantic: bool = False  # it identifies the element wherever that is on the page
    parts: tuple[tuple[str, "Step"], ...] = ()  # for a path: each step after its axis

    def join_step(self, step: "Step", axis: str = "//") -> "Step":
        """Return this path extended by `step` on `axis`, which is "/" or "//"."""
        css = None
        if self.css is not None and step.css is not None:
            combinator = "" if step.css.startswith("::") else {"//": " ", "/": " > "}[axis]
            css = self.css + combinator + step.css if self.css else step.css
        xpath, parts = self.xpath + axis + step.xpath, (*self.parts, (axis, step))
        return Step(xpath, css, self.cost + step.cost, step.is_semantic, parts)

    def add_predicate(self, xpath: str, css: str | None = None, cost: float = 0) -> "Step":
        """Return this step filtered by the predicate `xpath`, whose CSS form is `css`."""
        filtered_css = self.css + css if self.css and css else None
        return Step(f"{self.xpath}[{xpath}]", filtered_css, self.cost + cost)


def quote_literal(text: str) -> str:
    """Return `text` as an XPath 1.0 string, which has no escape sequences."""
    if '"' not in text:
        return f'"{text}"'
    if "'" not in text:
        return f"'{text}'"
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"


def build_tag_step(tag: str) -> Step:
    """Return the step that matches every node with `tag`."""
    if tag == TEXT:
        return Step("text()", "::text", _TEXT_COST)
    if not is_identifier(tag):
        xpath = f"*[name()={quote_literal(tag)}]" if tag.isprintable() else "*"
        return Step(xpath, None, _IRREGULAR_TAG_COST)
    return Step(tag, tag, _SEMANTIC_TAG_COSTS.get(tag, _TAG_COST), tag in _SEMANTIC_TAG_COSTS)


def build_class_test(name: str) -> str:
    """Return the XPath predicate that is equivalent to the CSS selector `.name`."""
    return f'contains(concat(" ", normalize-space(@class), " "), {quote_literal(f" {name} ")})'
