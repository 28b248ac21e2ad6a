"""Restore the structures that belong to the kept text: callouts, code, tables, lists and so on."""

from functools import cached_property
from itertools import accumulate, compress

from clustering.cleaning.network import Target
from clustering.cleaning.page_arrays import MAX_LABEL_SIZE, Flags, PageArrays
from clustering.cleaning.pooling import Floats
from clustering.cleaning.profiles import is_link_run
from clustering.cleaning.selection import find_main_block
from clustering.dom.layout import Block, Layout
from clustering.dom.markup import has_noise_name
from clustering.dom.tags import CELL_TAGS, HEADING_TAGS

LEAD_IN_ENDINGS = (":", "：")

_SUPPLEMENT_TAGS = frozenset(("pre", "details", "button"))
_AUTHORED_TAGS = HEADING_TAGS | {"p", "ul", "ol", "dl", "blockquote"}
_COLLECTION_TAGS = frozenset(("table", "tr", "ul", "ol", "dl"))
_CAPTION_TOKENS = frozenset(("<figcaption>", "caption", "credit", "credits", "byline"))
# These belong to the text even where buttons or advertising separate them from it.
_ESSENTIAL_TOKENS = frozenset(("ingredients", "instructions", "recipe", "footnotes", "endnotes"))
_MAX_CAPTION_SIZE = 600
_MAX_CAPTION_RUN_COUNT = 4
_MAX_MARKER_LENGTH = 5
_MIN_ITEM_COUNT = 3
_MAX_LINK_FRACTION = 0.5
_MAX_ITEM_SIZE = 300  # a longer cell lays out a page
_MIN_KEPT_FRACTION = 0.5
# An author's paragraph between two kept ones stays, unless the classifier is this sure of noise.
_MIN_AUTHORED_SCORE = 0.05


def restore_structures(
    page: PageArrays, is_kept: list[bool], scores: Floats, target: Target
) -> list[bool]:
    """Return `is_kept`, plus the runs of the structures that are in the flow of the kept text."""
    main = find_main_block(page.layout, is_kept)
    if main is None:
        return is_kept
    scope = next((b for b in main.iter_ancestors_or_self() if b.end > main.end), main)
    restorer = _Restorer(page, is_kept, scores, target)
    for _ in page.layout.iter_outermost(scope, restorer.visit_block):
        pass
    restorer.restore_essentials(scope, page.is_clean)
    if target == "content":
        restorer.restore_figures(main, page.is_clean)
    restorer.restore_headings()
    return restorer.is_kept


def is_caption(block: Block, layout: Layout) -> bool:
    """Return whether `block` is marked up as a short caption, credit or byline."""
    is_image = block.tag == "figure" and block.media_count > 0
    if not is_image and _CAPTION_TOKENS.isdisjoint(block.markup.tokens):
        return False
    runs = layout.runs[block.start : min(block.end, block.start + _MAX_CAPTION_RUN_COUNT + 1)]
    return len(runs) <= _MAX_CAPTION_RUN_COUNT and sum(r.size for r in runs) <= _MAX_CAPTION_SIZE


class _Restorer:
    """Visits blocks in document order, so that a restored one links the next to the text."""

    def __init__(
        self, page: PageArrays, is_kept: list[bool], scores: Floats, target: Target
    ) -> None:
        self.layout, self.scores, self.target = page.layout, scores, target
        self.is_kept = is_kept.copy()
        self.is_constant: list[bool] = page.is_constant.tolist()
        self.size_sums = list(accumulate(page.sizes.tolist(), initial=0))
        self.link_sums = list(accumulate(page.link_sizes.tolist(), initial=0))
        self.kept_sums = list(accumulate((page.sizes * is_kept).tolist(), initial=0))

    def visit_block(self, block: Block) -> bool:
        """Restore `block` if it belongs to the text. Return whether to skip its descendants."""
        start, end = block.start, block.end
        size = self.size_sums[end] - self.size_sums[start]
        kept_size = self.kept_sums[end] - self.kept_sums[start]
        if kept_size == size:
            return True
        follows_text = start > 0 and self.is_kept[start - 1]
        if not (kept_size or follows_text):
            return True
        if block.tag in _COLLECTION_TAGS and kept_size >= _MIN_KEPT_FRACTION * size:
            self.complete_collection(block)
        is_wrapper = kept_size > _MIN_KEPT_FRACTION * self.kept_sums[-1]
        if kept_size and (is_wrapper or not block.markup.is_supplement):
            return False
        if block.markup.is_hidden or block.tag == "form":
            return True
        if self.belongs_to_text(block):
            self.restore_block(block)
            return True
        hint = block.markup.hint
        return hint is not None and (hint.category == "comments" or block.link_count > 0)

    def belongs_to_text(self, block: Block) -> bool:
        markup, parent = block.markup, block.parent or block
        is_continued = self.kept_sums[parent.end] > self.kept_sums[block.end]
        if not self.has_few_links(block):
            lead_in = self.layout.runs[block.start - 1]
            is_announced = lead_in.block.parent is parent and lead_in.text.endswith(LEAD_IN_ENDINGS)
            return is_announced and block.tag in _COLLECTION_TAGS and markup.hint is None
        if block.tag == "aside" and markup.hint:
            is_callout = is_continued and not (block.link_count or block.control_count)
            return not has_noise_name(markup) and (is_callout or self.is_footnote(block))
        if markup.hint:
            return self.is_next_section(block)
        if block.control_count > block.end - block.start:
            return False
        if markup.is_supplement or block.tag in _SUPPLEMENT_TAGS or self.is_titled_list(block):
            return True
        if is_caption(block, self.layout):
            is_figure = block.media_count > 0 or parent.media_count > 0
            return self.target == "content" and is_figure and "byline" not in markup.tokens
        return self.is_authored(block, is_continued)

    def is_footnote(self, block: Block) -> bool:
        """Return whether a footnote marker in the kept text links to `block`."""
        return f"#{block.element.get('id')}" in self.marker_targets

    @cached_property
    def marker_targets(self) -> set[str | None]:
        runs = compress(self.layout.runs, self.is_kept)
        return {
            element.get("href")
            for pieces, spans in (run.inline_markup for run in runs if run.inline_markup)
            for element, tag, start, end in spans
            if tag == "a" and len("".join(pieces[start:end])) <= _MAX_MARKER_LENGTH
        }

    def is_next_section(self, block: Block) -> bool:
        """Return whether `block` continues a series of sections whose ids are their subjects."""
        runs = self.layout.runs
        if block.control_count or self.scores[block.start] < 0 or not block.element.get("id"):
            return False
        ancestors = runs[block.start - 1].block.iter_ancestors_or_self()
        previous = next((other for other in ancestors if other.parent is block.parent), None)
        return (
            previous is not None
            and previous.element.get("id") is not None
            and previous.element.get("class") == block.element.get("class")
            and runs[previous.start].block.tag == runs[block.start].block.tag in HEADING_TAGS
        )

    def is_titled_list(self, block: Block) -> bool:
        """Return whether `block` is a heading and a list or table, as a recipe card is."""
        runs = self.layout.runs
        if block.end - block.start <= _MIN_ITEM_COUNT or block.link_count or block.media_count:
            return False
        has_heading = runs[block.start].block.tag in HEADING_TAGS
        return has_heading and runs[block.start + 1].block.tag in ("li", "th", "td", "dt")

    def is_authored(self, block: Block, is_continued: bool) -> bool:
        if block.tag == "table" or (block.tag in _COLLECTION_TAGS and not block.is_named):
            return is_continued or not block.link_count
        is_plain = block.tag in _AUTHORED_TAGS and not block.is_named and not block.link_count
        is_unique = not self.is_constant[block.start]
        return (
            is_plain
            and is_continued
            and is_unique
            and self.scores[block.start] > _MIN_AUTHORED_SCORE
        )

    def restore_block(self, block: Block) -> None:
        """Keep the runs of `block`, but for the template's text and any noise inside it."""
        is_noise = [False] * (block.end - block.start)
        for inner in self.layout.iter_outermost(block, _is_noise):
            offset, count = inner.start - block.start, inner.end - inner.start
            is_noise[offset : offset + count] = [True] * count
        is_template = all(self.is_constant[block.start : block.end])
        if is_template and block.tag not in ("pre", "table"):
            return
        for index, is_inner_noise in enumerate(is_noise, block.start):
            self.is_kept[index] |= not is_inner_noise

    def restore_essentials(self, scope: Block, is_clean: Flags) -> None:
        """Keep the recipe parts and footnotes in `scope` that come after the start of the text."""
        first_kept = self.is_kept.index(True)

        def is_essential(block: Block) -> bool:
            markup = block.markup
            return (
                markup.is_supplement
                and not _ESSENTIAL_TOKENS.isdisjoint(markup.tokens)
                and first_kept < block.start < block.end
                and bool(is_clean[block.start])
                and block.control_count <= block.end - block.start
                and self.has_few_links(block)
                and any(run.block.tag == "li" for run in self.layout.runs[block.start : block.end])
            )

        for block in self.layout.iter_outermost(scope, is_essential):
            self.restore_block(block)

    def restore_figures(self, main: Block, is_clean: Flags) -> None:
        """Keep the captioned figures in `main`, even if a byline separates them from the text."""
        for block in self.layout.iter_outermost(main, lambda block: block.tag == "figure"):
            is_captioned = block.start < block.end and is_caption(block, self.layout)
            if is_captioned and is_clean[block.start] and self.has_few_links(block):
                parent = block.parent or block
                # A figure in a teaser has no kept text beside it.
                if self.kept_sums[parent.end] > self.kept_sums[parent.start]:
                    self.restore_block(block)

    def has_few_links(self, block: Block) -> bool:
        link_size = self.link_sums[block.end] - self.link_sums[block.start]
        size: float = self.size_sums[block.end] - self.size_sums[block.start]
        return bool(link_size < _MAX_LINK_FRACTION * size)

    def complete_collection(self, block: Block) -> None:
        """Keep the short items or cells of `block`, which mean little without each other."""
        for index in range(block.start, block.end):
            run = self.layout.runs[index]
            item = run.block
            if self.is_kept[index] or run.size > _MAX_ITEM_SIZE or _is_noise(item):
                continue
            if item.tag in CELL_TAGS:
                is_member = item.parent is block or (item.tag == "th" and block.tag == "table")
            else:
                is_member = item.parent is block and not is_link_run(run)
            self.is_kept[index] = is_member and item.end - item.start == 1

    def restore_headings(self) -> None:
        """Keep each heading or constant label between the kept text and the run that it heads."""
        runs, is_kept = self.layout.runs, self.is_kept
        for index in range(is_kept.index(True) + 1, len(runs) - 1):
            if is_kept[index] or not is_kept[index + 1]:
                continue
            run = runs[index]
            block = run.block
            is_heading = block.tag in HEADING_TAGS or block.tag in ("dt", "summary", "button")
            is_label = run.size <= MAX_LABEL_SIZE and run.text.endswith(LEAD_IN_ENDINGS)
            if (is_heading or is_label) and not run.link_size and not _is_noise(block):
                is_kept[index] = self.target == "content" or is_kept[index - 1]


def _is_noise(block: Block) -> bool:
    markup = block.markup
    return markup.is_hidden or (markup.hint is not None and not markup.is_supplement)
