"""The parameters of clustering. Stores serialize these classes by attribute name."""

from dataclasses import dataclass
from typing import Literal

Weight = Literal["bool", "cnt", "freq", "tfidf"]


@dataclass(frozen=True)
class Basis:
    """The 2002 paper's features: a node's path of `k` ancestors with its subtree of height `l`."""

    k: int | None = 2  # None is the paper's infinity
    l: int = 0
    attr: bool = False


@dataclass(frozen=True)
class Settings:
    basis: Basis | None = None  # None: rooted paths of tags and classes
    weight: Weight = "tfidf"  # of a basis's features
    min_size: int = 3  # the paper's epsilon
    detail: int = 0  # above 0 for finer clusters, below for coarser
