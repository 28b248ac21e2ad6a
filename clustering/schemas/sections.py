"""Propose sources for the parts that many item types have: breadcrumbs, images, a description."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from clustering.schemas.candidates import build_json_ld_source, build_meta_source
from clustering.schemas.definitions import DerivedAttribute, ItemSample
from clustering.schemas.page import HEADING_TAGS, IndexedPage, Node
from clustering.schemas.selectors import generalize_nodes, get_tag_test, quote_literal
from clustering.wrappers.item_mapping import Attribute, Source, ValueType

_BREADCRUMB_NAME = re.compile(r" (?:bread ?crumbs?|crumbs) ")
_DESCRIPTION_NAME = re.compile(r" (?:description|desc|beschreibung|descripcion) ")
_DESCRIPTION_LABEL = re.compile(
    r"(?:(?:product|item) ?)?(?:description|descripci[oó]n|descrição|descrizione"
    r"|(?:produkt)?beschreibung"
    r"|(?:om|be)schrijving|opis|popis|açıklama|описание|опис|mô tả|商品说明|商品説明)"
    r"(?: (?:d[eou]l? )?(?:produ\w+|prodotto|товара))?:?",
    re.IGNORECASE,
).fullmatch
_GALLERY_NAME = re.compile(
    r" (?:gallery|zoom|(?:product|main) (?:\w+ )?(?:images?|img|media|photos?)|thumbnails) "
)
_PROPERTY_NAME = re.compile(
    r" (?:specs?|specifications?|attributes?|characteristics|properties|details|features) "
)
_UNRELATED_NAME = re.compile(
    r" (?:reviews?|comments?|related|cart|shipping|chart|cookies?|cookiebanner|consent|author"
    r"|logo) "
).search
# The full-size image precedes a lazy-loaded one, which precedes the placeholder in `src`.
_IMAGE_ATTRIBUTES = (
    "data-zoom-image",
    "data-large_image",
    "data-src",
    "data-lazy-src",
    "data-original",
    "src",
)
# Braces mark a URL template, which a script fills in.
_IMAGE_URL = (
    r"^(?!.*(?:\{|\.svg\b|/(?:ajax-)?(?:loader|loading|spinner|blank|placeholder|icons?)\b))(.+)"
)
_MAX_BREADCRUMBS_LENGTH = 400
_MIN_DESCRIPTION_LENGTH = 20
_MIN_PROPERTY_COUNT = 2
_MAX_GALLERY_TEXT_LENGTH = 300
_PROPERTY_PATTERN = r"^([^:：]{1,40})[:：]\s*\S"


def build_row_column(
    name: str, value_type: ValueType, *key_paths: str, required: bool = False
) -> Attribute:
    """Return a column of JSON rows that reads the first of `key_paths` with a value."""
    sources = (Source("row", key_path=path, is_machine_readable=True) for path in key_paths)
    return Attribute(name, value_type, tuple(sources), required)


def build_html_column(
    name: str, value_type: ValueType, xpath: str, pattern: str = "", required: bool = False
) -> Attribute:
    """Return a column of element rows that reads the relative `xpath`."""
    return Attribute(name, value_type, (Source(xpath=xpath, pattern=pattern),), required)


def locate_section(
    sample: ItemSample, find_node: Callable[[IndexedPage], Node | None]
) -> list[str]:
    """Return ordered XPaths for the element that `find_node` returns on each page of `sample`."""
    return generalize_nodes(sample.pages, [find_node(page) for page in sample.pages])


def is_item_content(page: IndexedPage, node: Node) -> bool:
    """Return whether `node` may describe the page's own item."""
    outer_names = (a.names for a in node.iter_ancestors() if not a.contains(page.title))
    return not (
        node.contains(page.title)
        or page.is_boilerplate(node)
        or page.is_in_record(node)
        or any(map(_UNRELATED_NAME, outer_names))
    )


def propose_breadcrumb_sources(sample: ItemSample) -> Iterator[Source]:
    columns = (
        build_row_column("name", "text", "name", "item.name", required=True),
        build_row_column("url", "url", "item", "item.url", "item.@id"),
    )
    yield Source(
        "json_ld", schema_types=("BreadcrumbList",), key_path="itemListElement", columns=columns
    )
    columns = (
        build_html_column("name", "text", ".", r"^[\s/>»›|]*(.*\w.*?)[\s/>»›|]*$", required=True),
        build_html_column("url", "url", "descendant-or-self::a/@href"),
    )
    for xpath in locate_section(sample, _find_breadcrumbs):
        yield from (Source(xpath=f"{xpath}//{tag}", columns=columns) for tag in ("li", "a"))


def _find_breadcrumbs(page: IndexedPage) -> Node | None:
    for node in page.find_nodes(_BREADCRUMB_NAME):
        if (
            0 < node.text_length <= _MAX_BREADCRUMBS_LENGTH
            and node.element.find(".//a") is not None
        ):
            return node
    return None


def propose_description_sources(
    sample: ItemSample, schema_types: tuple[str, ...]
) -> Iterator[Source]:
    """Yield the visible description, and then the declared one, which is often abridged."""
    yield from (
        Source(xpath=xpath)
        for xpath in generalize_nodes(sample.pages, _find_descriptions(sample.pages))
    )
    for page in sample.pages:
        yield from _propose_description_section(page)
    yield build_json_ld_source(schema_types, "description")
    descriptions = {page.get_meta_content("og:description") for page in sample.pages}
    # One text on every page describes the site.
    if len(descriptions) > len(sample.pages) / 2:
        yield build_meta_source("og:description")


def _find_descriptions(pages: Sequence[IndexedPage]) -> list[Node | None]:
    """Return each page's longest description, other than a text that all `pages` have."""
    candidates = [{page.get_text(n): n for n in _iter_description_nodes(page)} for page in pages]
    counts = Counter(text for texts in candidates for text in texts)
    is_varied = len({page.get_text(page.title) for page in pages}) > 1
    longest = (
        max((t for t in texts if not is_varied or counts[t] < len(pages)), key=len, default="")
        for texts in candidates
    )
    return [texts.get(text) for texts, text in zip(candidates, longest, strict=True)]


def _iter_description_nodes(page: IndexedPage) -> Iterator[Node]:
    for node in page.find_nodes(_DESCRIPTION_NAME):
        is_long = node.text_length >= _MIN_DESCRIPTION_LENGTH
        if (
            is_long
            and node.start >= page.title.start
            and is_item_content(page, node)
            and not _DESCRIPTION_LABEL(page.get_text(node))
        ):
            yield node


def _propose_description_section(page: IndexedPage) -> Iterator[Source]:
    """Yield sources for the blocks that follow a heading such as "Description"."""
    for run in page.runs:
        if run.parent.tag in HEADING_TAGS and _DESCRIPTION_LABEL(run.text):
            wrappers = [
                n for n in run.parent.iter_ancestors() if n.text_length == run.parent.text_length
            ]
            tag = get_tag_test(wrappers[-1])
            has_label = f"[normalize-space()={quote_literal(run.text)}]"
            siblings = f"//{tag}{has_label}/following-sibling::*"
            yield Source(
                xpath=f"{siblings}[not(self::{tag})][preceding-sibling::{tag}[1]{has_label}]",
                separator="\n",
            )
            yield Source(xpath=f"{siblings}[1]")


def propose_main_image_sources(
    sample: ItemSample, schema_types: tuple[str, ...]
) -> Iterator[Source]:
    for key_path in ("image", "image.url", "image.contentUrl"):
        yield build_json_ld_source(schema_types, key_path)
    if len({page.get_meta_content("og:image") for page in sample.pages}) > len(sample.pages) / 2:
        yield build_meta_source("og:image")
    yield from _propose_gallery_sources(sample)


def propose_image_sources(sample: ItemSample, schema_types: tuple[str, ...]) -> Iterator[Source]:
    yield from _propose_gallery_sources(sample)
    yield from propose_main_image_sources(sample, schema_types)


def _propose_gallery_sources(sample: ItemSample) -> Iterator[Source]:
    for xpath in locate_section(sample, _find_gallery):
        yield Source(
            xpath=f"{xpath}//a/@href", pattern=r"(?i)^(.+\.(?:jpe?g|png|webp|avif)(?:\?.*)?)$"
        )
        yield from (
            Source(xpath=f"{xpath}//img/@{name}", pattern=_IMAGE_URL) for name in _IMAGE_ATTRIBUTES
        )


def _find_gallery(page: IndexedPage) -> Node | None:
    """Return the outermost image container that shares the closest ancestor with the title."""
    nodes = [
        node
        for node in page.find_nodes(_GALLERY_NAME)
        if node.text_length <= _MAX_GALLERY_TEXT_LENGTH and node.element.find(".//img") is not None
    ]
    for ancestor in page.title.iter_ancestors():
        for node in filter(ancestor.contains, nodes):
            if not node.has_teaser and is_item_content(page, node):
                return node
    return None


def propose_property_sources(sample: ItemSample, schema_types: tuple[str, ...]) -> Iterator[Source]:
    """Yield sources of name and value rows: a two-column table, a `<dl>`, a list or JSON-LD."""
    for tag, (row_xpath, name_source, value_source) in _PROPERTY_LAYOUTS.items():
        columns = (
            Attribute("name", "text", (name_source,), required=True),
            Attribute("value", "text", (value_source,), required=True),
        )
        nodes = [_find_property_list(page, tag, row_xpath) for page in sample.pages]
        for xpath in generalize_nodes(sample.pages, nodes):
            yield Source(xpath=xpath + row_xpath, columns=columns)
    columns = (
        build_row_column("name", "text", "name", required=True),
        build_row_column("value", "text", "value", required=True),
    )
    yield Source(
        "json_ld", schema_types=schema_types, key_path="additionalProperty", columns=columns
    )


_NAME_WITHOUT_COLON = r"^(.{1,80}?)\s*[:：]?$"
_PROPERTY_LAYOUTS = {
    "table": (
        "//tr[count(*)=2]",
        Source(xpath="*[1]", pattern=_NAME_WITHOUT_COLON),
        Source(xpath="*[2]"),
    ),
    "dl": (
        "//dt",
        Source(xpath=".", pattern=_NAME_WITHOUT_COLON),
        Source(xpath="following-sibling::dd[1]"),
    ),
    "ul": (
        '/li[contains(., ":")]',
        Source(xpath=".", pattern=_PROPERTY_PATTERN),
        Source(xpath=".", pattern=r"[:：]\s*(.+)"),
    ),
}


def _find_property_list(page: IndexedPage, tag: str, row_xpath: str) -> Node | None:
    row_counts = {
        node: len(node.element.xpath(f".{row_xpath}"))
        for node in page.nodes
        if node.tag == tag
        and node.start >= page.title.start
        and not node.has_teaser
        and (tag != "ul" or _PROPERTY_NAME.search(node.join_names(3)))
        and is_item_content(page, node)
    }
    nodes = [node for node, count in row_counts.items() if count >= _MIN_PROPERTY_COUNT]
    return max(nodes, key=row_counts.__getitem__, default=None)


def define_main_image(schema_types: tuple[str, ...]) -> DerivedAttribute:
    """Return the attribute `mainImage.url` for items of `schema_types`."""
    propose_sources = partial(propose_main_image_sources, schema_types=schema_types)
    return DerivedAttribute("mainImage.url", "url", propose_sources)


def define_images(schema_types: tuple[str, ...]) -> DerivedAttribute:
    """Return the attribute `images[].url` for items of `schema_types`."""
    propose_sources = partial(propose_image_sources, schema_types=schema_types)
    return DerivedAttribute("images[].url", "url", propose_sources)
