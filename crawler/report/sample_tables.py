"""A few rows of extracted values, with the main columns first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any

from clustering.wrappers.model import Field

Row = tuple[str, Mapping[str, Any]]  # a page's URL, and values by column name

_ROW_COUNT = 5
_TITLE_NAMES = ("title", "name", "headline", "subject", "topic")
_KEY_NAMES = ("price", "author", "date", "regular_price", "availability", "sku", "brand")
_BODY_NAMES = ("body", "description")
_MIN_BODY_LENGTH = 60  # the mean length of a column's examples


@dataclass(frozen=True)
class SampleTable:
    columns: Sequence[str]
    rows: Sequence[Row]


def build_sample_table(columns: Iterable[str], rows: Iterable[Row]) -> SampleTable:
    """Return the first of `rows`, with those of `columns` that have a value in them."""
    selected = list(islice(rows, _ROW_COUNT))
    return SampleTable([c for c in columns if any(row.get(c) for _, row in selected)], selected)


def order_columns(fields: Sequence[Field]) -> list[Field]:
    """Return `fields` for display: the title, the main text and key attributes first, URLs last.

    >>> rank, body = Field("text", "b", examples=("Admin",)), Field("post", "p", type="rich_text")
    >>> [f.name for f in order_columns([Field("link", "a", type="url"), rank, body])]
    ['post', 'text', 'link']
    """
    texts = [f for f in fields if f.type == "rich_text" or _is_long_text(f)]
    body = max(
        texts,
        key=lambda f: (f.name in _BODY_NAMES, round(f.coverage, 1), f.type == "rich_text"),
        default=None,
    )
    leading = [*_TITLE_NAMES, "price", *([body.name] if body else []), *_KEY_NAMES]

    def rank_field(field: Field) -> tuple[int, bool]:
        index = leading.index(field.name) if field.name in leading else len(leading)
        return index, field.type in ("url", "image")

    return sorted(fields, key=rank_field)


def _is_long_text(field: Field) -> bool:
    lengths = [len(example) for example in field.examples] or [0]
    return field.type == "text" and not field.many and fmean(lengths) >= _MIN_BODY_LENGTH
