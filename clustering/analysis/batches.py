"""`PageSource` jobs of the estimators. They are apart, so that a worker imports no scikit-learn."""

from clustering.dom.parser import parse_page, repair_tree
from clustering.errors import PageError
from clustering.features import extract_features
from clustering.pages import Page
from clustering.settings import Basis
from clustering.wrappers.candidates import Candidates


def extract_records(pages: list[Page], basis: Basis | None) -> list[bytes | PageError]:
    """Return the feature record of each of `pages`, or the error that parsing it raised."""
    results: list[bytes | PageError] = []
    for page in pages:
        try:
            results.append(extract_features(repair_tree(parse_page(page)), basis))
        except PageError as error:
            results.append(error)
    return results


def classify_batch(pages: list[Page], candidates: Candidates) -> list[str | None]:
    """Return the cluster of the one of `candidates` that recognizes each of `pages`, or None."""
    clusters: list[str | None] = []
    for page in pages:
        try:
            candidate = candidates.classify(page)
        except PageError:
            candidate = None
        clusters.append(candidate.cluster if candidate else None)
    return clusters
