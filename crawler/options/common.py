"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from clustering.settings import Basis, Weight

DEFAULT_STORE = "pagekin.db"
DEFAULT_OUT = "pagekin-out"
OUTPUT_FORMATS = ("jsonl", "csv", "parquet")
# No page is this deep, and the paper found that a height of 2 already lowers accuracy.
_MAX_TREE_DEPTH = 2048

db_option = click.option(
    "--db",
    default=DEFAULT_STORE,
    envvar="PAGEKIN_DB",
    metavar="FILE",
    help=f"The store: a SQLite file or a postgresql:// URL.  [default: {DEFAULT_STORE}]",
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=DEFAULT_OUT,
    show_default=True,
    help="The directory for the outputs, with a subdirectory for each site.",
)
site_option = click.option("--site", metavar="HOST", help="Only this site of the store.")
dask_option = click.option(
    "--dask", metavar="ADDRESS", help="Work on the Dask cluster with this scheduler address."
)
sites_at_once_option = click.option(
    "--sites-at-once",
    type=click.IntRange(1, 256),
    metavar="N",
    help="How many sites to crawl in parallel.  [default: 8, or one for each Dask thread]",
)
accept_identical_option = click.option(
    "--accept-identical",
    is_flag=True,
    help="Store changed pages even if many now have the same text, as a login page has.",
)
base_url_option = click.option(
    "--base-url", metavar="URL", help="The URL that a directory of saved pages came from."
)


class PathLength(click.ParamType[int | float]):
    """The paper's k: a whole number, or `inf`."""

    name = "N|inf"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> int | float:
        if str(value).lower() in ("inf", "infinity", "∞"):
            return float("inf")
        return int(click.IntRange(0, _MAX_TREE_DEPTH).convert(value, param, ctx))


_SETTING_OPTIONS = (
    click.option(
        "--min-size",
        type=click.IntRange(1),
        metavar="N",
        help="The minimum page count of a good cluster.  [default: 3]",
    ),
    click.option(
        "--detail",
        type=click.IntRange(-3, 3),
        metavar="N",
        help="Finer (up to 3) or coarser (down to -3) clusters.  [default: 0]",
    ),
    click.option("--k", type=PathLength(), help="Use the 2002 paper's features, with N ancestors."),
    click.option(
        "--l",
        type=click.IntRange(0, _MAX_TREE_DEPTH),
        metavar="N",
        help="Use the paper's features, with subtrees of height N.",
    ),
    click.option("--attr", is_flag=True, help="Use the paper's features, with attribute names."),
    click.option(
        "--weight",
        type=click.Choice(get_args(Weight), case_sensitive=False),
        help="How the paper's features are weighted.  [default: tfidf]",
    ),
    click.option("--rooted-paths", is_flag=True, help="Go back to the default features."),
)


def build_basis(k: float | None, l: int | None, attr: bool) -> Basis | None:
    """Return the basis for `k`, `l` and `attr`, or None if unset. A length defaults to 0."""
    if k is None and l is None and not attr:
        return None
    return Basis(None if k == float("inf") else int(k or 0), l or 0, attr)


def add_settings_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` with the settings options, which it receives as the mapping `changes`."""

    @wraps(command)
    def call_with_changes(
        *, k: float | None, l: int | None, attr: bool, rooted_paths: bool, **options: Any
    ) -> None:
        values = {name: options.pop(name) for name in ("min_size", "detail", "weight")}
        changes = {name: value for name, value in values.items() if value is not None}
        basis = build_basis(k, l, attr)
        if basis and rooted_paths:
            raise click.UsageError("--rooted-paths does not go with --k, --l or --attr")
        if basis or rooted_paths:
            changes["basis"] = basis
        command(changes=changes, **options)

    decorated: Callable[..., None] = call_with_changes
    for option in reversed(_SETTING_OPTIONS):
        decorated = option(decorated)
    return decorated
