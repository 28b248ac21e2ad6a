"""The training examples: the pairs of groups that clustering compares, labelled by template."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clustering.arrays import Floats, Indices, Mask, build_membership_matrix
from clustering.features.matrices import build_site_matrices
from clustering.features.vectors import build_path_features
from clustering.templates.exclusive_fields import compute_split_features, propose_splits
from clustering.templates.grouping import Application, find_applications
from clustering.templates.merge_features import MergeFeatures, compute_merge_features
from clustering.templates.selection import find_neighbor_pairs, merge_groups
from evaluation.metrics import MIN_TEMPLATE_SIZE
from evaluation.robustness import TRIALS, Clusters, Site, sample_site

_MIN_PAIR_AGREEMENT = 0.7  # of the page pairs across a merge must agree for it to get a label
_MAX_ARI_COST = 0.6  # so that no single merge determines the fit
_F1_COST_WEIGHT = 0.5
_MIN_COST = 0.001  # most merges join two single pages
_ORIGINAL_SITE_WEIGHT = 4  # relative to each trial's versions of the site
# Whole templates are seldom compared as such, and add examples that do not depend on the weights.
_TEMPLATE_PAIR_WEIGHT = 0.5

# The features of some pairs, each side's page count by template, and the weight of the pairs.
_Comparison = tuple[MergeFeatures, Floats, Floats, float]


@dataclass(frozen=True)
class LabeledPairs:
    terms: dict[str, Floats]
    is_different: Mask
    costs: Floats  # approximately the ARI and template F1 that a misclassification would lose


def iter_applications(site: Site) -> Iterator[tuple[Indices, Application]]:
    """Yield the page indices and the hierarchy of each application in `site`."""
    matrices = build_site_matrices([item.record for item in site], [item.page.url for item in site])
    path_features = build_path_features(matrices.paths)[0]
    for pages in find_applications(matrices.paths):
        if len(pages) > 1:
            yield pages, Application.from_pages(matrices, pages, path_features)


def collect_pairs(site: Site, trial_page_count: int) -> list[LabeledPairs]:
    """Return the pairs of `site`, and of each trial's versions of `trial_page_count` pages."""
    recorded: list[LabeledPairs] = []

    def record_pairs(version: Site) -> Clusters:
        for pages, application in iter_applications(version):
            recorded.extend(label_pairs(version, pages, application))
        return [None] * len(version)

    def drain_recorded(factor: float) -> Iterator[LabeledPairs]:
        while recorded:
            part = recorded.pop()
            yield replace(part, costs=part.costs * factor)

    record_pairs(site)
    pairs = list(drain_recorded(_ORIGINAL_SITE_WEIGHT))
    for trial in TRIALS.values():
        version_count = len(list(trial(sample_site(site, trial_page_count), record_pairs)))
        pairs += drain_recorded(1 / max(version_count, 1))
    return pairs


def label_pairs(site: Site, pages: Indices, application: Application) -> Iterator[LabeledPairs]:
    """Yield the pairs in `application` that the templates of its `pages` in `site` decide."""
    templates = sorted({item.template for item in site} - {""})
    if not templates or application.hierarchy.leaf_count == 1:
        return
    families = np.array([template.partition("/")[0] for template in templates])
    one_hot = np.array([[item.template == name for name in templates] for item in site], float)
    hierarchy, classifier = application.hierarchy, application.build_classifier()
    leaf_counts = build_membership_matrix(hierarchy.leaf_of, hierarchy.leaf_count) @ one_hot[pages]
    for features, left, right, weight in _iter_comparisons(application, leaf_counts):
        same_pairs = (left * right).sum(1)
        different_pairs = (left @ (families[:, None] != families) * right).sum(1)
        is_different = different_pairs > same_pairs
        costs = weight * _estimate_costs(left, right, is_different, one_hot.sum(0))
        min_pairs = _MIN_PAIR_AGREEMENT * left.sum(1) * right.sum(1)
        is_used = (np.maximum(same_pairs, different_pairs) > min_pairs) & (costs > _MIN_COST)
        terms = {name: term[is_used] for name, term in classifier.compute_terms(features).items()}
        yield LabeledPairs(terms, is_different[is_used], costs[is_used])


def _iter_comparisons(application: Application, leaf_counts: Floats) -> Iterator[_Comparison]:
    """Yield what each step of clustering compares with the current weights, and whole templates."""
    hierarchy, leaves = application.hierarchy, application.leaves
    first, second = (hierarchy.build_descendant_matrix() @ leaf_counts)[hierarchy.children.T]
    yield application.merges, first, second, 1
    classifier = application.build_classifier()
    node_of = application.select_nodes(classifier)
    template_of = np.where(leaf_counts.any(1), leaf_counts.argmax(1), -1)
    template_of = np.unique(template_of, return_inverse=True)[1]
    for group_of, weight in (node_of, 1), (template_of, _TEMPLATE_PAIR_WEIGHT):
        groups = leaves.sum_by_group(group_of)
        left, right = find_neighbor_pairs(groups)
        if len(left):
            counts = build_membership_matrix(group_of, len(groups.sizes)) @ leaf_counts
            # A group joins only one neighbor, so only its nearest is an example.
            left, index = np.unique(left, return_index=True)
            right = right[index]
            yield compute_merge_features(groups, left, right), counts[left], counts[right], weight
    if proposals := propose_splits(leaves, merge_groups(leaves, node_of, classifier)):
        sides = np.array([[leaf_counts[side].sum(0) for side in pair] for _, *pair in proposals])
        yield compute_split_features(leaves, proposals), sides[:, 0], sides[:, 1], 1


def _estimate_costs(left: Floats, right: Floats, is_different: Mask, sizes: Floats) -> Floats:
    """Return the cost of a wrong decision on each pair, for templates of `sizes` pages."""
    ari_costs = (2 * left.sum(1) * right.sum(1) / (sizes**2).sum()).clip(max=_MAX_ARI_COST)
    is_scored = sizes >= MIN_TEMPLATE_SIZE
    left_share, right_share = (side @ (is_scored / sizes) for side in (left, right))
    # A wrong merge loses the smaller side's template, and a wrong split some recall.
    lost_share = np.where(left.sum(1) < right.sum(1), left_share, right_share).clip(max=1)
    f1_costs = np.where(is_different, lost_share, np.minimum(left_share, right_share) / 2)
    costs: Floats = ari_costs + _F1_COST_WEIGHT * f1_costs / max(1, is_scored.sum())
    return costs
