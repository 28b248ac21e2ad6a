"""Fit the weights: a logistic model with fixed signs and a loss that tolerates wrong labels."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from clustering.arrays import Floats
from clustering.models.loader import LinearModel
from clustering.templates.merge_classifier import NEGATIVE_TERMS
from evaluation.training.merges.pairs import LabeledPairs

# The loss is (1 - p**q) / q: cross-entropy as q nears 0, and the expected error at 1. It is
# bounded, so pairs that no weights can tell apart, as after removing all classes, count little.
_LOSS_EXPONENT = 0.4
_WEIGHT_PENALTY = 0.25
_DECIMAL_COUNT = 2


def fit_model(pairs: Sequence[LabeledPairs]) -> LinearModel:
    """Return the model with the lowest cost-weighted loss on `pairs`."""
    names = list(pairs[0].terms)
    signs = np.array([-1 if name in NEGATIVE_TERMS else 1 for name in names] + [1])
    costs = np.concatenate([part.costs for part in pairs])
    labels = 2 * np.concatenate([part.is_different for part in pairs]) - 1
    columns = [np.concatenate([part.terms[name] for part in pairs]) for name in names]
    margins = np.column_stack([*columns, np.ones(len(costs))]) * signs * labels[:, None]

    def compute_loss(parameters: Floats) -> tuple[float, Floats]:
        log_probabilities = -np.logaddexp(0, -margins @ parameters)
        powers = np.exp(_LOSS_EXPONENT * log_probabilities)
        weights = np.append(parameters[:-1], 0)  # the bias has no penalty
        loss = costs @ (1 - powers) / _LOSS_EXPONENT + _WEIGHT_PENALTY * weights @ weights / 2
        slopes = costs * powers * np.expm1(log_probabilities)
        return loss, slopes @ margins + _WEIGHT_PENALTY * weights

    bounds = [(0, None)] * len(names) + [(None, None)]
    result = minimize(compute_loss, np.zeros(len(signs)), jac=True, bounds=bounds)
    *weights, bias = (result.x * signs).round(_DECIMAL_COUNT).tolist()
    return LinearModel(dict(zip(names, weights, strict=True)), bias)
