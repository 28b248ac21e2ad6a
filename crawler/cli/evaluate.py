"""`pagekin evaluate`."""

import json
from pathlib import Path
from typing import get_args

import click

from clustering.settings import Basis, Settings, Weight
from crawler.options.common import (
    PathLength,
    build_basis,
    dask_option,
    db_option,
    out_option,
    site_option,
)
from evaluation.paper.representations import (
    TABLE_1,
    Distance,
    Linkage,
    Metric,
    Representation,
    build_grid,
)

PLOT_FILE = "wscore.svg"


def _build_choice(names: object) -> click.Choice[str]:
    return click.Choice(get_args(names), case_sensitive=False)


@click.command()
@db_option
@click.option(
    "--labels",
    "labels_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="CSV or JSON Lines with each page's `url` and `template`.",
)
@site_option
@click.option("--k", type=PathLength(), help="One row, for paths of N ancestors.")
@click.option("--l", type=click.IntRange(0), metavar="N", help="One row, for subtrees of height N.")
@click.option("--attr", is_flag=True, help="One row, with attribute names.")
@click.option(
    "--weight", type=_build_choice(Weight), help="One row, with this weight.  [default: tfidf]"
)
@click.option(
    "--sweep",
    is_flag=True,
    help=f"Every value of what --k, --l, --attr and --weight leave open, plotted in {PLOT_FILE}.",
)
@out_option
@click.option(
    "--distance",
    type=_build_choice(Distance),
    default=Metric.distance,
    show_default=True,
    help="How two pages are compared.",
)
@click.option(
    "--linkage",
    type=_build_choice(Linkage),
    default=Metric.linkage,
    show_default=True,
    help="How two clusters are compared.",
)
@click.option(
    "--min-size",
    type=click.IntRange(1),
    default=Settings.min_size,
    show_default=True,
    metavar="N",
    help="The paper's epsilon: the fewest pages of a good cluster.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(("table", "json"), case_sensitive=False),
    default="table",
    show_default=True,
    help="A table, or a list of JSON objects.",
)
@dask_option
def evaluate(
    db: str,
    labels_path: Path,
    site: str | None,
    k: float | None,
    l: int | None,
    attr: bool,
    weight: Weight | None,
    sweep: bool,
    out: Path,
    distance: Distance,
    linkage: Linkage,
    min_size: int,
    output_format: str,
    dask: str | None,
) -> None:
    """Score clusterings against your labels, as the 2002 paper does.

    Prints the eight rows of the paper's Table 1, and one for the default method. WScore is the
    share of pages in good clusters: those with one template and at least --min-size pages.
    """
    from clustering.runtime.urls import get_site_directory_name
    from crawler.services.evaluation.labels import read_labels
    from crawler.services.evaluation.matching import match_labeled_sites
    from crawler.services.evaluation.output import print_rows, serialize_row, write_plot
    from crawler.services.evaluation.scores import Evaluation
    from crawler.store.opening import open_store
    from crawler.store.sites import select_sites
    from crawler.system.console import log_message, show_progress
    from crawler.system.workers import start_workers

    representations = _select_representations(k, l, attr, weight, sweep)
    labels, metric = read_labels(labels_path), Metric(distance, linkage)
    objects = []
    with open_store(db) as store, start_workers(dask) as workers:
        for labeled_site in match_labeled_sites(store, select_sites(store, site), labels):
            with show_progress() as progress:
                evaluation = Evaluation(store, labeled_site, metric, min_size, workers, progress)
                rows = evaluation.score_paper_rows(representations or list(TABLE_1))
                if not representations:
                    rows.append(evaluation.score_default_row())
            objects += [serialize_row(evaluation, row) for row in rows]
            if output_format == "table":
                print_rows(evaluation, rows)
            if sweep:
                plot = out / get_site_directory_name(labeled_site.site.name) / PLOT_FILE
                write_plot(evaluation, rows, plot)
                log_message(f"Plot: {plot}")
    if output_format == "json":
        print(json.dumps(objects, indent=2, ensure_ascii=False))


def _select_representations(
    k: float | None, l: int | None, attr: bool, weight: Weight | None, sweep: bool
) -> list[Representation]:
    """Return the representations that the options select; none selects Table 1."""
    explicit_basis = build_basis(k, l, attr)
    basis = explicit_basis or Basis(0, 0)
    if sweep:
        return build_grid(
            None if k is None else (basis.k,),
            None if l is None else (l,),
            (True,) if attr else None,
            (weight,) if weight else None,
        )
    return [Representation(basis, weight or Settings.weight)] if explicit_basis or weight else []
