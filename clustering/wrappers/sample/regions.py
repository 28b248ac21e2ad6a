"""Locate nodes on their page: near the title, among comments, or in boilerplate."""

from collections.abc import Sequence
from math import log, log1p
from statistics import median

from clustering.dom.visibility import is_permanently_hidden
from clustering.wrappers.sample.counting import is_mostly_true, take_sample
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.vocabulary import BOILERPLATE_WORDS, COMMENT_WORDS, OFF_PAGE_WORDS

_BOILERPLATE_TAGS = frozenset({"nav", "header", "footer", "aside", "dialog"})
_BOILERPLATE_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search"})
# An element with more than this fraction of its page's content is never boilerplate.
_MAX_BOILERPLATE_CONTENT = 0.6
# A "menu" with more variable text than this fraction may be a restaurant's.
_MAX_BOILERPLATE_VARIATION = 0.25
# Higher would drop a byline above a menu; lower would keep a column of teasers.
_MIN_ARTICLE_PROXIMITY = 0.45
# Proximity decays with the number of texts to the title, faster before the title than after it.
_TEXTS_PER_STEP_BEFORE, _TEXTS_PER_STEP_AFTER, _MAX_STEPS = 2, 6, 60
_TEXT_DISTANCE_WEIGHT, _TREE_DISTANCE_WEIGHT = 0.7, 0.3
_DEFAULT_PROXIMITY = 0.4


class Regions:
    def __init__(self, sample: Sample, titles: Sequence[Node], articles: Sequence[Node]) -> None:
        """`titles` has each page's title, or else its body; `articles` has long bodies, if any."""
        self.sample = sample
        self._titles = {node.page_index: node for node in titles}
        self._title_ancestors = {ancestor for node in titles for ancestor in node.iter_ancestors()}
        self._boilerplate_cache: dict[Node, bool] = {}
        self._article_containers = {
            node if node in self._title_ancestors else self._find_common_ancestor(node)
            for node in articles
        }

    def _find_common_ancestor(self, node: Node) -> Node:
        """Return the nearest ancestor of `node` that contains the title, or else `node`."""
        return next((n for n in node.iter_ancestors() if n in self._title_ancestors), node)

    def are_outside_article(self, nodes: Sequence[Node]) -> bool:
        """Return whether `nodes` are far from an article's title and outside its container."""
        containers = self._article_containers
        return (
            bool(containers)
            and is_mostly_true(
                containers.isdisjoint(n.iter_ancestors()) for n in take_sample(nodes)
            )
            and self.compute_title_proximity(nodes) < _MIN_ARTICLE_PROXIMITY
        )

    def are_boilerplate(self, nodes: Sequence[Node]) -> bool:
        return is_mostly_true(map(self.is_boilerplate, take_sample(nodes)))

    def is_off_page_content(self, node: Node) -> bool:
        """Return whether `node` is in a block about other pages, such as recommendations."""
        ancestors = (n for n in node.get_ancestors_or_self(6) if n not in self._title_ancestors)
        return any(not OFF_PAGE_WORDS.isdisjoint(ancestor.name_words) for ancestor in ancestors)

    def is_boilerplate(self, node: Node) -> bool:
        """Return whether `node` is in a menu, a footer or a block about other pages."""
        if node not in self._boilerplate_cache:
            page_chars = self.sample.roots[node.page_index].content_chars
            is_main = node.content_chars > _MAX_BOILERPLATE_CONTENT * page_chars > 0
            if node.parent is None or node in self._title_ancestors or is_main:
                return False
            self._boilerplate_cache[node] = not node.is_breadcrumb and (
                _has_boilerplate_markup(node) or self.is_boilerplate(node.parent)
            )
        return self._boilerplate_cache[node]

    def is_secondary(self, node: Node) -> bool:
        """Return whether `node` is hidden, or is inside comments or reviews."""
        for ancestor in node.iter_ancestors():
            if ancestor in self._title_ancestors or ancestor.parent is None:
                break
            is_comment = not COMMENT_WORDS.isdisjoint(ancestor.name_words)
            if is_comment or is_permanently_hidden(ancestor.element):
                return True
        return False

    def compute_title_proximity(self, nodes: Sequence[Node]) -> float:
        """Return the median proximity of `nodes`: 1 beside the title, 0 at the page's far end."""
        proximities = []
        for node in take_sample(nodes):
            if title := self._titles.get(node.page_index):
                offset = node.text_index - title.text_index
                step = _TEXTS_PER_STEP_AFTER if offset >= 0 else _TEXTS_PER_STEP_BEFORE
                by_text = max(0, 1 - log1p(abs(offset) / step) / log(_MAX_STEPS))
                page_texts = max(1, self.sample.roots[node.page_index].text_count)
                by_tree = 1 - self._find_common_ancestor(node).text_count / page_texts
                proximities.append(
                    _TEXT_DISTANCE_WEIGHT * by_text + _TREE_DISTANCE_WEIGHT * by_tree
                )
        return median(proximities) if proximities else _DEFAULT_PROXIMITY


def _has_boilerplate_markup(node: Node) -> bool:
    words = set(node.name_words)
    if any(word.startswith("nav") or word.endswith("nav") for word in words):
        words |= {"nav", "next"} if "post" in words else {"nav"}
    if words & {"tag", "tags"}:  # a post's tags are often in one block with its share buttons
        words -= {"share", "sharing"}
    is_constant = node.variable_chars < _MAX_BOILERPLATE_VARIATION * node.char_count + 1
    if words & OFF_PAGE_WORDS or (is_constant and words & BOILERPLATE_WORDS):
        return True
    is_part_of_item = node.tag in ("header", "footer") and any(
        ancestor.tag in ("article", "main", "li") for ancestor in node.iter_ancestors()
    )
    has_tag = node.tag in _BOILERPLATE_TAGS and not is_part_of_item
    return has_tag or node.get("role") in _BOILERPLATE_ROLES
