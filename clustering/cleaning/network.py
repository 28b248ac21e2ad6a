"""The block classifier: a small neural network over a page's runs, evaluated with NumPy.

The first layer sees one run's features and token embeddings. Each later layer also sees means of
the previous layer over the run's neighbors, ancestors and same-path runs, which lets it find the
region of the content. The outputs are the log-odds of content, and an offset for article bodies.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, repeat
from typing import Literal

import numpy as np

from clustering.cleaning.features import PageFeatures
from clustering.cleaning.pooling import Floats, Pooling
from clustering.models.loader import load_json

MODEL_NAME = "block_classifier"
LAYER_COUNT = 3

Target = Literal["content", "body"]
Weights = Mapping[str, Floats]


@dataclass(frozen=True, slots=True)
class NetworkInput:
    numeric: Floats
    word_pooling: Pooling  # from the word vocabulary to runs
    token_pooling: Pooling  # from the markup vocabulary to distinct markups
    markup_pooling: Pooling
    context_pooling: Pooling


@dataclass(frozen=True, slots=True)
class Activations:
    """The values of one forward pass. All but `logits` are by layer, for backpropagation."""

    inputs: list[Floats]
    updates: list[Floats]  # what each layer adds to the state
    states: list[Floats]
    messages: list[Floats]  # what each run tells its contexts; the first layer has none
    logits: Floats


@dataclass(frozen=True, eq=False)
class Network:
    # Each vocabulary maps to rows of its embedding matrix. Row 0 is for unknown entries.
    words: Mapping[str, int]
    tokens: Mapping[str, int]
    weights: Weights

    def encode(self, features: PageFeatures) -> NetworkInput:
        """Return `features` with its words and tokens as indices into the vocabularies."""
        return NetworkInput(
            features.numeric,
            _build_bag_pooling(features.words, self.words),
            _build_bag_pooling(features.markup_tokens, self.tokens),
            features.markup_pooling,
            features.context_pooling,
        )

    def predict(self, features: PageFeatures) -> dict[Target, Floats]:
        """Return each run's probability of being content, and of being article body."""
        content, body_offset = run_layers(self.weights, self.encode(features)).logits.T
        return {"content": apply_sigmoid(content), "body": apply_sigmoid(content + body_offset)}


@cache
def load_network() -> Network:
    """Return the network that is shipped in `clustering/models`."""
    data = load_json(MODEL_NAME)
    weights = {name: np.array(rows, np.float32) for name, rows in data["weights"].items()}
    return Network(index_vocabulary(data["words"]), index_vocabulary(data["tokens"]), weights)


def index_vocabulary(entries: Sequence[str]) -> dict[str, int]:
    """Return the embedding row of each of `entries`."""
    return {entry: row for row, entry in enumerate(entries, 1)}


def run_layers(weights: Weights, page: NetworkInput) -> Activations:
    """Return the activations of the network with `weights` on `page`."""
    words = page.word_pooling.apply(weights["word_embeddings"])
    markup = page.markup_pooling.apply(page.token_pooling.apply(weights["token_embeddings"]))
    inputs = [np.concatenate((page.numeric, words, markup), axis=1)]
    updates: list[Floats] = []
    states: list[Floats] = []
    messages: list[Floats] = []
    for layer in range(LAYER_COUNT):
        if layer:
            messages.append(np.tanh(states[-1] @ weights[f"message_{layer}"]))
            context = page.context_pooling.apply(messages[-1])
            inputs.append(np.concatenate((states[-1], context), axis=1))
        updates.append(
            np.maximum(inputs[-1] @ weights[f"layer_{layer}"] + weights[f"bias_{layer}"], 0)
        )
        states.append(states[-1] + updates[-1] if layer else updates[-1])
    logits = states[-1] @ weights["output"] + weights["output_bias"]
    return Activations(inputs, updates, states, messages, logits)


def apply_sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)  # unlike exp, tanh cannot overflow


def _build_bag_pooling(bags: Sequence[Sequence[str]], vocabulary: Mapping[str, int]) -> Pooling:
    indices = np.fromiter(map(vocabulary.get, chain.from_iterable(bags), repeat(0)), np.intp)
    lengths = np.fromiter(map(len, bags), np.intp)
    ends = lengths.cumsum()
    scales = (1 / np.sqrt(np.maximum(lengths, 1))).astype(np.float32)
    return Pooling(indices, (indices > 0).astype(np.float32), ends - lengths, ends, scales)
