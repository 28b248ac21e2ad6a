"""The signals of forum posts on one page: timestamps, links to users and original text."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, filterfalse
from typing import Any

from clustering.schemas.page import IndexedPage, Node
from clustering.values.detection import contains_full_date

MAX_USER_NAME_LENGTH = 50
MAX_TIMESTAMP_LENGTH = 160
_MAX_RELATIVE_DATE_LENGTH = 50
# A text that is this frequent in the sample belongs to the template or to a signature.
_MIN_BOILERPLATE_COUNT = 3
_MAX_QUOTE_LEVELS = 5

is_user_url = re.compile(
    r"(?:^|[/?&=_-])(?:u|users?|members?|profiles?|people|authors?|memberlist|showuser|userinfo"
    r"|viewprofile|benutzer|mitglied(?:er)?|profil|perfil|usuarios?|membres?|utenti|uid|space-uid)"
    r"(?:[/=.?_;-]|%3[fF])|/[~@]\w",
    re.IGNORECASE,
).search
is_user_name_class = re.compile(
    r" (?:author|autor|auteur|user ?name|nick(?:name)?|poster|creator|byline|hnuser|fn) "
).search
is_date_class = re.compile(
    r" (?:date|time|datetime|timestamp|timeago|postdate|posted|created|published|age) "
).search
_RELATIVE_DATE = re.compile(
    r"\b(?:ago|назад|тому|temu|geleden|sedan|siden|sitten|önce|atrás|fa|lalu|trước|yesterday|today)\b"
    r"|\b(?:vor|hace|il y a|há|před|pred|acum|πριν|منذ|לפני) (?:\d|ein|un)|\d ?\w{1,3} ?[前전]"
    r"|\b\d\d?:\d\d\b",
    re.IGNORECASE,
).search
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class ForumPage:
    """An indexed page with the signals that locate its posts."""

    page: IndexedPage
    positions: dict[Any, int]  # each element's index in document order
    timestamps: list[Node]
    user_nodes: list[Node]
    run_starts: list[int]
    is_boilerplate: list[bool]  # for each text run
    original_lengths: list[int]  # cumulative, over the runs that are neither links nor boilerplate

    def get_run_range(self, node: Node) -> range:
        """Return the indexes of the text runs in `node`."""
        return range(
            bisect_left(self.run_starts, node.start), bisect_left(self.run_starts, node.end)
        )

    def get_original_length(self, node: Node) -> int:
        """Return the length of the text in `node` that is neither a link nor boilerplate."""
        runs = self.get_run_range(node)
        return self.original_lengths[runs.stop] - self.original_lengths[runs.start]


def looks_like_timestamp(text: str) -> bool:
    """Return whether `text` is a short line with an absolute or a relative date."""
    if len(text) > MAX_TIMESTAMP_LENGTH:
        return False
    has_date = contains_full_date(text)
    return has_date or (len(text) <= _MAX_RELATIVE_DATE_LENGTH and bool(_RELATIVE_DATE(text)))


def _find_timestamps(page: IndexedPage) -> list[Node]:
    nodes = {run.parent for run in page.runs if looks_like_timestamp(run.text)}
    nodes.update(
        node
        for node in page.nodes
        if node.tag == "time"
        or (0 < node.text_length <= MAX_USER_NAME_LENGTH and is_date_class(node.names))
        or contains_full_date(node.element.get("title", "")[:MAX_TIMESTAMP_LENGTH])
    )
    return sorted(
        (node for node in nodes if node.text_length <= MAX_TIMESTAMP_LENGTH),
        key=lambda node: node.index,
    )


def _is_user_node(node: Node) -> bool:
    if node.text_length > MAX_USER_NAME_LENGTH:
        return False
    if node.tag == "a" and is_user_url(node.element.get("href", "")):
        return True
    return bool(node.text_length and is_user_name_class(node.names))


def _is_in_message(node: Node) -> bool:
    """Return whether the author of a post wrote `node`: in a quotation, or as a mention."""
    return " mention" in node.names or any(
        ancestor.tag in ("blockquote", "pre") or " quote " in ancestor.names
        for ancestor in node.iter_ancestors(_MAX_QUOTE_LEVELS)
    )


def build_forum_pages(pages: Sequence[IndexedPage]) -> list[ForumPage]:
    """Return the signals of each of `pages`. Boilerplate is counted over all of them."""
    texts = [[_DIGITS.sub("0", run.text) for run in page.runs] for page in pages]
    text_counts = Counter(text for page_texts in texts for text in page_texts)
    forum_pages = []
    for page, page_texts in zip(pages, texts, strict=True):
        is_boilerplate = [text_counts[text] >= _MIN_BOILERPLATE_COUNT for text in page_texts]
        lengths = (
            0 if is_repeated or run.parent.in_link else len(run.text)
            for run, is_repeated in zip(page.runs, is_boilerplate, strict=True)
        )
        forum_pages.append(
            ForumPage(
                page,
                {node.element: node.index for node in page.nodes},
                list(filterfalse(_is_in_message, _find_timestamps(page))),
                list(filterfalse(_is_in_message, filter(_is_user_node, page.nodes))),
                [run.start for run in page.runs],
                is_boilerplate,
                list(accumulate(lengths, initial=0)),
            )
        )
    return forum_pages
