import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from clustering import PathVectorizer, TemplateClusterer
from tests.clustering.small_sites import build_product, build_recipe, build_shop, build_topic

HTML = [page.body.decode() for page in build_shop()]
LABELS = [0] * 18 + [1] * 9
NEW = [build_product(99).body, build_topic(99).body, build_recipe(1).body]


def test_labels_and_predictions_survive_a_pickle():
    model = pickle.loads(pickle.dumps(TemplateClusterer().fit([*HTML, build_recipe(2).body])))
    assert model.labels_.tolist() == [*LABELS, -1]
    assert model.predict(NEW).tolist() == [0, 1, -1]


def test_urls_give_patterns_and_candidates():
    model = TemplateClusterer().fit(HTML, urls=[page.url for page in build_shop()])
    assert model.clusters_[0].url_patterns[0].shape == "/product/{slug}-{n}"
    assert model.candidates_.extract(build_product(99))["cluster"] == model.clusters_[0].id


def test_n_jobs_changes_no_result():
    pages = build_shop()
    serial, parallel = (TemplateClusterer(n_jobs=n_jobs).fit(pages) for n_jobs in (None, 2))
    assert parallel.candidates_ == serial.candidates_
    assert parallel.predict(pages).tolist() == serial.labels_.tolist()


def test_the_clusterer_ends_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(list), TemplateClusterer())
    pipeline = clone(pipeline).set_params(templateclusterer__min_size=10)
    assert pipeline.fit_predict(np.array(HTML, object)).tolist() == [0] * 18 + [-1] * 9


def test_a_page_past_the_limits_is_in_no_cluster():
    model = TemplateClusterer().fit(["<div>" * 3000, *HTML])
    assert model.labels_.tolist() == [-1, *LABELS]
    assert "nested" in model.placements_[0].reason


def test_the_features_feed_other_estimators():
    classifier = make_pipeline(PathVectorizer(), LogisticRegression()).fit(HTML, LABELS)
    assert pickle.loads(pickle.dumps(classifier)).predict(NEW[:2]).tolist() == [0, 1]
    found = make_pipeline(PathVectorizer(dense=True), AgglomerativeClustering(2)).fit_predict(HTML)
    assert len(set(zip(found, LABELS, strict=True))) == 2


def test_transform_repeats_the_fitted_rows_and_names_their_columns():
    vectorizer = PathVectorizer(dense=True)
    rows = vectorizer.fit_transform(HTML)
    assert np.allclose(vectorizer.transform(HTML[:1]), rows[:1])
    price = list(vectorizer.get_feature_names_out()).index("local b.price")
    assert (rows[:, price] > 0).tolist() == [label == 0 for label in LABELS]


@pytest.mark.parametrize("documents", ["<p>one</p>", [], [1, 2], [None], np.zeros((3, 2))])
def test_what_is_not_a_list_of_documents_is_refused(documents):
    with pytest.raises(ValueError, match="expected"):
        TemplateClusterer().fit(documents)


@pytest.mark.parametrize(
    "bad", [{"min_size": 0}, {"detail": 9}, {"basis": 2}, {"weight": "x"}, {"n_jobs": 0}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        TemplateClusterer(**bad).fit(HTML)


def test_predict_needs_a_fit():
    with pytest.raises(NotFittedError):
        TemplateClusterer().predict(HTML)


def test_importing_the_package_loads_no_heavy_library():
    code = "import clustering, sys; sys.exit(bool({'numpy', 'sklearn', 'lxml'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
