"""Search for the cheapest selector of a set of nodes, and verify it on the sample."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from clustering.dom.tags import CELL_TAGS
from clustering.wrappers.sample.counting import group_by, has_majority_value, take_sample
from clustering.wrappers.sample.nodes import TEXT, Node, group_by_parent, list_parents
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import Step, build_tag_step
from clustering.wrappers.selectors.label_steps import build_label_steps
from clustering.wrappers.selectors.name_steps import NameSteps
from clustering.wrappers.selectors.position_steps import build_position_steps
from clustering.wrappers.selectors.verifier import PARTIAL_ERROR, SelectorVerifier

# If no selector is correct in every scope, the best must be correct in this fraction of them.
MIN_AGREEMENT = 0.8
_MAX_VERIFIED_SCOPES = 40
_MAX_INEXACT_PATHS = 10
_MAX_FRAGMENTS_PER_PAGE = 4
_MAX_ANCHORS, _MAX_ANCHOR_DISTANCE, _ANCHOR_DISTANCE_COST = 5, 12, 0.1
# A selector that needs more ancestors is too brittle to be worth the search.
_MAX_PARENT_SEARCHES, _MAX_PATH_STEPS = 6, 10
# Paths below this cost are tried before a selector for the parents is searched.
_MAX_CHEAP_COST = 4.2
_BARE_TAG_COST = 12.0
_DESCENDANT_DISCOUNT = 0.05  # the descendant axis survives an added wrapper element
_MAX_CSS_CELL_SIZE = 7  # a larger cell may contain a table, whose cells CSS would match too
_EPSILON = 0.01
_POSITIONAL_STEP = re.compile(r"\[(\d|last|position|not)|^t[dhr]$")


class SelectorFinder:
    """Finds selectors within the pages of `sample` or, given `rows`, relative to those rows."""

    def __init__(self, sample: Sample, rows: Sequence[Node] | None = None) -> None:
        self.sample = sample
        self.is_row_scoped = rows is not None
        self._names = NameSteps(sample)
        self._scopes = dict.fromkeys(sample.roots if rows is None else rows)
        # Rows that contain other rows, as a comment contains its replies.
        self._outer_rows = {
            n for row in rows or () for n in row.iter_ancestors() if n in self._scopes
        }
        self._start = Step("." if self.is_row_scoped else "", "")
        self._search_depth = 0
        self._inexact: set[tuple[Node, ...]] = set()
        self._cache: dict[tuple[Node, ...], Step | None] = {}

    def find_selector(self, nodes: Sequence[Node], is_exact: bool = False) -> Step | None:
        """Return a selector for `nodes` that is correct in most scopes; in all if `is_exact`."""
        key = tuple(nodes)
        if key not in self._cache:
            self._cache[key] = self._start if nodes[0] in self._scopes else self._search_paths(key)
        return None if is_exact and key in self._inexact else self._cache[key]

    def find_fragment_selector(self, nodes: Sequence[Node]) -> Step | None:
        """Return a name of the rich text `nodes` that also matches its other fragments."""
        for step in self._names.build_steps(nodes):
            path = self._start.join_step(step)
            matches = {match for page in self.sample.documents for match in page.select(path.xpath)}
            is_few = len(matches) <= _MAX_FRAGMENTS_PER_PAGE * len(self.sample)
            if (
                step.is_semantic
                and is_few
                and all(matches.isdisjoint(m.iterancestors()) for m in matches)
            ):
                return path
        return None

    def find_scope(self, node: Node) -> Node | None:
        """Return the page root or row that contains `node`, or None."""
        if not self.is_row_scoped:
            return self.sample.roots[node.page_index]
        return next((n for n in (node, *node.iter_ancestors()) if n in self._scopes), None)

    def _search_paths(self, all_nodes: tuple[Node, ...]) -> Step | None:
        nodes = max(group_by(all_nodes, lambda node: node.tag).values(), key=len)
        if nodes[0].tag in ("html", "body") and not self.is_row_scoped:
            return self._start.join_step(build_tag_step(nodes[0].tag))
        targets = group_by(nodes, self.find_scope)
        positives = take_sample([(s, n) for s, n in targets.items() if s], _MAX_VERIFIED_SCOPES)
        if not positives:
            return None
        empty_scopes = take_sample(
            [s for s in self._scopes if s not in targets], _MAX_VERIFIED_SCOPES
        )
        outer_rows = self._outer_rows if self.is_row_scoped else None
        cases = [*positives, *((scope, []) for scope in empty_scopes)]
        verifier = SelectorVerifier(self.sample, cases, outer_rows)
        tried: dict[str, Step] = {}
        for path in self._iter_paths(nodes):
            is_new = tried.setdefault(path.xpath, path) is path
            if is_new and not verifier.count_errors(path, PARTIAL_ERROR):
                return self._shorten_path(path, verifier, 0)
        self._inexact.add(all_nodes)
        best, min_errors = None, int((1 - MIN_AGREEMENT) * len(positives)) + 1.0
        for path in list(filter(verifier.is_promising, tried.values()))[:_MAX_INEXACT_PATHS]:
            if (errors := verifier.count_errors(path, min_errors)) < min_errors:
                best, min_errors = path, errors
        if best:
            return self._shorten_path(best, verifier, min_errors)
        # Alignment may have split one column in two. Its name then matches in the other rows too.
        named = (p for p in tried.values() if self.is_row_scoped and _has_semantic_step(p))
        lenient = SelectorVerifier(self.sample, list(positives), self._outer_rows)
        cheap = (path for path in named if path.cost < _MAX_CHEAP_COST)
        return next((path for path in cheap if not lenient.count_errors(path, 1)), None)

    def _join_parts(self, parts: Iterable[tuple[str, Step]]) -> Step:
        path = self._start
        for axis, step in parts:
            path = path.join_step(step, axis)
        return path

    def _shorten_path(self, path: Step, verifier: SelectorVerifier, errors: float) -> Step:
        """Return `path` without the steps that it does not need to stay within `errors`."""

        def choose_path(parts: Iterable[tuple[str, Step]], current: Step) -> Step:
            other = self._join_parts(parts)
            return other if verifier.count_errors(other, errors + _EPSILON) <= errors else current

        if any(axis == "/" and step.xpath.startswith("tr") for axis, step in path.parts):
            # A browser inserts a `tbody` between a table and its rows.
            parts = (("//" if s.xpath.startswith("tr") else axis, s) for axis, s in path.parts)
            path = choose_path(parts, path)
        for index in reversed(range(len(path.parts) - 1)):
            axis, step = path.parts[index + 1]
            if not index and not self.is_row_scoped and not _can_drop_anchor(path):
                break
            if axis != "/" or not (
                step.xpath.startswith("text()") or _POSITIONAL_STEP.search(step.xpath)
            ):
                path = choose_path(
                    (*path.parts[:index], ("//", step), *path.parts[index + 2 :]), path
                )
        return path

    def _iter_paths(self, nodes: Sequence[Node]) -> Iterator[Step]:
        """Yield candidate selectors for `nodes`: by name and label first, then by position."""
        heads = [siblings[0] for siblings in group_by_parent(nodes)]
        names = self._names.build_steps(nodes)
        labels = build_label_steps(self._names, nodes, heads)
        is_text = nodes[0].tag == TEXT
        steps = labels + ([] if is_text else names)
        paths = [self._start.join_step(s) for s in steps if _is_specific(s) or self.is_row_scoped]
        for anchor in self._iter_anchors(nodes):
            paths += [anchor.join_step(step) for step in steps]
        parents = list_parents(nodes)
        if not labels and has_majority_value(parent.preceding_label for parent in parents):
            # A label before the parent is more robust than a distant class.
            paths += self._build_paths_via_parents(parents, names, nodes, heads)
        yield from sorted(
            (p for p in paths if p.cost < _MAX_CHEAP_COST), key=lambda path: path.cost
        )
        paths = [path for path in paths if path.cost >= _MAX_CHEAP_COST]
        paths += self._build_paths_via_parents(parents, labels + names, nodes, heads)
        if not is_text and not self.is_row_scoped:
            bare = self._start.join_step(build_tag_step(nodes[0].tag))
            paths.append(replace(bare, cost=_BARE_TAG_COST))
        yield from sorted(paths, key=lambda path: path.cost)

    def _iter_anchors(self, nodes: Sequence[Node]) -> Iterator[Step]:
        """Yield paths to the nearest named ancestors of `nodes`."""
        count = 0
        for distance in range(_MAX_ANCHOR_DISTANCE):
            nodes = list_parents(nodes)
            if not nodes or nodes[0] in self._scopes or count >= _MAX_ANCHORS:
                return
            tag = nodes[0].tag
            if tag in ("html", "body") or any(node.tag != tag for node in nodes):
                return
            for step in self._names.build_steps(nodes)[:2]:
                if _is_specific(step) or tag in ("head", "tbody", "h2", "h3"):
                    count += step.is_semantic
                    path = self._start.join_step(step)
                    yield replace(path, cost=path.cost + distance * _ANCHOR_DISTANCE_COST)

    def _build_paths_via_parents(
        self, parents: list[Node], steps: list[Step], nodes: Sequence[Node], heads: list[Node]
    ) -> list[Step]:
        if not parents or self._search_depth == _MAX_PARENT_SEARCHES:
            return []
        self._search_depth += 1
        parent = self.find_selector(parents)
        self._search_depth -= 1
        if parent is None or len(parent.parts) >= _MAX_PATH_STEPS:
            return []
        child_steps = steps + build_position_steps(self._names, nodes, heads)
        paths = [parent.join_step(step, "/") for step in child_steps]
        if parent is self._start:  # CSS cannot express "a child of the scope"
            has_css = nodes[0].tag in CELL_TAGS and all(n.size <= _MAX_CSS_CELL_SIZE for n in nodes)
            return paths if has_css else [replace(path, css=None) for path in paths]
        descendants = [parent.join_step(step) for step in steps if nodes[0].tag != TEXT]
        return paths + [
            replace(path, cost=path.cost - _DESCENDANT_DISCOUNT) for path in descendants
        ]


def _is_specific(step: Step) -> bool:
    return step.is_semantic or "[" in step.xpath


def _has_semantic_step(path: Step) -> bool:
    """Return whether `path` ends in a semantic step, or in a class under one."""
    is_class = "@class" in path.parts[-1][1].xpath
    return path.is_semantic or (is_class and any(step.is_semantic for _, step in path.parts))


def _can_drop_anchor(path: Step) -> bool:
    """Return whether the second step of `path` is specific enough to start a page-level path."""
    (_, anchor), (_, step), *rest = path.parts
    can_lead = step.is_semantic or ("[" in step.xpath and not _POSITIONAL_STEP.search(step.xpath))
    is_redundant = can_lead and (bool(rest) or not anchor.is_semantic)
    return is_redundant or anchor.xpath in ("html", "body", "head")
