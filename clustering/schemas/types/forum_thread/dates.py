"""Find the sources of each post's date."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from clustering.runtime.posts import parse_post_date
from clustering.runtime.value_format import ValueFormat
from clustering.schemas.page import Node
from clustering.schemas.types.forum_thread.columns import (
    MIN_CONSTANT_COUNT,
    Column,
    Post,
    compute_fractions,
    get_node_text,
    select_columns,
)
from clustering.schemas.types.forum_thread.page import (
    MAX_USER_NAME_LENGTH,
)
from clustering.values.formats import infer_format

_is_other_date = re.compile(
    r"(?i)join|regist|since|edit|modif|last|seit|anmeld|bearbeit|inscri|регистр|редакт|注册"
).search


def _compute_date_features(column: Column, dates: dict[Post, str]) -> dict[str, float]:
    ordered_posts = sorted(dates, key=lambda post: (id(post.page), post.body.index))
    steps = [dates[a] <= dates[b] for a, b in pairwise(ordered_posts) if a.page is b.page]
    predicates: dict[str, Callable[[Post, Node], object]] = {
        "has_time": lambda post, _: "T" in dates[post],
        "is_time_element": lambda _, node: node.tag == "time",
        "is_other_date": lambda post, node: _is_other_date(
            f"{node.join_names(2)} {_get_label(post, node)}"
        ),
    }
    return {
        "is_ordered": (sum(steps) + 1) / (len(steps) + 1),
        "is_constant": len(dates) >= MIN_CONSTANT_COUNT and len(set(dates.values())) == 1,
        **compute_fractions(column, predicates),
    }


def _get_label(post: Post, node: Node) -> str:
    """Return the words between the previous number and the date in `node`."""
    previous_text = post.page.page.get_preceding_text(node)
    is_label = len(previous_text) <= MAX_USER_NAME_LENGTH // 2 and not re.search(
        r"\d", previous_text
    )
    return f"{previous_text * is_label} {re.split('[0-9]', get_node_text(post, node))[0]}"


def select_date_columns(
    columns: Sequence[Column], posts: Sequence[Post]
) -> tuple[list[Column], ValueFormat]:
    """Return the ordered `columns` that give the dates of `posts`, and the dates' format."""
    pages = list({id(post.page): post.page for post in posts}.values())
    timestamps = {node: page for page in pages for node in page.timestamps}
    texts = [page.page.get_text(node) for node, page in timestamps.items()]
    texts += [node.element.get("title", "") for node in timestamps]
    document = pages[0].page.document
    value_format = infer_format(texts, document.language, document.url)
    parsed = {node: parse_post_date(node.element, value_format) for node in timestamps}
    features = []
    for column in columns:
        dates = {post: date for post, node in column.nodes.items() if (date := parsed.get(node))}
        if dates:
            dated_column = Column(
                column.xpath, {p: column.nodes[p] for p in dates}, column.ambiguous_posts
            )
            features.append((dated_column, _compute_date_features(dated_column, dates)))
    return list(select_columns("date", features, posts)), value_format
