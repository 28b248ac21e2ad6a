from functools import partial

from evaluation.robustness import TRIALS, LabeledPage, cluster_site, compute_joined_losses
from tests.clustering.small_sites import build_product, build_recipe, build_topic

CLUSTERER = partial(cluster_site, check=False)


def build_site(*builders):
    return [
        LabeledPage.from_page(build(n), build.__name__) for build in builders for n in range(10)
    ]


def test_every_trial_scores_an_easy_site_well():
    easy = build_site(build_product, build_topic)
    scores = {row: min(trial(easy, CLUSTERER)) for row, trial in TRIALS.items()}
    assert {row: score for row, score in scores.items() if score < 0.7} == {}


def test_a_joined_site_is_scored_part_by_part():
    parts = {"shop": build_site(build_product, build_topic), "kitchen": build_site(build_recipe)}
    assert compute_joined_losses(parts, {"shop": 1, "kitchen": 1}, CLUSTERER) == {
        "shop": 0,
        "kitchen": 0,
    }
