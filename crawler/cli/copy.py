"""`pagekin copy`."""

import click

from crawler.system.console import format_count, log_message, show_progress


@click.command()
@click.argument("source")
@click.argument("target")
def copy(source: str, target: str) -> None:
    """Copy a whole store into a new one. Each is a SQLite file or a postgresql:// URL."""
    from crawler.store.copying import copy_store
    from crawler.store.opening import open_store

    with open_store(source) as source_store, open_store(target, create=True) as target_store:
        with show_progress() as progress:
            pages = format_count(copy_store(source_store, target_store, progress), "page")
        log_message(f"Copied {source_store.name} to {target_store.name}: {pages}")
