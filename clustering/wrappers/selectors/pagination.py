"""Find the link to a listing's next page."""

import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from clustering.runtime.document import Document
from clustering.wrappers.model import Field
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import Step, build_class_test, is_identifier, quote_literal
from clustering.wrappers.sample.vocabulary import build_word_set, is_next_link_text, split_words
from clustering.wrappers.selectors.name_steps import NameSteps

# Each unit of cost reduces a selector's votes by `_COST_DISCOUNT`.
_COSTS = {
    "rel": 0, "class": 1, "text": 2, "attribute": 2, "arrow": 3, "image": 3, "icon": 3.5,
    "after_current": 4, "after_number": 4.5,
}  # fmt: skip
_COST_DISCOUNT = 0.1
# A page's vote for a selector: a longer stride than the shortest leads to the last page.
_SHORTEST_STRIDE_VOTE, _LONGER_STRIDE_VOTE, _WRONG_TARGET_VOTE = 2, 1, -2
_MAX_SELECTORS = 12
_MAX_LINK_TEXTS, _MAX_LINK_CHARS, _MAX_PAGE_DIGITS = 2, 16, 6
_MIN_CURSOR_CHARS = 9
_CURSOR_STRIDE = float("inf")  # no number gives the distance

_ITEM_WORDS = build_word_set("topic post product article thread entry slide")
_CURRENT_WORDS = build_word_set("current active selected")
_PAGE_SUFFIX = re.compile(r"(/|[-_,])?(page|p|seite|index)?[-_/]?\d+|index|\.\w{3,4}$|/$")
_PAGING_WORD = re.compile(r"page|start|offset|seite|cursor", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,18}")
_LOAD_MORE = re.compile(r"((load|show|see) )?more( results)?\W*", re.IGNORECASE)
_FORWARD_ICON = re.compile(r"next|(angle|chevron|arrow|caret)[-_]right", re.IGNORECASE)


def find_next_page(sample: Sample) -> Field | None:
    """Return the link that advances in the listing on most pages of `sample`, or None."""
    names = NameSteps(sample)
    steps = {
        step.xpath: step
        for nodes in sample.pages
        for node in nodes
        if node.tag in ("a", "link") and node.text_count <= _MAX_LINK_TEXTS and node.get("href")
        for step in _iter_link_steps(node, names)
    }
    cheapest = sorted(steps.values(), key=lambda step: step.cost)[:_MAX_SELECTORS]
    votes: Counter[Step] = Counter()
    for document in sample.documents:
        votes.update(_vote_for_steps(document, cheapest))
    best = max(votes, key=lambda s: votes[s] * (1 - s.cost * _COST_DISCOUNT), default=None)
    if best is None or votes[best] <= 0:
        return None
    return Field(
        "next_page", f"//{best.xpath}/@href", best.css and f"{best.css}::attr(href)", "url"
    )


def _vote_for_steps(document: Document, steps: list[Step]) -> dict[Step, int]:
    strides = {}
    for step in steps:
        for href in document.select(f"//{step.xpath}/@href")[:1]:
            # The last page often keeps the link, with no target.
            if href.strip() and (url := document.resolve_url(href.strip())) and url != document.url:
                strides[step] = _measure_stride(document.url, url, "page" in step.xpath.lower())
    shortest = min(filter(None, strides.values()), default=0)
    votes = {None: _WRONG_TARGET_VOTE, shortest: _SHORTEST_STRIDE_VOTE}
    return {step: votes.get(stride, _LONGER_STRIDE_VOTE) for step, stride in strides.items()}


def _iter_link_steps(link: Node, names: NameSteps) -> Iterator[Step]:
    text = link.first_string or (link.children[0].text if link.children else "")
    is_long = link.text_count and len(text) > _MAX_LINK_CHARS
    if is_long and not text.isdecimal() and not is_next_link_text(text):
        return  # the title of the next article
    if link.get("rel") == "next":
        yield Step(f'{link.tag}[@rel="next"]', f'{link.tag}[rel="next"]', _COSTS["rel"])
    if link.tag != "a" or link.parent is None:
        return
    yield from _iter_class_steps(link, names)
    yield from (s.join_step(Step("a", "a"), "/") for s in _iter_class_steps(link.parent, names))
    yield from _iter_text_steps(link, text)
    if not link.text_count and link.children:
        yield from _iter_icon_steps(link.children[0], names)
    if text.isdecimal() and len(text) <= _MAX_PAGE_DIGITS:
        yield from _iter_page_number_steps(link if link.previous else link.parent, link, int(text))


def _iter_class_steps(node: Node, names: NameSteps) -> Iterator[Step]:
    for name in node.classes:
        words = split_words(name)
        if (
            "next" in words
            and _ITEM_WORDS.isdisjoint(words)
            and is_identifier(name)
            and node.tag.isalnum()
        ):
            yield Step(
                names.build_class_xpath(node.tag, name), f"{node.tag}.{name}", _COSTS["class"]
            )


def _iter_text_steps(link: Node, text: str) -> Iterator[Step]:
    if is_next_link_text(text) or _LOAD_MORE.fullmatch(text):
        test = f"contains(., {quote_literal(max(text.split(), key=len))})"
        if link.has_only_text and "\xa0" not in (link.element.text or ""):
            test = f"normalize-space()={quote_literal(text)}"
        yield Step(f"a[{test}]", None, _COSTS["text" if link.text_count else "arrow"])
    for attribute in ("aria-label", "title"):
        if (value := link.get(attribute)).isprintable() and is_next_link_text(value):
            yield Step(f"a[@{attribute}={quote_literal(value)}]", None, _COSTS["attribute"])


def _iter_icon_steps(icon: Node, names: NameSteps) -> Iterator[Step]:
    if not icon.tag.isalnum():
        return
    if name := next(
        (c for c in icon.classes if _FORWARD_ICON.search(c) and is_identifier(c)), None
    ):
        yield Step(f"a[{names.build_class_xpath(icon.tag, name)}]", None, _COSTS["icon"])
    elif (alt := icon.get("alt")).isprintable() and is_next_link_text(alt):
        yield Step(f"a[{icon.tag}/@alt={quote_literal(alt)}]", None, _COSTS["image"])


def _iter_page_number_steps(item: Node, link: Node, number: int) -> Iterator[Step]:
    """Yield a step to `link`, which is or is in `item`, if it follows the current page's number."""
    current = item.previous
    if (
        not current
        or current.first_string != str(number - 1)
        or not (current.tag + item.tag).isalnum()
    ):
        return
    following = f"/following-sibling::{item.tag}[1]" + ("" if item is link else "/a")
    classes = (
        c for c in current.classes if c.isprintable() and _CURRENT_WORDS & set(split_words(c))
    )
    if name := next(classes, None):
        xpath = f"{current.tag}[{build_class_test(name)}][number() > 0]{following}"
        yield Step(xpath, None, _COSTS["after_current"])
    elif not current.starts_with_link and item is link:
        xpath = f"{current.tag}[number() + 1 = following-sibling::a[1]]{following}"
        yield Step(xpath, None, _COSTS["after_number"])


def _measure_stride(page_url: str, target_url: str, is_page_link: bool) -> float | None:
    """Return how far `target_url` advances in the listing; None if it goes back or elsewhere."""
    try:
        page, target = urlsplit(unquote(page_url)), urlsplit(unquote(target_url))
    except ValueError:
        return None
    if page[:4] == target[:4] or page.netloc != target.netloc:
        return None
    old, new = (Counter(map(int, _NUMBER.findall(f"{u.path}?{u.query}"))) for u in (page, target))
    removed, added = list((old - new).elements()), list((new - old).elements())
    stride = max(added) - sum(removed) if added and len(removed) <= 1 else 0
    cursor_stride = _CURSOR_STRIDE if _has_cursor(page, target) else None
    if page.path == target.path:
        return stride if stride > 0 else cursor_stride
    page_stem, target_stem = (_PAGE_SUFFIX.sub("", u.path).rstrip("/") for u in (page, target))
    is_paged = is_page_link or _PAGING_WORD.search(target.path[-40:] + target.query)
    if stride > 0 and (is_paged or (page_stem == target_stem and (stride == 1 or not removed))):
        return stride
    return cursor_stride if is_paged and not page.query else None


def _has_cursor(page: SplitResult, target: SplitResult) -> bool:
    """Return whether `target` adds a number or token; "view=next" leads to the next topic."""
    return any(
        _PAGING_WORD.search(name)
        or ((len(value) >= _MIN_CURSOR_CHARS or _NUMBER.search(value)) and value not in page.query)
        for name, value in set(parse_qsl(target.query)) - set(parse_qsl(page.query))
    )
