import random
from dataclasses import replace

import pytest

from clustering.analysis.page import get_analysis_version
from clustering.decisions import AddField, DropField, RenameCluster, SetSiteType
from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.settings import Basis
from crawler.demo import demo_pages
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import load_site_result, update
from crawler.store.decisions import add_decision, set_decision_undone
from crawler.store.opening import open_store
from crawler.store.reading import page_rows
from crawler.store.sites import select_site, update_settings
from crawler.system.console import Progress

SITE = "seeds.example"
PAGES = [demo.page for demo in demo_pages()]
PRODUCTS = [demo.page for demo in demo_pages() if demo.template == "product"]


class StepRecorder(Progress):
    def __init__(self):
        self.descriptions = []

    def start_step(self, description):
        self.descriptions.append(description)


@pytest.fixture
def demo(demo_store, monkeypatch):
    monkeypatch.setattr(update, "_MIN_INCREMENTAL_PAGE_COUNT", 0)
    with open_store(demo_store) as store:
        yield store


def import_and_analyze(store, *pages):
    """Return the result after importing `pages`, and the steps of its analysis."""
    import_captures(store, map(Capture, pages))
    steps = StepRecorder()
    return load_site_result(store, select_site(store), progress=steps), steps.descriptions


def get_placements(result):
    return {
        row.url: placement for row, placement in zip(result.rows, result.placements, strict=True)
    }


def test_result_is_independent_of_import_order(demo, store):
    first = import_and_analyze(demo)[0]
    second = import_and_analyze(store, *random.Random(1).sample(PAGES, len(PAGES)))[0]
    assert get_placements(second) == get_placements(first)
    assert second.analysis.clusters == first.analysis.clusters
    assert second.build_candidates().to_json() == first.build_candidates().to_json()


def test_renames_drops_and_site_type_apply_without_analysis(demo):
    before = import_and_analyze(demo)[0]
    product = before.find_cluster("product").id
    dropped = before.analysis.wrappers[product].fields[0].name
    for decision in (RenameCluster(product, "packet"), DropField(product, dropped)):
        add_decision(demo, SITE, decision)
    add_decision(demo, SITE, SetSiteType("photo"))
    after, steps = import_and_analyze(demo)
    assert steps == []
    assert after.find_cluster("PACKET").id == product
    assert dropped not in [field.name for field in after.analysis.wrappers[product].fields]
    assert after.build_cleaner(product).site_type == "photo"


def test_few_new_pages_join_their_cluster_incrementally(demo):
    size = import_and_analyze(demo)[0].find_cluster("product").size
    new = [replace(page, url=f"{page.url}-2") for page in PRODUCTS[:2]]
    result, steps = import_and_analyze(demo, *new)
    product = result.find_cluster("product")
    assert steps == ["Placing new pages"]
    assert [get_placements(result)[page.url].cluster for page in new] == [product.id] * 2
    assert product.size == result.analysis.wrappers[product.id].pages == size + 2
    assert result.analysis.outline[0].size == len(PAGES) + 2


def test_few_pages_of_new_template_trigger_clustering(demo):
    before = import_and_analyze(demo)[0]
    html = "<div class=job><h2>Grower {0}</h2><dl class=terms><dt>Pay<dd>{0} an hour</dl></div>"
    new = [Page.from_document(html.format(n), f"https://{SITE}/jobs/{n}") for n in range(4)]
    after = import_and_analyze(demo, *new)[0]
    [cluster] = {get_placements(after)[page.url].cluster for page in new}
    assert {c.id for c in after.analysis.clusters} == {c.id for c in before.analysis.clusters} | {
        cluster
    }
    assert after.read_previous_candidates().to_json() == before.build_candidates().to_json()


def test_ids_names_and_examples_survive_changed_pages(demo):
    before = import_and_analyze(demo)[0]
    product = before.find_cluster("product").id
    decision_id = add_decision(
        demo, SITE, AddField(product, "heading", PRODUCTS[0].url, css="h1::text")
    )
    changed = [replace(page, body=page.body.replace(b"<main", b"<hr><main")) for page in PRODUCTS]
    after, steps = import_and_analyze(demo, *changed)
    assert "Finding templates" in steps
    assert get_placements(after).keys() == get_placements(before).keys()
    assert [(c.id, c.name) for c in after.analysis.clusters] == [
        (c.id, c.name) for c in before.analysis.clusters
    ]
    first = after.analysis.wrappers[product].fields[0]
    assert (first.name, first.coverage) == ("heading", 1)
    set_decision_undone(demo, after.site.id, decision_id)
    assert import_and_analyze(demo)[0].analysis.wrappers[product].fields[0].name != "heading"


def test_changed_basis_rebuilds_features_from_bodies(demo):
    update_settings(demo, SITE, {"basis": Basis(2, 0)})
    result, steps = import_and_analyze(demo)
    assert steps[0] == "Rebuilding features"
    assert {row.made_with for row in page_rows(demo, result.site.id)} == {
        get_analysis_version(Basis(2, 0))
    }
    assert result.find_cluster("product").size == len(PRODUCTS)


def test_unreadable_analysis_is_rebuilt_with_same_ids(demo):
    from crawler.store.packs import compress
    from crawler.store.schema import analyses

    before = import_and_analyze(demo)[0]
    demo.write(lambda c: c.execute(analyses.update().values(body=compress(b"\x80"))))
    assert get_placements(import_and_analyze(demo)[0]) == get_placements(before)


def test_unknown_cluster_error_lists_known_clusters(demo):
    with pytest.raises(PagekinError, match=r"no cluster prodct\. It has: product"):
        import_and_analyze(demo)[0].find_cluster("prodct")
