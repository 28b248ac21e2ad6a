import json

import numpy as np

from clustering.cleaning.network import run_layers
from clustering.pages import Page
from evaluation.training.cleaning.__main__ import format_network
from evaluation.training.cleaning.fitting import Hyperparameters, fit_network
from evaluation.training.cleaning.gradients import InputGradients, backpropagate
from evaluation.training.cleaning.run_labels import label_runs
from evaluation.training.cleaning.samples import LabelledSite, build_samples
from evaluation.training.cleaning.scoring import score_site

SETTINGS = Hyperparameters(state_size=8, min_word_host_count=2, min_token_host_count=2)


def make_site(number):
    """Return a site whose expected text is its footer, which no prior rule would keep alone."""
    expected = f"the imprint of site {number} is in this line"
    html = f"<div class=a><p>{'Some long story. ' * 9}</p></div><div class=b>{expected}</div>"
    page = Page.from_document(html, f"https://{number}.example/")
    return LabelledSite("lone", f"{number}.example", [page], [expected])


def make_samples(count):
    return [sample for number in range(count) for sample in build_samples(make_site(number))]


def test_label_runs_gives_expected_words_to_the_copy_amid_content():
    texts = ["Kale", "Home and shop", "Log in", "Sale", "Kale", "Sow the seeds in late May"]
    labels = label_runs(texts, "Kale\nSow the seeds in late May")
    assert labels.tolist() == [0, 0, 0, 0, 1, 1]


def test_fitted_network_reproduces_the_labels_on_a_new_site():
    settings = Hyperparameters(min_word_host_count=2, epoch_count=30, learning_rate=0.02)
    network = fit_network(make_samples(6), settings)
    assert [overlap.f1 for _, overlap in score_site(make_site(99), network)] == [1]
    assert json.loads(format_network(network))["words"] == list(network.words)


def test_backpropagation_agrees_with_finite_differences():
    samples = make_samples(3)
    network = fit_network(samples, SETTINGS)
    generator = np.random.default_rng(0)
    weights = {name: generator.normal(0, 0.1, w.shape) for name, w in network.weights.items()}
    page = network.encode(samples[0].features)
    activations = run_layers(weights, page)
    inputs = InputGradients.from_input(page, weights)
    gradients = backpropagate(weights, activations, np.ones_like(activations.logits), inputs)
    for name, gradient in gradients.items():
        step = generator.normal(0, 1e-4, gradient.shape)
        moved = run_layers({**weights, name: weights[name] + step}, page)
        difference = (moved.logits - activations.logits).sum()
        assert np.isclose(difference, (gradient * step).sum(), rtol=0.05, atol=1e-7), name
