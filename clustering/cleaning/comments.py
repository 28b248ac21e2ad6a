"""Readers' comments: blocks that are named so, unless they are a thread's posts."""

import re

from clustering.cleaning.metadata import Genre
from clustering.dom.layout import Block, Layout

# With no image and no run this long before them, comments have nothing to comment on.
_MIN_OPENING_SIZE = 60
# A manual's doc comment has no author, date or reply link, so it has fewer runs or no short number.
_MIN_RUN_COUNT = 3
_MAX_DATELINE_SIZE = 120
_MAX_DATELINE_DISTANCE = 12
_DIGIT = re.compile(r"\d")
_FORUM_TOKENS = frozenset(("forum", "forums"))


def has_comments_hint(block: Block) -> bool:
    return block.markup.hint is not None and block.markup.hint.category == "comments"


def find_reader_comments(layout: Layout, headline: Block | None, genre: Genre) -> list[Block]:
    """Return the outermost blocks of `layout` that have readers' comments on the page's content."""
    if genre == "thread":
        return []
    start = headline.end if headline else 0

    def is_comment_section(block: Block) -> bool:
        return has_comments_hint(block) and block.start >= start and _has_dateline(layout, block)

    sections = list(layout.iter_outermost(layout.blocks[0], is_comment_section))
    return sections if sections and not _are_posts(layout, sections[0], headline) else []


def _has_dateline(layout: Layout, block: Block) -> bool:
    runs = layout.runs[block.start : min(block.end, block.start + _MAX_DATELINE_DISTANCE)]
    return len(runs) >= _MIN_RUN_COUNT and any(
        run.size < _MAX_DATELINE_SIZE and run.block.tag != "pre" and _DIGIT.search(run.text)
        for run in runs
    )


def _are_posts(layout: Layout, first: Block, headline: Block | None) -> bool:
    """Return whether the comments that start at `first` are all that the page has to offer."""
    ancestors = (
        *first.iter_ancestors_or_self(),
        *(headline.iter_ancestors_or_self() if headline else ()),
    )
    if any(not _FORUM_TOKENS.isdisjoint(block.markup.tokens) for block in ancestors):
        return True
    runs = layout.runs[headline.end if headline else 0 : first.start]
    blocks = layout.blocks[headline.end_index if headline else 0 : first.index]
    return all(run.size - run.link_size < _MIN_OPENING_SIZE for run in runs) and not any(
        block.media_count for block in blocks if not block.contains(first)
    )
