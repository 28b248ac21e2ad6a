"""python -m evaluation.paper [NAME...]: Table 1 and the paper's four claims, on the corpus."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from clustering.errors import PagekinError
from evaluation.corpus import PageSet, list_page_sets
from evaluation.paper.findings import SiteRows, format_claims, format_table_1
from evaluation.speed.timing import PAGEKIN


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Keep each site's scores and plot in this directory, and reuse existing ones.",
)
def main(names: tuple[str, ...], keep: Path | None) -> None:
    """Run `pagekin evaluate` on the named sites of the corpus, or on all, and print the means."""
    with ExitStack() as stack:
        directory = keep or Path(stack.enter_context(TemporaryDirectory()))
        directory.mkdir(parents=True, exist_ok=True)
        try:
            sites = {site.name: site for site in list_page_sets("templates")}
            if unknown := set(names) - sites.keys():
                raise PagekinError(f"no site {min(unknown)}. The corpus has: {', '.join(sites)}")
            results = [_evaluate_site(sites[name], directory) for name in names or sites]
        except PagekinError as error:
            raise click.ClickException(str(error)) from None
    tables, sweeps = zip(*results, strict=True)
    click.echo(f"{format_table_1(tables)}\n\n{format_claims(sweeps)}")


def _evaluate_site(site: PageSet, directory: Path) -> tuple[SiteRows, SiteRows]:
    """Return the rows of Table 1 and of the whole grid for `site`, cached in `directory`."""
    click.echo(site.name, err=True)
    labels = site.packed.with_name(f"{site.name}.gold.jsonl.xz").resolve()
    table, sweep = directory / f"{site.name}.table.json", directory / f"{site.name}.sweep.json"
    with TemporaryDirectory() as store:
        for path, options in ((table, ()), (sweep, ("--sweep", "--out", directory))):
            if not path.exists():
                _run_pagekin(store, "import", site.warc())
                rows = _run_pagekin(
                    store, "evaluate", "--labels", labels, "--format=json", *options
                )
                path.write_bytes(rows)
    return json.loads(table.read_bytes()), json.loads(sweep.read_bytes())


def _run_pagekin(directory: str, *arguments: object) -> bytes:
    command = [PAGEKIN, *map(str, arguments), "--db", "pagekin.db"]
    process = subprocess.run(command, cwd=directory, capture_output=True)
    if process.returncode:
        raise PagekinError(process.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return process.stdout


if __name__ == "__main__":
    main()
