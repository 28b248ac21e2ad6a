"""Parse a page's bytes into a tree, within limits of size and depth."""

from typing import TypeAlias

from lxml import etree
from w3lib.encoding import html_to_unicode

from clustering.errors import PageError
from clustering.pages import Page
from clustering.runtime.text import normalize_whitespace

Element: TypeAlias = etree._Element

# Far above real pages, and low enough that one page cannot take a worker's memory.
MAX_PAGE_BYTES = 20 * 2**20
MAX_TAGS = 2_000_000
# libxml2's own limit. Trees can be deeper than Python's stack, so never recurse over one.
MAX_DEPTH = 2048

# libxml2 does not know that these have no content, and nests their following siblings in them.
_VOID_TAGS = ("source", "track", "wbr", "embed", "keygen")
_VOID_ATTRIBUTES = ("src", "srcset", "type", "class", "id")
_STRIPPED_TAG = "pagekin-stripped"
_HEAD_TAGS = frozenset(
    ("title", "meta", "link", "base", "style", "script", "noscript", "template", "object")
)


def parse_page(page: Page) -> Element:
    """Return the tree that parsel builds for `page`, so that a selector means the same in both.

    Raises `PageError` if `page` exceeds `MAX_PAGE_BYTES`, `MAX_TAGS` or `MAX_DEPTH`.
    """
    if len(page.body) > MAX_PAGE_BYTES:
        raise PageError(f"larger than {MAX_PAGE_BYTES >> 20} MB")
    if len(page.body) > MAX_TAGS and page.body.count(b"<") > MAX_TAGS:
        raise PageError(f"more than {MAX_TAGS:,} tags")
    url = page.url.encode(errors="replace").decode()  # its domain hints at the encoding
    text = html_to_unicode(page.content_type, page.body, url=url)[1]
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    root: Element | None = etree.fromstring(text.replace("\0", "").encode(), parser)
    error = parser.error_log.last_error
    if error is not None and error.type_name == "ERR_RESOURCE_LIMIT":
        raise PageError(f"nested more than {MAX_DEPTH:,} elements deep")
    return etree.Element("html") if root is None else root


def repair_tree(root: Element) -> Element:
    """Move elements to where a browser has them, in place, and return the root.

    Afterwards the root has a `body` that holds all of the visible page. Selectors are made for
    the tree as `parse_page` returns it, not for this one.
    """
    body = root.find("body")
    if body is None:
        body = etree.SubElement(root, "body")
    head = root.find("head")
    if head is not None:
        misplaced = [el for el in head.iterchildren(etree.Element) if el.tag not in _HEAD_TAGS]
        body[:0] = misplaced
    body.extend([el for el in body.itersiblings(etree.Element) if el.tag != "head"])
    for extra_root in list(root.itersiblings(etree.Element)):
        extra_root.tag = "div"
        body.append(extra_root)
        etree.strip_tags(extra_root, "head", "body")
    non_empty_voids = [void for void in root.iter(_VOID_TAGS) if len(void) or void.text]
    for void in non_empty_voids:
        # lxml can only strip a tag, so an empty copy takes the element's place.
        attributes = {name: value for name in _VOID_ATTRIBUTES if (value := void.get(name))}
        void.addprevious(
            void.makeelement(void.tag, {k: v for k, v in attributes.items() if v.isprintable()})
        )
        void.tag = _STRIPPED_TAG
    if non_empty_voids:
        etree.strip_tags(root, _STRIPPED_TAG)
    return root


def get_page_title(root: Element) -> str:
    """Return the text of the `<title>` of `root`, or "" if it has none."""
    return normalize_whitespace(root.findtext("head/title"))
