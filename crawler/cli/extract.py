"""`pagekin extract`."""

from pathlib import Path

import click

from crawler.options.common import DEFAULT_OUT, OUTPUT_FORMATS, dask_option, db_option, site_option


def split_names(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    names = (name.strip() for value in values for name in value.split(","))
    return list(dict.fromkeys(filter(None, names)))


cluster_option = click.option(
    "--cluster",
    "clusters",
    multiple=True,
    metavar="NAME",
    help="Only this cluster, by name or id. May be repeated.",
)
fields_option = click.option(
    "--fields",
    multiple=True,
    callback=split_names,
    metavar="A,B",
    help="Only these fields, record groups or GROUP.COLUMNs.",
)


@click.command("extract")
@db_option
@site_option
@cluster_option
@fields_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(OUTPUT_FORMATS, case_sensitive=False),
    help="[default: the suffix of --out, or else jsonl]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A .jsonl, .csv or .parquet file. With --format csv or parquet, also a directory for a"
    f" file for each cluster and record group [default: {DEFAULT_OUT}].",
)
@click.option("--canonical", is_flag=True, help="Keep one page for each canonical URL.")
@click.option("--typed", is_flag=True, help="Give numbers, amounts and ISO dates, and not text.")
@click.option("--markdown", is_flag=True, help="Give rich text as Markdown.")
@dask_option
def extract_sites_command(
    db: str,
    site: str | None,
    clusters: tuple[str, ...],
    fields: list[str],
    output_format: str | None,
    out: Path | None,
    canonical: bool,
    typed: bool,
    markdown: bool,
    dask: str | None,
) -> None:
    """Print every stored page's fields and records."""
    from crawler.exports.tables import select_format
    from crawler.services.extract import ExtractOptions, extract_sites
    from crawler.services.selection import FieldSelection

    output_format = select_format(out, output_format)
    path = out or (None if output_format == "jsonl" else Path(DEFAULT_OUT))
    options = ExtractOptions(output_format, path, canonical, typed, markdown)
    extract_sites(db, site, FieldSelection(clusters, fields), options, dask)
