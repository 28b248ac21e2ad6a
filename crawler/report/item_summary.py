"""What a site holds: the count, completeness and a few rows of each type of standard item."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from clustering.schemas.typed_items import LISTING_TYPES
from crawler.report.composition import ClusterEntry
from crawler.report.sample_tables import SampleTable, build_sample_table
from crawler.report.sampling import ClusterSample

Item = Mapping[str, Any]


class ItemDisplay(NamedTuple):
    """How a type is summarized. With a `row_attribute`, the names below are those of its rows."""

    noun: str
    columns: tuple[str, ...]  # the main ones, in order
    attributes: Mapping[str, str]  # those whose coverage is reported, each with its phrase
    row_attribute: str = ""
    row_noun: str = ""


_PRICE, _DATE = {"price": "a price"}, {"datePublished": "a date"}
ITEM_DISPLAYS = {
    "product": ItemDisplay(
        "product",
        ("name", "price", "currency", "availability", "sku", "brand.name", "description"),
        _PRICE | {"description": "a description"},
    ),
    "article": ItemDisplay(
        "article",
        ("headline", "articleBody", "authors.name", "datePublished"),
        _DATE | {"authors": "an author"},
    ),
    "forum_thread": ItemDisplay(
        "forum thread page",
        ("text", "author.name", "datePublished"),
        _DATE | {"author": "an author"},
        "posts",
        "post",
    ),
    "job_posting": ItemDisplay(
        "job posting",
        ("jobTitle", "hiringOrganization.name", "jobLocation.raw", "baseSalary.raw", "description"),
        {"jobLocation": "a location", "baseSalary": "a salary"},
    ),
    "real_estate": ItemDisplay(
        "real estate listing",
        ("name", "price", "currency", "address.addressRaw", "area.raw", "description"),
        _PRICE | {"address": "an address"},
    ),
    "recipe": ItemDisplay(
        "recipe",
        ("name", "recipeIngredient", "recipeInstructions", "totalTime"),
        {"recipeIngredient": "ingredients"},
    ),
    "event": ItemDisplay(
        "event",
        ("name", "startDate", "location.name", "description"),
        {"startDate": "a date", "location": "a location"},
    ),
    "product_list": ItemDisplay(
        "product list", ("name", "price", "currency"), _PRICE, "products", "row"
    ),
    "article_list": ItemDisplay(
        "article list", ("headline", "authors.name", "datePublished"), _DATE, "articles", "row"
    ),
}


@dataclass(frozen=True)
class ItemSummary:
    type_name: str
    display: ItemDisplay
    entries: Sequence[ClusterEntry]
    item_count: int
    row_count: int  # equal to `item_count` for a type without a row attribute
    coverages: Mapping[str, float]  # by the phrase of an attribute
    sample_size: int  # in pages; 0 if every page was read
    table: SampleTable

    @property
    def is_listing(self) -> bool:
        return self.type_name in LISTING_TYPES


def summarize_items(
    entries: Iterable[ClusterEntry], samples: Mapping[str, ClusterSample]
) -> list[ItemSummary]:
    """Return a summary of each item type of the clusters `entries`, with listings last."""
    by_type = defaultdict(list)
    for entry in entries:
        sample = samples.get(entry.cluster.id)
        if entry.wrapper and entry.wrapper.item and sample and sample.pages:
            by_type[entry.wrapper.item.type].append((entry, sample))
    summaries = [_summarize_type(name, clusters) for name, clusters in by_type.items()]
    return sorted(
        (summary for summary in summaries if summary.item_count),
        key=lambda summary: (summary.is_listing, -summary.item_count),
    )


def _summarize_type(
    type_name: str, clusters: Sequence[tuple[ClusterEntry, ClusterSample]]
) -> ItemSummary:
    display = ITEM_DISPLAYS[type_name]

    def list_rows(item: Item) -> Sequence[Item]:
        return item.get(display.row_attribute, []) if display.row_attribute else [item]

    def count_values(name: str, item: Item) -> int:
        return sum(name in row for row in list_rows(item))

    def estimate_total(count: Callable[[Item], int]) -> float:
        return sum(
            sum(count(page.item) for page in sample.pages if page.item)
            * entry.cluster.size
            / len(sample.pages)
            for entry, sample in clusters
        )

    row_count = estimate_total(lambda item: len(list_rows(item)))
    coverages = {
        phrase: min(estimate_total(partial(count_values, name)) / (row_count or 1), 1)
        for name, phrase in display.attributes.items()
    }
    pages = [page for _, sample in clusters for page in sample.pages]
    is_complete = len(pages) == sum(entry.cluster.size for entry, _ in clusters)
    rows = (
        (page.url, {name: _get_value(row, name) for name in display.columns})
        for page in pages
        if page.item
        for row in list_rows(page.item)[:1]
    )
    return ItemSummary(
        type_name,
        display,
        [entry for entry, _ in clusters],
        round(estimate_total(lambda _: 1)),
        round(row_count) if is_complete else _round_estimate(row_count),
        coverages,
        0 if is_complete else len(pages),
        build_sample_table(display.columns, rows),
    )


def _round_estimate(count: float) -> int:
    """Return `count` with two significant digits."""
    return round(float(f"{count:.2g}"))


def _get_value(value: Any, dotted_name: str) -> Any:
    """Return the value at `dotted_name`, mapped over any list on the path.

    >>> _get_value({"authors": [{"name": "A"}, {"name": "B"}]}, "authors.name")
    ['A', 'B']
    """
    if isinstance(value, list) and dotted_name:
        return [_get_value(element, dotted_name) for element in value]
    key, _, rest = dotted_name.partition(".")
    return _get_value(value.get(key), rest) if key and value else value
