"""Collect the candidates for an article's headline."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from clustering.runtime.items import get_match_text
from clustering.schemas.candidates import add_features, build_text_candidate
from clustering.schemas.definitions import Selections, ValueCandidate
from clustering.schemas.page import MAX_TITLE_LENGTH, IndexedPage, Node
from clustering.schemas.scoring import compute_value_key
from clustering.schemas.titles import collect_title_candidates
from clustering.schemas.types.article.context import SCHEMA_TYPES

_TITLE_SEPARATOR = re.compile(r"\s[-–—·•»«:/]+\s|\s?[|｜_]\s?")
_MAX_SEGMENT_NODE_COUNT = 6
_MIN_SEGMENT_LENGTH = 3


def find_title_segment_nodes(page: IndexedPage) -> list[Node]:
    """Return the elements whose text is a part of `<title>` between separators, longest first."""
    title = (page.document.root.findtext(".//title") or "")[: 2 * MAX_TITLE_LENGTH]
    title = " ".join(title.split())
    separators = list(_TITLE_SEPARATOR.finditer(title))[:_MAX_SEGMENT_NODE_COUNT]
    starts = [0, *(match.end() for match in separators)]
    ends = [*(match.start() for match in separators), len(title)]
    segments = {
        title[start:end] for start in starts for end in ends if end - start >= _MIN_SEGMENT_LENGTH
    }
    nodes = [
        run.parent
        for run in page.runs
        if run.text in segments and run.parent.text_length == len(run.text) + 1
    ]
    nodes.sort(key=lambda node: (-node.text_length, node.is_hidden, node.in_link))
    return nodes[:_MAX_SEGMENT_NODE_COUNT]


def collect_headline_candidates(page: IndexedPage, _: Selections) -> Iterator[ValueCandidate]:
    """Yield the declared titles, the headings, and other elements that repeat the title."""
    candidates = list(collect_title_candidates(page, SCHEMA_TYPES, "headline"))
    segment_nodes = find_title_segment_nodes(page)
    seen_nodes = {candidate.node for candidate in candidates}
    # A heading can hold a kicker or a summary beside the headline.
    title_parts = [run.parent for run in page.get_runs(page.title)[:_MAX_SEGMENT_NODE_COUNT]]
    longest_part = max(title_parts, key=lambda node: node.text_length, default=page.title)
    for node in dict.fromkeys([*segment_nodes, longest_part]):
        if node not in seen_nodes:
            similarity = page.compute_title_similarity(page.get_text(node))
            candidates.append(build_text_candidate(page, node, {"title_similarity": similarity}))
    url_parts = urlsplit(page.document.url)
    site_keys = {compute_value_key(page.get_meta_content("og:site_name"))}
    site_keys.update(map(compute_value_key, url_parts.netloc.split(".")))
    slug_words = set(re.findall(r"[^\W_]+", unquote(url_parts.path).casefold()))
    declared_keys = [
        compute_value_key(get_match_text(candidate.match))
        for candidate in candidates
        if candidate.node is None and not candidate.source.pattern
    ]
    # A heading with several parts usually joins a kicker or a summary to the headline.
    has_compound_heading = len(set(title_parts)) > 1
    for candidate in candidates:
        is_declared = candidate.node is None and not candidate.source.pattern
        text = get_match_text(candidate.match, candidate.source.pattern)
        words = re.findall(r"[^\W_]+", text.casefold())
        features = {
            "is_title_segment": candidate.node in segment_nodes,
            "is_declared_twice": is_declared and declared_keys.count(compute_value_key(text)) > 1,
            "replaces_compound_heading": is_declared and has_compound_heading,
            "is_title_part": candidate.node is longest_part,
            "is_site_name": compute_value_key(text) in site_keys,
            "has_site_suffix": compute_value_key(_TITLE_SEPARATOR.split(text)[-1]) in site_keys,
            "has_separator": "|" in text,
            "is_truncated": text.endswith(("...", "…")),
            "in_url": sum(word in slug_words for word in words) / (len(words) + 1),
        }
        yield add_features(candidate, features)
