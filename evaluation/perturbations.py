"""Changes that make a site harder to cluster, but keep each page's template."""

import random
from collections.abc import Callable
from copy import deepcopy
from zlib import crc32

from lxml import etree

from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.pages import Page

Perturbation = Callable[[Element, random.Random], None]

_UTILITY_COUNT = 60
_UTILITIES_PER_CLASS = 3
_BANNERS = (
    '<div class="ad-{0}"><a href="/{0}"><img src="/{0}.png"></a></div>',
    '<aside class="promo"><h3>Offer {0}</h3><p>Save {0} today</p><a href="/{0}">Go</a></aside>',
    '<table class="sponsor"><tr><td><b>Sponsor {0}</b></td><td><a>Visit {0}</a></td></tr></table>',
    '<div id="slot-{0}"><iframe src="/{0}"></iframe><span class="label">Advertisement</span></div>',
    '<ul class="tips"><li><a>Tip {0}</a></li><li><a>More on {0}</a></li></ul>',
    '<form class="letter"><label>Join {0} readers</label><input><button>Join</button></form>',
)
_CHANGED_ROW_FRACTION = 0.3
_REMOVED_ROW_FRACTION = 0.5  # of the changed rows; the others are duplicated


def perturb_page(page: Page, perturbation: Perturbation) -> Page:
    """Return `page` after `perturbation`, seeded by the page's URL."""
    root = repair_tree(parse_page(page))
    perturbation(root, random.Random(page.url))
    return Page.from_document(etree.tostring(root, method="html", encoding="unicode"), page.url)


def remove_classes(root: Element, _: random.Random) -> None:
    etree.strip_attributes(root, "class")


def hash_classes(root: Element, _: random.Random) -> None:
    """Replace each distinct class list with one opaque name, as CSS-in-JS does."""
    _rewrite_classes(root, lambda names: [f"css-{crc32(' '.join(names).encode()):x}"])


def use_utility_classes(root: Element, _: random.Random) -> None:
    """Replace each class with a few names from a small pool, as Tailwind does."""

    def choose_utilities(names: list[str]) -> list[str]:
        keys = (f"{name} {n}".encode() for name in names for n in range(_UTILITIES_PER_CLASS))
        return sorted({f"u{crc32(key) % _UTILITY_COUNT}" for key in keys})

    _rewrite_classes(root, choose_utilities)


def add_banner(root: Element, rng: random.Random) -> None:
    """Insert a random banner with unique text into one of the first containers."""
    container = rng.choice([*root.iter("body", "div")][:3])
    container.insert(0, etree.HTML(rng.choice(_BANNERS).format(rng.getrandbits(20)))[0][0])


def change_rows(root: Element, rng: random.Random) -> None:
    """Remove or duplicate rows of tables and lists, except layout rows."""
    for row in list(root.iter("tr", "li")):
        parent, sibling = row.getparent(), row.getprevious()
        is_layout = next(row.iterdescendants("tr", "li"), None) is not None
        if parent is None or sibling is None or is_layout or rng.random() > _CHANGED_ROW_FRACTION:
            continue
        if rng.random() < _REMOVED_ROW_FRACTION:
            parent.remove(row)
        else:
            row.addnext(deepcopy(row))


def remove_head(root: Element, _: random.Random) -> None:
    """Remove the title, the `meta` elements and the attributes of `body`."""
    etree.strip_elements(root, "title", "meta", with_tail=False)
    for body in root.iter("body"):
        body.attrib.clear()


def _rewrite_classes(root: Element, rewrite: Callable[[list[str]], list[str]]) -> None:
    for element in root.iterfind(".//*[@class]"):
        element.set("class", " ".join(rewrite(element.get("class", "").split())))
