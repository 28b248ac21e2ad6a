"""Apply an item mapping to a page. A mapping here is a plain dict, as `candidates.json` has it."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from lxml import etree

from clustering.runtime.bylines import read_authors
from clustering.runtime.consistency import (
    normalize_product_list,
    normalize_real_estate,
    normalize_recipe,
    normalize_thread,
)
from clustering.runtime.dates import parse_date
from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.item_sources import select_key_path, select_source
from clustering.runtime.numbers import CURRENCY_CODES, parse_number, parse_price
from clustering.runtime.offers import (
    format_amount,
    normalize_product,
    parse_availability,
    parse_gtin,
)
from clustering.runtime.posts import read_posts
from clustering.runtime.quantities import (
    parse_area,
    parse_date_range,
    parse_duration,
    parse_period,
    parse_salary,
    parse_trade_type,
    read_address_node,
    read_area_node,
    read_salary_node,
)
from clustering.runtime.text import get_visible_text

# Bounds the cost of a source's pattern, and of parsing a value.
_MAX_SCALAR_LENGTH = 1000
_MAX_AMOUNT = Decimal(10) ** 15
_MACHINE_FORMAT = {"decimal_separator": "."}
_MACHINE_NUMBER = re.compile(r"\d+(?:\.\d+)?").fullmatch
_is_placeholder = re.compile(r"(?i)\W*|0|n/?[ad]|none|null|undefined|true|false|[${].*").fullmatch
_ITEM_NORMALIZERS = {
    "forum_thread": normalize_thread,
    "product": normalize_product,
    "product_list": normalize_product_list,
    "real_estate": normalize_real_estate,
    "recipe": normalize_recipe,
}
_MULTILINE_TYPES = ("rich_text", "steps")


def extract_standard_item(mapping: Mapping[str, Any], document: Document) -> dict[str, Any] | None:
    """Return the item of `document`, or None if it has no value or lacks a required attribute."""
    values = read_attributes(mapping["attributes"], document)
    if not values:
        fallback = mapping.get("fallback")
        return extract_standard_item(fallback, document) if fallback else None
    item = {"url": document.url, "type": mapping["type"], **values}
    if normalize_item := _ITEM_NORMALIZERS.get(mapping["type"]):
        normalize_item(item)
    return item


def read_attributes(attributes: Any, document: Document, row: Any = None) -> dict[str, Any]:
    """Return the nested values of `attributes`, or an empty dict if a required one has none."""
    values: dict[str, Any] = {}
    for attribute in attributes:
        value = read_attribute(attribute, document, row)
        if value is not None:
            _set_nested_value(values, attribute["name"], value)
        elif attribute.get("required"):
            return {}
    return values


def read_attribute(attribute: Mapping[str, Any], document: Document, row: Any = None) -> Any:
    """Return the value from the first source of `attribute` that has one, or None."""
    for source in attribute["sources"]:
        if (value := read_source(attribute, source, document, row)) is not None:
            return value
    return None


def read_source(
    attribute: Mapping[str, Any], source: Mapping[str, Any], document: Document, row: Any = None
) -> Any:
    """Return the value that one `source` gives for `attribute`, or None."""
    if attribute["type"] == "posts":
        return [_nest_values(post) for post in read_posts(source, document)] or None
    matches = select_source(source, document, row)
    if attribute["type"] == "authors":
        return read_authors(matches)
    if attribute["type"] == "rows":
        rows = (read_attributes(source.get("columns", ()), document, match) for match in matches)
        return list(filter(None, rows)) or None
    values = _parse_matches(matches, attribute, source, document)
    if attribute["type"] == "availability" and source.get("kind") == "json_ld":
        return min(values, default=None)  # a product is in stock if any of its offers is
    if source.get("use_lowest"):
        return min(values, key=Decimal, default=None)
    if "separator" in source:
        return source["separator"].join(values) or None
    if "[]" in attribute["name"]:
        return list(dict.fromkeys(values) if attribute["type"] == "url" else values) or None
    return next(values, None)


def _parse_matches(
    matches: Any, attribute: Mapping[str, Any], source: Mapping[str, Any], document: Document
) -> Iterator[Any]:
    for match in matches:
        if (value := parse_match(match, attribute, source, document)) is not None:
            yield value


def parse_match(
    match: Any, attribute: Mapping[str, Any], source: Mapping[str, Any], document: Document
) -> Any:
    """Return the typed value of one element, string or JSON scalar that `source` selected."""
    value_type = attribute["type"]
    if value_type == "authors":
        return read_authors([match])
    if "excluded_xpath" in source and isinstance(match, etree._Element):
        excluded = set(compile_xpath(source["excluded_xpath"])(match))
        return get_visible_text(match, True, excluded.__contains__) or None
    if isinstance(match, dict) and value_type in _NODE_READERS:
        return _NODE_READERS[value_type](match)
    text = get_match_text(match, source.get("pattern", ""), value_type in _MULTILINE_TYPES)
    if not text:
        return None
    if value_type in ("text", "address", *_MULTILINE_TYPES):
        return text
    if value_type == "url":
        return document.resolve_url(text)
    return _parse_scalar(text, attribute, source) if len(text) <= _MAX_SCALAR_LENGTH else None


def _parse_scalar(text: str, attribute: Mapping[str, Any], source: Mapping[str, Any]) -> Any:
    value_type = attribute["type"]
    value_format = attribute.get("format")
    if source.get("is_machine_readable") and _MACHINE_NUMBER(text):
        value_format = _MACHINE_FORMAT
    if value_type == "price":
        return _parse_amount(text, value_format, source)
    if value_type == "date_range":
        return parse_date_range(text, value_format)[bool(source.get("use_range_end"))]
    return _VALUE_PARSERS[value_type](text, value_format)


def get_match_text(match: Any, pattern: str = "", is_multiline: bool = False) -> str:
    """Return the text of `match`, or the first group of `pattern` in it."""
    if isinstance(match, etree._Element):
        text = get_visible_text(match, is_multiline)
    elif isinstance(match, str):
        text = _strip_markup(match) if is_multiline else " ".join(match.split())
    else:
        text = str(match) if isinstance(match, int | float) else ""
    if not pattern:
        return text
    pattern_match = re.search(pattern, text[:_MAX_SCALAR_LENGTH])
    return (pattern_match[1] or "").strip() if pattern_match else ""


def _strip_markup(text: str) -> str:
    """Return `text` with one line for each block. Descriptions in JSON are often HTML."""
    if re.search(r"\\n(?:\s|\\)", text):  # line breaks that were escaped twice
        text = re.sub(r"(?:\\r)?\\n", "\n", text)
    if "&lt;/" in text:  # markup that was escaped twice
        text = html.unescape(text)
    if re.search(r"</\w+>|<br\b", text):
        parser = etree.HTMLParser(encoding="utf-8")
        root = etree.fromstring(text.encode(errors="replace"), parser)
        return "" if root is None else get_visible_text(root, True)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _parse_amount(text: str, value_format: Any, source: Mapping[str, Any]) -> str | None:
    price = parse_price(text, value_format)
    # Shops display a zero amount for a product that has no price.
    if price is None or not 0 < price.amount < _MAX_AMOUNT:
        return None
    if source.get("needs_currency") and not price.currency_raw:
        return None
    return format_amount(price.amount / source.get("divisor", 1))


def _parse_currency(text: str, value_format: Any) -> str | None:
    if text.upper() in CURRENCY_CODES:
        return text.upper()
    price = parse_price(text, value_format)
    return price.currency if price else None


def _parse_raw_currency(text: str, value_format: Any) -> str | None:
    price = parse_price(text, value_format)
    return price.currency_raw or None if price else None


def _parse_float(text: str, value_format: Any) -> float | None:
    number = parse_number(text, value_format)
    return float(number) if number is not None and abs(number) < _MAX_AMOUNT else None


def _parse_integer(text: str, value_format: Any) -> int | None:
    number = _parse_float(text, value_format)
    return None if number is None else int(number)


_VALUE_PARSERS: dict[str, Callable[[str, Any], Any]] = {
    "identifier": lambda text, _: None if _is_placeholder(text) else text,
    "integer": _parse_integer,
    "number": _parse_float,
    "date": parse_date,
    "currency": _parse_currency,
    "currency_raw": _parse_raw_currency,
    "availability": lambda text, _: parse_availability(text),
    "gtin": lambda text, _: parse_gtin(text),
    "salary": parse_salary,
    "area": parse_area,
    "duration": lambda text, _: parse_duration(text),
    "period": lambda text, _: parse_period(text),
    "trade_type": lambda text, _: parse_trade_type(text),
}


def _read_step_node(node: Mapping[str, Any]) -> str | None:
    """Return a line for a schema.org `HowToStep`, or for each step of a `HowToSection`."""
    steps = select_key_path([node], "itemListElement") or [node]
    texts = ((s.get("text") or s.get("name")) if isinstance(s, dict) else s for s in steps)
    return "\n".join(get_match_text(text, is_multiline=True) for text in texts) or None


# For the value types that JSON-LD gives as an object.
_NODE_READERS: dict[str, Callable[[Mapping[str, Any]], Any]] = {
    "address": read_address_node,
    "area": read_area_node,
    "salary": read_salary_node,
    "steps": _read_step_node,
}


def _nest_values(flat_values: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in flat_values.items():
        _set_nested_value(values, name, value)
    return values


def _set_nested_value(values: dict[str, Any], name: str, value: Any) -> None:
    name, is_list, key = name.partition("[]")
    if is_list and key:
        value = [{key.removeprefix("."): element} for element in value]
    *parent_keys, last_key = name.split(".")
    for parent_key in parent_keys:
        values = values.setdefault(parent_key, {})
    values[last_key] = value
