"""`pagekin changes` and `pagekin history`."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from crawler.cli.drift import DRIFT_STATUS
from crawler.cli.extract import split_names
from crawler.cli.items import file_option, format_option, type_option
from crawler.options.common import dask_option, db_option, site_option

_AGE_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def _parse_time(ctx: click.Context, param: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    if age := re.fullmatch(r"(\d{1,4})([hdw])", text.strip()):
        return datetime.now(UTC) - timedelta(**{_AGE_UNITS[age[2]]: int(age[1])})
    try:
        instant = datetime.fromisoformat(text.strip())
        return instant.replace(tzinfo=instant.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{text} is not like 2026-05-04, 2026-05-04T09:30 or 7d") from None


@click.command("changes")
@db_option
@site_option
@click.option(
    "--since",
    callback=_parse_time,
    metavar="TIME",
    help="Compare with the pages at this date, time (UTC) or age, such as 7d."
    "  [default: the previous crawl or import]",
)
@type_option
@click.option(
    "--fields",
    multiple=True,
    callback=split_names,
    metavar="A,B",
    help="Only these attributes or fields, even if they change on every fetch.",
)
@click.option(
    "--all",
    "includes_volatile",
    is_flag=True,
    help="Also listings, every wrapper field, and values that change on every fetch.",
)
@click.option("--exit-code", is_flag=True, help=f"Exit with {DRIFT_STATUS} if anything changed.")
@file_option
@format_option
@dask_option
def write_changes_command(
    db: str,
    site: str | None,
    since: datetime | None,
    type_names: tuple[str, ...],
    fields: list[str],
    includes_volatile: bool,
    exit_code: bool,
    out: Path | None,
    output_format: str | None,
    dask: str | None,
) -> int:
    """Print the items that were added, removed or changed, with their old and new values."""
    from crawler.services.changes import ChangeOptions, write_changes

    options = ChangeOptions(since, type_names, fields, includes_volatile, out, output_format)
    change_count = write_changes(db, site, options, dask)
    return DRIFT_STATUS if exit_code and change_count else 0


@click.command("history")
@click.argument("fields", nargs=-1, required=True, callback=split_names, metavar="FIELD...")
@click.option("--page", metavar="URL", help="Only this page, and other URLs that its item had.")
@db_option
@site_option
@file_option
@format_option
def write_history_command(
    fields: list[str],
    page: str | None,
    db: str,
    site: str | None,
    out: Path | None,
    output_format: str | None,
) -> None:
    """Print a table of an attribute or field, such as price, at each crawl or import."""
    from crawler.services.field_history import write_field_history

    write_field_history(db, site, fields, page, out, output_format)
