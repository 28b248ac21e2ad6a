"""Score representations of a site's labelled pages, as the paper's Table 1 does."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from scipy import sparse

from clustering.dom.parser import parse_page, repair_tree
from clustering.features.basis import build_basis_matrix, extract_bases
from clustering.pages import Page, PageSource
from clustering.settings import Basis, Weight
from evaluation.paper.linkage import build_dendrogram
from evaluation.paper.measures import Scores, score_hierarchy
from evaluation.paper.representations import Metric, Representation

# A record (one page under one basis) takes a few kilobytes. A lower limit means more parses.
_MAX_RECORD_COUNT = 200_000


@dataclass(frozen=True)
class TrialResult:
    scores: Scores
    dimensions: int
    is_exact: bool  # whether the hierarchy is exactly that of the linkage


@dataclass(frozen=True)
class Trial:
    records: Sequence[bytes]
    weight: Weight
    classes: Sequence[str]
    metric: Metric
    epsilon: int

    def run(self) -> TrialResult:
        vectors = build_basis_matrix(self.records, self.weight)
        return score_vectors(vectors, self.classes, self.metric, self.epsilon)


TrialMapper: TypeAlias = Callable[
    [Callable[[Trial], TrialResult], Iterable[Trial]], Iterator[TrialResult]
]


def score_vectors(
    vectors: sparse.csr_array, classes: Sequence[str], metric: Metric, epsilon: int
) -> TrialResult:
    """Return the scores of the hierarchy of `vectors` against their `classes`."""
    tree = build_dendrogram(vectors, metric)
    return TrialResult(score_hierarchy(classes, tree, epsilon), vectors.shape[1], tree.is_exact)


def score_representations(
    pages: PageSource,
    labels: Mapping[int, str],
    representations: Sequence[Representation],
    metric: Metric,
    epsilon: int,
    map_trials: TrialMapper,
    start_step: Callable[[str], None],
) -> Iterator[tuple[Representation, TrialResult]]:
    """Yield each of `representations` with its result on the pages in `labels`, by basis.

    `map_trials` may distribute the trials over workers. `start_step` reports progress.
    """
    batches = pages.split_batches(labels)
    classes = [labels[index] for batch in batches for index in batch]
    bases = list(dict.fromkeys(representation.basis for representation in representations))
    bases_per_pass = max(_MAX_RECORD_COUNT // len(classes), 1)
    for start in range(0, len(bases), bases_per_pass):
        group = bases[start : start + bases_per_pass]
        start_step("Extracting features")
        extracted = pages.run(_extract_records, [(batch, group) for batch in batches])
        by_basis = zip(*(page for batch in extracted for page in batch), strict=True)
        records = dict(zip(group, by_basis, strict=True))
        start_step("Scoring")
        equivalents: dict[tuple[Basis, Weight], list[Representation]] = {}
        for representation in representations:
            if representation.basis in records:
                # A cosine ignores a vector's length, so counts and frequencies need one trial.
                is_count = representation.weight == "freq" and metric.distance == "cosine"
                equivalents.setdefault(
                    (representation.basis, "cnt" if is_count else representation.weight), []
                ).append(representation)
        trials = (
            Trial(records[basis], weight, classes, metric, epsilon) for basis, weight in equivalents
        )
        for equivalent, result in zip(
            equivalents.values(), map_trials(Trial.run, trials), strict=True
        ):
            yield from ((representation, result) for representation in equivalent)


def _extract_records(pages: list[Page], bases: list[Basis]) -> list[list[bytes]]:
    return [extract_bases(repair_tree(parse_page(page)), bases) for page in pages]
