"""Choose the ordered list of sources that gives the most probable values across a cluster."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import eq

from msgspec.structs import replace

from clustering.runtime.items import read_source
from clustering.schemas.definitions import ScoredCandidate, ValueCandidate
from clustering.schemas.page import IndexedPage
from clustering.schemas.scoring import NO_VALUE, compute_value_key, compute_value_probabilities
from clustering.schemas.selectors import build_absolute_xpath, find_shared_classes, propose_xpaths
from clustering.wrappers.item_mapping import Attribute, Source
from clustering.wrappers.model import to_spec

# More proposals find rarer markup, and each is evaluated on every sample page.
_PROPOSALS_PER_PAGE = 4
_MIN_PROPOSAL_PROBABILITY = 0.1
# The expected count of corrected pages that justifies another source. A lower one overfits.
_MIN_GAIN = 0.4
_MAX_SOURCE_COUNT = 6
_MAX_FALLBACK_COUNT = 2
_MIN_VISIBLE_AGREEMENT = 0.5
# Only breaks ties: a selector with several matches depends on their order.
_AMBIGUITY_COST = 0.02


@dataclass(frozen=True)
class _Column:
    source: Source
    origin: str
    keys: tuple[str, ...]  # the value key on each sample page
    cost: float


def vote_sources(
    attribute: Attribute,
    pages: Sequence[IndexedPage],
    scored: Sequence[Sequence[ScoredCandidate]],
    prefers_visible: bool = False,
) -> tuple[Source, ...]:
    """Return the sources for `attribute`, in order. `scored` has the candidates of each page."""
    probabilities = [compute_value_probabilities(candidates) for candidates in scored]
    if len(pages) == 1:
        best_key = max(probabilities[0], key=probabilities[0].__getitem__)
        matching = (c.candidate for c in scored[0] if compute_value_key(c.value) == best_key)
        readings = (_read_column(attribute, _locate_exactly(c), c.origin, pages) for c in matching)
        return next(((column.source,) for column in readings if column.keys == (best_key,)), ())
    columns = [
        _read_column(attribute, source, origin, pages)
        for source, origin in _propose_sources(
            scored, probabilities, find_shared_classes(pages)
        ).items()
    ]
    selected = _select_columns(columns, probabilities)
    if prefers_visible and selected:
        selected = _prepend_visible_column(selected, columns)
    return tuple(column.source for column in (*selected, *_find_fallbacks(selected, columns)))


def _prepend_visible_column(selected: list[_Column], columns: Sequence[_Column]) -> list[_Column]:
    """Return `selected` after the displayed column that agrees with it on most pages, if any."""
    expected_keys = _resolve_keys(selected, len(selected[0].keys))
    agreements = {
        column: sum(map(eq, column.keys, expected_keys)) - column.cost
        for column in columns
        if column.origin == "text"
    }
    best = max(agreements, key=agreements.__getitem__, default=None)
    if best is None or agreements[best] < _MIN_VISIBLE_AGREEMENT * len(expected_keys):
        return selected
    return list(dict.fromkeys([best, *selected]))


def _locate_exactly(candidate: ValueCandidate) -> Source:
    if candidate.is_relative and candidate.node:
        xpath = build_absolute_xpath(candidate.node) + candidate.source.xpath
        return replace(candidate.source, xpath=xpath)
    return candidate.source


def generalize_candidate(
    candidate: ValueCandidate, shared_classes: Collection[str] = ()
) -> Iterator[Source]:
    """Yield the sources that may select the counterpart of `candidate` on other pages."""
    if candidate.is_relative and candidate.node:
        for xpath in propose_xpaths(candidate.node, shared_classes):
            yield replace(candidate.source, xpath=xpath + candidate.source.xpath)
    else:
        yield candidate.source


def _propose_sources(
    scored: Sequence[Sequence[ScoredCandidate]],
    probabilities: Sequence[Mapping[str, float]],
    shared_classes: Collection[str],
) -> dict[Source, str]:
    """Return the sources of each page's best candidates with their origins, the best first."""
    proposals: list[ScoredCandidate] = []
    for candidates, page_probabilities in zip(scored, probabilities, strict=True):
        proposals += [
            candidate
            for candidate in candidates
            if page_probabilities[compute_value_key(candidate.value)] >= _MIN_PROPOSAL_PROBABILITY
        ][:_PROPOSALS_PER_PAGE]
    return {
        source: proposal.candidate.origin
        for proposal in sorted(proposals, key=lambda proposal: -proposal.score)
        for source in generalize_candidate(proposal.candidate, shared_classes)
    }


def _read_column(
    attribute: Attribute, source: Source, origin: str, pages: Sequence[IndexedPage]
) -> _Column:
    documents = [page.document for page in pages]
    values = (read_source(to_spec(attribute), to_spec(source), document) for document in documents)
    keys = tuple(map(compute_value_key, values))
    is_selector = source.kind == "html" and not source.pattern
    is_ambiguous = is_selector and any(len(d.select(source.xpath)) > 1 for d in documents)
    is_positional = "][" not in source.xpath and "[1]" in source.xpath and not source.pattern
    return _Column(source, origin, keys, _AMBIGUITY_COST * (is_ambiguous + is_positional))


def _resolve_keys(columns: Sequence[_Column], page_count: int) -> list[str]:
    """Return each page's value key from the first of `columns` that has one."""
    return [
        next(filter(None, (column.keys[index] for column in columns)), NO_VALUE)
        for index in range(page_count)
    ]


def _select_columns(
    columns: Sequence[_Column], probabilities: Sequence[Mapping[str, float]]
) -> list[_Column]:
    """Greedily insert the column that most raises the expected number of correct pages."""

    def compute_objective(ordered: Sequence[_Column]) -> float:
        keys = _resolve_keys(ordered, len(probabilities))
        expected = sum(page.get(key, 0.0) for page, key in zip(probabilities, keys, strict=True))
        return expected - sum(_MIN_GAIN + column.cost for column in ordered)

    cheapest: dict[tuple[str, ...], _Column] = {}
    for column in sorted(columns, key=lambda column: column.cost):
        cheapest.setdefault(column.keys, column)
    selected: list[_Column] = []
    for _ in range(_MAX_SOURCE_COUNT):
        options = [
            [*selected[:position], column, *selected[position:]]
            for column in cheapest.values()
            for position in range(len(selected), -1, -1)
        ]
        best = max([selected, *options], key=compute_objective)
        if best is selected:
            break
        selected = best
    return selected


def _find_fallbacks(selected: Sequence[_Column], columns: Sequence[_Column]) -> list[_Column]:
    """Return columns of other origins that never contradict `selected`, for unsampled markup."""
    if not selected:
        return []
    expected_keys = _resolve_keys(selected, len(selected[0].keys))
    used_origins = {column.origin for column in selected}
    fallbacks: dict[str, _Column] = {}
    for column in sorted(columns, key=lambda column: column.cost):
        pairs = [pair for pair in zip(column.keys, expected_keys, strict=True) if pair[0]]
        is_consistent = len(pairs) > 1 and all(key == expected for key, expected in pairs)
        if is_consistent and column.origin not in used_origins:
            fallbacks.setdefault(column.origin, column)
    return list(fallbacks.values())[:_MAX_FALLBACK_COUNT]
