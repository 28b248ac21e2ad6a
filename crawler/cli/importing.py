"""`pagekin import`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from crawler.options.common import (
    accept_identical_option,
    add_settings_options,
    base_url_option,
    dask_option,
    db_option,
)


@click.command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@db_option
@base_url_option
@accept_identical_option
@dask_option
@add_settings_options
def import_(
    paths: Sequence[Path],
    db: str,
    base_url: str | None,
    accept_identical: bool,
    dask: str | None,
    changes: Mapping[str, Any],
) -> None:
    """Store pages that are already on disk.

    PATH is a WARC, WACZ, ARC or HAR file, a Scrapy HTTP cache, a wget or HTTrack mirror, a saved
    page, or a directory, zip or tar file of any of these.
    """
    from crawler.services.imports import import_paths
    from crawler.store.opening import open_store
    from crawler.system.console import log_message, show_progress
    from crawler.system.workers import start_workers

    with (
        start_workers(dask) as workers,
        open_store(db, create=True) as store,
        show_progress() as progress,
    ):
        summary = import_paths(
            store, paths, base_url, workers, progress, changes, accept_identical=accept_identical
        )
    log_message(str(summary))
