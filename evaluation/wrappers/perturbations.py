"""Markup changes that a site may make between two crawls without changing its data."""

from collections.abc import Callable
from random import Random

from lxml import etree

from clustering.dom.parser import Element

Perturbation = Callable[[Element, Random], None]

_BLOCK_TAGS = ("div", "section", "article", "main", "table", "ul", "h1", "h2")
_WRAP_PROBABILITY = 0.1
_KEY_VALUE_CELLS, _MIN_REORDERED_ROWS = 2, 3
_BANNER = '<div class="notice"><p>Free delivery <a href="/offer">this week</a></p></div>'


def wrap_in_divs(root: Element, rng: Random) -> None:
    """Wrap the content of `body`, and one block in ten, in a new `div`."""
    for block in [block for block in root.iter(*_BLOCK_TAGS) if rng.random() < _WRAP_PROBABILITY]:
        wrapper = etree.Element("div", {"class": "layout"})
        wrapper.tail, block.tail = block.tail, None
        block.addprevious(wrapper)
        wrapper.append(block)
    for body in root.iterfind("body"):
        wrapper = etree.Element("div")
        wrapper.extend(list(body))
        body.append(wrapper)


def add_banners(root: Element, _: Random) -> None:
    """Insert a banner at the top of the page, and one before the parent of its `h1`."""
    heading = root.find(".//h1")
    for element in (root.find("body/*"), None if heading is None else heading.getparent()):
        if element is not None and element.tag not in ("body", "td", "li"):
            element.addprevious(etree.fromstring(_BANNER))


def reorder_rows(root: Element, _: Random) -> None:
    """Move the last row of each key-value table to the top."""
    for table in list(root.iter("table", "tbody")):
        rows = table.findall("tr")
        are_pairs = all(len(r) == _KEY_VALUE_CELLS and r.find(".//table") is None for r in rows)
        if are_pairs and len(rows) >= _MIN_REORDERED_ROWS:
            rows[0].addprevious(rows[-1])


PERTURBATIONS: tuple[Perturbation, ...] = (wrap_in_divs, add_banners, reorder_rows)
