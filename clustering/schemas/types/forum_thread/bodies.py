"""Find the elements that hold the text of posts: repeated text with its own date and author."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from clustering.models.loader import load_model
from clustering.runtime.posts import PostLocator, has_media
from clustering.schemas.page import Node
from clustering.schemas.types.forum_thread.groups import NodeGroup, compute_fraction, select_group
from clustering.schemas.types.forum_thread.page import ForumPage

# Only the groups with the most text are scored.
_MAX_GROUP_COUNT = 60
_MAX_SECOND_GROUP_COUNT = 15
# The most characters between a body and its own date or author.
MAX_MARKER_DISTANCE = 600
# Lower values find shorter opening posts, and mistake more notices for them.
_MIN_SECOND_LAYOUT_SCORE = 3.0
_MAX_SECOND_LAYOUT_GAP = 4.5
_MIN_MARKED_FRACTION = 0.75
_MARKER_FEATURES = ("contains_date", "contains_user", "contains_title")
_MAX_MARKED_PARENTS = 0.3
_MIN_MASS_GAIN = 0.02
_BODY_NAME = re.compile(
    r" (?:post|message|msg|comment|reply|user|bb)? ?(?:body|content|text|message|wrapper|cooked|md"
    r"|prose|inner) | commtext | post $"
).search
_OTHER_NAME = re.compile(
    r" (?:signature|sig|quote|spoiler|code|author|profile|user info|title|subject|excerpt|snippet"
    r"|related|similar|footer|meta|alert|notice|banner) "
).search
_INLINE_TAGS = frozenset(("p", "b", "i", "em", "strong", "blockquote", "pre", "code", "a"))


@dataclass(frozen=True)
class BodyGroup:
    """A group of nodes that may be post bodies, without those nested in another."""

    xpath: str
    nodes_by_page: tuple[tuple[Node, ...], ...]
    features: dict[str, float]
    score: float


def remove_nested_nodes(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Return those of `nodes`, which are in document order, that are not inside another."""
    outer_nodes: list[Node] = []
    for node in nodes:
        if not outer_nodes or not outer_nodes[-1].contains(node):
            outer_nodes.append(node)
    return tuple(outer_nodes)


def get_text_distance(node: Node, other: Node) -> int:
    """Return the number of characters between `node` and `other`."""
    return max(0, node.start - other.end, other.start - node.end)


def _find_marked_nodes(
    bodies: Sequence[Node], locator: PostLocator, markers: Sequence[Node]
) -> set[Node]:
    """Return those of `bodies` that have one of `markers` to themselves, outside and near."""
    located = ((locator.locate_element(marker.element), marker) for marker in markers)
    return {
        bodies[location[0]]
        for location, marker in located
        if location and get_text_distance(bodies[location[0]], marker) <= MAX_MARKER_DISTANCE
    }


def _contains_marker(node: Node, markers: Sequence[Node]) -> bool:
    index = bisect_left(markers, node.index, key=lambda marker: marker.index)
    return index < len(markers) and node.contains(markers[index])


def _compute_features(
    nodes_by_page: Sequence[Sequence[Node]], pages: Sequence[ForumPage]
) -> dict[str, float]:
    page_of = {n: page for page, nodes in zip(pages, nodes_by_page, strict=True) for n in nodes}
    nodes = list(page_of)
    dated: set[Node] = set()
    signed: set[Node] = set()
    for page, bodies in zip(pages, nodes_by_page, strict=True):
        locator = PostLocator([body.element for body in bodies], page.positions)
        dated |= _find_marked_nodes(bodies, locator, page.timestamps)
        signed |= _find_marked_nodes(bodies, locator, page.user_nodes)
    lengths = {node: page_of[node].get_original_length(node) for node in nodes}
    marked_mass = sum(math.sqrt(lengths[node]) for node in nodes if node in dated or node in signed)

    def is_boilerplate_at(node: Node, index: int) -> bool:
        runs = page_of[node].get_run_range(node)
        return not runs or page_of[node].is_boilerplate[runs[index]]

    predicates = {
        "has_date": dated.__contains__,
        "has_user": signed.__contains__,
        "unmarked": lambda node: node not in dated and node not in signed,
        "contains_date": lambda node: _contains_marker(node, page_of[node].timestamps),
        "contains_user": lambda node: _contains_marker(node, page_of[node].user_nodes),
        "contains_title": lambda node: node.contains(page_of[node].page.title),
        "starts_with_boilerplate": lambda node: is_boilerplate_at(node, 0),
        "ends_with_boilerplate": lambda node: is_boilerplate_at(node, -1),
        "body_name": lambda node: _BODY_NAME(node.names),
        "other_name": lambda node: _OTHER_NAME(node.names) or " signature " in node.join_names(3),
        "is_paragraph": lambda node: node.tag in _INLINE_TAGS,
        "is_heading": lambda node: re.fullmatch(r"h\d", node.tag),
        "is_hidden": lambda node: node.is_hidden,
        "in_boilerplate": lambda node: page_of[node].page.is_boilerplate(node),
    }
    return {
        "log_text_mass": math.log1p(marked_mass / len(pages)),
        "link_density": 1 - sum(lengths.values()) / (1 + sum(node.text_length for node in nodes)),
        # Previews and editors repeat some of the visible bodies.
        "is_partly_hidden": len({node.is_hidden for node in nodes}) > 1,
        **{name: compute_fraction(nodes, predicate) for name, predicate in predicates.items()},
    }


def score_groups(
    groups: Sequence[NodeGroup], pages: Sequence[ForumPage], max_count: int
) -> list[BodyGroup]:
    """Return the `max_count` `groups` with the most text, scored as post bodies, best first."""

    def compute_mass(group: NodeGroup) -> float:
        pairs = zip(pages, group.nodes_by_page, strict=True)
        return sum(math.sqrt(page.get_original_length(n)) for page, nodes in pairs for n in nodes)

    xpaths = [g.xpath for g in sorted(groups, key=compute_mass, reverse=True)[:max_count]]
    scored = filter(None, (_score_xpath(xpath, pages) for xpath in xpaths))
    return sorted(scored, key=lambda group: -group.score)


def _score_xpath(xpath: str, pages: Sequence[ForumPage]) -> BodyGroup | None:
    group = select_group(xpath, [page.page for page in pages])
    nodes_by_page = tuple(
        remove_nested_nodes([node for node in nodes if node.text_length or has_media(node.element)])
        for nodes in group.nodes_by_page
    )
    if not any(nodes_by_page):
        return None
    features = _compute_features(nodes_by_page, pages)
    score = load_model("forum_posts", "body").compute_score(features)
    return BodyGroup(xpath, nodes_by_page, features, score)


def _join_fragments(group: BodyGroup, pages: Sequence[ForumPage]) -> BodyGroup:
    """Return the parents of `group` if its nodes are parts of bodies, as around a quotation."""
    parents = _score_xpath(f"{group.xpath}/..", pages)
    if (
        parents is None
        or max(parents.features[name] for name in _MARKER_FEATURES) > _MAX_MARKED_PARENTS
    ):
        return group
    has_fragments = any(
        len(nodes) > len(parent_nodes)
        for nodes, parent_nodes in zip(group.nodes_by_page, parents.nodes_by_page, strict=True)
    )
    has_more_text = (
        parents.features["log_text_mass"] > group.features["log_text_mass"] + _MIN_MASS_GAIN
    )
    is_inline = next(chain(*group.nodes_by_page)).tag in ("span", "font", "p")
    return (
        replace(parents, score=group.score)
        if is_inline and (has_fragments or has_more_text)
        else group
    )


def _is_other_layout(group: NodeGroup | BodyGroup, main: BodyGroup) -> bool:
    """Return whether one of the groups has the opening posts, and the other has the replies."""
    pairs = list(zip(group.nodes_by_page, main.nodes_by_page, strict=True))
    return any(
        all(len(first) <= 1 for first, _ in ordered)
        and any(first and replies for first, replies in ordered)
        and all(
            first[0].last_index < replies[0].index
            for first, replies in ordered
            if first and replies
        )
        for ordered in (pairs, [pair[::-1] for pair in pairs])
    )


def select_body_groups(groups: Sequence[NodeGroup], pages: Sequence[ForumPage]) -> list[BodyGroup]:
    """Return the best of `groups` as bodies, and another if opening posts have their own markup."""
    scored = score_groups(groups, pages, _MAX_GROUP_COUNT)
    if not scored:
        return []
    main = _join_fragments(scored[0], pages)
    other_groups = [group for group in groups if _is_other_layout(group, main)]
    for group in score_groups(other_groups, pages, _MAX_SECOND_GROUP_COUNT):
        if group.score < max(_MIN_SECOND_LAYOUT_SCORE, main.score - _MAX_SECOND_LAYOUT_GAP):
            break
        if _is_other_layout(group, main) and _has_own_markers(group, main, pages):
            return [main, group]
    return [main]


def merge_body_groups(groups: Sequence[BodyGroup]) -> list[tuple[Node, ...]]:
    """Return the bodies of all `groups` on each page, in document order."""
    return [
        remove_nested_nodes(sorted(chain(*nodes), key=lambda node: node.index))
        for nodes in zip(*(group.nodes_by_page for group in groups), strict=True)
    ]


def _has_own_markers(group: BodyGroup, main: BodyGroup, pages: Sequence[ForumPage]) -> bool:
    """Return whether `group` follows the title, and the first two posts have a date and a user."""
    marked_count = page_count = 0
    merged = merge_body_groups([main, group])
    for page, nodes, bodies in zip(pages, group.nodes_by_page, merged, strict=True):
        locator = PostLocator([body.element for body in bodies], page.positions)
        marked = _find_marked_nodes(bodies, locator, page.timestamps)
        marked &= _find_marked_nodes(bodies, locator, page.user_nodes)
        if nodes:
            page_count += 1
            marked_count += nodes[0].start >= page.page.title.end and marked.issuperset(bodies[:2])
    return marked_count >= _MIN_MARKED_FRACTION * page_count
