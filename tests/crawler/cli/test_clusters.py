import pytest

from clustering.errors import PagekinError
from crawler.job import load_site_result
from crawler.services.decisions.clusters import (
    build_cluster_merge,
    build_cluster_rename,
    build_cluster_split,
)
from crawler.store.opening import open_store
from crawler.store.sites import select_site


@pytest.fixture
def result(demo_store):
    with open_store(demo_store) as store:
        yield load_site_result(store, select_site(store))


def test_explain_covers_clusters_and_unclustered_pages(invoke, demo_store):
    text = invoke("explain").stdout
    assert "one wrapper handles every page" in text
    assert "https://seeds.example/ is in no cluster: no other page has its layout" in text


def test_explain_accepts_path_and_shows_new_name(invoke, result):
    path = result.find_cluster("product").samples[0].removeprefix("https://seeds.example")
    invoke("rename", "product", "Seed packets")
    assert f"{path} is in Seed packets." in invoke("explain", path).stdout


def test_merge_and_split_report_resulting_clusters(invoke, demo_store):
    assert "article (72 pages)" in invoke("merge", "article", "product").stderr
    message = invoke("split", "article").stderr
    assert "(48 pages)" in message
    assert "(24 pages)" in message


@pytest.mark.parametrize("name", ["", "  ", "a/b", "x" * 61, "Article", "\x1b[0m", "-x"])
def test_unsafe_or_used_cluster_name_is_rejected(result, name):
    with pytest.raises(PagekinError):
        build_cluster_rename(result, "product", name)


def test_merge_or_split_without_effect_is_rejected(result):
    with pytest.raises(PagekinError, match="two or more"):
        build_cluster_merge(result, ["product", result.find_cluster("product").id])
    with pytest.raises(PagekinError, match="cannot be split"):
        build_cluster_split(result, "redirect")
