"""Fit the merge classifier, and score each site with weights that were fitted without it.

Run it as `python -m evaluation.judge`.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import click
import numpy as np

import clustering.models
from clustering.errors import PagekinError
from clustering.models.loader import LinearModel, load_model
from clustering.settings import Settings
from clustering.templates.merge_classifier import MODEL_NAME
from evaluation.corpus import CORPUS, list_page_sets
from evaluation.metrics import Agreement, compute_agreement
from evaluation.robustness import Site, read_site
from evaluation.training.merges.fitting import fit_model
from evaluation.training.merges.pairs import collect_pairs, iter_applications

_MODEL_PATH = Path(clustering.models.__file__).with_name(f"{MODEL_NAME}.json")


def score_model(site: Site, model: LinearModel) -> Agreement:
    """Return the scores of the groups that `model` finds in `site`, without the wrapper check."""
    clusters: list[str | None] = [None] * len(site)
    for index, (pages, application) in enumerate(iter_applications(site)):
        groups = application.assign_groups(replace(application.build_classifier(), model=model))
        for page, group, size in zip(pages, groups, np.bincount(groups)[groups], strict=True):
            clusters[page] = f"{index} {group}" if size >= Settings.min_size else None
    return compute_agreement([item.template for item in site], clusters)


def format_model(model: LinearModel) -> str:
    """Return `model` as the JSON that `load_model` reads."""
    return json.dumps({"bias": model.bias, "weights": dict(model.weights)}, indent=2) + "\n"


@click.command()
@click.option(
    "--corpus", "corpora", type=click.Path(path_type=Path), multiple=True, default=[CORPUS]
)
@click.option(
    "--pages", type=click.IntRange(0), default=250, help="Maximum pages of a perturbed site."
)
@click.option("--write", is_flag=True, help="Replace the shipped weights.")
def main(corpora: Sequence[Path], pages: int, write: bool) -> None:
    """Print the fitted weights beside the current ones, and each site's scores when left out."""
    try:
        sets = [page_set for corpus in corpora for page_set in list_page_sets("templates", corpus)]
    except PagekinError as error:
        raise click.ClickException(str(error)) from None
    if len(sets) == 1:
        raise click.ClickException("cross-validation needs at least two sites")
    sites = [read_site(page_set, 0) for page_set in sets]
    pairs = [collect_pairs(site, pages) for site in sites]
    fitted, current = fit_model([part for parts in pairs for part in parts]), load_model(MODEL_NAME)
    print("| term | fitted | current |\n|---|---|---|")
    for name, weight in fitted.weights.items():
        print(f"| {name} | {weight} | {current.weights.get(name)} |")
    print(f"| bias | {fitted.bias} | {current.bias} |")
    print("\n| site left out | ari | template_f1 |\n|---|---|---|")
    scores = []
    for page_set, site, own_pairs in zip(sets, sites, pairs, strict=True):
        model = fit_model([part for parts in pairs if parts is not own_pairs for part in parts])
        scores.append(score := score_model(site, model))
        print(f"| {page_set.name} | {score.ari:.3f} | {score.template_f1:.3f} |")
    ari, template_f1 = fmean(s.ari for s in scores), fmean(s.template_f1 for s in scores)
    print(f"\nSites left out: mean ari {ari:.3f}, mean template_f1 {template_f1:.3f}")
    if write:
        _MODEL_PATH.write_text(format_model(fitted), "utf-8")


if __name__ == "__main__":
    main()
