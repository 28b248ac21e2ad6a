"""Propose the sources of a listing's rows, their columns, and its link to the next page."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from clustering.runtime.document import compile_xpath
from clustering.schemas.definitions import DerivedAttribute, Features, ItemSample
from clustering.schemas.page import HEADING_TAGS, IndexedPage, Node, cache_on_page
from clustering.schemas.sections import build_row_column
from clustering.schemas.selectors import (
    generalize_nodes,
    get_tag_test,
    propose_xpaths,
    quote_literal,
)
from clustering.wrappers.item_mapping import Attribute, Source
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.selectors.pagination import find_next_page

_ROW_NAME = re.compile(r" (?:product|post|item|card|entry|teaser|result|story) ").search
_POST_NAME = re.compile(r" (?:article|hentry) ").search
_TITLE_NAME = re.compile(r" (?:title|name|headline|heading) ").search
_SECONDARY_NAME = re.compile(
    r" (?:related|recent\w*|popular|widget|upsell|slider|carousel|swiper|mega|dropdown|filters?) "
).search
_is_stable_token = re.compile(r"[A-Za-z_][\w-]*(?<!\d\d)", re.ASCII).fullmatch
_BOILERPLATE_TAGS = ("nav", "footer", "aside")
_BOILERPLATE_NAME = re.compile(r" (?:footer|navbar|menu|minicart|sidebar|breadcrumbs?) ").search
_MAIN_COLUMN_NAME = re.compile(r" (?:main (?:column|content)|column main|primary) ").search
_is_home_link = re.compile(r"(?:(?:https?:)?//[^/]+)?[./]*(?:index\.\w+)?").fullmatch
_LAYOUT_FRACTION = 0.5  # of the page's text
_MAX_TEASER_COUNT = 2
_MIN_PROSE_LENGTH = 80
_CONSTANT_FRACTION, _MIN_CONSTANT_PAGE_COUNT = 0.8, 3
_MAX_ROW_LENGTH = 2500  # but an article element may hold a whole post
_MAX_ROW_NODE_COUNT = 400
_MAX_NAME_LENGTH = 250
_MAX_VOTING_ROWS_PER_PAGE = 24
_MAX_ROW_SOURCE_COUNT = 3
_MAX_COLUMN_SOURCE_COUNT = 4
_MIN_DISTINCT_FRACTION = 0.6
# The score of a group in a slider or widget, against 1 for one in the content.
_SECONDARY_WEIGHT = 0.1
_DETAIL_WEIGHT = 0.05  # prefers the outer of two nested rows, which has more columns
_PLAIN_WEIGHT = 0.7  # of a row with no linked image or heading
# What a wrong value costs a column's selector, against 1 for a right one.
_ERROR_COST = 20
_IMAGE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "src")


@dataclass(frozen=True)
class Row:
    """A teaser for another page."""

    page: IndexedPage
    node: Node
    link: Node
    title: Node

    @property
    def href(self) -> str:
        return str(self.link.element.get("href"))

    @property
    def nodes(self) -> list[Node]:
        return self.page.nodes[self.node.index : self.node.last_index + 1]


ColumnBuilder = Callable[[Sequence[Row]], Sequence[Attribute]]


def _build_row(page: IndexedPage, node: Node) -> Row | None:
    nodes = page.nodes[node.index : node.last_index + 1]
    links = [n for n in nodes if n.tag == "a" and n.in_link]
    texts = [n for n in nodes[1:] if 0 < n.text_length <= _MAX_NAME_LENGTH and not n.is_hidden]
    # An avatar or a brand's logo may be a second teaser. More of them make it a whole section.
    if not links or len({a.element.get("href") for a in links if a.has_teaser}) > _MAX_TEASER_COUNT:
        return None
    headings = [n for n in texts if n.tag in HEADING_TAGS and n.has_teaser]
    if max(Counter((n.tag, n.names) for n in headings).values(), default=0) > 1:
        return None
    counts = Counter(link.element.get("href") for link in links)
    main_links = [
        link for link in links if counts[link.element.get("href")] == max(counts.values())
    ]
    titles = [n for n in texts if n.tag in HEADING_TAGS] or [
        n for n in texts if _TITLE_NAME(n.names) and not re.search(r" (?:author|brand) ", n.names)
    ]
    titles = titles or sorted(set(main_links) & set(texts), key=lambda n: (-n.text_length, n.index))
    linked_titles = ((t, a) for t in titles for a in links if a.contains(t) or t.contains(a))
    title, link = next(linked_titles, (titles[0] if titles else None, main_links[0]))
    if title is None:
        return None
    runs = page.get_runs(title)
    is_doubled = len(runs) > 1 and runs[0].text == runs[1].text  # for two screen sizes
    return Row(page, node, link, runs[0].parent if is_doubled else title)


def _get_first_class(node: Node) -> str:
    """Return the first class name of `node`, without the digits that number a row."""
    return re.sub(
        r"\d+|^(?:odd|even|first|last)$", "", "".join(node.element.get("class", "").split()[:1])
    )


def _get_group_key(node: Node) -> tuple[object, ...]:
    return (
        node.tag,
        node.depth,
        _get_first_class(node),
        node.parent and _get_first_class(node.parent),
    )


def _is_in_content(page: IndexedPage, node: Node) -> bool:
    """Return whether `node` is outside navigation. A large element is named for its layout."""
    for ancestor in node.iter_ancestors():
        if ancestor.tag == "main" or ancestor.text_length > _LAYOUT_FRACTION * len(page.text):
            return ancestor.tag not in _BOILERPLATE_TAGS
        if ancestor.tag in _BOILERPLATE_TAGS:
            return False
        if _BOILERPLATE_NAME(ancestor.names):
            parent = ancestor.parent
            is_whole_column = parent and parent.text_length == ancestor.text_length
            return bool(parent and is_whole_column and _MAIN_COLUMN_NAME(parent.names))
    return True


@cache_on_page
def _score_groups(page: IndexedPage) -> list[tuple[float, list[Row]]]:
    """Return each group of alike teasers with its score, the outer of two nested ones first."""
    groups: dict[tuple[object, ...], list[Node]] = {}
    for node in page.nodes:
        is_small = node.last_index - node.index < _MAX_ROW_NODE_COUNT and not node.is_hidden
        is_teaser = node.has_teaser or node.tag == "article" or _ROW_NAME(node.names)
        is_short = node.text_length <= _MAX_ROW_LENGTH or _POST_NAME(
            f" {node.tag}{node.names or ' '}"
        )
        if is_small and is_teaser and is_short and node.text_length:
            groups.setdefault(_get_group_key(node), []).append(node)
    row_lists = (
        list(filter(None, (_build_row(page, node) for node in nodes)))
        for nodes in groups.values()
        if _is_in_content(page, nodes[0]) or _is_in_content(page, nodes[len(nodes) // 2])
    )
    return [(score, rows) for rows in row_lists if (score := _score_rows(page, rows))]


def find_rows(page: IndexedPage, constant_texts: Collection[str] = ()) -> list[Row]:
    """Return the main group of teasers. One whose titles are `constant_texts` is a widget."""

    def get_score(group: tuple[float, list[Row]]) -> float:
        score, rows = group
        constant_count = sum(page.get_runs(row.title)[0].text in constant_texts for row in rows)
        return score * (_SECONDARY_WEIGHT if 2 * constant_count > len(rows) else 1.0)

    return max(_score_groups(page), key=get_score, default=(0.0, []))[1]


def _score_rows(page: IndexedPage, rows: Sequence[Row]) -> float:
    url_count = len({row.href for row in rows})
    if not rows or url_count < _MIN_DISTINCT_FRACTION * len(rows):
        return 0.0
    outer = (a for a in rows[0].node.iter_ancestors() if not a.contains(page.title))
    is_secondary = any(_SECONDARY_NAME(a.names) and "elementor" not in a.names for a in outer)
    score = 0.0
    for row in rows:
        has_heading = row.title.tag in HEADING_TAGS or _TITLE_NAME(row.title.names)
        is_page = row.node.contains(page.title) and page.title is not row.title
        if (has_heading or row.node.has_teaser) and not is_page and not _is_home_link(row.href):
            score += 1.0 if row.node.has_teaser or row.node.tag == "article" else _PLAIN_WEIGHT
    return score * url_count / len(rows) * (_SECONDARY_WEIGHT if is_secondary else 1.0)


def compute_row_features(page: IndexedPage, is_priced: bool) -> Features:
    """Return how much of `page` is in rows with prices, or in rows without them."""
    rows = find_rows(page)
    starts = sorted(node.start for node in page.price_nodes)
    matching = [
        row
        for row in rows
        if is_priced == (bisect_left(starts, row.node.start) < bisect_left(starts, row.node.end))
    ]
    row_length = sum(row.node.text_length for row in matching)
    prose = (r for r in page.runs if len(r.text) >= _MIN_PROSE_LENGTH and not r.parent.in_link)
    start, end = (rows[0].node.start, rows[-1].node.end) if rows else (0, 0)
    other_length = sum(len(run.text) for run in prose if not start <= run.start < end)
    return {
        "own_row_fraction": len(matching) / (len(rows) + 1),
        "own_row_text_fraction": row_length / (row_length + other_length + _MIN_PROSE_LENGTH),
    }


def has_priced_rows(page: IndexedPage) -> bool:
    return compute_row_features(page, is_priced=True)["own_row_fraction"] > 0


def _select_rows(pages: Sequence[IndexedPage]) -> dict[IndexedPage, list[Row]]:
    counts = Counter(text for page in pages for text in {run.text for run in page.runs})
    min_count = max(_MIN_CONSTANT_PAGE_COUNT, _CONSTANT_FRACTION * len(pages))
    constant_texts = {text for text, count in counts.items() if count >= min_count}
    return {page: find_rows(page, constant_texts) for page in pages}


def _iter_steps(node: Node) -> Iterator[str]:
    tag = get_tag_test(node)
    for token in islice(filter(_is_stable_token, node.element.get("class", "").split()), 4):
        literal = quote_literal(f" {token} ")
        yield f'{tag}[contains(concat(" ", normalize-space(@class), " "), {literal})]'
    yield tag


def _propose_row_xpaths(row: Node) -> Iterator[str]:
    steps = list(_iter_steps(row))
    yield from (f"//{step}" for step in steps[:-1])
    for path in propose_xpaths(row.parent) if row.parent else ():
        yield from (f"{path}/{step}" for step in steps)


def _index_rows(page: IndexedPage, main_rows: Sequence[Row]) -> dict[Any, Row]:
    """Return by element each of `main_rows`, and each row around or inside one of them."""
    nodes = {row.href: row.node for row in main_rows}
    return {
        row.node.element: row
        for _, group in _score_groups(page)
        for row in group
        if (node := nodes.get(row.href)) and (node.contains(row.node) or row.node.contains(node))
    }


def _score_row_xpath(xpath: str, page: IndexedPage, rows: Mapping[Any, Row]) -> float:
    """Return the number of pages that `xpath` finds a row for, less its other matches."""
    elements = page.document.select(xpath)
    matches = {row.href: row for element in elements if (row := rows.get(element))}
    detail = sum(math.log1p(row.node.last_index - row.node.index) for row in matches.values())
    return 2 * len(matches) - len(elements) + _DETAIL_WEIGHT * detail


def _iter_row_xpaths(rows: Mapping[IndexedPage, Mapping[Any, Row]]) -> Iterator[str]:
    """Yield the path that best selects `rows`, and then the best for the pages that lack it."""
    pages = list(rows)
    for _ in range(_MAX_ROW_SOURCE_COUNT):
        examples = {_get_group_key(r.node): r.node for page in pages for r in rows[page].values()}
        xpaths = dict.fromkeys(x for node in examples.values() for x in _propose_row_xpaths(node))
        scores = {x: sum(_score_row_xpath(x, page, rows[page]) for page in pages) for x in xpaths}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] <= 0:
            return
        yield best
        pages = [page for page in pages if not page.document.select(best)]


def _propose_column_xpaths(row: Node, node: Node) -> Iterator[str]:
    if node is row:
        yield "self::*"
        return
    steps = list(_iter_steps(node))
    yield from (f".//{step}" for step in steps)
    ancestors = [a for a in node.iter_ancestors() if a.depth > row.depth]
    for ancestor in ancestors[1:4]:
        yield from (f".//{outer}//{steps[-1]}" for outer in _iter_steps(ancestor))
        yield f".//{next(_iter_steps(ancestor))}//{steps[0]}"
    yield "/".join(
        f"{get_tag_test(a)}[{1 + len(list(a.element.itersiblings(a.tag, preceding=True)))}]"
        for a in reversed(ancestors)
    )


def locate_column(
    rows: Sequence[Row], find_node: Callable[[Row], Node | None], predicate: str = ""
) -> list[str]:
    """Return relative XPaths that, tried in order, select the node of `find_node` in each row."""
    nodes = list(map(find_node, rows))
    pairs = list(zip(rows, nodes, strict=True))
    paths = (x for row, node in pairs if node for x in _propose_column_xpaths(row.node, node))
    outcomes: dict[str, dict[int, int]] = {}
    for path in dict.fromkeys(paths):
        select = compile_xpath(xpath := f"({path}{predicate})[1]")
        outcomes[xpath] = {
            index: 1 if node and matches[0] is node.element else -_ERROR_COST
            for index, (row, node) in enumerate(pairs)
            if (matches := select(row.node.element))
        }
    selected: list[str] = []
    remaining = set(range(len(rows)))
    while outcomes and len(selected) < _MAX_COLUMN_SOURCE_COUNT:
        gains = {x: sum(o[i] for i in remaining & o.keys()) for x, o in outcomes.items()}
        best = max(gains, key=gains.__getitem__)
        if gains[best] <= 0:
            break
        selected.append(best)
        remaining -= outcomes[best].keys()
    return selected


def _find_image(row: Row) -> Node | None:
    images = [
        n for n in row.nodes if n.tag == "img" and not re.search(r" (?:avatar|icon) ", n.names)
    ]
    href = row.href
    linked = (n for n in images if any(a.element.get("href") == href for a in n.iter_ancestors(5)))
    return next(linked, images[0] if images else None)


def _build_common_columns(rows: Sequence[Row], title_name: str) -> list[Attribute]:
    links = (Source(xpath=f"{x}/@href") for x in locate_column(rows, lambda row: row.link))
    titles = (Source(xpath=x) for x in locate_column(rows, lambda row: row.title))
    used_names = {name for row in rows if (n := _find_image(row)) for name in n.element.attrib}
    images = (
        Source(xpath=f"{xpath}/@{name}", pattern=r"^([^{]+)$")
        for xpath in locate_column(rows, _find_image)
        for name in filter(used_names.__contains__, _IMAGE_ATTRIBUTES)
    )
    return [
        Attribute("url", "url", tuple(links), required=True),
        Attribute(title_name, "text", tuple(titles)),
        Attribute("mainImage.url", "url", tuple(images)),
    ]


def define_rows(name: str, title_name: str, build_columns: ColumnBuilder) -> DerivedAttribute:
    """Return the attribute `name` for rows with a URL, a title, an image and further columns."""

    def propose_sources(sample: ItemSample) -> Iterator[Source]:
        page_rows = {p: _index_rows(p, rows) for p, rows in _select_rows(sample.pages).items()}
        for xpath in _iter_row_xpaths(page_rows):
            rows = []
            for page in sample.pages:
                matching = list(filter(None, map(page_rows[page].get, page.document.select(xpath))))
                rows += matching[: None if len(sample.pages) == 1 else _MAX_VOTING_ROWS_PER_PAGE]
            url, title, image = _build_common_columns(rows, title_name)
            columns = (c for c in (title, *build_columns(rows), image) if c.sources)
            yield Source(xpath=xpath, columns=(url, *columns))
        declared_columns = (
            build_row_column("url", "url", "url", "item.url", "item.@id", "item", required=True),
            build_row_column(title_name, "text", "name", "item.name"),
        )
        yield Source(
            "json_ld", "", ("ItemList",), key_path="itemListElement", columns=declared_columns
        )

    return DerivedAttribute(name, "rows", propose_sources, is_core=True, required=True)


def propose_name_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the sources of the listing's own heading."""
    rows = _select_rows(sample.pages)
    nodes = [
        page.title
        if page.title.parent and all(page.title.index < row.node.index for row in rows[page])
        else None
        for page in sample.pages
    ]
    return (Source(xpath=xpath) for xpath in generalize_nodes(sample.pages, nodes))


def propose_next_page_sources(sample: ItemSample) -> Iterator[Source]:
    if sample.wrapper:
        field = sample.wrapper.next_page
    else:
        field = find_next_page(Sample([page.document for page in sample.pages]))
    if field:
        yield Source(xpath=field.xpath)
