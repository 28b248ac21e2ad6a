"""`pagekin blocks`."""

from contextlib import ExitStack
from typing import Any

import click

from crawler.cli.clean import (
    add_cleaner_options,
    build_reference_finder,
    fetch_option,
    open_optional_store,
    url_option,
)
from crawler.options.common import db_option, site_option


@click.command()
@click.argument("source", metavar="[URL|FILE|-]", required=False)
@click.option("--cluster", metavar="NAME", help="Show this cluster's most typical page.")
@click.option("--all", "include_all", is_flag=True, help="List every block, down to paragraphs.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and not a table.")
@click.option("--keep", multiple=True, metavar="KEY", help="Keep this block from now on.")
@click.option("--cut", multiple=True, metavar="KEY", help="Cut this block from now on.")
@click.option("--whole-site", is_flag=True, help="Mark for every cluster, not only the page's.")
@add_cleaner_options
@db_option
@site_option
@url_option
@fetch_option
def blocks(
    source: str | None,
    cluster: str | None,
    include_all: bool,
    as_json: bool,
    keep: tuple[str, ...],
    cut: tuple[str, ...],
    whole_site: bool,
    options: dict[str, Any],
    db: str,
    site: str | None,
    url: str | None,
    fetch: bool,
) -> None:
    """Show a page's blocks, with their counts and verdicts. Mark blocks to keep or to cut.

    With no page given, shows a typical page of the store. A mark holds on every page of the
    cluster, until `pagekin undo`.
    """
    from crawler.services.cleaning.blocks import build_block_table, print_blocks
    from crawler.services.cleaning.stored_references import StoredReferenceFinder
    from crawler.services.decisions.blocks import build_block_marks, save_block_marks
    from crawler.services.sources import read_single_page
    from crawler.store.opening import open_store
    from crawler.system.console import show_progress
    from crawler.system.workers import start_workers

    if source and cluster:
        raise click.UsageError("give either a page or --cluster")
    with ExitStack() as stack:
        store = open_optional_store(stack, db, is_required=bool(site or not source))
        workers = stack.enter_context(start_workers()) if store else None
        progress = stack.enter_context(show_progress())
        finder = build_reference_finder(options, store, site, workers, progress)
        if source:
            page = read_single_page(source, url, None if fetch else finder.read_stored_page)
        else:
            assert isinstance(finder, StoredReferenceFinder)
            page = finder.read_typical_page(cluster)
        references = finder.find_references(page)
        if marks := build_block_marks(page, keep, cut):
            store = store or stack.enter_context(open_store(db, create=True))
            save_block_marks(store, references, marks, whole_site=whole_site)
            references = StoredReferenceFinder(options, store, site).find_references(page)
    print_blocks(build_block_table(page, references, include_all=include_all), as_json=as_json)
