from evaluation.paper.findings import format_claims, format_table_1
from evaluation.paper.representations import TABLE_1, build_grid


def build_row(representation, score):
    basis = representation.basis
    names = {"k": representation.k, "l": basis.l, "attr": basis.attr}
    figures = {"wscore": 1, "level_wscore": score, "entropy": 0, "dimensions": 10}
    return names | {"weight": representation.weight} | figures


def test_table_1_sets_the_sites_means_beside_the_papers_figures():
    def build_site(score):
        rows = [build_row(representation, score) for representation in TABLE_1]
        selection = {f"selection_{name}": score for name in ("wscore", "entropy", "ari")}
        return [*rows, rows[0] | dict.fromkeys(("k", "l", "attr", "weight")) | selection]

    text = format_table_1([build_site(0.5), build_site(1)])
    assert "| inf | 0 | yes | tfidf | 0.904 | 1.000 | 0.750 | 0.000 | 209 | 10 |" in text
    assert "| default method |  | 1.000 | 0.750 |" in text
    assert text.endswith("ARI 0.750.")


def test_a_claim_compares_rows_that_differ_in_one_thing_only():
    worse_with_l = [
        build_row(representation, 0.9 - 0.1 * representation.basis.l)
        for representation in build_grid()
    ]
    constant = [build_row(representation, 0.5) for representation in reversed(build_grid())]
    text = format_claims([worse_with_l, constant])
    assert "| l = 2 | 0.600 | 0% | 50% |" in text
    assert "| k = 2 | 0.650 | 0% | 0% |" in text
