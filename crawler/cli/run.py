"""`pagekin run` and `pagekin demo`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from crawler.crawling.options import CrawlOptions
from crawler.options.common import (
    DEFAULT_STORE,
    add_settings_options,
    base_url_option,
    dask_option,
    db_option,
    out_option,
    sites_at_once_option,
)
from crawler.options.crawl import add_crawl_options
from crawler.system.console import log_message


@click.command("run")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@db_option
@out_option
@add_crawl_options
@sites_at_once_option
@base_url_option
@dask_option
@add_settings_options
def run_sources_command(
    sources: Sequence[str],
    db: str,
    out: Path,
    crawling: CrawlOptions,
    sites_at_once: int | None,
    base_url: str | None,
    dask: str | None,
    changes: Mapping[str, Any],
) -> None:
    """Crawl a site or import its pages, find its templates, and write the report.

    SOURCE is a URL, a .txt or .csv file of URLs, or anything that `pagekin import` reads.
    """
    from crawler.services.run import Sources, run_sources

    parsed = Sources.from_arguments(sources, crawling, base_url, sites_at_once)
    run_sources(parsed, db, out, changes, dask).print_results()


@click.command("demo")
@click.option("--db", metavar="FILE", help=f"The store.  [default: {DEFAULT_STORE} in --out]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="pagekin-demo",
    show_default=True,
    help="The directory for the outputs.",
)
def run_demo_command(db: str | None, out: Path) -> None:
    """Serve a small site on this machine, and run pagekin on it."""
    from shlex import quote

    from crawler.services.run import run_demo

    store = db or str(out / DEFAULT_STORE)
    run_demo(store, out).print_results()
    option = "--db ..." if "://" in store else f"--db {quote(store)}"
    log_message(
        f"Next: `pagekin extract {option}` for the data, or `pagekin serve {option}` to review."
    )
