"""`pagekin field`: list a cluster's fields, add one by example, rename one or drop one."""

import click

from crawler.options.common import db_option, site_option
from crawler.system.console import log_message


@click.group()
def field() -> None:
    """List a cluster's fields, add one by example, rename one or drop one."""


@field.command("list")
@click.argument("cluster")
@db_option
@site_option
def list_fields_command(cluster: str, db: str, site: str | None) -> None:
    """Show each field of CLUSTER with its coverage, an example and its selector."""
    from crawler.services.decisions.fields import FIELD_TABLE_HEADER, list_fields
    from crawler.system.tables import print_table

    rows = list_fields(db, site, cluster)
    if not rows:
        log_message(f"{cluster} has no fields: no value varies between its pages.")
    print_table(FIELD_TABLE_HEADER, rows)


@field.command("add")
@click.argument("name")
@click.option(
    "--page", "url", required=True, metavar="URL", help="A stored page that has the field."
)
@click.option("--value", help="The field's value, as that page shows it.")
@click.option("--xpath", help="Or an XPath that finds it.")
@click.option("--css", help="Or a CSS selector that finds it.")
@db_option
@site_option
def add_field_command(
    name: str,
    url: str,
    value: str | None,
    xpath: str | None,
    css: str | None,
    db: str,
    site: str | None,
) -> None:
    """Add the field NAME, or a GROUP.COLUMN, to a page's whole cluster, from one example.

    If the field exists, the example extends it, as for the price on a sale page.
    """
    from crawler.services.decisions.fields import add_field

    if sum(part is not None for part in (value, xpath, css)) != 1:
        raise click.UsageError("give one of --value, --xpath and --css")
    for line in add_field(db, site, name, url, value=value, xpath=xpath, css=css):
        log_message(line)


@field.command("rename")
@click.argument("cluster")
@click.argument("old")
@click.argument("new")
@db_option
@site_option
def rename_field_command(cluster: str, old: str, new: str, db: str, site: str | None) -> None:
    """Rename a field, a record group or a GROUP.COLUMN."""
    from crawler.services.decisions.fields import rename_field

    rename_field(db, site, cluster, old, new)
    log_message(f"Renamed {old} to {new} in {cluster}.")


@field.command("drop")
@click.argument("cluster")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@db_option
@site_option
def drop_fields_command(cluster: str, names: tuple[str, ...], db: str, site: str | None) -> None:
    """Drop fields, record groups or GROUP.COLUMNs. `pagekin undo` brings one back."""
    from crawler.services.decisions.fields import drop_fields

    drop_fields(db, site, cluster, names)
    log_message(f"Dropped {', '.join(names)} from {cluster}.")
