"""The types that define a standard item: how it is detected, and how each attribute is found."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from clustering.schemas.page import IndexedPage, Node
from clustering.wrappers.item_mapping import Attribute, Source, ValueType
from clustering.wrappers.model import Wrapper

Features = Mapping[str, float]
Origin = Literal["text", "attribute", "microdata", "meta", "json_ld", "script", "url"]


@dataclass(frozen=True, eq=False)
class ValueCandidate:
    """A possible value of one attribute on one page."""

    origin: Origin
    match: Any  # the element, string or JSON scalar that `source` selects
    source: Source
    features: Features = field(default_factory=dict)
    node: Node | None = None  # its position on the page
    is_relative: bool = False  # `source.xpath` is a suffix for a path to `node`
    key: str = ""  # its label, or the words of its attribute name or script key


@dataclass(frozen=True)
class ScoredCandidate:
    candidate: ValueCandidate
    value: Any
    score: float  # log odds against the page having no value


Selections = Mapping[str, ScoredCandidate]  # one page's selected candidates, by attribute name


@dataclass(frozen=True)
class ItemSample:
    """Sample pages of one cluster, or one lone page, with the attributes mapped so far."""

    pages: Sequence[IndexedPage]
    selections: Sequence[Selections]  # aligned with `pages`
    attributes: Mapping[str, Attribute]
    wrapper: Wrapper | None = None  # None for a lone page


@dataclass(frozen=True)
class ScoredAttribute:
    """An attribute whose candidates are scored by a fitted model, and voted on by the cluster."""

    name: str
    type: ValueType
    collect_candidates: Callable[[IndexedPage, Selections], Iterable[ValueCandidate]]
    is_core: bool = False  # the summary reports it when no source is found
    required: bool = False
    is_always_present: bool = False  # the best candidate is used however low its score is
    prefers_visible: bool = False  # a displayed value precedes markup that usually repeats it
    constant_penalty: float = 0.0  # log odds lost by a value that every page of a cluster has


@dataclass(frozen=True)
class DerivedAttribute:
    """An attribute whose sources are proposed in order. Those without a value are discarded."""

    name: str
    type: ValueType
    propose_sources: Callable[[ItemSample], Iterable[Source]]
    is_core: bool = False
    required: bool = False


@dataclass(frozen=True)
class ItemType:
    """A standard item type. Its `attributes` are mapped, and written, in order."""

    name: str
    schema_types: tuple[str, ...]  # schema.org types that declare a page to be of this type
    name_pattern: re.Pattern[str]  # matches words of its URLs and class names: " product "
    label_pattern: re.Pattern[str]  # matches short lowercase texts that are typical of its pages
    attributes: tuple[ScoredAttribute | DerivedAttribute, ...]
    base_type: str = ""  # detection scores it as this type, or layout family, plus its own evidence
    compute_features: Callable[[IndexedPage], Features] = lambda _: {}  # more, for its detection
