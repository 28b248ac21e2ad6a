"""A scikit-learn clusterer and transformer for HTML documents.

A document is HTML as `str` or `bytes`, a `Page`, or a response with `url` and `text`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from clustering.analysis.batches import classify_batch, extract_records
from clustering.analysis.result import group_pages_by_cluster
from clustering.arrays import Indices
from clustering.errors import PageError
from clustering.features.matrices import build_site_matrices
from clustering.features.vectors import RecordVectorizer
from clustering.hierarchy import normalize_rows
from clustering.pages import Argument, Page, Result
from clustering.parallel_pages import ParallelPageList
from clustering.results import Placement
from clustering.runtime.urls import get_site_name
from clustering.schemas.cluster_types import ClusterTypeDetector
from clustering.settings import Basis, Settings, Weight
from clustering.templates.pipeline import find_templates
from clustering.wrappers.candidates import Candidates, PageInput
from clustering.wrappers.validation import WrapperValidator

_EMPTY_PAGE = Page("", b"")


class _DocumentEstimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class TemplateClusterer(ClusterMixin, _DocumentEstimator):  # type: ignore[misc]
    """Find the templates of one site's pages, with no labels and no cluster count.

    It runs the method of `pagekin cluster`, in time linear in the pages, on `n_jobs` processes:
    None is this one, and -1 is every core. Fitting sets `labels_` (an index into `clusters_`, or
    -1), `clusters_`, `placements_` and `candidates_`.
    """

    def __init__(
        self,
        min_size: int = 3,
        detail: int = 0,
        basis: Basis | None = None,
        weight: Weight = "tfidf",
        n_jobs: int | None = None,
    ) -> None:
        self.min_size = min_size
        self.detail = detail
        self.basis = basis
        self.weight = weight
        self.n_jobs = n_jobs

    def fit(
        self, X: Iterable[PageInput], y: None = None, urls: Iterable[str] | None = None
    ) -> Self:
        """Cluster the documents `X`. Optional `urls` give URL patterns and better names."""
        settings, documents = self._validate_settings(), _convert_documents(X, urls)
        records: dict[int, bytes] = {}
        placements: dict[int, Placement] = {}
        for index, result in enumerate(self._map_batches(extract_records, documents, self.basis)):
            if isinstance(result, PageError):
                placements[index] = Placement(None, reason=str(result))
            else:
                records[index] = result
        order = sorted(records, key=lambda index: (documents[index].url, documents[index].body))
        pages = ParallelPageList((documents[index] for index in order), self.n_jobs)
        validator = WrapperValidator(pages)
        templates = find_templates(
            pages,
            [records[index] for index in order],
            settings,
            check=validator,
            detect_types=ClusterTypeDetector(pages),
        )
        wrappers = validator.build_wrappers(
            group_pages_by_cluster(pages.urls, templates.clusters, templates.placements)
        )
        placements |= zip(order, templates.placements, strict=True)
        self.clusters_ = templates.clusters
        self.placements_ = [placements[index] for index in range(len(documents))]
        self.candidates_ = Candidates.from_clusters(
            get_site_name(max(pages.urls, default="")), templates.clusters, wrappers
        )
        self.labels_ = self._get_labels(placement.cluster for placement in self.placements_)
        return self

    def predict(self, X: Iterable[PageInput]) -> Indices:
        """Return the label of the cluster whose wrapper recognizes each of `X`, or -1."""
        check_is_fitted(self)
        documents = _convert_documents(X, None, min_count=0)
        return self._get_labels(self._map_batches(classify_batch, documents, self.candidates_))

    def _map_batches(
        self,
        work: Callable[[list[Page], Argument], list[Result]],
        documents: Sequence[Page],
        argument: Argument,
    ) -> Iterator[Result]:
        """Return the result for each of `documents`, in order, from `work` on batches of them."""
        pages = ParallelPageList(documents, self.n_jobs)
        jobs = ((batch, argument) for batch in pages.split_batches(range(len(documents))))
        return chain.from_iterable(pages.run(work, jobs))

    def _get_labels(self, ids: Iterable[str | None]) -> Indices:
        label_by_id: dict[str | None, int] = {
            cluster.id: label for label, cluster in enumerate(self.clusters_)
        }
        return np.array([label_by_id.get(cluster_id, -1) for cluster_id in ids], np.intp)

    def _validate_settings(self) -> Settings:
        if not isinstance(self.min_size, Integral) or self.min_size < 1:
            raise ValueError(f"min_size must be an integer of at least 1, not {self.min_size!r}")
        if self.detail not in range(-3, 4):
            raise ValueError(f"detail must be an integer from -3 to 3, not {self.detail!r}")
        if not isinstance(self.basis, Basis | None):
            raise ValueError(f"basis must be a clustering.Basis or None, not {self.basis!r}")
        if self.weight not in get_args(Weight):
            raise ValueError(f"weight must be one of {get_args(Weight)}, not {self.weight!r}")
        if not isinstance(self.n_jobs, Integral | None) or self.n_jobs == 0:
            raise ValueError(f"n_jobs must be None or a nonzero integer, not {self.n_jobs!r}")
        return Settings(self.basis, self.weight, int(self.min_size), int(self.detail))


class PathVectorizer(TransformerMixin, _DocumentEstimator):  # type: ignore[misc]
    """Transforms documents into unit vectors: the weighted presence of their named paths.

    Fitting learns a site's class names, its rich text containers and the rarity of each path.
    The result is sparse unless `dense` is set, which `AgglomerativeClustering` needs.
    """

    def __init__(self, dense: bool = False) -> None:
        self.dense = dense

    def fit(self, X: Iterable[PageInput], y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[PageInput], y: object = None) -> Any:
        matrices = build_site_matrices(map(_extract_record, _convert_documents(X, None)), ())
        self.vectorizer_, vectors = RecordVectorizer.fit_transform(matrices)
        self.feature_names_ = self.vectorizer_.get_feature_names(matrices.paths)
        return self._format_output(vectors)

    def transform(self, X: Iterable[PageInput]) -> Any:
        check_is_fitted(self)
        return self._format_output(
            self.vectorizer_.transform(map(_extract_record, _convert_documents(X, None)), ())
        )

    def get_feature_names_out(self, input_features: object = None) -> Any:
        check_is_fitted(self)
        return np.array(self.feature_names_, object)

    def _format_output(self, vectors: sparse.csr_array) -> Any:
        rows = normalize_rows(vectors)
        rows.sort_indices()
        return rows.toarray() if self.dense else rows


def _extract_record(page: Page) -> bytes:
    """Return the record of `page`; an empty page's if it cannot be parsed, to keep rows aligned."""
    (result,) = extract_records([page], None)
    return _extract_record(_EMPTY_PAGE) if isinstance(result, PageError) else result


def _convert_documents(
    documents: Iterable[PageInput], urls: Iterable[str] | None, min_count: int = 1
) -> Sequence[Page]:
    is_table = getattr(documents, "ndim", 1) != 1 or isinstance(documents, Mapping)
    if is_table or isinstance(documents, str | bytes | Page):
        raise ValueError(f"expected a list of HTML documents, not one {type(documents).__name__}")
    pages = list(map(_convert_document, documents))
    if len(pages) < min_count:
        raise ValueError("expected at least one HTML document")
    if urls is None:
        return pages
    url_list = list(map(str, urls))
    if len(url_list) != len(pages):
        raise ValueError(f"expected {len(pages)} urls, one for each document, not {len(url_list)}")
    return [replace(page, url=url) for url, page in zip(url_list, pages, strict=True)]


def _convert_document(document: PageInput) -> Page:
    if isinstance(document, Page | str | bytes):
        return Page.from_document(document)
    if not hasattr(document, "url") or not hasattr(document, "text"):
        raise ValueError(f"expected HTML as str or bytes, not {type(document).__name__}")
    return Page.from_document(document.text, str(document.url))
