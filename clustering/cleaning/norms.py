"""The six site types with their norms, and the paper's rule S' = F(S, b)."""

from collections.abc import Sequence
from dataclasses import dataclass

from clustering.cleaning.selection import Decision, Selection, apply_decisions
from clustering.dom.blocks import Counts, count_tags, find_top_level_blocks
from clustering.dom.layout import build_page_layout
from clustering.dom.parser import Element
from clustering.errors import PagekinError


@dataclass(frozen=True)
class Norm:
    """A row of the paper's Table 2."""

    min_images: int
    max_images: int
    min_links: int
    max_links: int
    max_lists: int
    max_objects: int


PAPER_NORMS = {
    "photo": Norm(12, 195, 22, 1089, 120, 1),
    "video": Norm(14, 277, 96, 1177, 336, 4),
    "torrent": Norm(12, 120, 88, 1885, 216, 3),
    "search": Norm(1, 71, 27, 270, 213, 1),
    "shop": Norm(22, 296, 72, 1005, 838, 4),
    "ordinary": Norm(0, 289, 10, 3218, 320, 2),
}
SITE_TYPES = tuple(PAPER_NORMS)
# The paper's Table 1.
IMAGES_ARE_CONTENT = frozenset(("photo", "shop", "video"))
LINKS_ARE_CONTENT = frozenset(("torrent", "search", "shop"))
# The types whose content is lists of links. The classifier knows a shop's listings by itself.
LINK_LIST_TYPES = LINKS_ARE_CONTENT - {"shop"}


def measure_norm(pages: Sequence[Counts]) -> Norm:
    """Return the range of the counts of `pages`, as the authors measured Table 2."""
    if not pages:
        raise PagekinError("there are no pages to measure a norm from")
    images, links = [page.images for page in pages], [page.links for page in pages]
    lists, objects = max(page.lists for page in pages), max(page.objects for page in pages)
    return Norm(min(images), max(images), min(links), max(links), lists, objects)


def find_norm_violations(counts: Counts, norm: Norm, site_type: str) -> dict[str, str]:
    """Return a description of each of `counts` that exceeds `norm` and is noise on `site_type`."""
    limits = {
        "objects": (counts.objects, norm.max_objects),
        "list tags": (counts.lists, norm.max_lists),
    }
    if site_type not in IMAGES_ARE_CONTENT:
        limits["images"] = (counts.images, norm.max_images)
    if site_type not in LINKS_ARE_CONTENT:
        limits["links"] = (counts.links, norm.max_links)
    return {
        name: f"{count} {name}, above the norm of {limit}"
        for name, (count, limit) in limits.items()
        if count > limit
    }


def select_by_norms(root: Element, norm: Norm, site_type: str) -> Selection:
    """Return all of `root` but the top-level blocks that violate `norm`: S' = F(S, b)."""
    layout = build_page_layout(root)
    blocks = {block.element: block for block in layout.blocks}
    decisions = {layout.blocks[0]: Decision(True, "content", "only blocks are judged")}
    for block in filter(None, map(blocks.get, find_top_level_blocks(root))):
        if violations := find_norm_violations(count_tags(block.element), norm, site_type):
            is_navigation = "links" in violations or "list tags" in violations
            reason = "; ".join(violations.values())
            decisions[block] = Decision(
                False, "navigation" if is_navigation else "advertising", reason
            )
        else:
            decisions[block] = Decision(True, "content", f"within the norm of the {site_type} type")
    return apply_decisions(Selection(layout, [True] * len(layout.runs)), decisions)
