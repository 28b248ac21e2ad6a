"""Keys that identify a block on every page of a template, for the user's marks.

Stores keep marks under these keys, so their computation is part of the store's format.
"""

from collections import Counter
from collections.abc import Collection
from itertools import islice

from xxhash import xxh3_64_hexdigest

from clustering.dom.layout import Block, Layout, Run
from clustering.dom.markup import get_stable_classes, remove_digits
from clustering.dom.tags import HEADING_TAGS

# A browser may close or move these, where libxml2 leaves them around other blocks.
_UNSTABLE_TAGS = frozenset(("p", "form", "noscript", "tr"))
# Scripts wrap whole pages and toggle classes near the root, so a key has only the nearest steps.
_MAX_STEP_COUNT = 6
_MAX_NAMED_STEP_COUNT = 3
_MAX_LEADING_BLOCK_COUNT = 7
_MAX_TITLE_LENGTH = 100
_BASE_KEY_LENGTH = 8
_SUFFIX_LENGTH = 4
_TITLE_TAGS = HEADING_TAGS - {"h1"}  # an h1 differs from page to page


class BlockKeys:
    """A base key hashes a block's step and those of its nearest ancestors, up to an id.

    Blocks with the same base key, such as the rows of a grid, get a suffix from their id or from
    how they begin. The posts of a thread begin alike, so they share a key.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._base_keys = [_compute_base_key(block) for block in layout.blocks]

    def compute_keys(self, blocks: Collection[Block]) -> list[str]:
        """Return the shortest key that identifies each of `blocks` on this page."""
        base_keys = [self._base_keys[block.index] for block in blocks]
        selected = set(base_keys)
        full_keys = {
            block: self._compute_full_key(block)
            for block, base_key in zip(self._layout.blocks, self._base_keys, strict=True)
            if base_key in selected
        }
        variant_counts = Counter(key.partition("-")[0] for key in set(full_keys.values()))
        return [
            full_keys[block] if variant_counts[base_key] > 1 else base_key
            for block, base_key in zip(blocks, base_keys, strict=True)
        ]

    def find_blocks(self, keys: Collection[str]) -> dict[Block, str]:
        """Return the blocks that any of `keys` identifies, each with its longest such key."""
        selected = {key.partition("-")[0] for key in keys}
        return {
            block: key
            for block, base_key in zip(self._layout.blocks, self._base_keys, strict=True)
            if base_key in selected and block.parent
            for key in (base_key, self._compute_full_key(block))
            if key in keys
        }

    def _compute_full_key(self, block: Block) -> str:
        identity = _get_stable_id(block) or self._describe_beginning(block)
        suffix = xxh3_64_hexdigest(identity.encode())[:_SUFFIX_LENGTH]
        return f"{self._base_keys[block.index]}-{suffix}"

    def _describe_beginning(self, block: Block) -> str:
        """Return the classes of `block`, its first named descendant, and any title."""
        classes = get_stable_classes(block.element.get("class", "").split())
        descendants = map(self._layout.blocks.__getitem__, range(block.index + 1, block.end_index))
        leading = islice(filter(self._is_counted, descendants), _MAX_LEADING_BLOCK_COUNT)
        named_step = next((inner.markup.step.decode() for inner in leading if inner.is_named), "")
        beginning = " ".join((*classes, named_step))
        run = self._find_first_run(block)
        if run and (not beginning or run.block.tag in _TITLE_TAGS):
            beginning += remove_digits(run.text[:_MAX_TITLE_LENGTH])
        return beginning

    def _is_counted(self, block: Block) -> bool:
        return block.tag != "button" and bool(block.media_count or self._find_first_run(block))

    def _find_first_run(self, block: Block) -> Run | None:
        """Return the first run of `block` outside buttons, which are not part of keys."""
        runs = map(self._layout.runs.__getitem__, range(block.start, block.end))
        return next((run for run in runs if run.block.tag != "button"), None)


def _compute_base_key(block: Block) -> str:
    steps: list[bytes] = []
    named_count = 0
    for ancestor in block.iter_ancestors_or_self():
        is_full = named_count == _MAX_NAMED_STEP_COUNT or len(steps) == _MAX_STEP_COUNT
        if ancestor.parent is None or is_full:
            break
        if ancestor is not block and ancestor.tag in _UNSTABLE_TAGS:
            continue
        steps.append(ancestor.markup.step)
        if _get_stable_id(ancestor):
            break
        named_count += ancestor.is_named
    return xxh3_64_hexdigest(b" ".join(steps))[:_BASE_KEY_LENGTH]


def _get_stable_id(block: Block) -> str:
    """Return the id of `block`, or "" if it has a digit and so belongs to one page only."""
    element_id = block.element.get("id", "")
    return element_id if element_id == remove_digits(element_id) else ""
