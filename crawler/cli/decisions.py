"""`pagekin decisions` and `pagekin undo`."""

import click

from crawler.options.common import db_option, site_option
from crawler.system.console import log_message


@click.command("decisions")
@db_option
@site_option
def list_decisions_command(db: str, site: str | None) -> None:
    """List your decisions about a site, and say which ones cannot apply."""
    from crawler.services.decisions.history import list_site_decisions
    from crawler.system.tables import print_table

    site_name, entries = list_site_decisions(db, site)
    if not entries:
        log_message(f"No decisions on {site_name} yet.")
    rows = ((str(entry.id), entry.made_at, entry.description, entry.state) for entry in entries)
    print_table(("id", "made", "decision", "state"), rows)


@click.command("undo")
@click.argument("decision_id", metavar="[ID]", type=click.IntRange(1, 2**62), required=False)
@click.option("--redo", is_flag=True, help="Restore an undone decision.")
@db_option
@site_option
def undo_decision_command(decision_id: int | None, redo: bool, db: str, site: str | None) -> None:
    """Undo the latest decision, or the one with this ID."""
    from crawler.services.decisions.history import undo_decision

    description = undo_decision(db, site, decision_id, redo=redo)
    log_message(f"{'Redone' if redo else 'Undone'}: {description}")
