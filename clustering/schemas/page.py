"""A page indexed for item extraction: its elements with text offsets, and its title element."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, NamedTuple, TypeVar

from lxml import etree

from clustering.runtime.document import Document
from clustering.runtime.numbers import find_prices
from clustering.runtime.text import INVISIBLE_TAGS, is_hidden

Result = TypeVar("Result")

HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
MAX_TITLE_LENGTH = 250
MAX_PRICE_TEXT_LENGTH = 60
# Bounds the feature computation on long listings and tables.
_MAX_PRICE_NODES = 200
_MIN_PLAIN_TITLE_LENGTH = 8
_MIN_TITLE_SIMILARITY = 0.5
_MAX_CARD_LENGTH = 800
_MAX_SCRIPT_LENGTH = 500_000

_SKIPPED_TAGS = INVISIBLE_TAGS | {"title", "select", "textarea"}
_BOILERPLATE_TAGS = frozenset({"nav", "footer", "aside"})
_NAMING_ATTRIBUTES = re.compile(r"class|id|itemprop|name|data-(?:test|qa|auto|ui-id|hook|role).*")
_DIALOG_NAME = re.compile(r"(?<!\S)(?:modal|popup)(?!\S)").search
_BOILERPLATE_NAME = re.compile(r" (?:footer|navbar|menu|minicart|sidebar|breadcrumbs?) ").search
_TITLE_NAME = re.compile(r" (?:title|name|headline|heading) ").search
_NON_TITLE_NAME = re.compile(r" (?:logo|site title|navbar|breadcrumbs?) ").search
_NON_PAGE_LINK = re.compile(r"^(?:#|javascript:|$)|\.(?:jpe?g|png|webp|gif|avif)\b", re.I).search
_CONTROL_TAGS = frozenset({"button", "input", "a"})
_CART_NAME = re.compile(
    r"add ?(?:to )?(?:cart|basket|bag)|(?:button|btn) (?:cart|buy)|buy (?:now|b)"
)
_CART_TEXT = re.compile(
    r"add to (?:shopping )?(?:cart|basket|bag|trolley)|buy (?:it )?now|in den (?:waren|einkaufs)"
    r"|ajouter au panier|(?:añadir|agregar) a(?:l carr| la cesta)|comprar(?: ahora| agora)?$"
    r"|adicionar ao c|aggiungi al carrello|in (?:de )?winkel|(?:dodaj )?do koszyka|do košík"
    r"|kosárba|adaugă în coș|sepete ekle|lägg i varukorg|læg i kurv|lisää ostos|купить$|купити$"
    r"|(?:добавить )?в корзину|thêm vào giỏ|mua ngay|加入购物车|加入購物車|カートに|장바구니 담기",
    re.IGNORECASE,
).match
_find_words = re.compile(r"[\u3040-\u9fff]|[^\W_]+").findall
_find_name_tokens = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall
_find_reversed_keys = re.compile(r"""[:=]\s?["']?([\w-]{2,40})""", re.ASCII).findall
_is_data_attribute = re.compile(r"data-[a-z][\w-]*", re.ASCII).fullmatch
_has_digit = re.compile(r"\d").search


@dataclass(slots=True, eq=False)
class Node:
    """An element, with the range of `IndexedPage.text` that it contains."""

    element: Any
    tag: str
    parent: "Node | None"
    index: int  # in document order
    depth: int
    names: str  # the lowercase words of its class, id and similar attributes, space-delimited
    is_hidden: bool
    in_link: bool
    start: int
    end: int = 0
    last_index: int = 0  # of its last descendant
    has_teaser: bool = False  # contains an image or a heading that links to a page

    @property
    def text_length(self) -> int:
        return self.end - self.start

    def contains(self, other: "Node") -> bool:
        return self.index <= other.index <= self.last_index

    def iter_ancestors(self, max_count: int = 40) -> Iterator["Node"]:
        """Yield this node and then its ancestors, `max_count` nodes at most."""
        node: Node | None = self
        while node and max_count:
            yield node
            node, max_count = node.parent, max_count - 1

    def join_names(self, max_count: int) -> str:
        """Return the names of this node and its ancestors, `max_count` nodes at most."""
        return "".join(node.names for node in self.iter_ancestors(max_count))


class TextRun(NamedTuple):
    """A non-blank text node."""

    text: str
    start: int
    parent: Node


class IndexedPage:
    """The visible elements and text of `document`, from one traversal."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.nodes: list[Node] = []
        self.runs: list[TextRun] = []
        self.results: dict[object, Any] = {}  # of the functions decorated with `cache_on_page`
        self._offset = 0
        self._index_tree()
        self.text = "".join(f"{run.text} " for run in self.runs)

    def _index_tree(self) -> None:
        stack: list[Node] = []
        walk = etree.iterwalk(self.document.root, events=("start", "end", "comment"))
        for event, element in walk:
            if event == "start":
                node = self._add_node(element, stack[-1] if stack else None)
                stack.append(node)
                if node.tag in _SKIPPED_TAGS and not _is_fallback_page(element):
                    walk.skip_subtree()
                else:
                    self._add_run(element.text, node)
            elif event == "end":
                node = stack.pop()
                node.end, node.last_index = self._offset, len(self.nodes) - 1
                if stack:
                    stack[-1].has_teaser |= node.has_teaser
                    self._add_run(element.tail, stack[-1])
            elif stack:
                self._add_comment_tail(element, stack[-1])

    def _add_comment_tail(self, comment: Any, parent: Node) -> None:
        """Extend the last run by the tail of `comment`: React splits one text with comments."""
        previous_text = (
            parent.element.text if comment.getprevious() is None else comment.getprevious().tail
        )
        last = self.runs[-1] if self.runs else None
        is_short = last and last.parent is parent and len(last.text) < MAX_TITLE_LENGTH
        if last and is_short and previous_text and previous_text.strip():
            self._offset = self.runs.pop().start
            gap = " " * previous_text[-1].isspace()
            self._add_run(last.text + gap + (comment.tail or ""), parent)
        else:
            self._add_run(comment.tail, parent)

    def _add_node(self, element: Any, parent: Node | None) -> Node:
        tag = element.tag
        names, hides_content, is_link = _parse_attributes(tuple(element.items()))
        node = Node(element, tag, parent, len(self.nodes), 0, names, False, False, self._offset)
        if parent:
            node.depth = parent.depth + 1
            node.is_hidden = parent.is_hidden or (hides_content and tag != "body")
            node.in_link = parent.in_link or (
                is_link and tag == "a" and not self._is_permalink(node)
            )
            node.has_teaser = node.in_link and (
                tag == "img" or tag in HEADING_TAGS or parent.tag in HEADING_TAGS
            )
        self.nodes.append(node)
        return node

    def _is_permalink(self, link: Node) -> bool:
        """Return whether `link` is in a heading and leads to the page itself."""
        in_heading = link.parent is not None and link.parent.tag in HEADING_TAGS
        url = self.document.resolve_url(link.element.get("href")) if in_heading else None
        return bool(url) and _strip_index(url or "") == _strip_index(self.document.url)

    def _add_run(self, text: str | None, parent: Node) -> None:
        if text and not text.isspace():
            text = " ".join(text.split())
            self.runs.append(TextRun(text, self._offset, parent))
            self._offset += len(text) + 1

    def get_text(self, node: Node) -> str:
        """Return the text runs of `node`, joined by spaces. Item values use `get_visible_text`."""
        return self.text[node.start : node.end].rstrip()

    def get_preceding_text(self, node: Node) -> str:
        """Return the last text run before `node`, which is often its label."""
        index = bisect_left(self._run_starts, node.start)
        return self.runs[index - 1].text if index else ""

    def get_runs(self, node: Node) -> list[TextRun]:
        starts = self._run_starts
        return self.runs[bisect_left(starts, node.start) : bisect_right(starts, node.end - 1)]

    def get_node(self, element: Any) -> Node | None:
        return self._nodes_by_element.get(element)

    def get_meta_content(self, name: str) -> str:
        """Return the content of the first `<meta>` whose property or name is `name`."""
        return self._meta_contents.get(name, "")

    def find_nodes(self, name_pattern: re.Pattern[str]) -> list[Node]:
        """Return the nodes whose `names` match `name_pattern`, in document order."""
        groups = (
            nodes for names, nodes in self.nodes_by_names.items() if name_pattern.search(names)
        )
        return sorted((node for nodes in groups for node in nodes), key=lambda node: node.index)

    def find_card(self, node: Node) -> Node | None:
        """Return the small ancestor of `node` that is a teaser for another page, if any."""
        for ancestor in node.iter_ancestors():
            if ancestor.text_length > _MAX_CARD_LENGTH or ancestor.contains(self.title):
                break
            if ancestor.has_teaser:
                return ancestor
        return None

    def is_in_record(self, node: Node) -> bool:
        """Return whether `node` is in one of several sibling teasers."""
        return any(ancestor in self.records for ancestor in node.iter_ancestors())

    def is_boilerplate(self, node: Node) -> bool:
        """Return whether `node` is in a navigation, footer or sidebar that lacks the title."""
        for ancestor in node.iter_ancestors():
            if ancestor.contains(self.title):
                break
            if ancestor.tag in _BOILERPLATE_TAGS or _BOILERPLATE_NAME(ancestor.names):
                return True
        return False

    def compute_title_similarity(self, text: str) -> float:
        """Return the best word F1 between `text` and a form of the document's title."""
        words = set(_find_words(text.casefold()))
        scores = (2 * len(words & title) / (len(words) + len(title)) for title in self._title_words)
        return max(scores, default=0.0)

    @cached_property
    def title(self) -> Node:
        """The element that most probably displays the page's title; the root if there is none."""
        return self.title_nodes[0] if self.title_nodes else self.nodes[0]

    def _score_title(self, node: Node) -> float:
        rank = {"h1": 0.6, "h2": 0.2, "h3": 0.1}.get(node.tag, 0.0)
        is_navigation = bool(_NON_TITLE_NAME(node.join_names(3)))
        is_navigation |= node.tag != "h1" and " modal " in node.join_names(3)
        penalty = (
            0.3 * node.is_hidden + 0.3 * node.has_teaser + 0.2 * node.in_link + 0.6 * is_navigation
        )
        return self.compute_title_similarity(self.get_text(node)) + rank - penalty

    @cached_property
    def title_nodes(self) -> list[Node]:
        """The headings, and the elements named or worded as the title, the most probable first."""
        nodes = [
            node
            for node in self.nodes
            if 0 < node.end - node.start <= MAX_TITLE_LENGTH
            and (node.tag in HEADING_TAGS or (node.names and _TITLE_NAME(node.names)))
        ]
        if not any(
            self.compute_title_similarity(self.get_text(n)) >= _MIN_TITLE_SIMILARITY for n in nodes
        ):
            nodes += self._find_plain_titles()
        return sorted(dict.fromkeys(nodes), key=self._score_title, reverse=True)

    def _find_plain_titles(self) -> list[Node]:
        """Return the elements, other than headings, whose text is part of the document's title."""
        document_title = " ".join((self.document.root.findtext(".//title") or "").split())
        return [
            run.parent
            for run in self.runs
            if _MIN_PLAIN_TITLE_LENGTH <= len(run.text) == run.parent.text_length - 1
            and run.text in document_title
            and not any(a.tag in HEADING_TAGS for a in run.parent.iter_ancestors(3))
        ]

    @cached_property
    def records(self) -> set[Node]:
        """The teasers that have a sibling teaser with the same tag and first name."""
        teasers = {
            node: (node.parent, node.tag, *node.names.split()[:1])
            for node in self.nodes
            if node.has_teaser
            and 0 < node.text_length <= _MAX_CARD_LENGTH
            and not node.contains(self.title)
        }
        counts = Counter(teasers.values())
        return {node for node, signature in teasers.items() if counts[signature] > 1}

    @cached_property
    def price_nodes(self) -> list[Node]:
        """The innermost elements that display an amount with a currency sign or code."""
        nodes: dict[Node, bool] = {}
        for run in self.runs:
            if len(run.text) <= MAX_PRICE_TEXT_LENGTH and _has_digit(run.text):
                if find_prices(run.text):
                    nodes[run.parent] = True
                elif node := self._find_price_ancestor(run):
                    nodes.setdefault(node, False)
                if len(nodes) == _MAX_PRICE_NODES:
                    break
        # A percentage or a count beside a price leads to an ancestor of that price's element.
        outer = {
            ancestor for node in nodes if node.parent for ancestor in node.parent.iter_ancestors(3)
        }
        return [node for node, has_own_price in nodes.items() if has_own_price or node not in outer]

    def _find_price_ancestor(self, run: TextRun) -> Node | None:
        tested_length = len(run.text) + 1
        for node in run.parent.iter_ancestors(4):
            if node.text_length > MAX_PRICE_TEXT_LENGTH:
                break
            if node.text_length > tested_length and find_prices(self.get_text(node)):
                return node
            tested_length = node.text_length
        return None

    @cached_property
    def cart_buttons(self) -> list[Node]:
        """The controls that add a product to the shopping cart."""
        nodes = {node for node in self.find_nodes(_CART_NAME) if node.tag in _CONTROL_TAGS}
        nodes |= {run.parent for run in self.runs if _CART_TEXT(run.text)}
        return sorted(nodes, key=lambda node: node.index)

    @cached_property
    def main_cart_button(self) -> Node | None:
        """The first cart button after the title that is not in a teaser."""
        buttons = (node for node in self.cart_buttons if node.index > self.title.index)
        return next(
            (n for n in buttons if not self.find_card(n) and not self.is_in_record(n)), None
        )

    @cached_property
    def data_attributes(self) -> dict[str, list[tuple[Node, str]]]:
        """Each data attribute and input value as (node, attribute name), by its name's words."""
        groups: dict[str, list[tuple[Node, str]]] = {}
        for node in self.nodes:
            for name in filter(_is_data_attribute, node.element.keys()):
                groups.setdefault(name.removeprefix("data-"), []).append((node, name))
            if node.tag in ("input", "button") and node.element.get("value"):
                groups.setdefault(node.element.get("name", ""), []).append((node, "value"))
        return {split_name(key): matches for key, matches in groups.items()}

    @cached_property
    def script_keys(self) -> list[str]:
        """The keys and variables that inline scripts assign to."""
        scripts = self.document.select("//script")
        texts = (s.text for s in scripts if s.text and "ld+json" not in s.get("type", ""))
        # Searching the reversed text lets the scan skip to each operator.
        keys = _find_reversed_keys("\n".join(texts)[:_MAX_SCRIPT_LENGTH][::-1])
        return [key[::-1] for key in dict.fromkeys(reversed(keys))]

    @cached_property
    def nodes_by_names(self) -> dict[str, list[Node]]:
        groups: dict[str, list[Node]] = {}
        for node in self.nodes:
            groups.setdefault(node.names, []).append(node)
        return groups

    @cached_property
    def _run_starts(self) -> list[int]:
        return [run.start for run in self.runs]

    @cached_property
    def _nodes_by_element(self) -> dict[Any, Node]:
        return {node.element: node for node in self.nodes}

    @cached_property
    def _meta_contents(self) -> dict[str, str]:
        return {
            meta.get("property") or meta.get("name", ""): meta.get("content", "")
            for meta in reversed(self.document.select("//meta"))
        }

    @cached_property
    def _title_words(self) -> list[set[str]]:
        titles = [self.document.root.findtext(".//title") or "", self.get_meta_content("og:title")]
        titles += [re.split(r"\s[|–—-]\s", title)[0] for title in titles]
        return [words for title in titles if (words := set(_find_words(title.casefold())))]


def cache_on_page(compute: Callable[[IndexedPage], Result]) -> Callable[[IndexedPage], Result]:
    """Return `compute` with its result cached for as long as the page exists."""

    @wraps(compute)
    def get_result(page: IndexedPage) -> Result:
        if compute not in page.results:
            page.results[compute] = compute(page)
        result: Result = page.results[compute]
        return result

    return get_result


def _is_fallback_page(element: Any) -> bool:
    """Return whether `element` is a `<noscript>` with a script-rendered page's content."""
    return element.tag == "noscript" and element.find(".//h1") is not None


def _strip_index(url: str) -> str:
    return url.partition("//")[2].removesuffix("index.html").rstrip("/")


def split_name(name: str) -> str:
    """Return the lowercase words of an identifier, with a space before and after each.

    >>> split_name("product__salePrice")
    ' product sale price '
    """
    return f" {' '.join(_find_name_tokens(name)).lower()} "


@lru_cache(maxsize=16384)
def _parse_attributes(attributes: tuple[tuple[str, str], ...]) -> tuple[str, bool, bool]:
    """Return an element's names, whether it is hidden, and whether it links to a page."""
    values = dict(attributes)
    names = "".join(split_name(v) for name, v in attributes if _NAMING_ATTRIBUTES.fullmatch(name))
    is_link = not _NON_PAGE_LINK(values.get("href", ""))
    return names, is_hidden(values) or bool(_DIALOG_NAME(values.get("class", ""))), is_link
