"""What the candidates for an article's author and date share: their surroundings and sources."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from clustering.schemas.candidates import collect_source, compute_proximity_features
from clustering.schemas.definitions import Features, Selections, ValueCandidate
from clustering.schemas.page import IndexedPage, Node, TextRun, split_name
from clustering.wrappers.item_mapping import Source

SCHEMA_TYPES = (
    "Article",
    "NewsArticle",
    "BlogPosting",
    "ReportageNewsArticle",
    "OpinionNewsArticle",
    "AnalysisNewsArticle",
    "BackgroundNewsArticle",
    "ReviewNewsArticle",
    "LiveBlogPosting",
    "TechArticle",
    "ScholarlyArticle",
    "Report",
)
# Some sites declare the author and dates on the page's node instead.
PAGE_SCHEMA_TYPES = (*SCHEMA_TYPES, "WebPage")

# The text runs around the headline in which an unmarked byline can stand.
_HEADER_RUNS_BEFORE, _HEADER_RUNS_AFTER = 4, 10
_COMMENT_NAME = re.compile(r" (?:comments?|replies|respond|disqus) ").search
_RELATED_NAME = re.compile(
    r" (?:related|recommended|popular|recent|latest|trending|teaser|widget|next|prev|previous) "
).search
_METADATA_NAME = re.compile(r" (?:meta|metadata|byline|dateline|info|header|details) ").search
_is_plain_meta_name = re.compile(r"[\w.: -]+", re.ASCII).fullmatch


def iter_header_runs(page: IndexedPage) -> Iterator[TextRun]:
    """Yield the text runs just before and after the title of `page`."""
    start, end = (
        bisect_left(page.runs, offset, key=lambda run: run.start)
        for offset in (page.title.start, page.title.end)
    )
    yield from page.runs[max(0, start - _HEADER_RUNS_BEFORE) : start]
    yield from page.runs[end : end + _HEADER_RUNS_AFTER]


def compute_context_features(page: IndexedPage, node: Node, selections: Selections) -> Features:
    """Return the features of the section that `node` is in, and of its distance to the byline."""
    outer_names = "".join(a.names for a in node.iter_ancestors() if not a.contains(page.title))
    features: dict[str, float] = {
        "in_comments": bool(_COMMENT_NAME(outer_names)),
        "in_related": bool(_RELATED_NAME(outer_names)),
        "in_metadata": bool(_METADATA_NAME(node.join_names(4))),
        "in_site_header": any(
            a.tag == "header" and not a.contains(page.title) and a.index < page.title.index
            for a in node.iter_ancestors()
        ),
        "in_figure": any(a.tag in ("figure", "figcaption") for a in node.iter_ancestors(4)),
        "log_text_length": math.log1p(node.text_length) / 3,
    }
    if (date := selections.get("datePublished")) and date.candidate.node:
        features |= compute_proximity_features(node, date.candidate.node, "date")
    return features


def collect_named_meta(
    page: IndexedPage, name_pattern: re.Pattern[str]
) -> Iterator[ValueCandidate]:
    """Yield the content of each `<meta>` whose name's words match `name_pattern`."""
    keys = {
        (attribute, name): None
        for meta in page.document.select("//meta")
        for attribute in ("property", "name", "itemprop")
        if _is_plain_meta_name(name := meta.get(attribute, ""))
        and name_pattern.search(split_name(name))
    }
    for attribute, name in keys:
        source = Source(xpath=f'//meta[@{attribute}="{name}"]/@content', is_machine_readable=True)
        yield from (replace(c, key=name) for c in collect_source(page, "meta", source, {}))
