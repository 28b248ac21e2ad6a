"""What a page declares about itself outside its text: its titles and its genre."""

import re
from dataclasses import dataclass
from typing import Literal

from clustering.dom.parser import Element, get_page_title
from clustering.dom.structured_data import get_declared_types
from clustering.runtime.text import normalize_whitespace

Genre = Literal["thread", "product", "article", "listing", "other"]

PRODUCT_TYPES = frozenset(
    ("Product", "ProductGroup", "Offer", "AggregateOffer", "product", "product.item")
)
ARTICLE_TYPES = frozenset(("Article", "NewsArticle", "BlogPosting", "TechArticle", "article"))
# The first genre with a declared type wins.
_GENRE_TYPES: dict[Genre, frozenset[str]] = {
    "thread": frozenset(("DiscussionForumPosting", "QAPage")),
    "listing": frozenset(("CollectionPage", "SearchResultsPage", "product.group")),
    "product": PRODUCT_TYPES,
    "article": ARTICLE_TYPES,
}
# How forum software names its routes, whatever language it is set to.
_FORUM_ROUTE = re.compile(
    r"/forum[^/]{0,12}/|/(?:threads?|discussions?)/|/(?:viewtopic|showthread)\b"
    r"|//(?:[^/]*forum|community\.)"
)


@dataclass(frozen=True, slots=True)
class PageMetadata:
    titles: tuple[str, ...]
    genre: Genre


def read_metadata(root: Element, url: str) -> PageMetadata:
    """Return the titles and the genre of the page at `url`, whose tree is `root`."""
    return PageMetadata(read_titles(root), _read_genre(root, url))


def read_titles(root: Element) -> tuple[str, ...]:
    """Return the `<title>` and the OpenGraph title of `root`, where it has them."""
    meta = root.find('head/meta[@property="og:title"]')
    open_graph_title = "" if meta is None else normalize_whitespace(meta.get("content"))
    return tuple(filter(None, (get_page_title(root), open_graph_title)))


def _read_genre(root: Element, url: str) -> Genre:
    """Return the genre that `url` or the structured data of `root` declares."""
    if _FORUM_ROUTE.search(url):
        return "thread"
    declared = get_declared_types(root)
    genres = (genre for genre, types in _GENRE_TYPES.items() if not types.isdisjoint(declared))
    return next(genres, "other")
