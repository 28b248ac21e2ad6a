"""`pagekin clean`."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from crawler.options.common import dask_option, db_option, site_option
from crawler.system.console import Progress, log_message, show_progress

if TYPE_CHECKING:
    from crawler.services.cleaning.references import ReferenceFinder
    from crawler.store.database import Database
    from crawler.system.workers import Workers

# Repeated here, because `--help` should not have to import the cleaner.
site_type_choice = click.Choice(
    ["photo", "video", "torrent", "search", "shop", "ordinary"], case_sensitive=False
)
_SUFFIX_FORMATS = {".md": "markdown", ".html": "html", ".htm": "html", ".jsonl": "jsonl"}
url_option = click.option(
    "--url",
    "--base-url",
    metavar="URL",
    help="The URL that a file, a directory or standard input came from.",
)
fetch_option = click.option("--fetch", is_flag=True, help="Fetch a URL even if it is stored.")
_CLEANER_OPTIONS = (
    click.option(
        "--method",
        type=click.Choice(["default", "norms"], case_sensitive=False),
        default="default",
        show_default=True,
        help="`norms` is the paper's rule alone.",
    ),
    click.option("--comments", is_flag=True, help="Keep readers' comments."),
    click.option(
        "--site-type", type=site_type_choice, help="Use this site type, for this run only."
    ),
)


def add_cleaner_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` with the options of a `Cleaner`, which it receives as `options`."""

    @wraps(command)
    def call_with_options(
        *, method: str, comments: bool, site_type: str | None, **arguments: Any
    ) -> None:
        options = {"method": method, "comments": comments}
        command(options=options | ({"site_type": site_type} if site_type else {}), **arguments)

    decorated: Callable[..., None] = call_with_options
    for option in reversed(_CLEANER_OPTIONS):
        decorated = option(decorated)
    return decorated


def _should_open_store(db: str) -> bool:
    """Return whether the user named the store `db`, or it is the default one and exists."""
    is_explicit = (
        click.get_current_context().get_parameter_source("db") is not ParameterSource.DEFAULT
    )
    return is_explicit or Path(db).exists()


def open_optional_store(stack: ExitStack, db: str, *, is_required: bool) -> "Database | None":
    if not (is_required or _should_open_store(db)):
        return None
    from crawler.store.opening import open_store

    return stack.enter_context(open_store(db))


def build_reference_finder(
    options: dict[str, Any],
    store: "Database | None",
    site: str | None,
    workers: "Workers | None" = None,
    progress: Progress | None = None,
) -> "ReferenceFinder":
    if store is None:
        from crawler.services.cleaning.references import ReferenceFinder

        return ReferenceFinder(options)
    from crawler.services.cleaning.stored_references import StoredReferenceFinder

    return StoredReferenceFinder(options, store, site, workers, progress)


@click.command()
@click.argument("sources", metavar="[URL|PATH|-]...", nargs=-1)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "html", "jsonl"], case_sensitive=False),
    help="[default: text, or what the name of --out ends in]",
)
@click.option(
    "--out",
    metavar="PATH",
    help="A file for all pages, or a directory (DIR/) with a file for each.",
)
@add_cleaner_options
@db_option
@site_option
@click.option(
    "--cluster",
    "clusters",
    multiple=True,
    metavar="NAME",
    help="Only this cluster of the store, by name or id. May be repeated.",
)
@url_option
@fetch_option
@dask_option
def clean(
    sources: tuple[str, ...],
    output_format: str | None,
    out: str | None,
    options: dict[str, Any],
    db: str,
    site: str | None,
    clusters: tuple[str, ...],
    url: str | None,
    fetch: bool,
    dask: str | None,
) -> None:
    """Print pages without their navigation, advertising and other noise.

    Cleans every stored page, or the URLs and files given, or standard input (-). Those need no
    store, but are cleaned better if it holds pages of the same template.
    """
    from crawler.services.cleaning.pages import clean_sources, write_outcomes
    from crawler.system.workers import start_workers

    if sources and clusters:
        raise click.UsageError("--cluster chooses stored pages, and does not go with a URL or file")
    if not sources and not clusters and _is_piped():
        if not _should_open_store(db):
            sources = ("-",)
        elif sys.stderr.isatty():
            log_message("Cleaning the store. For standard input, run `pagekin clean -`.")
    output_path, is_directory = _parse_output_path(out, sources)
    output_format = output_format or _SUFFIX_FORMATS.get(
        output_path.suffix.lower() if output_path else "", "text"
    )
    with ExitStack() as stack:
        store = open_optional_store(stack, db, is_required=bool(site or not sources))
        if store:
            from crawler.services.cleaning.stored_pages import StoreCleaner
        workers = stack.enter_context(start_workers(dask))
        progress = stack.enter_context(show_progress(beside_output=not out))
        if store and not sources:
            outcomes = StoreCleaner(output_format, options, clusters).clean_sites(
                store, site, workers, progress
            )
        else:
            finder = build_reference_finder(options, store, site, workers, progress)
            outcomes = clean_sources(sources, url, finder, output_format, workers, fetch=fetch)
        write_outcomes(outcomes, output_format, output_path, is_directory=is_directory)


def _parse_output_path(out: str | None, sources: tuple[str, ...]) -> tuple[Path | None, bool]:
    """Return the path that `--out` names, and whether it is a directory."""
    from crawler.system.files import check_output_path

    if not out:
        return None, False
    output_path = Path(out)
    is_directory = out.endswith(("/", os.sep)) or output_path.is_dir()
    check_output_path(output_path, is_directory=is_directory)
    if output_path.is_file() and any(
        os.path.realpath(s) == str(output_path.resolve()) for s in sources
    ):
        raise click.UsageError(f"{out} is the page to clean: give --out another name")
    return output_path, is_directory


def _is_piped() -> bool:
    mode = os.fstat(sys.stdin.fileno()).st_mode if sys.stdin else 0
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)
