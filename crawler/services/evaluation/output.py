"""Write the rows of an evaluation as a table, a plot or JSON objects."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crawler.services.evaluation.scores import Evaluation, Row
from crawler.system.console import format_count, strip_control_characters
from crawler.system.files import open_atomic
from crawler.system.tables import print_table
from evaluation.paper.linkage import MAX_EXACT_VECTOR_COUNT
from evaluation.paper.plot import plot_levels

_HEADER = ("k", "l", "attr", "weight", "WScore", "best level", "entropy", "dimensions")


def print_rows(evaluation: Evaluation, rows: Sequence[Row]) -> None:
    print(
        strip_control_characters(
            f"{_format_title(evaluation)}; {evaluation.metric}, epsilon {evaluation.epsilon}"
        )
    )
    print_table(_HEADER, map(_format_cells, rows))
    if not all(row.result.is_exact for row in rows):
        print(f"Above {MAX_EXACT_VECTOR_COUNT:,} distinct vectors, low merges are approximate.")
    for selection in (row.selection for row in rows if row.selection):
        print(
            "Without the labels, the default method selects"
            f" {format_count(selection.clusters, 'cluster')}:"
            f" WScore {selection.wscore:.3f}, entropy {selection.entropy:.3f},"
            f" ARI {selection.ari:.3f}"
        )


def write_plot(evaluation: Evaluation, rows: Sequence[Row], path: Path) -> None:
    levels = {row.representation: row.result.scores.levels for row in rows if row.representation}
    with open_atomic(path) as stream:
        stream.write(plot_levels(strip_control_characters(_format_title(evaluation)), levels))


def serialize_row(evaluation: Evaluation, row: Row) -> dict[str, Any]:
    paper, scores = row.representation, row.result.scores
    selection = asdict(row.selection) if row.selection else {}
    return {
        "site": evaluation.site.name,
        "method": "paper" if paper else "default",
        "k": paper and paper.k,
        "l": paper and paper.basis.l,
        "attr": paper and paper.basis.attr,
        "weight": paper and paper.weight,
        "wscore": scores.wscore,
        "selected_clusters": scores.selected_count,
        "level_wscore": scores.best_level.wscore,
        "level_clusters": scores.best_level.cluster_count,
        "entropy": scores.best_level.entropy,
        "dimensions": row.result.dimensions,
        "pages": len(evaluation.labels),
        "exact": row.result.is_exact,
        **{f"selection_{name}": value for name, value in selection.items()},
    }


def _format_cells(row: Row) -> tuple[str, ...]:
    names = ("-", "-", "-", "default method")
    if paper := row.representation:
        names = (
            str(paper.k),
            str(paper.basis.l),
            "yes" if paper.basis.attr else "no",
            paper.weight,
        )
    scores = row.result.scores
    figures = (scores.wscore, scores.best_level.wscore, scores.best_level.entropy)
    return (*names, *(f"{figure:.3f}" for figure in figures), f"{row.result.dimensions:,}")


def _format_title(evaluation: Evaluation) -> str:
    pages = format_count(len(evaluation.labels), "labelled page")
    templates = format_count(len(set(evaluation.labels.values())), "template")
    return f"{evaluation.site.name}: {pages} of {templates}"
