from clustering.templates.merge_classifier import NEGATIVE_TERMS
from crawler.demo import demo_pages
from evaluation.judge import score_model
from evaluation.robustness import LabeledPage
from evaluation.training.merges.fitting import fit_model
from evaluation.training.merges.pairs import collect_pairs, iter_applications, label_pairs
from tests.clustering.small_sites import build_product, build_recipe, build_topic


def build_site(**builders):
    return [
        LabeledPage.from_page(build(n), label)
        for label, build in builders.items()
        for n in range(10)
    ]


def test_only_the_merge_of_two_templates_differs():
    pages = build_site(product=build_product, topic=build_topic)
    (merges,) = (next(label_pairs(pages, *part)) for part in iter_applications(pages))
    assert merges.is_different.tolist() == [False] * (len(merges.is_different) - 1) + [True]


def test_a_merge_of_two_variants_is_not_labeled_as_different():
    pages = build_site(**{"item/product": build_product, "item/recipe": build_recipe})
    (merges,) = (next(label_pairs(pages, *part)) for part in iter_applications(pages))
    assert not merges.is_different.any()


def test_weights_fitted_to_one_site_find_the_templates_of_another():
    demo = [LabeledPage.from_page(item.page, item.template) for item in demo_pages()]
    model = fit_model(collect_pairs(demo, 0))
    site = build_site(product=build_product, topic=build_topic, recipe=build_recipe)
    assert score_model(site, model).ari == 1
    assert all(weight <= 0 for name, weight in model.weights.items() if name in NEGATIVE_TERMS)
