"""python -m evaluation.training.cleaning: fit the block classifier, and cross-validate it."""

import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click

import clustering.models
from clustering.cleaning.network import MODEL_NAME, Network
from clustering.errors import PagekinError
from evaluation.cleaning.overlap import Overlap, compute_mean_overlap
from evaluation.training.cleaning.fitting import Hyperparameters, fit_network
from evaluation.training.cleaning.samples import (
    LabelledSite,
    Sample,
    build_samples,
    read_labelled_sites,
)
from evaluation.training.cleaning.scoring import score_site

_MODEL_PATH = Path(clustering.models.__file__).with_name(f"{MODEL_NAME}.json")
_DECIMAL_COUNT = 3


@click.command()
@click.option("--folds", "fold_count", default=5, show_default=True, help="0 skips the scores.")
@click.option("--write/--no-write", default=True, help="Fit on all hosts and replace the weights.")
def main(fold_count: int, write: bool) -> None:
    """Print each set's scores, from networks whose fit left out the scored hosts."""
    if fold_count == 1 or fold_count < 0:
        raise click.BadParameter("must be 0, or at least 2", param_hint="--folds")
    try:
        sites = read_labelled_sites()
    except PagekinError as error:
        raise click.ClickException(str(error)) from None
    samples = [sample for site in sites for sample in build_samples(site)]
    if write:
        _MODEL_PATH.write_text(format_network(fit_network(samples, Hyperparameters())), "utf-8")
        click.echo(f"Wrote {_MODEL_PATH}", err=True)
    if fold_count:
        click.echo(f"{'set':42}pages  precision  recall  f1")
        for name, overlaps in sorted(cross_validate(sites, samples, fold_count).items()):
            precision, recall, f1 = compute_mean_overlap(overlaps)
            click.echo(f"{name:42}{len(overlaps):<7}{precision:<11.3f}{recall:<8.3f}{f1:.3f}")


def cross_validate(
    sites: Sequence[LabelledSite], samples: Sequence[Sample], fold_count: int
) -> dict[str, list[Overlap]]:
    """Return the overlaps of the pages of `sites` by row name, with hosts split into folds."""
    folds = {site.host: zlib.crc32(site.host.encode()) % fold_count for site in sites}
    overlaps = defaultdict(list)
    for fold in range(fold_count):
        network = fit_network([s for s in samples if folds[s.host] != fold], Hyperparameters())
        for site in sites:
            for name, overlap in score_site(site, network) if folds[site.host] == fold else ():
                overlaps[name].append(overlap)
    return overlaps


def format_network(network: Network) -> str:
    """Return `network` as the JSON that `load_network` reads, with a line for each array."""
    weights = {
        name: values.astype(float).round(_DECIMAL_COUNT).tolist()
        for name, values in network.weights.items()
    }
    data = {"words": list(network.words), "tokens": list(network.tokens), "weights": weights}
    return json.dumps(data, separators=(",", ":")).replace('],"', '],\n"') + "\n"


if __name__ == "__main__":
    main()
