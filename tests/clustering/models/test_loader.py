import json

import pytest

from clustering.models import loader
from clustering.models.loader import LinearModel, hash_models, load_json, load_model


def clear_caches():
    for function in (load_json, load_model, hash_models):
        function.cache_clear()


@pytest.fixture
def write_model(tmp_path, monkeypatch):
    def write_file(name, data):
        (tmp_path / f"{name}.json").write_text(json.dumps(data))
        clear_caches()

    monkeypatch.setattr(loader, "_DIRECTORY", tmp_path)
    yield write_file
    clear_caches()


def test_missing_feature_counts_as_zero_and_unknown_feature_raises():
    model = LinearModel({"a": 2.0, "b": -1.0}, bias=1.0)
    assert model.compute_score({"a": 3}) == 7
    with pytest.raises(KeyError, match="typo"):
        model.compute_score({"typo": 1})


def test_load_model_reads_whole_file_or_one_key(write_model):
    write_model("single", {"bias": 1, "weights": {"a": 2}})
    write_model("several", {"price": {"weights": {"a": 5}}})
    assert load_model("single").compute_score({"a": 1}) == 3
    assert load_model("several", "price").compute_score({"a": 1}) == 5


def test_hash_changes_with_any_weight(write_model):
    write_model("single", {"weights": {"a": 2}})
    original_hash = hash_models()
    write_model("single", {"weights": {"a": 3}})
    assert hash_models() != original_hash
