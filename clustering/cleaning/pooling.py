"""Weighted sums over ranges of rows: the one operation by which runs exchange information."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


class Pooling(Struct, frozen=True):
    """Output `[i, k]` is `scales[i, k]` times the sum of `sequence[starts[i, k]:ends[i, k]]`.

    The sequence is `values[indices] * weights`. Prefix sums make the cost independent of the
    lengths of the ranges.
    """

    indices: Indices
    weights: Floats
    starts: Indices
    ends: Indices
    scales: Floats | None = None

    def apply(self, values: Floats) -> Floats:
        """Return one row for each row of `starts`, with the sums of its ranges side by side."""
        sums = compute_prefix_sums(values.take(self.indices, 0) * self.weights[:, None])
        pooled = (sums.take(self.ends, 0) - sums.take(self.starts, 0)).astype(np.float32)
        if self.scales is not None:
            pooled *= self.scales[..., None]
        return pooled.reshape(len(pooled), -1)


def compute_prefix_sums(values: NDArray[np.generic]) -> NDArray[np.float64]:
    """Return `sums` such that `sums[end] - sums[start]` is the sum of `values[start:end]`."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.add.accumulate(values, 0, np.float64, sums[1:])
    return sums
