"""`pagekin classify`."""

from pathlib import Path

import click

from crawler.options.common import base_url_option, db_option, site_option


@click.command("classify")
@click.argument("sources", metavar="URL_OR_FILE...", nargs=-1, required=True)
@db_option
@site_option
@click.option(
    "--candidates",
    "candidates_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Use this candidates.json, and no store.",
)
@base_url_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, with each page's data.")
def classify_pages_command(
    sources: tuple[str, ...],
    db: str,
    site: str | None,
    candidates_file: Path | None,
    base_url: str | None,
    as_json: bool,
) -> int:
    """Print the cluster of each new page, or "unknown".

    A line has the cluster's id, its name and the page, with tabs between them.
    """
    from crawler.services.classify import classify_sources

    failure_count = classify_sources(sources, db, site, candidates_file, base_url, as_json=as_json)
    return 1 if failure_count else 0
