"""Induce the source of a thread's posts from sample pages, whatever software made them."""

from collections.abc import Sequence

from clustering.schemas.definitions import ItemSample
from clustering.schemas.page import IndexedPage
from clustering.schemas.types.forum_thread.authors import select_author_sources
from clustering.schemas.types.forum_thread.bodies import (
    merge_body_groups,
    select_body_groups,
)
from clustering.schemas.types.forum_thread.columns import build_columns
from clustering.schemas.types.forum_thread.dates import select_date_columns
from clustering.schemas.types.forum_thread.groups import group_nodes
from clustering.schemas.types.forum_thread.page import build_forum_pages
from clustering.values.formats import select_format_keys
from clustering.wrappers.item_mapping import Attribute, Source

# Below this score, the best text on the pages has neither a date nor an author of its own.
_MIN_BODY_SCORE = 2.0
# Older forums mark a post with an empty anchor before it.
_POST_ID = Attribute("postId", "identifier", (Source(xpath="//a[@name or @id][not(@href)]"),))


def propose_post_sources(sample: ItemSample) -> list[Source]:
    """Return the one source of the posts in `sample`, or none."""
    source = induce_post_source(sample.pages)
    return [source] if source else []


def induce_post_source(pages: Sequence[IndexedPage]) -> Source | None:
    """Return the source of the posts in `pages`, or None if they have no posts."""
    forum_pages, groups = build_forum_pages(pages), group_nodes(pages)
    body_groups = select_body_groups(groups, forum_pages)
    if not body_groups or body_groups[0].score < _MIN_BODY_SCORE:
        return None
    posts, columns = build_columns(groups, forum_pages, merge_body_groups(body_groups))
    date_columns, date_format = select_date_columns(columns, posts)
    attributes = (
        _POST_ID,
        Attribute("author.name", "text", select_author_sources(columns, posts)),
        Attribute(
            "datePublished",
            "date",
            tuple(Source(xpath=c.xpath) for c in date_columns),
            format=select_format_keys(date_format, is_date=True),
        ),
    )
    return Source(xpath=" | ".join(group.xpath for group in body_groups), columns=attributes)
