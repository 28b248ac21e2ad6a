"""Assign the elements of sample pages to their posts, as columns, and select among them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from clustering.models.loader import load_model
from clustering.runtime.posts import PostLocator
from clustering.schemas.page import Node
from clustering.schemas.scoring import compute_value_key
from clustering.schemas.types.forum_thread.bodies import MAX_MARKER_DISTANCE, get_text_distance
from clustering.schemas.types.forum_thread.groups import NodeGroup, select_group
from clustering.schemas.types.forum_thread.page import (
    MAX_TIMESTAMP_LENGTH,
    ForumPage,
    is_user_url,
)

_MAX_SOURCE_COUNT = 3
# A fallback is judged on few posts, so it needs more evidence than the first source.
_MIN_FALLBACK_SCORE = 0.8
# With fewer posts, one value on all of them is no sign of a label.
MIN_CONSTANT_COUNT = 4
_MAX_CONTAINER_LEVELS = 8
_NAMING_ATTRIBUTES = ("data-author", "data-username", "alt", "title", "href")
_AVATAR_CLASS = re.compile(r" (?:avatar|photo|picture|userpic) ").search


@dataclass(frozen=True, eq=False)
class Post:
    """One post of a sample page."""

    page: ForumPage
    body: Node
    markup_nodes: list[Node]  # the nodes outside the body that belong to it, nearest first

    @cached_property
    def user_url(self) -> str:
        """The nearest link to a user's profile, or ""."""
        urls = (node.element.get("href", "") for node in self.near_nodes)
        return next(filter(is_user_url, urls), "")

    @cached_property
    def near_nodes(self) -> list[Node]:
        return [
            n for n in self.markup_nodes if get_text_distance(n, self.body) <= MAX_MARKER_DISTANCE
        ]

    @cached_property
    def attribute_text(self) -> str:
        """The attribute values that may repeat the author's name, such as an avatar's `alt`."""
        containers = list(self.body.iter_ancestors(_MAX_CONTAINER_LEVELS))
        nodes = [n for n in self.near_nodes if get_user_url(n) or _AVATAR_CLASS(n.join_names(2))]
        values = [
            n.element.get(name, "") for n in nodes + containers for name in _NAMING_ATTRIBUTES
        ]
        return " ".join(map(compute_value_key, values))


@dataclass(frozen=True, eq=False)
class Column:
    """The node that `xpath` gives each post, and the posts for which it selects several."""

    xpath: str
    nodes: dict[Post, Node]
    ambiguous_posts: frozenset[Post]


def build_columns(
    groups: Sequence[NodeGroup],
    pages: Sequence[ForumPage],
    bodies_by_page: Sequence[Sequence[Node]],
) -> tuple[list[Post], list[Column]]:
    """Return the posts with `bodies_by_page`, and what each of `groups` assigns to them."""
    posts: list[Post] = []
    locations: dict[Node, tuple[Post, tuple[int, int]]] = {}
    for page, bodies in zip(pages, bodies_by_page, strict=True):
        locator = PostLocator([body.element for body in bodies], page.positions)
        page_posts = [Post(page, body, []) for body in bodies]
        for node in page.page.nodes:
            if node.text_length <= MAX_TIMESTAMP_LENGTH and (
                location := locator.locate_element(node.element)
            ):
                locations[node] = page_posts[location[0]], location[1]
                page_posts[location[0]].markup_nodes.append(node)
        posts += page_posts
    for post in posts:
        post.markup_nodes.sort(key=lambda node: locations[node][1])
    columns = []
    for group in groups:
        if locations.keys().isdisjoint(chain(*group.nodes_by_page)):
            continue
        nodes = chain(*select_group(group.xpath, [page.page for page in pages]).nodes_by_page)
        located = [node for node in nodes if node in locations]
        nearest: dict[Post, Node] = {}
        for node in sorted(located, key=lambda node: locations[node][1]):
            nearest.setdefault(locations[node][0], node)
        counts = Counter(locations[node][0] for node in located)
        if nearest:
            columns.append(
                Column(group.xpath, nearest, frozenset(p for p in counts if counts[p] > 1))
            )
    return posts, columns


def get_node_text(post: Post, node: Node) -> str:
    """Return the text of `node`, which is on the page of `post`."""
    return post.page.page.get_text(node)


def compute_fractions(
    column: Column, predicates: dict[str, Callable[[Post, Node], object]]
) -> dict[str, float]:
    """Return the fraction of the posts of `column` for which each of `predicates` is true."""
    predicates = predicates | {
        "is_ambiguous": lambda post, _: post in column.ambiguous_posts,
        "is_far": lambda post, node: get_text_distance(post.body, node) > MAX_MARKER_DISTANCE,
    }
    return {
        name: sum(bool(predicate(*pair)) for pair in column.nodes.items()) / len(column.nodes)
        for name, predicate in predicates.items()
    }


def get_user_url(node: Node) -> str:
    """Return the profile URL of `node`, its parent or its first child, or ""."""
    elements = (node.element, *islice(node.element.iterancestors(), 1), *node.element[:1])
    return next(filter(is_user_url, (element.get("href") or "" for element in elements)), "")


def _contradicts(column: Column, other: Column) -> bool:
    """Return whether the columns have different texts for most of the posts that both cover."""
    agreements = [
        get_node_text(post, node) == get_node_text(post, other.nodes[post])
        for post, node in column.nodes.items()
        if post in other.nodes
    ]
    return agreements.count(False) > agreements.count(True)


def select_columns(
    model_key: str, features: Sequence[tuple[Column, dict[str, float]]], posts: Sequence[Post]
) -> Iterator[Column]:
    """Yield the best column, and then the best for the posts that are still without a value."""
    model = load_model("forum_posts", model_key)
    remaining = set(posts)
    selected: list[Column] = []
    while remaining and features and len(selected) < _MAX_SOURCE_COUNT:
        scores = {
            index: model.compute_score({**values, "coverage": covered / len(remaining)})
            for index, (column, values) in enumerate(features)
            if (covered := len(remaining.intersection(column.nodes)))
            and not any(_contradicts(column, other) for other in selected)
        }
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < (_MIN_FALLBACK_SCORE if selected else 0):
            return
        selected.append(features[best][0])
        remaining.difference_update(selected[-1].nodes)
        yield selected[-1]
