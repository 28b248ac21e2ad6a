"""From a click in a preview to an example of a field, or to a block."""

from lxml import etree

from clustering.cleaning import BlockLabel, Cleaner
from clustering.decisions import AddField
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.runtime.text import get_visible_text
from clustering.wrappers import Candidate
from clustering.wrappers.examples.fields import find_matched_elements
from crawler.report.preview import list_elements
from crawler.services.decisions.fields import get_rows_xpath


def build_clicked_example(
    page: Page, number: int, candidate: Candidate, name: str, shape: str
) -> AddField:
    """Return an example of field `name`: the text of element `number`, or else its image.

    `shape` is "column" for a column of the record that contains the element, "list" for all
    elements like it, and "value" for that element alone.
    """
    root = parse_page(page)
    element = _get_element(root, number)
    target = element if get_visible_text(element) else next(element.iter("img"), None)
    if target is None:
        raise PagekinError("that has neither text nor a picture: select a wider element")
    if shape == "column":
        group_name = _find_group_name(target, root, candidate)
        name = f"{group_name}.{name.removeprefix(f'{group_name}.')}"
    elif "." in name:
        raise PagekinError(f"{name} is a column: select a value inside one of its records")
    rows, xpath = get_rows_xpath(candidate, name), _build_positional_xpath(target)
    return AddField(
        candidate.cluster, name, page.url, xpath=xpath, rows=rows, is_single=shape != "list"
    )


def _find_group_name(element: Element, root: Element, candidate: Candidate) -> str:
    """Return the name of the record group of the innermost row that contains `element`."""
    names = {row: g.name for g in candidate.records for row in find_matched_elements(g, root)}
    for ancestor in (element, *element.iterancestors()):
        if ancestor in names:
            return names[ancestor]
    raise PagekinError("that is in no record, so it cannot be a column")


def find_clicked_block(page: Page, number: int, cleaner: Cleaner) -> BlockLabel:
    """Return the label of the innermost block that contains element `number` of `page`."""
    root = parse_page(page)
    element = _get_element(root, number)
    cleaned = cleaner.clean_tree(repair_tree(root), page.url)
    ancestors = [
        ancestor for ancestor in (element, *element.iterancestors()) if ancestor.tag != "body"
    ]
    if labels := cleaned.get_block_labels(ancestors):
        return min(labels, key=lambda label: ancestors.index(label.element))
    raise PagekinError("that lies in no block of its own")


def find_block_by_key(page: Page, key: str, cleaner: Cleaner) -> BlockLabel:
    """Return the first block label of `page` that has `key`."""
    for label in cleaner.clean(page).blocks:
        if label.key == key:
            return label
    raise PagekinError("the page has no such block: load it again")


def _get_element(root: Element, number: int) -> Element:
    elements = list_elements(root)
    if number >= len(elements):
        raise PagekinError("the page has no such element: load it again")
    return elements[number]


def _build_positional_xpath(element: Element) -> str:
    """Return an XPath of positions only, because a tag such as `o:p` cannot be named."""
    ancestors_or_self = [element, *element.iterancestors()]
    preceding = (
        list(step.itersiblings(etree.Element, preceding=True))
        for step in reversed(ancestors_or_self)
    )
    return "".join(f"/*[{len(siblings) + 1}]" for siblings in preceding)
