"""Fit a conditional logit model: a softmax over each example's outcomes, or none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

_BIAS = "bias"
# Log-sum-exp at this sharpness is a differentiable maximum over the options of an outcome.
_SHARPNESS = 5.0

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Choice:
    """One training example. An outcome scores as its best option, and no outcome scores 0."""

    outcomes: Mapping[str, Sequence[Mapping[str, float]]]  # the features of each one's options
    expected: str | None  # a key of `outcomes`
    group: str  # the site or host, for leaving it out of a fit
    weight: float = 1.0


@dataclass(frozen=True)
class Prior:
    """A Gaussian prior on one weight. A `mean` other than 0 also fixes the weight's sign."""

    precision: float
    mean: float = 0.0


def _build_matrix(choices: Sequence[Choice]) -> tuple[Any, list[str]]:
    """Return one row for each option, after an empty row for each choice, and the column names."""
    columns: dict[str, int] = {_BIAS: 0}
    indices, values, row_starts = [], [], [0]
    for choice in choices:
        options = ({_BIAS: 1.0, **o} for options in choice.outcomes.values() for o in options)
        for option in ({}, *options):
            for name, value in option.items():
                column = columns.setdefault(name, len(columns))
                if value:
                    indices.append(column)
                    values.append(float(value))
            row_starts.append(len(indices))
    shape = len(row_starts) - 1, len(columns)
    return sparse.csr_array((values, indices, row_starts), shape=shape), list(columns)


def _compute_softmax(scores: Vector, sizes: NDArray[np.int64]) -> tuple[Vector, Vector]:
    """Return the log-sum-exp of each consecutive group of `scores`, and each score's softmax."""
    starts = np.cumsum(sizes) - sizes
    maxima = np.maximum.reduceat(scores, starts)
    terms = np.exp(scores - np.repeat(maxima, sizes))
    totals = np.add.reduceat(terms, starts)
    return maxima + np.log(totals), terms / np.repeat(totals, sizes)


def fit_softmax(choices: Sequence[Choice], get_prior: Callable[[str], Prior]) -> dict[str, Any]:
    """Return the `bias` and `weights` under which the expected outcomes are most probable.

    `get_prior` returns the prior of a feature name.
    """
    matrix, names = _build_matrix(choices)
    option_counts = np.array([n for c in choices for n in (1, *map(len, c.outcomes.values()))])
    outcome_counts = np.array([len(choice.outcomes) + 1 for choice in choices])
    is_expected = np.array([key == c.expected for c in choices for key in (None, *c.outcomes)])
    choice_weights = np.array([choice.weight for choice in choices])
    means, precisions = np.array(
        [(prior.mean, prior.precision) for prior in map(get_prior, names)]
    ).T

    def compute_loss(weights: Vector) -> tuple[float, Vector]:
        pooled, option_shares = _compute_softmax(_SHARPNESS * (matrix @ weights), option_counts)
        scores = pooled / _SHARPNESS
        totals, probabilities = _compute_softmax(scores, outcome_counts)
        residuals = (probabilities - is_expected) * np.repeat(choice_weights, outcome_counts)
        loss = choice_weights @ (totals - scores[is_expected])
        gradient = matrix.T @ (np.repeat(residuals, option_counts) * option_shares)
        offsets = weights - means
        return loss + precisions @ offsets**2 / 2, gradient + precisions * offsets

    bounds = [(0 if mean > 0 else None, 0 if mean < 0 else None) for mean in means]
    fitted = optimize.minimize(compute_loss, means, jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = {name: round(float(w), 2) for name, w in sorted(zip(names, fitted, strict=True))}
    return {"bias": weights.pop(_BIAS), "weights": {name: w for name, w in weights.items() if w}}
