"""Find a site's templates: the maximal good clusters of its pages."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clustering.arrays import Indices, split_by_group
from clustering.decisions import Decision
from clustering.features import split_record
from clustering.features.basis import build_basis_matrix
from clustering.features.matrices import build_site_matrices
from clustering.features.vectors import build_path_features, weight_by_rarity
from clustering.hierarchy import normalize_rows
from clustering.pages import PageSource
from clustering.results import Branch, Templates
from clustering.settings import Settings
from clustering.templates.descriptions.summary import Selection, TypeDetector, describe_clusters
from clustering.templates.grouping import group_pages
from clustering.templates.ids import ClusterHistory, assign_ids
from clustering.templates.overrides import apply_overrides
from clustering.templates.sampling import draw_sample
from clustering.templates.site_index import SiteIndex
from clustering.templates.wrapper_check import WrapperCheck, check_groups

_DEFAULT_SETTINGS = Settings()


def find_templates(
    pages: PageSource,
    features: Sequence[bytes],
    settings: Settings = _DEFAULT_SETTINGS,
    *,
    check: WrapperCheck | None = None,
    detect_types: TypeDetector | None = None,
    decisions: Sequence[Decision] = (),
    history: ClusterHistory | None = None,
) -> Templates:
    """Return the clusters of `pages`, given one record in `features` for each, in linear time.

    `check` is the wrapper test, `detect_types` informs the names, `decisions` holds the user's
    merges and splits, and `history` lets clusters keep their ids. The result does not depend on
    the order of the pages.
    """
    if not len(features):
        return Templates((), (), (Branch(None, 0, 0.0),))
    min_size = settings.min_size
    site, group_of = _group_by_structure(pages.urls, features, settings)
    groups = [
        site.sort_by_typicality(group)
        for group in split_by_group(group_of, int(group_of.max()) + 1)
        if len(group) >= min_size
    ]
    if check:
        groups = [part for parts in check_groups(site, groups, check, min_size) for part in parts]
    history = history or ClusterHistory()
    clusters, unapplied = apply_overrides(site, groups, decisions, history, min_size)
    clusters.sort(key=lambda cluster: (-len(cluster.pages), site.rank[cluster.pages].min()))
    ids = assign_ids(clusters, site.urls, history)
    selection = Selection(clusters, ids, group_of, min_size, bool(check), detect_types)
    return replace(describe_clusters(pages, site, selection), unapplied_decisions=unapplied)


def _group_by_structure(
    urls: Sequence[str], features: Sequence[bytes], settings: Settings
) -> tuple[SiteIndex, Indices]:
    """Return the site's index, and each page's group before the wrapper check."""
    sample = draw_sample(features, urls)
    basis_matrix = None
    if settings.basis:
        basis_records = (split_record(record)[1] for record in sample.records)
        basis_matrix = build_basis_matrix(basis_records, settings.weight)
    matrices = build_site_matrices(sample.drain_records(), [urls[page] for page in sample.pages])
    path_features = build_path_features(matrices.paths)[0]
    group_of = group_pages(matrices, path_features, basis_matrix, settings.detail)[sample.row_of]
    rows = sample.row_of.tolist()
    rank = np.argsort(sorted(range(len(urls)), key=lambda page: (urls[page], rows[page])))
    vectors = normalize_rows(weight_by_rarity(path_features))
    return SiteIndex(urls, matrices, vectors, sample.row_of, rank), group_of
