"""`pagekin report`."""

from pathlib import Path

import click

from crawler.options.common import dask_option, db_option, out_option, site_option


@click.command("report")
@db_option
@out_option
@site_option
@dask_option
def report_sites_command(db: str, out: Path, site: str | None, dask: str | None) -> None:
    """Write each site's report.html, pages.csv and candidates.json."""
    from crawler.services.outputs import report_sites

    report_sites(db, site, out, dask).print_results()
