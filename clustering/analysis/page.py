"""The analysis of one page as it is stored: one parse gives its features and tag counts."""

from dataclasses import dataclass

from clustering.dom.blocks import BLOCKS_VERSION, Counts, count_tags
from clustering.dom.parser import Element, get_page_title, repair_tree
from clustering.features import FEATURES_VERSION, extract_features
from clustering.settings import Basis

_MAX_TITLE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class PageAnalysis:
    made_with: str
    title: str
    features: bytes
    counts: Counts


def analyze_tree(root: Element, basis: Basis | None = None) -> PageAnalysis:
    """Return the analysis of the tree at `root`, which is repaired in place."""
    repair_tree(root)
    return PageAnalysis(
        get_analysis_version(basis),
        get_page_title(root)[:_MAX_TITLE_LENGTH],
        extract_features(root, basis),
        count_tags(root),
    )


def get_analysis_version(basis: Basis | None) -> str:
    """Return the version of the code and of `basis`. An analysis with another one is stale."""
    version = f"{FEATURES_VERSION}.{BLOCKS_VERSION}"
    return f"{version} k={basis.k} l={basis.l} attr={basis.attr:d}" if basis else version
