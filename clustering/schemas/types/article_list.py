"""A home, category or archive page that lists articles."""

import re
from collections.abc import Sequence
from functools import partial

from clustering.schemas import listings, sections
from clustering.schemas.definitions import (
    DerivedAttribute,
    ItemType,
)
from clustering.schemas.listings import Row, locate_column
from clustering.schemas.page import Node
from clustering.schemas.scoring import infer_value_format
from clustering.schemas.types.article.authors import is_author_link
from clustering.values.detection import contains_full_date
from clustering.wrappers.item_mapping import Attribute, Source

SCHEMA_TYPES = ("Blog", "CollectionPage", "ItemList")

_MAX_DATELINE_LENGTH = 80
_is_author_name = re.compile(r" (?:author|byline) ").search


def _find_date(row: Row) -> Node | None:
    nodes = [node for node in row.nodes if node.tag == "time" and " updated " not in node.names]
    nodes += [node for node in row.nodes if node.tag == "time"]
    runs = (run for run in row.page.get_runs(row.node) if len(run.text) <= _MAX_DATELINE_LENGTH)
    dates = (
        r.parent for r in runs if contains_full_date(r.text) and not row.title.contains(r.parent)
    )
    return (
        nodes[0]
        if nodes
        else next((n for n in dates if n.text_length <= 2 * _MAX_DATELINE_LENGTH), None)
    )


def _find_author(row: Row) -> Node | None:
    nodes = [node for node in row.nodes[1:] if 0 < node.text_length <= _MAX_DATELINE_LENGTH]
    named = [node for node in nodes if _is_author_name(node.names)]
    return next(filter(is_author_link, nodes), named[-1] if named else None)


def _build_byline_columns(rows: Sequence[Row]) -> list[Attribute]:
    dated_rows = [row for row in rows if _find_date(row)]
    texts = (row.page.get_text(node) for row in dated_rows if (node := _find_date(row)))
    value_format = infer_value_format("date", texts, rows[0].page)
    steps = ("/@datetime", "")
    dates = (Source(xpath=x + step) for x in locate_column(rows, _find_date) for step in steps)
    authors = (Source(xpath=xpath) for xpath in locate_column(rows, _find_author))
    return [
        Attribute("authors", "authors", tuple(authors)),
        Attribute("datePublished", "date", tuple(dates), format=value_format),
    ]


ARTICLE_LIST = ItemType(
    name="article_list",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:blog|blogs|news|archives?|category|tags?|author|page|paged|posts|excerpt|"
        r"teaser|pagination) "
    ),
    label_pattern=re.compile(
        r"read more|continue reading|older (?:posts|entries)|newer posts|next\b|load more|"
        r"weiterlesen|lire la suite|leer más|leia mais|читать далее|подробнее|阅读全文|続きを読む"
    ),
    base_type="list",
    compute_features=partial(listings.compute_row_features, is_priced=False),
    attributes=(
        DerivedAttribute("name", "text", listings.propose_name_sources),
        DerivedAttribute("breadcrumbs", "rows", sections.propose_breadcrumb_sources),
        listings.define_rows("articles", "headline", _build_byline_columns),
        DerivedAttribute("paginationNext.url", "url", listings.propose_next_page_sources),
    ),
)
