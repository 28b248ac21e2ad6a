"""Collect the candidates for an article's authors."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import urlsplit

from clustering.runtime.bylines import BYLINE_LABEL, MAX_BYLINE_LENGTH, parse_byline
from clustering.runtime.items import get_match_text
from clustering.schemas.candidates import (
    add_features,
    build_text_candidate,
    collect_json_ld,
    collect_script_values,
)
from clustering.schemas.definitions import Features, Selections, ValueCandidate
from clustering.schemas.page import IndexedPage, Node, split_name
from clustering.schemas.scoring import compute_value_key
from clustering.schemas.types.article.context import (
    PAGE_SCHEMA_TYPES,
    collect_named_meta,
    compute_context_features,
    iter_header_runs,
)
from clustering.values.detection import contains_date

_MAX_NODE_COUNT = 40
_MAX_NAME_LENGTH = 40
_FULL_NAME_WORD_COUNTS = range(2, 4)
_AUTHOR_NAME = re.compile(
    r" (?:authors?|byline|by line|writer|autor(?:e|es|en)?|auteur|creator|journalist|reporter"
    r"|contributor|signature|firma|fn|posted by) "
)
_AUTHOR_KEY = re.compile(r" (?:(?:article |post |page )?authors?(?: name)?|byline) $")
_AUTHOR_META = re.compile(r" (?:authors?|creator|byl|byline|data) $")
_NON_NAME_CLASS = re.compile(
    r" (?:date|time|bio|description|role|job|position|label|social|follow|twitter|category|tags?"
    r"|photo|credit|caption|copyright|reviewer) "
).search
_is_author_url = re.compile(
    r"/(?:authors?|autor\w*|auteurs?|writers?|by|profiles?|people|staff|team|journalists?|users?"
    r"|contributors?|redakt\w+|yazar\w*)[/=]|[?&]author=",
    re.IGNORECASE,
).search
_is_interface_text = re.compile(
    r"\b(?:share|follow|more|all|about|comments?|read|view|posts?|articles?|home|subscribe|min"
    r"|facebook|twitter|linkedin|email|updated|published|the|of|to|our|your)\b",
    re.IGNORECASE,
).search


def collect_author_candidates(
    page: IndexedPage, selections: Selections
) -> Iterator[ValueCandidate]:
    """Yield the declared authors, and the bylines and names near the headline."""
    candidates = [
        *collect_json_ld(page, PAGE_SCHEMA_TYPES, ["author.name", "author"]),
        *collect_json_ld(page, PAGE_SCHEMA_TYPES, ["creator"], is_creator=True),
        *collect_named_meta(page, _AUTHOR_META),
        *collect_script_values(page, _AUTHOR_KEY),
        *(
            build_text_candidate(page, node, _compute_node_features(page, node, selections))
            for node in _find_author_nodes(page)
        ),
    ]
    site_names = [page.get_meta_content("og:site_name"), urlsplit(page.document.url).netloc]
    site_key = " ".join(map(compute_value_key, site_names))
    for candidate in candidates:
        text = get_match_text(candidate.match)
        if names := parse_byline(text):
            features = {
                "is_site_name": compute_value_key(names[0]) in site_key,
                "is_social_meta": " twitter " in split_name(candidate.key),
                **_compute_name_features(names[0]),
            }
            yield add_features(candidate, features)


def _compute_name_features(name: str) -> Features:
    words = name.split()
    is_capitalized = all(not word[0].islower() for word in (words[0], words[-1]))
    return {
        "is_full_name": len(words) in _FULL_NAME_WORD_COUNTS and is_capitalized,
        "is_long_name": len(words) >= _FULL_NAME_WORD_COUNTS.stop,
        "is_lowercase": not is_capitalized,
        "has_symbols": bool(re.search(r"[\d@#:?!/]", name)),
        "is_interface_text": bool(_is_interface_text(name)),
    }


def is_author_link(node: Node) -> bool:
    """Return whether `node` is a link to the page of an author."""
    element = node.element
    return node.tag == "a" and bool(
        "author" in element.get("rel", "") or _is_author_url(element.get("href", ""))
    )


def _find_author_nodes(page: IndexedPage) -> list[Node]:
    """Return the elements that may name an author, nearest the title first."""
    marked = page.find_nodes(_AUTHOR_NAME) + list(filter(is_author_link, page.nodes))
    nodes = {node for node in marked if node.text_length <= MAX_BYLINE_LENGTH}
    for node in marked:
        if node.depth > page.title.depth or not node.contains(page.title):
            nodes.update(run.parent for run in islice(page.get_runs(node), 3))
    for run, next_run in zip(page.runs, page.runs[1:], strict=False):
        if len(run.text) <= MAX_BYLINE_LENGTH and (label := BYLINE_LABEL.match(run.text)):
            nodes.add(next_run.parent if label.end() == len(run.text) else run.parent)
    nodes.update(run.parent for run in iter_header_runs(page) if len(run.text) <= _MAX_NAME_LENGTH)
    short_nodes = [node for node in nodes if 0 < node.text_length <= MAX_BYLINE_LENGTH]
    short_nodes.sort(key=lambda node: (abs(node.start - page.title.end), node.index))
    return short_nodes[:_MAX_NODE_COUNT]


def _compute_node_features(page: IndexedPage, node: Node, selections: Selections) -> Features:
    text = page.get_text(node)
    previous_text = page.get_preceding_text(node)
    outer_nodes = [a for a in node.iter_ancestors(4) if not a.contains(page.title)]
    near_text = page.text[max(0, node.start - _MAX_NAME_LENGTH) : node.end + _MAX_NAME_LENGTH]
    return {
        "has_author_class": bool(_AUTHOR_NAME.search(node.names)),
        "in_author_class": any(_AUTHOR_NAME.search(a.names) for a in outer_nodes[1:]),
        "has_name_class": " name " in node.names,
        "has_non_name_class": bool(_NON_NAME_CLASS(node.names)),
        "is_author_link": any(map(is_author_link, outer_nodes)),
        "has_label": bool(BYLINE_LABEL.match(text)),
        "follows_label": bool(BYLINE_LABEL.fullmatch(previous_text)),
        "follows_other_credit": bool(re.search(r"(?i)review|edit|photo|check|foto", previous_text)),
        "has_several_runs": len(page.get_runs(node)) > 1 + bool(BYLINE_LABEL.match(text)),
        "is_near_date": contains_date(near_text),
        **compute_context_features(page, node, selections),
    }
