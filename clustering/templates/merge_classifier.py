"""Estimate the log-odds that two groups of pages come from different templates.

The weights are in `models/merge_classifier.json`. `python -m evaluation.judge` fits them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustering.arrays import Floats
from clustering.features.markers import CHANNELS
from clustering.models.loader import LinearModel, load_model
from clustering.templates.group_statistics import GroupStatistics
from clustering.templates.merge_features import MergeFeatures

MODEL_NAME = "merge_classifier"
# The terms that count against two templates. The fit keeps the sign of every weight.
NEGATIVE_TERMS = frozenset(("optional_block", "missing_markers", "translation", "is_proposed"))

_PAIRED_CHANNELS = [CHANNELS.index("url"), CHANNELS.index("body")]  # titles differ by subject

# Each step of `detail` multiplies the positive terms by one of these, and divides the negative.
_FINER_FACTOR = 2.0
_COARSER_FACTOR = 0.8
_MIN_FINER_SIZE = 4  # pages; a higher `detail` does not split off smaller branches

# Above this sum of distance and misses, structure alone shows that two groups differ.
_MIN_CERTAIN_DIFFERENCE = 1.2
_PRIOR_RELIABILITY = 0.5
_PRIOR_PAGE_COUNT = 5


@dataclass(frozen=True)
class MergeClassifier:
    """Classifies pairs of groups of one application."""

    model: LinearModel
    reliability: Floats  # for each marker channel: how well it separates templates on this site
    classlessness: float  # 1 if no step has a class, which makes structure less informative
    detail: int

    @classmethod
    def calibrate(
        cls, leaves: GroupStatistics, merges: MergeFeatures, classlessness: float, detail: int
    ) -> Self:
        """Return a classifier with channel reliability measured on clearly different `merges`.

        A channel whose markers are the same on all `leaves` has none.
        """
        varying_channels = leaves.marker_channels[leaves.marker_totals < leaves.sizes.sum()]
        prior = _PRIOR_RELIABILITY * np.isin(np.arange(len(CHANNELS)), varying_channels)
        difference = merges.distance + merges.min_miss + merges.max_miss / 2
        weights = merges.min_size * (difference > _MIN_CERTAIN_DIFFERENCE)
        agreement = weights @ merges.separation + prior * _PRIOR_PAGE_COUNT
        return cls(
            model=load_model(MODEL_NAME),
            reliability=agreement / (weights.sum() + _PRIOR_PAGE_COUNT),
            classlessness=classlessness,
            detail=detail,
        )

    def compute_terms(self, features: MergeFeatures) -> dict[str, Floats]:
        """Return the model's inputs for `features`, by name.

        A marker that separates two groups amplifies their other differences. Without one, a miss
        in one direction indicates an optional block. The presence or absence of a marker counts in
        proportion to its channel's reliability.
        """
        marker_strength = features.separation.max(axis=1) ** 2
        # A marker on one side only indicates a section, and one on each side a template.
        marker_pairs = features.own_markers.min(axis=2) ** 2 * self.reliability
        page_type = features.page_types.max(axis=1) ** 2
        return {
            "distance": features.distance,
            "max_miss": features.max_miss,
            "tag_miss": np.sqrt(features.tag_miss.clip(0)),
            "core_miss": features.core_miss,
            "layout_shift": features.layout_shift,
            "marker_and_distance": marker_strength * features.distance,
            "marker_and_gap": marker_strength * features.centroid_gap,
            "marker_and_shift": marker_strength * features.layout_shift,
            "marker_and_classless": marker_strength * self.classlessness,
            "marker_pair": marker_pairs[:, _PAIRED_CHANNELS].max(axis=1),
            "page_type": page_type,
            "page_type_and_miss": page_type * features.max_miss,
            "page_types_and_fields": (features.page_types.min(1) * features.fields.min(1)) ** 2,
            "page_types_and_gap": features.page_types.min(axis=1) ** 2 * features.centroid_gap,
            "optional_block": (1 - marker_strength) * (features.max_miss - features.min_miss),
            "missing_markers": (1 - features.own_markers.max(axis=2)) @ self.reliability,
            "translation": features.languages.max(axis=1) ** 2,
            # The best of many candidate splits differs by chance alone.
            "is_proposed": np.full(len(page_type), float(features.is_proposed)),
        }

    def compute_log_odds(self, features: MergeFeatures) -> Floats:
        """Return for each pair in `features` the log-odds that its groups are two templates."""
        terms = self.compute_terms(features)
        products = np.array([weight * terms[name] for name, weight in self.model.weights.items()])
        factor: Floats | float = _COARSER_FACTOR**-self.detail
        if self.detail > 0:
            factor = np.where(features.min_size >= _MIN_FINER_SIZE, _FINER_FACTOR**self.detail, 1)
        total: Floats = np.where(products > 0, products * factor, products / factor).sum(axis=0)
        return total + self.model.bias
