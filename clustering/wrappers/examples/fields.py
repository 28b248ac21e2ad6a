"""Find the fields that an example, a value or a selector on one page, may stand for."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lxml import etree

from clustering.decisions import AddField
from clustering.dom.parser import Element, parse_page
from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.text import normalize_whitespace
from clustering.values.detection import detect_type
from clustering.wrappers.examples.generalization import (
    ExampleSearch,
    extract_field_values,
    iter_page_values,
    match_page_case,
)
from clustering.wrappers.model import Field, RecordGroup, validate_name

# The limits of the suggestions for a value that is not on its page; difflib is quadratic.
_SUGGESTION_COUNT = 3
_MIN_SUGGESTION_SIMILARITY = 0.2
_MAX_COMPARED_COUNT = 20_000
_MAX_COMPARED_LENGTH = 200
_MAX_QUOTED_LENGTH = 80
# A selector gives a list if it has several matches on this fraction of the pages or rows.
_MIN_LIST_FRACTION = 0.2
# A path of positions from the root is where a click landed, and says nothing about other pages.
_ABSOLUTE_PATH = re.compile(r"(/[\w*:-]+(\[\d+\])?)+")


def find_matched_elements(part: Field | RecordGroup, root: Element) -> list[Element]:
    """Return the elements under `root` that a field, or the rows of a group, are read from."""
    if part.json_path:
        return []
    owners = map(_get_owner, _select_nodes(part.xpath, root))
    elements = [owner for owner in owners if isinstance(owner, etree._Element)]
    if isinstance(part, RecordGroup):
        return elements
    for fallback in part.fallbacks:
        elements = elements or find_matched_elements(fallback, root)
    return list(dict.fromkeys(elements if part.many or part.type == "rich_text" else elements[:1]))


def validate_example(page: Page, example: AddField) -> str:
    """Return the value of `example` on its `page`. Raise PagekinError if it has none."""
    validate_name(example.name.partition(".")[2] if example.rows else example.name)
    if sum(part is not None for part in (example.value, example.xpath, example.css)) != 1:
        raise PagekinError("an example is one of a value, an XPath and a CSS selector")
    document = Document(parse_page(page), page.url)
    fields = find_example_fields(example, [document], example.rows)
    values = [value for f in fields for value in extract_field_values(f, document, example.rows)]
    if example.value is None and not values:
        raise PagekinError(f"{example.xpath or example.css} finds no value on {page.url}")
    if fields:
        return values[0] if example.value is None else _normalize_value(example.value, document)
    quoted = f'"{normalize_whitespace(example.value or "")[:_MAX_QUOTED_LENGTH]}"'
    if example.rows and find_example_fields(example, [document], None):
        group_name = example.name.partition(".")[0]
        raise PagekinError(f"{quoted} is on {page.url}, but in no row of {group_name}")
    nearest = ", ".join(_suggest_values(example.value or "", document))
    raise PagekinError(f"{quoted} is not on {page.url}" + (nearest and f". Nearest: {nearest}"))


def find_example_fields(
    example: AddField, documents: Sequence[Document], rows: str | None
) -> list[Field]:
    """Return each field of `documents` that fits `example`, the best ranked first.

    With `rows`, the XPath of a record group, return columns of that group.
    """
    page = next((document for document in documents if document.url == example.url), None)
    if example.value is not None:
        value = page and _normalize_value(example.value, page)
        return ExampleSearch(documents, rows).find_by_value(value, page) if page and value else []
    field = _build_selector_field(example, documents, rows)
    if not (
        page and _ABSOLUTE_PATH.fullmatch(field.xpath) and (matches := page.select(field.xpath))
    ):
        return [field]
    general = ExampleSearch(documents, rows).find_by_element(matches[0])
    if general is None:
        return [] if rows else [field]
    if general.many and example.is_single:
        general = _select_position(general, matches[0], page, rows)
    return [general]


def _select_position(field: Field, element: Element, page: Document, rows: str | None) -> Field:
    """Return the list `field` limited to the position that `element` has in it on `page`.

    The last position stays the last, because lists such as breadcrumbs vary in length.
    """
    ancestors = [element, *element.iterancestors()]
    row_set = set(page.select(rows)) if rows else set()
    scope = next((ancestor for ancestor in ancestors if ancestor in row_set), page.root)
    owners = [_get_owner(node) for node in _select_nodes(field.xpath, scope)]
    if element not in owners:
        return field
    index = owners.index(element)
    position = "last()" if 0 < index == len(owners) - 1 else index + 1
    return replace(field, xpath=f"({field.xpath})[{position}]", css=None, many=False)


def _select_nodes(xpath: str, scope: Element) -> list[Any]:
    """Return the matches of `xpath`. Unlike with `compile_xpath`, a string knows its element."""
    matches = scope.xpath(xpath, namespaces={"re": "http://exslt.org/regular-expressions"})
    return matches if isinstance(matches, list) else []


def _get_owner(node: Any) -> Any:
    """Return the element that contains the text or attribute `node`; for an element, itself."""
    if not isinstance(node, str):
        return node
    owner = node.getparent()  # type: ignore[attr-defined]
    return owner.getparent() if getattr(node, "is_tail", False) else owner


def _normalize_value(value: str, page: Document) -> str:
    return match_page_case(normalize_whitespace(value), page)


def _suggest_values(value: str, page: Document) -> list[str]:
    """Return the quoted values of `page` that are most similar to `value`."""
    texts = {t.casefold(): t for t in iter_page_values(page) if len(t) < _MAX_COMPARED_LENGTH}
    nearest = difflib.get_close_matches(
        normalize_whitespace(value).casefold()[:_MAX_COMPARED_LENGTH],
        list(texts)[:_MAX_COMPARED_COUNT],
        _SUGGESTION_COUNT,
        _MIN_SUGGESTION_SIMILARITY,
    )
    return [f'"{texts[text][:_MAX_QUOTED_LENGTH]}"' for text in nearest]


def _build_selector_field(
    example: AddField, documents: Sequence[Document], rows: str | None
) -> Field:
    """Return the field with the example's own selector, typed by its values in `documents`."""
    xpath = (example.xpath or "") if example.css is None else _translate_css(example.css)
    scopes = [page.root for page in documents]
    if rows:
        xpath = "." + xpath if xpath.startswith("//") else xpath
        scopes = [row for page in documents for row in page.select(rows)]
    try:
        results: list[Any] = [compile_xpath(xpath)(scope) for scope in scopes]
    except (etree.XPathError, ValueError) as error:
        raise PagekinError(f"{xpath} is not a valid XPath: {error}") from None
    node_lists = [result for result in results if isinstance(result, list)]
    if rows and len(node_lists) < len(results):
        raise PagekinError(f"{xpath} computes a value: a column's XPath must select nodes")
    counts = [sum(not isinstance(n, str) or bool(n.strip()) for n in nodes) for nodes in node_lists]
    is_list = sum(count > 1 for count in counts) > _MIN_LIST_FRACTION * len(results)
    field = Field(example.name, xpath, example.css)
    if attribute := re.search(r"@[\w-]*(href|src)$", xpath):
        return replace(field, many=is_list, type="url" if attribute[1] == "href" else "image")
    values = [value for page in documents for value in extract_field_values(field, page, rows)]
    return replace(field, many=is_list, type=detect_type(values) if values else "text")


def _translate_css(css: str) -> str:
    from cssselect import SelectorError
    from parsel import css2xpath

    try:
        xpath = css2xpath(css)
    except SelectorError as error:
        raise PagekinError(f"{css} is not a CSS selector: {error}") from None
    short_xpath = xpath.replace("descendant-or-self::", "//", 1)
    return short_xpath if short_xpath.startswith("//") and "|" not in xpath else xpath
