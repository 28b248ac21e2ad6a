"""Standard items as table rows. The columns depend on the item types, never on the site."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args, get_origin, is_typeddict

from clustering.runtime.urls import get_site_name
from clustering.schemas.typed_items import ITEM_CLASSES
from crawler.exports.tables import get_field_types

# A list of these objects is a list of one key's values in a table.
_LIST_KEYS = {
    "authors": "name",
    "breadcrumbs": "name",
    "gtin": "value",
    "images": "url",
    "performer": "name",
}


def list_item_columns(
    type_names: Iterable[str], has_urls: bool = False, row_attribute: str | None = None
) -> dict[str, Any]:
    """Return the type of each column for items of `type_names`.

    The list `row_attribute` gets a column for each key of its elements.
    """
    columns: dict[str, Any] = {"url": str, "type": str, "site": str}
    for name in filter(set(type_names).__contains__, ITEM_CLASSES):
        for column, column_type in _iter_columns(ITEM_CLASSES[name], "", row_attribute):
            if has_urls or column != "urls":
                columns.setdefault(column, column_type)
    return columns


def _iter_columns(
    typed_dict: Any, prefix: str, row_attribute: str | None
) -> Iterator[tuple[str, Any]]:
    for name, field_type in get_field_types(typed_dict).items():
        if name == row_attribute and get_origin(field_type) is list:
            field_type = get_args(field_type)[0]
        if is_typeddict(field_type):
            yield from _iter_columns(field_type, f"{prefix}{name}.", None)
        else:
            yield prefix + name, list[str] if name in _LIST_KEYS else field_type


def find_types_with_attribute(name: str) -> list[str]:
    """Return the names of the item types that have the top-level attribute `name`."""
    return [key for key, item_class in ITEM_CLASSES.items() if name in item_class.__annotations__]


def build_item_row(item: Mapping[str, Any]) -> dict[str, Any]:
    """Return the cells of `item` by column name."""
    return {"site": get_site_name(item["url"]), **flatten_attributes(item)}


def flatten_attributes(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return `values` with dotted names for the keys of nested objects.

    >>> flatten_attributes({"brand": {"name": "Acme"}, "images": [{"url": "/a.png"}]})
    {'brand.name': 'Acme', 'images': ['/a.png']}
    """
    cells: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            cells |= flatten_attributes(value, f"{prefix}{name}.")
        elif name in _LIST_KEYS:
            cells[prefix + name] = [element.get(_LIST_KEYS[name]) for element in value]
        else:
            cells[prefix + name] = value
    return cells
