"""A category or search page that lists products."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from clustering.runtime.items import read_attribute
from clustering.runtime.numbers import find_prices
from clustering.schemas import listings, sections
from clustering.schemas.candidates import build_script_source
from clustering.schemas.definitions import (
    DerivedAttribute,
    ItemType,
)
from clustering.schemas.listings import Row, locate_column
from clustering.schemas.page import Node
from clustering.schemas.scoring import infer_value_format
from clustering.schemas.types.product.vocabulary import SHARED_SIGN_CODES
from clustering.wrappers.item_mapping import Attribute, Source
from clustering.wrappers.model import to_spec

SCHEMA_TYPES = ("OfferCatalog", "CollectionPage", "ItemList")

_STRUCK_TAGS = ("del", "s", "strike")
_is_old_price = re.compile(r" (?:old|was|compare|original|strike|line through|rrp|before) ").search
_is_other_amount = re.compile(r" (?:save|saving|badge|unit|sub|tax|shipping|installments?) ").search
_CURRENCY_KEYS = ("currencyCode", "currency_code", "currency")
_NOT_STRUCK = "[not(ancestor-or-self::del or ancestor-or-self::s)]"


def _list_prices(row: Row, is_struck: bool) -> list[Node]:
    """Return the row's price elements that are, or are not, marked as a previous price."""
    nodes = []
    for node in filter(row.node.contains, row.page.price_nodes):
        outer_nodes = [a for a in node.iter_ancestors(3) if a.depth > row.node.depth]
        names = "".join(a.names for a in outer_nodes)
        is_old = _is_old_price(names) or any(a.tag in _STRUCK_TAGS for a in outer_nodes)
        if (
            bool(is_old) == is_struck
            and not _is_other_amount(names)
            and not row.title.contains(node)
        ):
            nodes.append(node)
    return nodes


def _get_amount(row: Row, node: Node) -> Decimal:
    return next((price.amount for price in find_prices(row.page.get_text(node))), Decimal(0))


def _find_price(row: Row) -> Node | None:
    """Return the lowest price that is not struck out: stylesheets alone may mark the old one."""
    nodes = [node for node in _list_prices(row, is_struck=False) if _get_amount(row, node) > 0]
    return min(nodes, key=lambda node: (node.is_hidden, _get_amount(row, node)), default=None)


def _find_regular_price(row: Row) -> Node | None:
    nodes = _list_prices(row, is_struck=True)
    nodes += [n for n in _list_prices(row, is_struck=False) if " regular " in n.join_names(2)]
    price = _find_price(row)
    return next((n for n in nodes if price and _get_amount(row, n) > _get_amount(row, price)), None)


def _find_declared_currency(rows: Sequence[Row]) -> tuple[Source, ...]:
    """Return the code that all pages' scripts name, if it is one of a displayed shared sign."""
    attribute = {"name": "currency", "type": "currency"}
    sources = [to_spec(build_script_source(key)) for key in _CURRENCY_KEYS]
    documents = {row.page.document for row in rows}
    codes = {read_attribute({**attribute, "sources": sources}, document) for document in documents}
    signs = (
        p.currency_raw or ""
        for n in rows[0].page.price_nodes
        for p in find_prices(rows[0].page.get_text(n))
    )
    code = codes.pop() if len(codes) == 1 else None
    is_consistent = code and any(
        code in SHARED_SIGN_CODES.get(sign.rstrip("."), ()) for sign in signs
    )
    return (Source("constant", value=code),) if code and is_consistent else ()


def _build_offer_columns(rows: Sequence[Row]) -> list[Attribute]:
    priced_rows = [row for row in rows if _find_price(row)]
    if not priced_rows:
        return []
    texts = (row.page.get_text(node) for row in priced_rows if (node := _find_price(row)))
    value_format = infer_value_format("price", texts, rows[0].page)
    prices = tuple(
        Source(xpath=x, needs_currency=True)
        for x in locate_column(priced_rows, _find_price, _NOT_STRUCK)
    )
    sale_rows = [row for row in priced_rows if _find_regular_price(row)]
    regular_prices = tuple(
        Source(xpath=x, needs_currency=True) for x in locate_column(sale_rows, _find_regular_price)
    )
    return [
        Attribute("price", "price", prices, format=value_format),
        Attribute("regularPrice", "price", regular_prices, format=value_format),
        Attribute(
            "currency",
            "currency",
            prices + _find_declared_currency(priced_rows),
            format=value_format,
        ),
        Attribute("currencyRaw", "currency_raw", prices),
    ]


PRODUCT_LIST = ItemType(
    name="product_list",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:collections?|category|categor(?:ie|ia)|catalog(?:ue)?|shop|products|"
        r"filters?|facets?|toolbar|sort|sorter|orderby) "
    ),
    label_pattern=re.compile(
        r"sort by|filter|showing |\d+ (?:products|items|results)|price,? ?:? \(?low|"
        r"best selling|sortier|trier par|ordenar|сортир|фильтр|sắp xếp|排序|並び替え"
    ),
    base_type="list",
    compute_features=partial(listings.compute_row_features, is_priced=True),
    attributes=(
        DerivedAttribute("categoryName", "text", listings.propose_name_sources),
        DerivedAttribute("breadcrumbs", "rows", sections.propose_breadcrumb_sources),
        listings.define_rows("products", "name", _build_offer_columns),
        DerivedAttribute("paginationNext.url", "url", listings.propose_next_page_sources),
    ),
)
