"""Decide on the blocks that have images or other media, and no text."""

from dataclasses import replace
from itertools import islice

from clustering.cleaning.profiles import Profile, hash_media
from clustering.cleaning.selection import Decision, Selection, find_main_block
from clustering.dom.layout import Block
from clustering.dom.tags import CELL_TAGS

# How many ancestors of the text a product's gallery may be found in.
_MAX_GALLERY_DISTANCE = 3
_MAX_GALLERY_RUN_COUNT = 4  # a block with more cut text than this is a row of teasers
_TEMPLATE_IMAGE = Decision(False, "chrome", "the same picture is on other pages of the site")
_ADJACENT_IMAGE = Decision(True, "content", "a picture beside the main text")


def decide_media(selection: Selection, profile: Profile, *, are_images_content: bool) -> Selection:
    """Return `selection` with decisions on its media blocks.

    Advertising and the template's own images are cut, and other images amid the text are kept. If
    `are_images_content`, the nearest ones beside the text are kept too.
    """
    layout = selection.layout
    main = find_main_block(layout, selection.is_kept)
    if main is None or not layout.media_runs:
        return selection
    scopes = islice(main.iter_ancestors_or_self(), _MAX_GALLERY_DISTANCE + 1)
    decisions = {}
    for scope in scopes if are_images_content else [main]:
        blocks = _find_media_blocks(selection, scope)
        decisions = {block: _decide_block(block, profile) for block in blocks}
        if _ADJACENT_IMAGE in decisions.values():
            break
    if not are_images_content:  # an image then follows the block around it
        decisions = {block: decision for block, decision in decisions.items() if not decision.keep}
    return replace(selection, decisions={**decisions, **selection.decisions})


def _find_media_blocks(selection: Selection, scope: Block) -> list[Block]:
    """Return the outermost blocks in `scope` with media and no text, outside blocks of noise."""
    layout, is_kept = selection.layout, selection.is_kept

    def is_terminal(block: Block) -> bool:
        if not block.media_count or block.start == block.end or block in selection.decisions:
            return True
        is_noise = block.markup.hint or block.end - block.start > _MAX_GALLERY_RUN_COUNT
        return bool(is_noise) and True not in is_kept[block.start : block.end]

    blocks = layout.iter_outermost(scope, is_terminal)
    return [block for block in blocks if block.media_count and block.start == block.end]


def _decide_block(block: Block, profile: Profile) -> Decision:
    if hint := block.markup.hint:
        return Decision(False, hint.category, hint.reason)
    if block.markup.is_hidden:
        return Decision(False, "chrome", "hidden from readers")
    is_constant = (
        profile.constant and block.tag not in CELL_TAGS and hash_media(block) in profile.constant
    )
    return _TEMPLATE_IMAGE if is_constant else _ADJACENT_IMAGE
