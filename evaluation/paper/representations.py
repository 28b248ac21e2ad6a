"""The parameters of an experiment: features, weight, distance and linkage."""

from dataclasses import dataclass
from itertools import product
from typing import Literal, get_args

from clustering.settings import Basis, Weight

Distance = Literal["cosine", "euclidean"]
Linkage = Literal["average", "single", "complete"]


@dataclass(frozen=True)
class Metric:
    """The paper names neither a distance nor a linkage."""

    distance: Distance = "cosine"
    linkage: Linkage = "average"

    def __str__(self) -> str:
        return f"{self.distance} distance with {self.linkage} linkage"


@dataclass(frozen=True)
class Representation:
    basis: Basis
    weight: Weight

    @property
    def k(self) -> int | str:
        return "inf" if self.basis.k is None else self.basis.k


@dataclass(frozen=True)
class PublishedResult:
    wscore: float
    dimensions: int


# The paper's Table 1, measured on List.Ru with an epsilon of 3.
TABLE_1 = {
    Representation(Basis(0, 0), "bool"): PublishedResult(0.0, 22),
    Representation(Basis(1, 0), "bool"): PublishedResult(0.078, 52),
    Representation(Basis(0, 1), "bool"): PublishedResult(0.893, 261),
    Representation(Basis(0, 0), "cnt"): PublishedResult(0.933, 22),
    Representation(Basis(0, 0), "tfidf"): PublishedResult(0.945, 22),
    Representation(Basis(2, 0), "tfidf"): PublishedResult(0.959, 66),
    Representation(Basis(2, 0, attr=True), "tfidf"): PublishedResult(0.957, 106),
    Representation(Basis(None, 0, attr=True), "tfidf"): PublishedResult(0.904, 209),
}

PATH_LENGTHS = (0, 1, 2, 3, None)
SUBTREE_HEIGHTS = (0, 1, 2)
WEIGHTS: tuple[Weight, ...] = get_args(Weight)


def build_grid(
    ks: tuple[int | None, ...] | None = None,
    ls: tuple[int, ...] | None = None,
    attrs: tuple[bool, ...] | None = None,
    weights: tuple[Weight, ...] | None = None,
) -> list[Representation]:
    """Return every combination of the given values. An omitted axis takes its default range."""
    axes = product(
        ks or PATH_LENGTHS, ls or SUBTREE_HEIGHTS, attrs or (False, True), weights or WEIGHTS
    )
    return [Representation(Basis(k, l, attr), weight) for k, l, attr, weight in axes]
