"""Propose the sources of an article's text.

The cleaner finds the text of a lone page. For a cluster, its result on the sample pages selects a
container and the parts to leave out, so that exported spiders give the same text without it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import accumulate

from clustering.cleaning.cleaner import extract_article_body
from clustering.dom.parser import repair_tree
from clustering.schemas.definitions import ItemSample, Selections
from clustering.schemas.page import IndexedPage, Node
from clustering.schemas.selectors import propose_xpaths, quote_literal
from clustering.wrappers.item_mapping import Source

# What a character of other text in the container costs, against 1 for one of the article.
_NOISE_COST = 0.3
_MAX_CONTAINER_COUNT = 3
_MAX_CONTAINER_LEVELS = 3
# A class is left out if at most this fraction of its text is the article's.
_MAX_EXCLUDED_BODY_FRACTION = 0.1
_MAX_EXCLUDED_CLASS_COUNT = 20
_EXCLUDED_TAGS = ("figcaption", "nav", "aside", "form", "button")
# A shorter text run is looked for only near the previous one, as it may occur by chance.
_MIN_DISTINCT_LENGTH = 40
_SEARCH_WINDOW = 300
_MAX_HEADER_LENGTH = 100


@dataclass(frozen=True)
class _LabeledPage:
    page: IndexedPage
    body_lengths: dict[int, int]  # for each text offset of a node: the article's text before it

    def get_body_length(self, node: Node) -> int:
        return self.body_lengths[node.end] - self.body_lengths[node.start]

    def score_container(self, node: Node) -> float:
        body_length = self.get_body_length(node)
        return body_length - _NOISE_COST * (node.text_length - body_length)

    def select_node(self, xpath: str) -> Node | None:
        return next(map(self.page.get_node, self.page.document.select(xpath)), None)


def _clean_page(page: IndexedPage) -> str:
    return extract_article_body(repair_tree(deepcopy(page.document.root)), page.document.url)


def _find_header_end(page: IndexedPage, selections: Selections) -> int:
    """Return the text offset after the headline, and after a date and byline that follow it."""
    nodes = [selected.candidate.node for selected in selections.values()]
    ends = [
        node.end
        for node in nodes
        if node and page.title.parent and node.end - page.title.end <= _MAX_HEADER_LENGTH
    ]
    return max([page.title.end if page.title.parent else 0, *ends])


def _label_page(page: IndexedPage, selections: Selections) -> _LabeledPage:
    """Return `page` with the lengths of the text runs that the cleaner keeps."""
    body, position, lengths = " ".join(_clean_page(page).split()), 0, []
    header_end = _find_header_end(page, selections)
    for run in page.runs:
        start, end = max(0, position - _SEARCH_WINDOW), position + _SEARCH_WINDOW + len(run.text)
        is_distinct = len(run.text) >= _MIN_DISTINCT_LENGTH
        index = body.find(run.text, start, None if is_distinct else end)
        is_header = page.title.start <= run.start < header_end
        lengths.append(len(run.text) + 1 if index >= 0 and not is_header else 0)
        if index >= 0 and (is_distinct or index <= position + 1):
            position = max(position, index + len(run.text))
    offsets = [*(run.start for run in page.runs), len(page.text)]
    return _LabeledPage(page, dict(zip(offsets, accumulate(lengths, initial=0), strict=True)))


def _select_containers(pages: Sequence[_LabeledPage]) -> Iterator[str]:
    """Yield the XPath of the best container, and then the best for the pages that lack it."""
    for _ in range(_MAX_CONTAINER_COUNT):
        best_nodes = (max(reversed(p.page.nodes), key=p.score_container) for p in pages)
        xpaths = dict.fromkeys(
            xpath
            for node in best_nodes
            for ancestor in node.iter_ancestors(_MAX_CONTAINER_LEVELS)
            for xpath in propose_xpaths(ancestor)
        )
        scores = {
            xpath: sum(p.score_container(node) for p in pages if (node := p.select_node(xpath)))
            for xpath in xpaths
        }
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] <= 0:
            return
        yield best
        pages = [page for page in pages if page.select_node(best) is None]


def _build_excluded_xpath(pages: Sequence[_LabeledPage], container_xpath: str) -> str:
    """Return the path to the descendants whose class or tag marks text outside the article."""
    text_lengths, body_lengths, page_counts = Counter[str](), Counter[str](), Counter[str]()
    for page in pages:
        container, page_tests = page.select_node(container_xpath), set()
        for node in (
            page.page.nodes[container.index + 1 : container.last_index + 1] if container else ()
        ):
            tests = [
                f'contains(concat(" ", normalize-space(@class), " "), {quote_literal(f" {name} ")})'
                for name in node.element.get("class", "").split()
            ]
            tests += (
                [f"self::{node.tag}"]
                if node.tag in _EXCLUDED_TAGS or node is page.page.title
                else []
            )
            page_tests.update(tests)
            text_lengths.update(dict.fromkeys(tests, node.text_length))
            body_lengths.update(dict.fromkeys(tests, page.get_body_length(node)))
        page_counts.update(page_tests)
    excluded = [
        test
        for test, length in text_lengths.most_common()
        if page_counts[test] > 1 and body_lengths[test] < _MAX_EXCLUDED_BODY_FRACTION * length
    ]
    tests = list(dict.fromkeys(["self::figcaption", *excluded[:_MAX_EXCLUDED_CLASS_COUNT]]))
    return f".//*[{' or '.join(tests)}]"


def propose_body_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the cleaned text of a lone page, or the containers of a cluster's text."""
    if len(sample.pages) == 1 and sample.wrapper is None:
        yield Source("constant", value=_clean_page(sample.pages[0]))
        return
    pages = list(map(_label_page, sample.pages, sample.selections))
    for xpath in _select_containers(pages):
        yield Source(xpath=xpath, excluded_xpath=_build_excluded_xpath(pages, xpath))
