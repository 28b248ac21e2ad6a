"""Merge the items of a site's pages into entities: each product, article or thread once."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from clustering.runtime.urls import parse_page_url
from clustering.schemas.typed_items import LISTING_TYPES

JsonItem = dict[str, Any]

TITLE_NAMES = ("name", "headline", "jobTitle")
IDENTIFIER_NAMES = ("sku", "realEstateId", "jobPostingId")
# They describe one offer together, so they are copied from another page together.
_OFFER_NAMES = frozenset({"price", "regularPrice", "currency", "currencyRaw"})
_LOCATION_NAMES = frozenset({"url", "canonicalUrl", "breadcrumbs"})
_PAGE_NUMBER = re.compile(
    r"(?:[?&;]|%3F)(?:page|pg|start|st|offset)=(\d+)|[/_-]page[/-]?(\d+)", re.IGNORECASE
)


@dataclass(frozen=True)
class PageItem:
    item: JsonItem
    canonical_url: str  # the page's own URL if it declares none


def compute_url_key(url: str) -> Hashable:
    """Return a key that is equal for the spellings of one page's URL."""
    location, parameters = parse_page_url(url)
    return location.rstrip("/"), tuple(parameters)


def get_title(item: Mapping[str, Any]) -> str:
    """Return the case-folded name, headline or job title of `item`, or ""."""
    return str(next(filter(None, map(item.get, TITLE_NAMES)), "")).casefold()


def get_identifier(item: Mapping[str, Any]) -> tuple[str, str] | None:
    """Return the type of `item` and its SKU or other site-wide identifier, if it has one."""
    identifier = next(filter(None, map(item.get, IDENTIFIER_NAMES)), None)
    return (item["type"], identifier) if identifier else None


def merge_entities(pages: Sequence[PageItem]) -> Iterator[JsonItem]:
    """Yield one item for each entity on `pages`, which are of one site. Listings stay pages."""
    rows = _index_listing_rows(page.item for page in pages)
    titles = {compute_url_key(page.item["url"]): get_title(page.item) for page in pages}
    for indices in _group_by_shared_key(_iter_identity_keys(page, titles) for page in pages):
        group = sorted((pages[index] for index in indices), key=_rank_page)
        items = [page.item for page in group]
        urls = [item["url"] for item in items]
        entity = {"url": urls[0], "type": items[0]["type"], "urls": urls} | items[0]
        if "posts" in entity:
            entity["posts"] = list(_iter_distinct_posts(items))
        url_keys = map(compute_url_key, [*urls, group[0].canonical_url])
        own_rows = (row for key in url_keys for row in rows.get((entity["type"], key), ()))
        for other in (*items[1:], *own_rows):
            _fill_attributes(entity, other)
        yield entity


def _index_listing_rows(items: Iterable[JsonItem]) -> dict[Hashable, list[JsonItem]]:
    rows: dict[Hashable, list[JsonItem]] = {}
    for item in items:
        if item["type"] in LISTING_TYPES:
            attribute_name, row_type = LISTING_TYPES[item["type"]]
            for row in item.get(attribute_name, ()):
                rows.setdefault((row_type, compute_url_key(row["url"])), []).append(row)
    return rows


def _iter_identity_keys(page: PageItem, titles: Mapping[Hashable, str]) -> Iterator[Hashable]:
    """Yield keys such that pages with a common one show the same entity."""
    item, type_name = page.item, page.item["type"]
    if type_name == "forum_thread":
        yield from _iter_thread_keys(item)
    elif type_name not in LISTING_TYPES:
        content = {name: value for name, value in item.items() if name not in _LOCATION_NAMES}
        title, canonical_key = get_title(item), compute_url_key(page.canonical_url)
        if content.keys() - {"type", *TITLE_NAMES}:
            yield msgspec.json.encode(content)
        # Sites reuse a SKU, and give unrelated pages one canonical URL, so the title must agree.
        if identifier := get_identifier(item):
            yield identifier, title
        # The page of a variant extends the product's name.
        canonical_title = titles.get(canonical_key, "")
        title = canonical_title if canonical_title and canonical_title in title else title
        # The pages of a long article share its canonical URL, and have different text.
        yield type_name, canonical_key, title, item.get("articleBody")


def _iter_thread_keys(thread: JsonItem) -> Iterator[Hashable]:
    url = _PAGE_NUMBER.sub("", thread["url"].partition("#")[0])
    yield "thread", compute_url_key(url if "?" in url else url.replace("&", "?", 1))
    if "threadId" in thread:
        yield "threadId", thread["threadId"]
    for post in thread["posts"]:
        if "postId" in post:
            yield "post", post["postId"], post.get("datePublished"), post.get("text")


def _group_by_shared_key(key_sets: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """Return the connected components of the indices of `key_sets`, in order of appearance."""
    parents: list[int] = []
    first_indices: dict[Hashable, int] = {}

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for index, keys in enumerate(key_sets):
        parents.append(index)
        for key in keys:
            parents[find_root(index)] = find_root(first_indices.setdefault(key, index))
    groups: dict[int, list[int]] = {}
    for index in range(len(parents)):
        groups.setdefault(find_root(index), []).append(index)
    return list(groups.values())


def _rank_page(page: PageItem) -> tuple[int, bool, int, str]:
    """Return a key that sorts by page number, and then puts the canonical or shortest URL first."""
    url = page.item["url"]
    match = _PAGE_NUMBER.search(url) or _PAGE_NUMBER.search(page.canonical_url)
    page_number = int((match[1] or match[2])[:9]) if match else 0
    return page_number, url != page.canonical_url, len(url), url


def _iter_distinct_posts(threads: Iterable[JsonItem]) -> Iterator[JsonItem]:
    """Yield the posts of `threads` once each. Equal posts on one page are distinct posts."""
    seen_keys: set[Hashable] = set()
    for thread in threads:
        counts = Counter[Hashable]()
        for post in thread["posts"]:
            author = post.get("author", {}).get("name")
            date = post.get("datePublished")
            key = post.get("postId"), author, date, None if date else post.get("text")
            if "postId" not in post:
                key = None, author, date, post.get("text")
            counts[key] += 1
            if (key, counts[key]) not in seen_keys:
                seen_keys.add((key, counts[key]))
                yield post


def _fill_attributes(entity: JsonItem, other: Mapping[str, Any]) -> None:
    """Copy the attributes of `other` that `entity` lacks."""
    has_other_price = "price" in entity and entity["price"] != other.get("price")
    for name, value in other.items():
        if not (has_other_price and name in _OFFER_NAMES):
            entity.setdefault(name, value)
