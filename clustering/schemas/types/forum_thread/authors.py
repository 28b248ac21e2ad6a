"""Find the sources of each post's author."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from clustering.runtime.bylines import BYLINE_LABEL
from clustering.schemas.page import Node
from clustering.schemas.scoring import compute_value_key
from clustering.schemas.types.forum_thread.columns import (
    MIN_CONSTANT_COUNT,
    Column,
    Post,
    compute_fractions,
    get_node_text,
    get_user_url,
    select_columns,
)
from clustering.schemas.types.forum_thread.page import (
    MAX_USER_NAME_LENGTH,
    is_user_name_class,
    looks_like_timestamp,
)
from clustering.wrappers.item_mapping import Source

_MIN_SHARED_FRACTION = 0.8
_USER_FEATURES = ("is_user_link", "has_user_class", "in_user_class", "has_name_class")
_MIN_USER_FRACTION = 0.5
_NAME_END = r"(?:\s(?:on|at|am|le|el|il|em|op|den|[-–—|·»])\s|,\s|\s\(|$)"
_REMARK = r"(?:\s\([^()]*\))?"  # "(guest)" or "(not verified)" after a name
_MAX_NAME_WORD_COUNT = 5
_MAX_TITLE_SIMILARITY = 0.35
_OTHER_USER_CLASS = re.compile(
    r" (?:rank|title|role|badges?|count|location|avatar|banner|reputation|status|level|flair|group"
    r"|likes?|reactions?|edit|edited|editor|subject|stats|score|button|reply|signature|site|logo) "
).search
_OTHER_SECTION = re.compile(r" (?:signature|bread ?crumbs?|nav|navbar|share) ").search
_is_role = re.compile(
    r"(?i)(?:\w+[ -])?(?:member|moderator|administrator|staff|newbie"
    r"|mitglied|участник|online|offline)"
).fullmatch
_is_not_name = re.compile(r"^[\W\d]*$|^.$|[:：]$|^#|^re:|: ", re.IGNORECASE).search


def _is_implausible_name(text: str) -> bool:
    is_long = len(text) > MAX_USER_NAME_LENGTH or len(text.split()) > _MAX_NAME_WORD_COUNT
    return is_long or bool(_is_not_name(text)) or looks_like_timestamp(text)


_AUTHOR_PREDICATES: dict[str, Callable[[Post, Node], object]] = {
    "is_user_link": lambda _, node: get_user_url(node),
    "links_to_other_user": lambda post, node: get_user_url(node) not in ("", post.user_url),
    "has_user_class": lambda _, node: is_user_name_class(node.names),
    "in_user_class": lambda post, node: any(
        is_user_name_class(a.names) for a in node.iter_ancestors(4) if not a.contains(post.body)
    ),
    "has_name_class": lambda _, node: " name " in node.join_names(2),
    "has_other_class": lambda _, node: _OTHER_USER_CLASS(node.join_names(2)),
    "matches_attribute": lambda post, node: (
        node.text_length and compute_value_key(get_node_text(post, node)) in post.attribute_text
    ),
    "is_emphasized": lambda _, node: any(
        re.fullmatch(r"b|strong|h\d", a.tag) for a in node.iter_ancestors(2)
    ),
    "is_not_name": lambda post, node: _is_implausible_name(get_node_text(post, node)),
    "in_other_section": lambda post, node: (
        not get_user_url(node)
        and any(
            a.tag == "nav" or _OTHER_SECTION(a.names)
            for a in node.iter_ancestors(4)
            if not a.contains(post.body)
        )
    ),
    "is_role": lambda post, node: _is_role(get_node_text(post, node)),
    "has_several_runs": lambda post, node: len(post.page.get_run_range(node)) > 1,
    "precedes_body": lambda post, node: node.index < post.body.index,
    "is_hidden": lambda _, node: node.is_hidden,
    "in_title": lambda post, node: (
        post.page.page.compute_title_similarity(get_node_text(post, node)) > _MAX_TITLE_SIMILARITY
    ),
}


def _compute_author_features(column: Column) -> dict[str, float]:
    names = [get_node_text(post, node) for post, node in column.nodes.items()]
    # A user has one name and one profile URL, but a rank is shared and a subject changes.
    name_count, url_count = len(set(names)), len({post.user_url for post in column.nodes} - {""})
    has_urls = 2 * sum(bool(post.user_url) for post in column.nodes) > len(names)
    return {
        "identifies_user": min(name_count, url_count) / max(name_count, url_count)
        if has_urls
        else name_count / len(names),
        "is_constant": len(names) >= MIN_CONSTANT_COUNT and len(set(names)) == 1,
        **compute_fractions(column, _AUTHOR_PREDICATES),
    }


def _build_guest_source(author: Column, columns: Sequence[Column]) -> Source | None:
    """Return the source for a name without the element of `author`: a guest has no profile link.

    It reads the parent element, between the words that surround the names in `author`.
    """
    min_count = _MIN_SHARED_FRACTION * len(author.nodes)
    patterns = Counter[str]()
    for post, node in author.nodes.items():
        before, _, after = get_node_text(post, node.parent or node).partition(
            get_node_text(post, node) or "\0"
        )
        prefix = "".join(rf"{re.escape(word)}\s*" for word in before.split())
        suffix = rf"\s{re.escape(after.split()[0])}(?!\w)" if after else "$"
        patterns[f"^{prefix}(.{{1,{MAX_USER_NAME_LENGTH}}}?){_REMARK}{suffix}"] += 1
    ((pattern, count),) = patterns.most_common(1)
    parent_columns = [
        column
        for column in columns
        if sum(column.nodes.get(post) is node.parent for post, node in author.nodes.items())
        >= min_count
    ]
    if count < min_count or not parent_columns:
        return None
    return Source(
        xpath=max(parent_columns, key=lambda column: len(column.nodes)).xpath, pattern=pattern
    )


def _find_byline_source(columns: Sequence[Column], posts: set[Post]) -> Source | None:
    """Return the source for `posts` whose author has no element: "Posted by Ann on 3 May"."""
    counts = Counter[tuple[str, str]]()
    for column in columns:
        lines = (get_node_text(post, node) for post, node in column.nodes.items() if post in posts)
        labels = filter(None, map(BYLINE_LABEL.match, lines))
        counts.update((column.xpath, label[0]) for label in labels if label.string != label[0])
    for (xpath, label_text), count in counts.most_common(1):
        if count >= _MIN_SHARED_FRACTION * len(posts):
            return Source(xpath=xpath, pattern=f"^{re.escape(label_text)}(.+?){_NAME_END}")
    return None


def select_author_sources(columns: Sequence[Column], posts: Sequence[Post]) -> tuple[Source, ...]:
    """Return the ordered sources, from `columns`, of the names of the authors of `posts`."""
    features = [
        (column, _compute_author_features(column))
        for column in columns
        if any(0 < node.text_length <= MAX_USER_NAME_LENGTH for node in column.nodes.values())
    ]
    marked_xpaths = {
        column.xpath
        for column, values in features
        if max(values[name] for name in _USER_FEATURES) >= _MIN_USER_FRACTION
    }
    selected = list(select_columns("author", features, posts))
    marked = [column for column in selected if column.xpath in marked_xpaths]
    unnamed_posts = set(posts).difference(*(column.nodes for column in marked))
    byline_source = _find_byline_source(columns, unnamed_posts)
    # A column that nothing marks as a user is trusted only as the best one, and not over a byline.
    selected = [c for c in selected if c in marked or (c is selected[0] and not byline_source)]
    sources = (
        *(Source(xpath=column.xpath) for column in selected),
        *(_build_guest_source(column, columns) for column in selected),
        byline_source,
    )
    return tuple(filter(None, sources))
