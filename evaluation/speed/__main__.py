"""python -m evaluation.speed [NAME...]: run the speed benchmarks, on an otherwise idle machine."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from clustering.errors import PagekinError
from evaluation.cleaning.speed import benchmark_cleaning
from evaluation.speed import cluster_workers, crawling, interfaces, jobs
from evaluation.speed.inputs import Inputs

BENCHMARKS = {
    "help": jobs.benchmark_startup,
    "pyvideo": jobs.benchmark_one_site,
    "crawl": crawling.measure_crawl,
    "scrapy-crawl": crawling.measure_scrapy_crawl,
    "modern": jobs.benchmark_modern_sites,
    "joined": jobs.benchmark_joined_site,
    "joined-ari": jobs.benchmark_joined_accuracy,
    "more-pages": jobs.benchmark_incremental,
    "large": jobs.benchmark_large_site,
    "hierarchy": jobs.benchmark_hierarchy,
    "clean": benchmark_cleaning,
    "families": interfaces.benchmark_feature_families,
    "interfaces": interfaces.benchmark_interfaces,
    "dask": cluster_workers.benchmark_dask,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Keep the generated archives in this directory, for the next run.",
)
def main(names: tuple[str, ...], rounds: int, keep: Path | None) -> None:
    """Run the named speed benchmarks, or all of them, and print each ratio beside its target."""
    with ExitStack() as stack:
        directory = keep or Path(stack.enter_context(TemporaryDirectory()))
        directory.mkdir(parents=True, exist_ok=True)
        try:
            for name in names or BENCHMARKS:
                BENCHMARKS[name](Inputs(directory), rounds)
        except PagekinError as error:
            raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
