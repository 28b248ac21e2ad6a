"""Collect the candidates for an article's publication date, and propose its modification date."""

import re
from collections.abc import Iterator

from clustering.runtime.items import get_match_text
from clustering.schemas.candidates import (
    add_features,
    build_attribute_candidate,
    build_json_ld_source,
    build_meta_source,
    build_text_candidate,
    collect_json_ld,
    collect_script_values,
    collect_source,
)
from clustering.schemas.definitions import Features, ItemSample, Selections, ValueCandidate
from clustering.schemas.page import IndexedPage, Node, split_name
from clustering.schemas.sections import locate_section
from clustering.schemas.types.article.context import (
    PAGE_SCHEMA_TYPES,
    collect_named_meta,
    compute_context_features,
)
from clustering.values.detection import contains_date, contains_full_date
from clustering.wrappers.item_mapping import Source

_MAX_DATELINE_LENGTH = 160
_MAX_LABEL_LENGTH = 25
_MAX_NODE_COUNT = 20
_DATE_ATTRIBUTES = ("datetime", "content", "title", "data-date", "data-published")
_URL_DATE = Source(
    "url", pattern=r"/((?:19|20)\d\d[/-]\d\d?[/-]\d\d?)(?!\d)", is_machine_readable=True
)
_DATE_KEY = re.compile(r" (?:date|time|pubdate|published|publish|created|issued|timestamp) ")
_SCRIPT_DATE_KEY = re.compile(r" (?:pub\w* (?:date|time|at)|date published|pubdate) ")
_PUBLISHED_WORD = re.compile(
    r"publi|pub ?date|posted|created|issued|veröffentlicht|erstellt|опублик"
    r"|发[布表]|公開|입력|yayın",
    re.IGNORECASE,
).search
_MODIFIED_WORD = re.compile(
    r"updat|modif|edited|revis|expir|aktualis|geändert|mis à jour|actuali|atualiz|aggiorn|oppdat"
    r"|обновл|更新|수정|güncel",
    re.IGNORECASE,
).search


def collect_date_candidates(page: IndexedPage, selections: Selections) -> Iterator[ValueCandidate]:
    """Yield the declared dates, the date in the URL, and the dates nearest the headline."""
    yield from collect_json_ld(page, PAGE_SCHEMA_TYPES, ["datePublished"], is_published=True)
    yield from collect_json_ld(page, PAGE_SCHEMA_TYPES, ["dateCreated"])
    yield from collect_json_ld(page, PAGE_SCHEMA_TYPES, ["dateModified"], is_modified=True)
    yield from collect_source(page, "url", _URL_DATE, {})
    keyed = (*collect_named_meta(page, _DATE_KEY), *collect_script_values(page, _SCRIPT_DATE_KEY))
    for candidate in keyed:
        if contains_full_date(get_match_text(candidate.match)[:_MAX_DATELINE_LENGTH]):
            yield add_features(candidate, _compute_label_features(split_name(candidate.key)))
    for rank, (node, attribute_name) in enumerate(_find_date_nodes(page)):
        features = {
            "is_nearest_to_title": not rank,
            "is_time_element": node.tag == "time",
            "has_date_class": bool(_DATE_KEY.search(node.join_names(2))),
            **_compute_label_features(_get_label(page, node)),
            **compute_context_features(page, node, selections),
        }
        if attribute_name:
            yield build_attribute_candidate(page, node, attribute_name, features)
        else:
            yield build_text_candidate(page, node, features)


def _compute_label_features(label: str) -> Features:
    is_published = bool(_PUBLISHED_WORD(label))
    return {
        "is_published": is_published,
        "is_modified": not is_published and bool(_MODIFIED_WORD(label)),
    }


def _get_label(page: IndexedPage, node: Node) -> str:
    """Return the class names of `node` and the words just before its date."""
    previous_text = page.get_preceding_text(node)
    own_text = page.get_text(node)[:_MAX_LABEL_LENGTH]
    is_label = len(previous_text) <= _MAX_LABEL_LENGTH and not contains_date(previous_text)
    return f"{node.names} {previous_text if is_label else ''} {own_text}"


def _find_date_nodes(page: IndexedPage) -> list[tuple[Node, str]]:
    """Return the dated elements nearest the title, each with its date's attribute name, if any."""
    dates: dict[Node, str] = {}
    for run in page.runs:
        if len(run.text) <= _MAX_DATELINE_LENGTH and contains_date(run.text):
            for node in run.parent.iter_ancestors(2):
                if node.text_length <= _MAX_DATELINE_LENGTH and contains_full_date(
                    page.get_text(node)
                ):
                    dates[node] = ""
                    break
    for node in (
        *(n for n in page.nodes if n.tag in ("time", "abbr")),
        *page.find_nodes(_DATE_KEY),
    ):
        names = (
            n
            for n in _DATE_ATTRIBUTES
            if contains_full_date(node.element.get(n, "")[:_MAX_DATELINE_LENGTH])
        )
        if node.tag != "meta" and (name := next(names, None)):
            dates[node] = name
    nearest = sorted(dates, key=lambda node: (abs(node.start - page.title.end), node.index))
    return [(node, dates[node]) for node in nearest[:_MAX_NODE_COUNT]]


def propose_modification_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the declared modification dates, and then a displayed one."""
    yield build_json_ld_source(PAGE_SCHEMA_TYPES, "dateModified")
    yield from map(build_meta_source, ("article:modified_time", "og:updated_time"))
    yield Source(xpath='//meta[@itemprop="dateModified"]/@content', is_machine_readable=True)
    for xpath in locate_section(sample, _find_modification_date):
        yield Source(xpath=f"{xpath}/@datetime", is_machine_readable=True)
        yield Source(xpath=xpath)


def _find_modification_date(page: IndexedPage) -> Node | None:
    for node, _ in _find_date_nodes(page)[:3]:
        is_modified = _compute_label_features(_get_label(page, node))["is_modified"]
        if is_modified and not page.find_card(node):
            return node
    return None
