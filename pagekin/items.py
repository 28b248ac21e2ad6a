"""Read standard items as typed dictionaries or as a DataFrame."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, cast, overload

import msgspec

from clustering.errors import PagekinError
from clustering.schemas import typed_items
from clustering.schemas.typed_items import ITEM_CLASSES, Item
from pagekin.commands import Source, is_store, run_command, store_sources

if TYPE_CHECKING:
    import pandas

    from clustering.wrappers.candidates import PageInput

Sources = Source | Sequence[Source]


class ReadOptions(TypedDict, total=False):
    db: Source  # keeps the pages; without it they are stored in a temporary directory
    site: str  # only this site of the store
    entities: bool  # each product, article or thread once
    max_pages: int  # for each crawled site
    crawl_arguments: Sequence[str]  # more options of `pagekin crawl`
    quiet: bool  # no progress on standard error


@overload
def read_items(
    source: Sources, type: Literal["product"], **options: Unpack[ReadOptions]
) -> list[typed_items.Product]: ...
@overload
def read_items(
    source: Sources, type: Literal["article"], **options: Unpack[ReadOptions]
) -> list[typed_items.Article]: ...
@overload
def read_items(
    source: Sources, type: Literal["forum_thread"], **options: Unpack[ReadOptions]
) -> list[typed_items.ForumThread]: ...
@overload
def read_items(
    source: Sources, type: Literal["job_posting"], **options: Unpack[ReadOptions]
) -> list[typed_items.JobPosting]: ...
@overload
def read_items(
    source: Sources, type: Literal["real_estate"], **options: Unpack[ReadOptions]
) -> list[typed_items.RealEstate]: ...
@overload
def read_items(
    source: Sources, type: Literal["recipe"], **options: Unpack[ReadOptions]
) -> list[typed_items.Recipe]: ...
@overload
def read_items(
    source: Sources, type: Literal["event"], **options: Unpack[ReadOptions]
) -> list[typed_items.Event]: ...
@overload
def read_items(
    source: Sources, type: Literal["product_list"], **options: Unpack[ReadOptions]
) -> list[typed_items.ProductList]: ...
@overload
def read_items(
    source: Sources, type: Literal["article_list"], **options: Unpack[ReadOptions]
) -> list[typed_items.ArticleList]: ...
@overload
def read_items(
    source: Sources, type: str | None = None, **options: Unpack[ReadOptions]
) -> list[Item]: ...
def read_items(
    source: Sources, type: str | None = None, **options: Unpack[ReadOptions]
) -> list[Any]:
    """Return the items of `type`, or of all types, in `source`.

    `source` is a store, or any number of URLs to crawl and of archives or directories to import.
    """
    with _write_items(source, type, [], "items.jsonl", options) as path, path.open("rb") as stream:
        return list(map(msgspec.json.decode, stream))


def read_dataframe(
    source: Sources,
    type: str | None = None,
    *,
    rows: Literal["variants", "posts", "products", "articles"] | None = None,
    **options: Unpack[ReadOptions],
) -> "pandas.DataFrame":
    """Like `read_items`, but return a table, with a row for each item or each element of `rows`."""
    import pyarrow.parquet

    arguments = [f"--rows={rows}"] if rows else []
    with _write_items(source, type, arguments, "items.parquet", options) as path:
        table = pyarrow.parquet.read_table(path)
    for index, field in enumerate(table.schema):
        # pandas cannot compute with decimals. Only a cast from text gives the nearest float.
        if pyarrow.types.is_decimal(field.type):
            table = table.set_column(index, field.name, table[index].cast("string").cast("float64"))
    return table.to_pandas()


def extract_item(html: "PageInput", url: str = "") -> Item | None:
    """Return the item of one page, or None. `html` is text, bytes, or a response with a URL."""
    from clustering.schemas.extraction import extract_lone_item
    from clustering.wrappers.candidates import parse_document

    return cast("Item | None", extract_lone_item(parse_document(html, url)))


@contextmanager
def _write_items(
    source: Sources,
    type_name: str | None,
    arguments: Sequence[str],
    file_name: str,
    options: ReadOptions,
) -> Iterator[Path]:
    """Yield the path of a temporary file that `pagekin items` has written."""
    if unknown_names := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown_names)!r}")
    if type_name and type_name not in ITEM_CLASSES:
        raise PagekinError(f"no item type {type_name!r}: choose from {', '.join(ITEM_CLASSES)}")
    with TemporaryDirectory(prefix="pagekin-") as directory:
        db = _prepare_store(source, Path(directory), options)
        path = Path(directory, file_name)
        values = {"out": path, "type": type_name, "site": options.get("site")}
        arguments = [*arguments, *(f"--{name}={value}" for name, value in values.items() if value)]
        arguments += ["--entities"] if options.get("entities") else []
        run_command(["items", *arguments], db, options.get("quiet", False))
        yield path


def _prepare_store(source: Sources, temporary_directory: Path, options: ReadOptions) -> str:
    """Return the location of a store that has the pages of `source`."""
    sources = [
        os.fspath(s) for s in ([source] if isinstance(source, str | os.PathLike) else source)
    ]
    if not sources:
        raise PagekinError("source is empty: give a URL, an archive or a store")
    if any(map(is_store, sources)):
        if len(sources) > 1 or options.get("db"):
            raise PagekinError("a store must be the only source, and db must be unset")
        return sources[0]
    db = os.fspath(options.get("db") or temporary_directory / "pagekin.db")
    arguments = list(options.get("crawl_arguments", ()))
    if (max_pages := options.get("max_pages")) is not None:
        arguments.append(f"--max-pages={max_pages}")
    store_sources(sources, db, arguments, options.get("quiet", False))
    return db
