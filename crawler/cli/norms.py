"""`pagekin norms`."""

from contextlib import ExitStack

import click

from crawler.cli.clean import open_optional_store, site_type_choice
from crawler.options.common import db_option, site_option
from crawler.system.console import log_message


@click.command()
@click.option("--set-type", type=site_type_choice, help="Set the site's type from now on.")
@click.option("--measure", is_flag=True, help="Measure the norms from the stored pages.")
@click.option("--save", is_flag=True, help="Measure the norms, and use them from now on.")
@click.option("--reset", is_flag=True, help="Go back to the paper's norms.")
@db_option
@site_option
def norms(
    set_type: str | None, measure: bool, save: bool, reset: bool, db: str, site: str | None
) -> None:
    """Show each site's type and why, and the norms of the six types. Set or measure them."""
    from clustering.decisions import SetSiteType
    from crawler.services.cleaning.norms import (
        load_site_counts,
        measure_norms,
        print_norms,
        print_sites,
    )
    from crawler.store.decisions import add_decision
    from crawler.store.norms import read_norms, write_norms
    from crawler.store.sites import filter_main_sites, select_site, select_sites
    from crawler.system.console import show_progress
    from crawler.system.workers import start_workers

    if reset and (measure or save):
        raise click.UsageError("--reset does not go with --measure or --save")
    with ExitStack() as stack:
        store = open_optional_store(
            stack, db, is_required=any((site, set_type, measure, save, reset))
        )
        if store is None:
            print_norms({}, {})
            return
        if set_type:
            selected_site = select_site(store, site)
            add_decision(store, selected_site.name, SetSiteType(set_type))
            log_message(
                f"Saved: {selected_site.name} is of the type {set_type}. `pagekin undo` reverts it."
            )
        if reset:
            write_norms(store, {})
        with start_workers() as workers, show_progress() as progress:
            sites = load_site_counts(
                store, filter_main_sites(select_sites(store, site)), workers, progress
            )
        measured = measure_norms(sites) if measure or save else {}
        if save:
            write_norms(store, read_norms(store) | measured)
        print_sites(sites)
        print()
        print_norms(read_norms(store), {} if save else measured)
    if measure and not save:
        log_message("Nothing was saved. Give --save to clean by the measured norms.")
