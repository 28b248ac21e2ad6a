"""`pagekin items`."""

from pathlib import Path

import click

from crawler.options.common import OUTPUT_FORMATS, dask_option, db_option, site_option

# The names in `schemas.registry`, repeated so that `--help` does not import the item models.
TYPE_NAMES = (
    "product",
    "article",
    "forum_thread",
    "job_posting",
    "real_estate",
    "recipe",
    "event",
    "product_list",
    "article_list",
)
ROW_ATTRIBUTES = ("variants", "posts", "products", "articles")

type_option = click.option(
    "--type",
    "type_names",
    multiple=True,
    type=click.Choice(TYPE_NAMES, case_sensitive=False),
    help="Only items of this type. May be repeated.",
)
file_option = click.option(
    "--out", type=click.Path(path_type=Path), help="Write to this .jsonl, .csv or .parquet file."
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(OUTPUT_FORMATS, case_sensitive=False),
    help="The format, if it is not the one that the suffix of --out names.",
)


@click.command()
@db_option
@site_option
@type_option
@click.option(
    "--entities",
    is_flag=True,
    help="Give each product, article or thread once, and not once for each of its pages.",
)
@click.option(
    "--rows",
    "row_attribute",
    type=click.Choice(ROW_ATTRIBUTES, case_sensitive=False),
    help="Give a row for each element of this list, and not for each item.",
)
@file_option
@format_option
@dask_option
def write_items_command(
    db: str,
    site: str | None,
    type_names: tuple[str, ...],
    entities: bool,
    row_attribute: str | None,
    out: Path | None,
    output_format: str | None,
    dask: str | None,
) -> None:
    """Print each page's product, article, thread or other standard item, as JSON Lines."""
    from crawler.services.items import ItemOptions, write_items

    options = ItemOptions(type_names, entities, row_attribute, out, output_format)
    write_items(db, site, options, dask)
