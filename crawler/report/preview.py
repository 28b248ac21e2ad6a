"""A page rendered without its style sheets, with its fields and its noise outlined.

The HTML is serialized from an allowlist of tags and has no URL, so it cannot run or load anything.
Annotations are `data-` attributes, which preview.css renders.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from lxml import etree

from clustering.cleaning import BlockLabel, Category, Cleaner, to_safe_html
from clustering.dom.blocks import Counts, count_tags
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.dom.visibility import is_non_text
from clustering.pages import Page
from clustering.wrappers.model import Wrapper
from crawler.report.highlights import Attributes, Highlights, extract_page_values
from crawler.report.noise import find_noise_elements
from crawler.report.truncation import hide_excess_siblings, truncate_tree

# A page can have thousands of block labels. The preview and its table show the first ones.
_MAX_BLOCK_COUNT = 30
_MAX_OUTLINED_COUNT = 1000
_MIN_PICTURE_SIDE = 60  # pixels
_has_text = etree.XPath(
    "boolean((.//text()[normalize-space()][not(parent::script or parent::style)])[1])"
)
_find_table_parts = etree.XPath("tbody | tr | tbody/tr | tr/td | tbody/tr/td")


@dataclass(frozen=True)
class PreviewLimits:
    """Character budgets for the page, each noise block and each field, and limits on repeats."""

    page: int
    noise: int
    field: int
    repeats: int
    matches: int  # of a field or of a group's rows, that are outlined
    clickable: bool = False  # elements carry their number in the parsed page


SUMMARY_LIMITS = PreviewLimits(page=2500, noise=140, field=700, repeats=6, matches=24)
FULL_LIMITS = PreviewLimits(
    page=40_000, noise=2000, field=4000, repeats=60, matches=200, clickable=True
)


@dataclass(frozen=True)
class BlockRow:
    name: str
    excerpt: str
    key: str
    keep: bool
    category: Category
    reason: str
    counts: Counts

    @classmethod
    def from_label(cls, label: BlockLabel) -> "BlockRow":
        return cls(
            label.name,
            label.excerpt,
            label.key,
            label.keep,
            label.category,
            label.reason,
            label.counts,
        )


@dataclass(frozen=True)
class Preview:
    url: str
    html: str
    values: dict[str, str]  # of the fields, on this page
    counts: Counts
    blocks: tuple[BlockRow, ...]
    omitted_block_count: int


def build_preview(
    page: Page, wrapper: Wrapper | None, cleaner: Cleaner, limits: PreviewLimits
) -> Preview:
    """Return `page` within `limits`, annotated with `wrapper` and the labels of `cleaner`."""
    root = parse_page(page)
    numbers = (
        {element: number for number, element in enumerate(list_elements(root))}
        if limits.clickable
        else {}
    )
    attributes: Attributes = defaultdict(dict)
    # Selectors apply to the parsed tree, and block labels to the repaired one.
    highlights = Highlights(attributes, limits.matches)
    highlights.add(wrapper or Wrapper(), root)
    values = extract_page_values(wrapper or Wrapper(), root, page.url)
    body = repair_tree(root).find("body")
    assert body is not None
    counts = count_tags(root)
    with hide_excess_siblings(body):  # 1,000 rows of a table are as informative as 50,000
        labels = cleaner.classify_blocks(root, page.url)
    outermost, noise = _find_outermost(labels), _outline_noise(labels, attributes)
    rows = _build_block_rows(labels, outermost)
    budgets = dict.fromkeys(highlights.required, limits.field) | dict.fromkeys(noise, limits.noise)
    budgets[body] = limits.page
    required = highlights.required + outermost[:_MAX_BLOCK_COUNT]
    for placeholder in truncate_tree(body, budgets, required, limits.repeats):
        attributes[placeholder]["data-gap"] = ""
    for element in _find_layout_tables(body):
        attributes[element]["data-layout"] = ""
    for image in body.iter("img"):
        if _is_picture(image, "data-field" in attributes[image]):
            attributes[image]["data-picture"] = ""
    if numbers:
        for element in body.iterdescendants(etree.Element):
            if element in numbers:
                attributes[element]["data-n"] = str(numbers[element])
    html = to_safe_html(body, attributes=attributes, offline=True)
    return Preview(page.url, html, values, counts, rows, len(labels) - len(rows))


def list_elements(root: Element) -> list[Element]:
    """Return the elements of the parsed page `root`, indexed as in a clickable preview."""
    roots = [root, *root.itersiblings(etree.Element)]
    return [element for top in roots for element in top.iter(etree.Element)]


def _outline_noise(labels: Sequence[BlockLabel], attributes: Attributes) -> list[Element]:
    labeled = {label.element for label in labels}
    noise = []
    for element, category in islice(
        find_noise_elements(labels).removed.items(), _MAX_OUTLINED_COUNT
    ):
        if is_non_text(element, str(element.tag)):
            continue
        has_text = _has_text(element)
        if has_text or element in labeled:
            noise.append(element)
            attributes[element]["data-noise"] = category
            if not has_text:
                attributes[element]["data-no-text"] = ""
    return noise


def _find_outermost(labels: Sequence[BlockLabel]) -> list[Element]:
    labeled = {label.element for label in labels}
    elements = (label.element for label in labels[:_MAX_OUTLINED_COUNT])
    return [element for element in elements if labeled.isdisjoint(element.iterancestors())]


def _build_block_rows(
    labels: Sequence[BlockLabel], outermost: list[Element]
) -> tuple[BlockRow, ...]:
    """Return one row for each key in `labels`. Past the limit, `outermost` blocks have priority."""
    first_labels: dict[str, BlockLabel] = {}
    for label in labels:
        first_labels.setdefault(label.key, label)
    outer = set(outermost)
    selected = sorted(first_labels, key=lambda key: first_labels[key].element not in outer)[
        :_MAX_BLOCK_COUNT
    ]
    return tuple(
        BlockRow.from_label(label) for key, label in first_labels.items() if key in selected
    )


def _find_layout_tables(body: Element) -> list[Element]:
    """Return the tables in `body` that contain tables or headings, with their rows and cells."""
    matches = []
    for table in body.iter("table"):
        if next(table.iterdescendants("table", "h1", "h2"), None) is not None:
            matches += [table, *_find_table_parts(table)]
    return matches


def _is_picture(image: Element, is_field: bool) -> bool:
    """Return whether `image` is not an icon. Without a declared size, `is_field` decides."""
    sides = [image.get(side, "").removesuffix("px")[:5] for side in ("width", "height")]
    declared = [int(side) for side in sides if side.isdecimal()]
    return min(declared) >= _MIN_PICTURE_SIDE if declared else is_field
