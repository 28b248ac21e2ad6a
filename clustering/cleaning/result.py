"""A cleaned page. Each of its formats is computed on first use."""

from collections.abc import Iterable
from functools import cached_property
from html import escape
from itertools import compress

from clustering.cleaning.block_labels import BlockLabel, BlockLabeler, partition_blocks
from clustering.cleaning.media import decide_media
from clustering.cleaning.norms import IMAGES_ARE_CONTENT
from clustering.cleaning.profiles import Profile
from clustering.cleaning.selection import Selection, complete_selection, get_boundary
from clustering.dom.events import TreeFilter
from clustering.dom.inline_markdown import escape_markdown
from clustering.dom.inline_text import CONTROL_CHARACTERS
from clustering.dom.layout import Block, MediaRun
from clustering.dom.markdown import format_markdown, merge_runs
from clustering.dom.media import find_base_url
from clustering.dom.parser import Element, get_page_title
from clustering.dom.plain_text import join_runs
from clustering.dom.safe_html import to_safe_html
from clustering.runtime.text import normalize_whitespace


class Cleaned:
    """`note` gives the reason if the page came out empty, or could not be cleaned as requested."""

    def __init__(
        self,
        root: Element,
        url: str,
        selection: Selection,
        profile: Profile,
        site_type: str,
        note: str,
    ) -> None:
        self.url, self.note = url, note
        self._root, self._selection, self._layout = root, selection, selection.layout
        self._profile, self._site_type = profile, site_type

    @cached_property
    def title(self) -> str:
        """The headline, or else the page's `<title>`."""
        if block := self._selection.headline:
            runs = self._layout.runs[block.start : block.end]
            return normalize_whitespace(" ".join(run.text for run in runs))
        return CONTROL_CHARACTERS.sub("", get_page_title(self._root))

    @cached_property
    def text(self) -> str:
        """The kept text. It has the title only if the page displays it."""
        return join_runs(compress(self._layout.runs, self._selection.is_kept))

    @cached_property
    def markdown(self) -> str:
        is_kept, headline = list(self._selection.is_kept), self._selection.headline
        if headline and self._needs_heading:
            is_kept[headline.start : headline.end] = [False] * (headline.end - headline.start)
        runs = compress(enumerate(self._layout.runs), is_kept)
        media_runs = filter(self._is_media_kept, self._layout.media_runs)
        body = format_markdown(merge_runs(runs, media_runs), find_base_url(self._root, self.url))
        heading = f"# {escape_markdown(self.title)}" if self._needs_heading else ""
        return "\n\n".join(filter(None, (heading, body)))

    @cached_property
    def html(self) -> str:
        """A fragment in which nothing can run."""
        body, headline = self._layout.blocks[0], self._selection.headline
        is_included = {body: False, **self._partition}
        is_included |= dict.fromkeys(self._layout.skipped_blocks, False)
        if headline and self._needs_heading:
            is_included[headline] = False
        pairs = zip(self._layout.runs, self._selection.is_kept, strict=True)
        tree_filter = TreeFilter(
            {block.element: keep for block, keep in is_included.items()},
            {get_boundary(run) for run, is_kept in pairs if not is_kept},
        )
        base_url = find_base_url(self._root, self.url)
        html = to_safe_html(body.element, base_url, tree_filter=tree_filter)
        return f"<h1>{escape(self.title)}</h1>\n{html}" if self._needs_heading else html

    @cached_property
    def blocks(self) -> list[BlockLabel]:
        """The labels that account for the whole page, in document order."""
        return self._labeler.list_labels()

    def get_block_labels(self, elements: Iterable[Element]) -> list[BlockLabel]:
        """Return a label for each of `elements` that starts a line and displays something."""
        return self._labeler.get_labels(elements)

    @cached_property
    def _labeler(self) -> BlockLabeler:
        return BlockLabeler(complete_selection(self._media_selection), self._profile)

    @cached_property
    def _media_selection(self) -> Selection:
        are_images_content = self._site_type in IMAGES_ARE_CONTENT or self._selection.is_product
        return decide_media(self._selection, self._profile, are_images_content=are_images_content)

    @cached_property
    def _partition(self) -> dict[Block, bool]:
        return partition_blocks(self._media_selection)

    def _is_media_kept(self, run: MediaRun) -> bool:
        labels = map(self._partition.get, run.block.iter_ancestors_or_self())
        return next((keep for keep in labels if keep is not None), False)

    @cached_property
    def _needs_heading(self) -> bool:
        """Whether the title goes first as a heading, in place of a headline with any tag."""
        headline = self._selection.headline
        if headline is None:
            kept_runs = compress(self._layout.runs, self._selection.is_kept)
            first_text = next((run.text for run in kept_runs), "")
            return bool(self.title) and first_text.partition("\n")[0] != self.title
        return self._selection.is_kept[headline.start] and not headline.media_count
