"""Parse an attribute's candidates, complete their features and score them with a fitted model."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, starmap
from typing import Any

from clustering.models.loader import LinearModel, load_json
from clustering.runtime.items import get_match_text, parse_match
from clustering.schemas.definitions import ScoredAttribute, ScoredCandidate, ValueCandidate
from clustering.schemas.page import IndexedPage
from clustering.values.formats import infer_format, select_format_keys
from clustering.wrappers.item_mapping import Attribute, ValueType
from clustering.wrappers.model import to_spec

NO_VALUE = ""  # the key of the outcome that a page has no value
_FORMATTED_TYPES = frozenset(
    {"integer", "number", "date", "price", "currency", "date_range", "salary", "area"}
)
_MARKUP_ORIGINS = frozenset({"json_ld", "microdata", "meta"})
# Makes the outcome of no value negligible for an attribute that every page has.
_PRESENCE_BONUS = 6.0
_MAX_FORMAT_TEXTS = 200
# With fewer distinct pages, a value on all of them may be a coincidence.
_MIN_CLUSTER_PAGES = 4
# The log odds gained by a value that differs between the pages of a cluster, as item data does.
_VARIATION_BONUS = 1.5
_MIN_CONFIRMED_FRACTION = 0.6
_LOCATION_DEPTH = 2
_CONSTANT_FRACTION = 0.9


@cache
def load_item_model(name: str, key: str) -> LinearModel:
    """Return the model under `key` in `name`.json. A feature without a weight counts as 0."""
    data = load_json(name)[key]
    return LinearModel(Counter(data["weights"]), data["bias"])


def compute_value_key(value: Any) -> str:
    """Return the form in which values are compared: without case or punctuation.

    >>> compute_value_key("Caran d'Ache") == compute_value_key("CARAN D’ACHE")
    True
    """
    if value is None:
        return NO_VALUE
    if isinstance(value, list):  # authors are compared by the first name
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name") or value.get("raw")
    text = str(value)
    if date := re.match(r"\d{4}-\d\d-\d\d(?=T|$)", text):
        return date[0]
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", text).casefold()) or text


def infer_value_format(
    value_type: ValueType, texts: Iterable[str], page: IndexedPage
) -> dict[str, Any]:
    """Return the number and date format of `texts`, from pages in the language of `page`."""
    if value_type not in _FORMATTED_TYPES:
        return {}
    document = page.document
    value_format = infer_format(islice(texts, _MAX_FORMAT_TEXTS), document.language, document.url)
    return select_format_keys(value_format, is_date=value_type in ("date", "date_range"))


def build_attribute(
    definition: ScoredAttribute, page: IndexedPage, candidates: Sequence[ValueCandidate]
) -> Attribute:
    """Return the attribute for `definition`, with the format of `candidates` and no sources."""
    visible = (c for c in candidates if not c.source.is_machine_readable)
    texts = (get_match_text(c.match, c.source.pattern) for c in visible)
    value_format = infer_value_format(definition.type, texts, page)
    return Attribute(definition.name, definition.type, (), definition.required, value_format)


def parse_candidates(
    attribute: Attribute, page: IndexedPage, candidates: Sequence[ValueCandidate]
) -> list[tuple[ValueCandidate, Any]]:
    """Return each of `candidates` that has a value, with that value and its agreement features."""
    parsed = [
        (candidate, value, compute_value_key(value))
        for candidate in candidates
        if (
            value := parse_match(
                candidate.match, to_spec(attribute), to_spec(candidate.source), page.document
            )
        )
    ]
    origins: dict[str, dict[str, set[object]]] = defaultdict(lambda: defaultdict(set))
    for candidate, _, key in parsed:
        origins[key][candidate.origin].add(
            candidate.node.end if candidate.node else candidate.source
        )
    page_origins = {candidate.origin for candidate, _, _ in parsed}
    results = []
    for candidate, value, key in parsed:
        missing_origins = page_origins - origins[key].keys()
        is_declared = not _MARKUP_ORIGINS.isdisjoint(origins[key])
        features = {
            **candidate.features,
            **{f"agrees_with_{name}": 1.0 for name in origins[key] if name != candidate.origin},
            f"from_{candidate.origin}": 1.0,
            "conflicts_with_markup": not is_declared and bool(_MARKUP_ORIGINS & missing_origins),
            "conflicts_with_text": "text" in missing_origins,
            "log_repeat_count": math.log(len(origins[key][candidate.origin])),
        }
        results.append((replace(candidate, features=features), value))
    return results


def score_candidates(
    model: LinearModel,
    parsed: Sequence[Sequence[tuple[ValueCandidate, Any]]],
    definition: ScoredAttribute,
    page_count: int,
) -> list[list[ScoredCandidate]]:
    """Return each page's scored candidates, best first. `page_count` counts distinct titles."""
    is_cluster = page_count >= _MIN_CLUSTER_PAGES
    constant_keys = _find_constant_keys(parsed) if is_cluster else set()

    def score_candidate(candidate: ValueCandidate, value: Any) -> ScoredCandidate:
        score = model.compute_score(candidate.features)
        score += _PRESENCE_BONUS * definition.is_always_present
        if is_cluster and definition.constant_penalty:
            is_constant = _get_occurrence_key(candidate, value) in constant_keys
            score += -definition.constant_penalty if is_constant else _VARIATION_BONUS
        return ScoredCandidate(candidate, value, score)

    scored = [_sort_by_score(score_candidate(*pair) for pair in page) for page in parsed]
    return _prefer_displayed_values(model, scored) if is_cluster else scored


def _sort_by_score(candidates: Iterable[ScoredCandidate]) -> list[ScoredCandidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _prefer_displayed_values(
    model: LinearModel, scored: list[list[ScoredCandidate]]
) -> list[list[ScoredCandidate]]:
    """Let the displayed value win each conflict, if markup confirms it on most other pages.

    Markup can be stale, or describe another variant than the one that the page displays.
    """
    displayed = [_sort_by_score(_score_without_markup(model, page)) for page in scored]
    agreements = {
        index: compute_value_key(texts[0].value) == compute_value_key(page[0].value)
        for index, (page, texts) in enumerate(zip(scored, displayed, strict=True))
        if texts and texts[0].score > 0
    }
    if sum(agreements.values()) < _MIN_CONFIRMED_FRACTION * len(scored):
        return scored
    return [
        page if agreements.get(index, True) else displayed[index]
        for index, page in enumerate(scored)
    ]


def _score_without_markup(
    model: LinearModel, page: Iterable[ScoredCandidate]
) -> Iterator[ScoredCandidate]:
    for scored in page:
        if scored.candidate.origin == "text":
            features = scored.candidate.features
            names = [name for name in features if name.startswith(("agrees_", "conflicts_"))]
            markup_score = sum(model.weights[name] * features[name] for name in names)
            yield replace(scored, score=scored.score - markup_score)


def _get_occurrence_key(candidate: ValueCandidate, value: Any) -> Hashable:
    """Return a key for `value` at its location. A sidebar may repeat one page's own price."""
    location = candidate.node.join_names(_LOCATION_DEPTH) if candidate.node else candidate.source
    return compute_value_key(value), location


def _find_constant_keys(parsed: Sequence[Sequence[tuple[ValueCandidate, Any]]]) -> set[Hashable]:
    counts = Counter(key for page in parsed for key in set(starmap(_get_occurrence_key, page)))
    return {key for key, count in counts.items() if count >= _CONSTANT_FRACTION * len(parsed)}


def compute_value_probabilities(candidates: Sequence[ScoredCandidate]) -> Mapping[str, float]:
    """Return the probability of each value key, and of `NO_VALUE`, from its best candidate."""
    max_score = max([0.0, *(candidate.score for candidate in candidates)])
    weights: dict[str, float] = defaultdict(float, {NO_VALUE: math.exp(-max_score)})
    for candidate in candidates:
        key = compute_value_key(candidate.value)
        weights[key] = max(weights[key], math.exp(candidate.score - max_score))
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}
