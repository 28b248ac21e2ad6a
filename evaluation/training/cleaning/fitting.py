"""Fit the block classifier's network with AdamW, dropout and weight averaging."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from clustering.cleaning.features import MARKUP_RANGE_COUNT, PageFeatures
from clustering.cleaning.network import LAYER_COUNT, Network, index_vocabulary, run_layers
from clustering.cleaning.pooling import Floats, Indices
from evaluation.training.cleaning.gradients import (
    InputGradients,
    backpropagate,
    compute_logit_gradient,
)
from evaluation.training.cleaning.samples import Sample


@dataclass(frozen=True)
class Hyperparameters:
    state_size: int = 64
    message_size: int = 8
    embedding_size: int = 6
    # A word or token on fewer hosts than this would let the network recognize a site.
    min_word_host_count: int = 35
    min_token_host_count: int = 13
    # A host with more samples than this is subsampled in each epoch.
    max_host_sample_count: int = 24
    body_repeat_count: int = 2  # few pages have a labelled article body
    epoch_count: int = 7
    batch_size: int = 8
    learning_rate: float = 3e-3
    weight_decay: float = 0.3
    embedding_decay: float = 0.05
    # Dropout is by page: a whole vocabulary entry, feature or unit is dropped for all its runs.
    embedding_dropout: float = 0.5
    dropout: float = 0.25
    seed: int = 0


_WARMUP_STEP_COUNT = 50
_FINAL_RATE_FRACTION = 0.1
_MAX_GRADIENT_NORM = 3.0
_MOMENTUM_RATE, _VARIANCE_RATE, _EPSILON = 0.1, 0.01, 1e-5
_AVERAGED_FRACTION = 1 / 6  # of the steps: the time constant of the moving average
_INITIAL_GAIN, _INITIAL_EMBEDDING_SCALE = 0.7, 0.02
_MIN_FEATURE_SCALE = 0.1


class _ParameterSpace:
    """Names the slices of one flat vector, so that the optimizer handles all weights at once."""

    def __init__(self, shapes: dict[str, tuple[int, ...]]) -> None:
        self.shapes = shapes
        self.size = sum(map(prod, shapes.values()))

    def split(self, vector: Floats) -> dict[str, Floats]:
        """Return a view of `vector` for each name."""
        views, start = {}, 0
        for name, shape in self.shapes.items():
            views[name] = vector[start : start + prod(shape)].reshape(shape)
            start += prod(shape)
        return views


class _Optimizer:
    def __init__(
        self, vector: Floats, decays: Floats, step_count: int, learning_rate: float
    ) -> None:
        self.vector, self.decays = vector, decays
        self.step_count, self.learning_rate = step_count, learning_rate
        self.momentum, self.variance, self.average = (np.zeros_like(vector) for _ in range(3))
        self.step = 0

    def apply_gradient(self, gradient: Floats) -> None:
        self.step += 1
        gradient = gradient * min(
            1.0, _MAX_GRADIENT_NORM / (float(np.linalg.norm(gradient)) + _EPSILON)
        )
        self.momentum += _MOMENTUM_RATE * (gradient - self.momentum)
        self.variance += _VARIANCE_RATE * (gradient**2 - self.variance)
        schedule = 1 - (1 - _FINAL_RATE_FRACTION) * self.step / self.step_count
        rate = self.learning_rate * min(1, self.step / _WARMUP_STEP_COUNT) * schedule
        deviation = np.sqrt(self.variance / (1 - (1 - _VARIANCE_RATE) ** self.step))
        self.vector -= rate * (self.momentum / (deviation + _EPSILON) + self.decays * self.vector)
        average_rate = 1 / min(self.step, max(1, _AVERAGED_FRACTION * self.step_count))
        self.average += average_rate * (self.vector - self.average)


def fit_network(samples: Sequence[Sample], settings: Hyperparameters) -> Network:
    """Return the network fitted on `samples`. The same arguments give the same network."""
    random = np.random.default_rng(settings.seed)
    words = _build_vocabulary(
        ((s.host, s.features.words) for s in samples), settings.min_word_host_count
    )
    tokens = _build_vocabulary(
        ((s.host, s.features.markup_tokens) for s in samples), settings.min_token_host_count
    )
    space = _build_parameter_space(samples[0].features, len(words), len(tokens), settings)
    vector, decays = _initialize_parameters(space, settings, random)
    network = Network(words, tokens, space.split(vector))

    means = np.mean([s.features.numeric.mean(0) for s in samples], 0)
    variances = np.mean([((s.features.numeric - means) ** 2).mean(0) for s in samples], 0)
    scales = np.sqrt(variances) + _MIN_FEATURE_SCALE
    pages = [
        network.encode(replace(s.features, numeric=(s.features.numeric - means) / scales))
        for s in samples
    ]
    input_gradients = [InputGradients.from_input(page, network.weights) for page in pages]

    batches = _draw_batches(samples, settings, random)
    optimizer = _Optimizer(vector, decays, len(batches), settings.learning_rate)
    gradient = np.zeros_like(vector)
    gradient_views = space.split(gradient)
    for batch in batches:
        gradient[:] = 0
        for index in batch:
            masks = _draw_dropout_masks(space, len(means), settings, random)
            weights = {name: value * masks[name] for name, value in network.weights.items()}
            activations = run_layers(weights, pages[index])
            logit_gradient = compute_logit_gradient(activations.logits, samples[index])
            gradients = backpropagate(weights, activations, logit_gradient, input_gradients[index])
            for name, value in gradients.items():
                gradient_views[name] += value * masks[name]
        optimizer.apply_gradient(gradient)

    # The first layer absorbs the standardization, so that inference takes raw features.
    weights = space.split(optimizer.average)
    weights["layer_0"][: len(means)] /= scales[:, None]
    weights["bias_0"] -= means @ weights["layer_0"][: len(means)]
    return Network(words, tokens, weights)


def _build_vocabulary(
    pages: Iterable[tuple[str, Iterable[Sequence[str]]]], min_host_count: int
) -> dict[str, int]:
    """Return the entries that are in the bags of `pages` on at least `min_host_count` hosts."""
    entries_by_host: defaultdict[str, set[str]] = defaultdict(set)
    for host, bags in pages:
        entries_by_host[host].update(*bags)
    counts = Counter(entry for entries in entries_by_host.values() for entry in entries)
    return index_vocabulary(sorted(e for e, count in counts.items() if count >= min_host_count))


def _build_parameter_space(
    features: PageFeatures, word_count: int, token_count: int, settings: Hyperparameters
) -> _ParameterSpace:
    state_size, embedding_size = settings.state_size, settings.embedding_size
    first_size = features.numeric.shape[1] + embedding_size * (1 + MARKUP_RANGE_COUNT)
    later_size = state_size + settings.message_size * features.context_pooling.starts.shape[1]
    shapes: dict[str, tuple[int, ...]] = {
        "word_embeddings": (word_count + 1, embedding_size),
        "token_embeddings": (token_count + 1, embedding_size),
    }
    for layer in range(LAYER_COUNT):
        if layer:
            shapes[f"message_{layer}"] = (state_size, settings.message_size)
        shapes[f"layer_{layer}"] = (later_size if layer else first_size, state_size)
        shapes[f"bias_{layer}"] = (state_size,)
    return _ParameterSpace(shapes | {"output": (state_size, 2), "output_bias": (2,)})


def _initialize_parameters(
    space: _ParameterSpace, settings: Hyperparameters, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the initial parameters, and the weight decay of each."""
    vector = np.zeros(space.size, np.float32)
    decays = np.full(space.size, settings.weight_decay, np.float32)
    for name, view in space.split(vector).items():
        if name.endswith("embeddings"):
            view[:] = random.normal(0, _INITIAL_EMBEDDING_SCALE, view.shape)
            space.split(decays)[name][:] = settings.embedding_decay
        elif "bias" not in name:
            view[:] = random.normal(0, _INITIAL_GAIN / np.sqrt(len(view)), view.shape)
    return vector, decays


def _draw_batches(
    samples: Sequence[Sample], settings: Hyperparameters, random: np.random.Generator
) -> list[Indices]:
    page_counts = Counter(sample.host for sample in samples)
    rates = np.array(
        [
            settings.body_repeat_count
            if sample.target == "body"
            else min(1, settings.max_host_sample_count / page_counts[sample.host])
            for sample in samples
        ]
    )
    epochs = [
        random.permutation(
            np.arange(len(rates)).repeat((rates + random.random(len(rates))).astype(int))
        )
        for _ in range(settings.epoch_count)
    ]
    order = np.concatenate(epochs)
    return np.array_split(order, max(1, len(order) // settings.batch_size))


def _draw_dropout_masks(
    space: _ParameterSpace,
    feature_count: int,
    settings: Hyperparameters,
    random: np.random.Generator,
) -> dict[str, Floats]:
    """Return a factor for each weight array, which drops whole rows or columns of it."""

    def draw_mask(size: int, rate: float) -> Floats:
        return ((random.random(size) > rate) / (1 - rate)).astype(np.float32)

    masks = dict.fromkeys(space.shapes, np.ones(1, np.float32))
    for name in ("word_embeddings", "token_embeddings"):
        masks[name] = draw_mask(space.shapes[name][0], settings.embedding_dropout)[:, None]
    for layer in range(LAYER_COUNT):
        unit_mask = draw_mask(settings.state_size, settings.dropout)
        masks[f"layer_{layer}"] = masks[f"bias_{layer}"] = unit_mask
    input_mask = np.ones(space.shapes["layer_0"][0], np.float32)
    input_mask[:feature_count] = draw_mask(feature_count, settings.dropout)
    masks["layer_0"] = input_mask[:, None] * masks["layer_0"]
    return masks
