"""Detect breadcrumbs and pagination by structure, so that any language works."""

import re
from itertools import pairwise

from clustering.wrappers.sample.nodes import TEXT, Node
from clustering.wrappers.sample.vocabulary import (
    PAGE_WORDS,
    is_next_link_text,
    is_previous_link_text,
)

_MAX_BREADCRUMB_TEXTS, _MAX_PAGINATION_TEXTS = 15, 120
_MAX_PAGE_LINK_CHARS = 13
_MAX_FIRST_PAGE_NUMBER = 2  # the current page 1 may have no number of its own
# Pagination has a few short texts besides its numbers: "Go to page", "120 results".
_MAX_EXTRA_TEXTS = 5
_EXTRA_TEXT = re.compile(r".{0,14}|(?=.*\d).{0,59}")
_BREADCRUMB_SEPARATORS = ("»", "›", ">", "→")
_BREADCRUMB_TAGS = frozenset({"nav", "ol", "ul", "div", "p", "span", "td", "section"})
_PAGE_NUMBER = re.compile(rf"(?:(?:{PAGE_WORDS}) ?)?(\d{{1,6}})(?: ?[-–] ?(\d+))?", re.IGNORECASE)
_PAGINATION_CLASS = re.compile(r"pager|pagina|paging|page-?n(av|um)", re.IGNORECASE)


def mark_navigation(nodes: list[Node]) -> Node | None:
    """Set `is_breadcrumb` and `is_pagination` on a page's `nodes`; return its first breadcrumbs."""
    breadcrumbs = []
    visited: set[Node] = set()
    for node in nodes:
        if node.tag != TEXT:
            if 0 < node.text_count <= _MAX_BREADCRUMB_TEXTS and _has_breadcrumb_name(node):
                breadcrumbs.append(_mark_breadcrumbs(node))
        elif node.is_link:
            is_number = node.char_count <= _MAX_PAGE_LINK_CHARS and node.text[-1].isdecimal()
            if is_number and not node.is_pagination:
                _mark_pagination(node, visited)
        elif node.text.startswith(_BREADCRUMB_SEPARATORS) and _separates_breadcrumbs(node):
            breadcrumbs.append(_mark_breadcrumbs(node.parent or node))
    return next(filter(None, breadcrumbs), None)


def _has_breadcrumb_name(node: Node) -> bool:
    if node.is_breadcrumb or node.tag not in _BREADCRUMB_TAGS:
        return False
    get = node.element.get
    return "crumb" in f"{get('class')}{get('id')}{get('aria-label')}{get('itemtype')}".lower()


def _separates_breadcrumbs(separator: Node) -> bool:
    link, parent = separator.previous, separator.parent
    if separator.is_breadcrumb or not link or link.tag != "a" or not parent:
        return False
    if parent.text_count > _MAX_BREADCRUMB_TEXTS or is_next_link_text(link.first_string):
        return False
    siblings = [child for child in parent.children if child.text_count]
    has_next_item = any(sibling.previous is link for sibling in siblings)
    return has_next_item and not any(sibling.is_block for sibling in siblings)


def _mark_breadcrumbs(container: Node) -> Node | None:
    """Mark and return the smallest element around the links; `container` may hold a title too."""
    links = container.find_text_links()
    if not links:
        return None
    last_ancestors = set(links[-1].iter_ancestors())
    root = next(node for node in links[0].iter_ancestors() if node in last_ancestors)
    while root is not container and root.parent and (root.text_count <= 1 or root.tag == "li"):
        root = root.parent
    for node in root.iter_subtree():
        node.is_breadcrumb = True
    return root


def _mark_pagination(number: Node, visited: set[Node]) -> None:
    link = number.find_closest("a", 4) or number
    is_in_page = link.get("href").startswith(("#", "javascript:"))
    if is_in_page and not _PAGINATION_CLASS.search(link.get("class")):
        return  # a line number or a rating star
    pagination = None
    for ancestor in number.get_ancestors_or_self(7)[1:]:
        if ancestor.text_count > _MAX_PAGINATION_TEXTS or ancestor in visited:
            break
        if ancestor.text_count > 1:
            visited.add(ancestor)
            if not _is_pagination(ancestor, contains_pagination=pagination is not None):
                break
            pagination = ancestor
    for node in pagination.iter_subtree() if pagination else ():
        node.is_pagination = True


def _is_pagination(container: Node, contains_pagination: bool) -> bool:
    """Return whether `container` has only page links and texts such as "Page 2 of 9"."""
    texts = [node for node in container.iter_subtree() if node.tag == TEXT and node.text_count]
    numbers = [match for node in texts if (match := _PAGE_NUMBER.fullmatch(node.text))]
    arrows = [
        node
        for node in texts
        if node.is_link and (is_next_link_text(node.text) or is_previous_link_text(node.text))
    ]
    extras = [n for n in texts if n not in arrows and not _PAGE_NUMBER.fullmatch(n.text)]
    if len(extras) > _MAX_EXTRA_TEXTS:
        return False
    if any(node.variable_chars and not _EXTRA_TEXT.fullmatch(node.text) for node in extras):
        return False
    are_content_links = [node.is_link and node.variable_chars for node in extras]
    if contains_pagination:
        return not any(are_content_links) and container.tag not in ("body", "main")
    if any(are_content_links[2:]) or len(extras) > len(numbers):
        return False
    classes = (node.get("class") for node in container.get_ancestors_or_self(2))
    if arrows or any(map(_PAGINATION_CLASS.search, classes)):
        return True
    gaps = [int(right[1]) - int(left[2] or left[1]) for left, right in pairwise(numbers)]
    return 1 in gaps and min(int(match[1]) for match in numbers) <= _MAX_FIRST_PAGE_NUMBER
