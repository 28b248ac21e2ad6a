"""Runs that are noise, whatever the classifier says. Each function returns a flag for each run."""

import numpy as np

from clustering.cleaning.comments import find_reader_comments
from clustering.cleaning.metadata import Genre
from clustering.cleaning.page_arrays import MAX_LABEL_SIZE, RICH_TEXT_SIZE, Flags, PageArrays
from clustering.cleaning.structures import LEAD_IN_ENDINGS, is_caption
from clustering.dom.layout import Block

_MIN_COPY_SIZE = 60  # shorter runs are alike by chance
_LINK_BOX_FRACTION = 0.9


def find_template_text(page: PageArrays) -> Flags:
    """Flag the constant runs that are too long for a label, and are no code, definition or link."""
    is_data = page.is_in_context("<pre>") | page.is_in_context("<dl>")
    is_between_blocks = page.owners == page.ancestors[:, 0]
    max_sizes = np.where(is_between_blocks, MAX_LABEL_SIZE / 2, MAX_LABEL_SIZE)
    return page.is_constant & (page.sizes > max_sizes) & (page.link_sizes < page.sizes) & ~is_data


def find_comments(page: PageArrays, headline: Block | None, genre: Genre) -> Flags:
    """Flag readers' comments, which can be far longer than the text that they comment on."""
    return page.flag_blocks(find_reader_comments(page.layout, headline, genre))


def find_inserts(page: PageArrays) -> Flags:
    """Flag the advertisements and boxes of links that interrupt a sequence of paragraphs."""
    runs, inserts = page.layout.runs, []
    for index in np.flatnonzero(page.rich_sizes[:-1] >= RICH_TEXT_SIZE).tolist():
        paragraph, following = runs[index].block, runs[index + 1].block
        if paragraph.tag != "p" or (following.tag == "p" and following.parent is paragraph.parent):
            continue
        siblings = (b for b in following.iter_ancestors_or_self() if b.parent is paragraph.parent)
        block = next(siblings, paragraph)
        is_announced = runs[index].text.endswith(LEAD_IN_ENDINGS)
        if block.tag == "div" and block.is_named and not is_announced and _is_insert(page, block):
            inserts.append(block)
    return page.flag_blocks(inserts)


def _is_insert(page: PageArrays, block: Block) -> bool:
    span, hint = slice(block.start, block.end), block.markup.hint
    size = float(page.sizes[span].sum())
    if hint and hint.category == "advertising" and size < RICH_TEXT_SIZE:
        return True
    return block.link_count > 1 and float(page.link_sizes[span].sum()) > _LINK_BOX_FRACTION * size


def find_copies(page: PageArrays, is_kept: Flags) -> Flags:
    """Flag the second copies of long `is_kept` runs, which pages have for other screen sizes."""
    flags = np.zeros(len(is_kept), bool)
    if (page.is_in_context("<pre>") | page.is_in_context("<dl>")).any():
        return flags  # a manual says the same of many of its entries
    is_candidate = is_kept & (page.sizes >= _MIN_COPY_SIZE) & ~page.is_in_context("<table>")
    is_hidden = page.is_in_context("hidden")
    originals: dict[str, tuple[int, bool]] = {}
    # Visible runs come first, so that of a visible and a hidden copy the visible one stays.
    for index in sorted(np.flatnonzero(is_candidate).tolist(), key=is_hidden.item):
        run = page.layout.runs[index]
        location = (run.block.path, bool(is_hidden[index]))
        flags[index] = originals.setdefault(run.text, location) != location
    return flags


def find_article_frame(page: PageArrays, headline: Block | None, is_kept: Flags) -> Flags:
    """Flag the `headline`, captions, bylines, and headings or constants that end the kept text."""
    layout = page.layout
    captions = layout.iter_outermost(layout.blocks[0], lambda block: is_caption(block, layout))
    flags = page.flag_blocks([*captions, *([headline] if headline else [])])
    is_text = is_kept & ~flags & ~page.is_in_context("heading") & ~page.is_constant
    return flags | ~np.maximum.accumulate(is_text[::-1])[::-1]
