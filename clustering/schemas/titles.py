"""Find the title of a page's item: a product's name, an article's headline, a thread's topic."""

import math
from collections.abc import Iterator

from clustering.runtime.items import get_match_text
from clustering.schemas.candidates import (
    add_features,
    build_text_candidate,
    collect_json_ld,
    collect_meta,
    collect_source,
)
from clustering.schemas.definitions import ValueCandidate
from clustering.schemas.page import IndexedPage
from clustering.wrappers.item_mapping import Source

DOCUMENT_TITLE = Source(xpath="//title", pattern=r"^(.+?)(?: [|–—-] (?!.* [|–—-] ).*)?$")
_MAX_CANDIDATE_COUNT = 12
_TYPICAL_TITLE_LENGTH = 40


def collect_title_candidates(
    page: IndexedPage, schema_types: tuple[str, ...], key_path: str = "name"
) -> Iterator[ValueCandidate]:
    """Yield headings, the JSON-LD value at `key_path`, `og:title` and `<title>`."""
    candidates = [
        *collect_json_ld(page, schema_types, [key_path]),
        *collect_meta(page, ["og:title"]),
        *collect_source(page, "meta", DOCUMENT_TITLE, {"is_document_title": True}),
    ]
    for node in page.title_nodes[:_MAX_CANDIDATE_COUNT]:
        features = {
            "is_page_title": node is page.title,
            "is_h1": node.tag == "h1",
            "is_named_title": " title " in node.names or " name " in node.names,
            "has_itemprop": node.element.get("itemprop") == key_path,
            "has_child_blocks": len(page.get_runs(node)) > 1,
        }
        candidates.append(build_text_candidate(page, node, features))
    for candidate in candidates:
        text = get_match_text(candidate.match, candidate.source.pattern)
        features = {
            "title_similarity": page.compute_title_similarity(text),
            "length_deviation": abs(math.log((len(text) + 1) / _TYPICAL_TITLE_LENGTH)),
        }
        yield add_features(candidate, features)
