"""`pagekin drift`."""

from pathlib import Path

import click

from crawler.options.common import dask_option, db_option, site_option

# Statuses 1 and 2 mean that the command itself failed.
DRIFT_STATUS = 3


@click.command("drift")
@db_option
@site_option
@click.option(
    "--since",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Compare with this candidates.json.  [default: the wrappers before the last crawl]",
)
@click.option(
    "--fall",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    metavar="FRACTION",
    help="Report a coverage that fell by more than this.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, and not a table.")
@dask_option
def check_drift_command(
    db: str, site: str | None, since: Path | None, fall: float, as_json: bool, dask: str | None
) -> int:
    """After a re-crawl, report what changed in templates, fields, selectors and decisions.

    Exits with 3 if anything did.
    """
    from crawler.services.drift import check_drift

    report = check_drift(db, site, since, fall, dask)
    report.print_changes(as_json=as_json)
    return DRIFT_STATUS if report.changes else 0
