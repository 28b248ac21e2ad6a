"""`pagekin export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from crawler.cli.extract import cluster_option, fields_option
from crawler.options.common import DEFAULT_OUT, db_option, site_option
from crawler.system.console import format_count, log_message

if TYPE_CHECKING:
    from crawler.services.export import SiteExport

_FORMATS = ("spider", "project", "web-poet", "samples", "candidates")
# For the formats that write a directory.
_DEFAULT_SAMPLE_COUNTS = {"samples": 10, "project": 2}


@click.command()
@db_option
@site_option
@click.option(
    "--format",
    "format_name",
    type=click.Choice(_FORMATS, case_sensitive=False),
    default="spider",
    show_default=True,
    help="A Scrapy spider in one file, a Scrapy project, web-poet page objects, sample pages, or"
    " candidates.json.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The file [default: standard output], or the directory of a project or of samples.",
)
@cluster_option
@fields_option
@click.option(
    "--count",
    type=click.IntRange(1, 10_000),
    help="Sample pages for each cluster.  [default: 10, or 2 in a project]",
)
def export(
    db: str,
    site: str | None,
    format_name: str,
    out: Path | None,
    clusters: tuple[str, ...],
    fields: list[str],
    count: int | None,
) -> None:
    """Write a site's wrappers as a program that runs without pagekin."""
    from clustering.runtime.urls import get_site_directory_name
    from crawler.services.export import open_site_export
    from crawler.services.selection import FieldSelection
    from crawler.system.files import check_output_path, open_atomic

    if out:
        check_output_path(out, is_directory=format_name in _DEFAULT_SAMPLE_COUNTS)
    with open_site_export(db, site, FieldSelection(clusters, fields)) as site_export:
        if format_name in _DEFAULT_SAMPLE_COUNTS:
            site_name = get_site_directory_name(site_export.result.site.name)
            directory = out or Path(DEFAULT_OUT) / site_name / format_name
            write = _write_samples if format_name == "samples" else _write_project
            write(site_export, directory, count or _DEFAULT_SAMPLE_COUNTS[format_name])
            return
        text = site_export.render_text(format_name)
    if out is None:
        click.echo(text, nl=False)
        return
    with open_atomic(out) as stream:
        stream.write(text)
    hint = f". Run it: scrapy runspider {out} -O items.jsonl" if format_name == "spider" else ""
    log_message(f"Wrote {out}{hint}")


def _write_samples(site_export: "SiteExport", directory: Path, count: int) -> None:
    page_count = site_export.write_samples(directory, count)
    log_message(f"Wrote {format_count(page_count, 'page')} to {directory}")


def _write_project(site_export: "SiteExport", directory: Path, sample_count: int) -> None:
    for path in site_export.write_project(directory, sample_count):
        log_message(f"A generated file had been edited: your version is now {path}")
    command = f"scrapy crawl {site_export.spider.name} -O items.jsonl"
    log_message(f"Wrote the project {directory}. Run it there: {command}")
