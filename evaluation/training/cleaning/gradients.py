"""The loss of the block classifier on one page, and its gradient by backpropagation."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.cleaning.features import MARKUP_RANGE_COUNT
from clustering.cleaning.network import (
    LAYER_COUNT,
    Activations,
    NetworkInput,
    Weights,
    apply_sigmoid,
)
from clustering.cleaning.pooling import Floats, Pooling
from evaluation.training.cleaning.samples import Sample

_WORD_COUNT_PRIOR = 20  # keeps a page with next to no content from dominating a batch


class PoolingGradient:
    """The transpose of `pooling`, as a linear map from `row_count` rows."""

    def __init__(self, pooling: Pooling, row_count: int) -> None:
        length, self._range_count = len(pooling.indices), pooling.starts.size
        ranges = np.tile(np.arange(self._range_count), 2)
        scales = np.ones(self._range_count) if pooling.scales is None else pooling.scales.ravel()
        bounds = np.concatenate((pooling.starts.ravel(), pooling.ends.ravel()))
        self._differences = sparse.csr_matrix(
            (np.concatenate((scales, -scales), dtype=np.float64), (bounds, ranges)),
            shape=(length + 1, self._range_count),
        )
        self._scatter = sparse.csc_matrix(
            (pooling.weights, pooling.indices, np.arange(length + 1)), shape=(row_count, length)
        )

    def apply(self, output_gradient: Floats) -> Floats:
        """Return the gradient of the pooling's input, given `output_gradient`."""
        differences = self._differences @ output_gradient.reshape(self._range_count, -1)
        return np.asarray(self._scatter @ differences.cumsum(0)[:-1].astype(np.float32))


@dataclass(frozen=True)
class InputGradients:
    words: PoolingGradient
    tokens: PoolingGradient
    markup: PoolingGradient
    context: PoolingGradient

    @classmethod
    def from_input(cls, page: NetworkInput, weights: Weights) -> "InputGradients":
        return cls(
            PoolingGradient(page.word_pooling, len(weights["word_embeddings"])),
            PoolingGradient(page.token_pooling, len(weights["token_embeddings"])),
            PoolingGradient(page.markup_pooling, len(page.token_pooling.starts)),
            PoolingGradient(page.context_pooling, len(page.numeric)),
        )


def compute_logit_gradient(logits: Floats, sample: Sample) -> Floats:
    """Return the gradient of the loss of `sample` with respect to `logits`.

    The loss is the cross-entropy of its runs, weighted by their words, minus the page's F1 with
    probabilities in place of decisions. Every page counts alike, as in the scores.
    """
    outputs = np.array((1, sample.target == "body"), np.float32)
    probabilities = apply_sigmoid(logits @ outputs)
    labels, word_counts = sample.labels, sample.word_counts
    total = (labels + probabilities) @ word_counts + _WORD_COUNT_PRIOR
    f1 = 2 * (probabilities * labels) @ word_counts / total
    cross_entropy_term = (word_counts + 1) * (probabilities - labels)
    f1_term = word_counts * (f1 - 2 * labels) * probabilities * (1 - probabilities)
    return np.outer((cross_entropy_term + f1_term) / total, outputs).astype(np.float32)


def backpropagate(
    weights: Weights, activations: Activations, logit_gradient: Floats, inputs: InputGradients
) -> dict[str, Floats]:
    """Return the gradient of each of `weights`, given that of the logits of `activations`."""
    gradients = {
        "output": activations.states[-1].T @ logit_gradient,
        "output_bias": logit_gradient.sum(0),
    }
    state_gradient = logit_gradient @ weights["output"].T
    state_size = state_gradient.shape[1]
    for layer in reversed(range(LAYER_COUNT)):
        update_gradient = state_gradient * (activations.updates[layer] > 0)
        gradients[f"layer_{layer}"] = activations.inputs[layer].T @ update_gradient
        gradients[f"bias_{layer}"] = update_gradient.sum(0)
        if layer:
            input_gradient = update_gradient @ weights[f"layer_{layer}"].T
            message_gradient = inputs.context.apply(input_gradient[:, state_size:])
            message_gradient *= 1 - activations.messages[layer - 1] ** 2
            gradients[f"message_{layer}"] = activations.states[layer - 1].T @ message_gradient
            state_gradient += input_gradient[:, :state_size]
            state_gradient += message_gradient @ weights[f"message_{layer}"].T
    embedding_size = weights["word_embeddings"].shape[1]
    pooled_size = embedding_size * (1 + MARKUP_RANGE_COUNT)
    pooled_gradient = update_gradient @ weights["layer_0"][-pooled_size:].T
    gradients["word_embeddings"] = inputs.words.apply(pooled_gradient[:, :embedding_size])
    markup_gradient = inputs.markup.apply(pooled_gradient[:, embedding_size:])
    gradients["token_embeddings"] = inputs.tokens.apply(markup_gradient)
    return gradients
