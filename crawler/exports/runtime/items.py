"""Typed items, whose annotations hold their selectors."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, get_args, get_origin, get_type_hints


@dataclass(frozen=True)
class Select:
    """The source of an attribute's value. An attribute of type `list` gets every match.

    `type` is "text", "rich_text", "url" or "image"; any other type is also read as text.
    `json_path` is JMESPath into the selected script. `prefix` and `suffix` are removed, and then
    the first group of `pattern` is taken. The crawl fails if a `required` value is mostly missing.
    """

    xpath: str
    type: str = "text"
    json_path: str | None = None
    prefix: str = ""
    suffix: str = ""
    pattern: str = ""
    expand_spans: bool = False  # for table rows: repeat each cell that spans rows or columns
    required: bool = False
    name: str = ""  # the field's name in pagekin, if that is not a valid attribute name


@dataclass(frozen=True)
class NextPage(Select):
    """The source of the link to a listing's next page."""


@dataclass
class PageItem:
    """The data of one page. A subclass has an annotated attribute for each field."""

    cluster: ClassVar[str]
    url: str


def build_wrapper_spec(item_class: type) -> dict[str, Any]:
    """Return the selectors of `item_class` in the form that `Extractor` takes.

    The selectors of an attribute are tried in order. A list of dataclasses is a record group.
    """
    spec: dict[str, Any] = {"class": item_class, "fields": [], "records": [], "next_page": None}
    hints = get_type_hints(item_class, include_extras=True)
    for attribute in fields(item_class):
        if not hasattr(hints[attribute.name], "__metadata__"):
            continue
        value_type, *selectors = get_args(hints[attribute.name])
        is_list = get_origin(value_type) is list
        first, *fallbacks = (vars(selector) | {"many": is_list} for selector in selectors)
        name = first["name"] or attribute.name
        part = first | {"name": name, "attribute": attribute.name, "fallbacks": fallbacks}
        if isinstance(selectors[0], NextPage):
            spec["next_page"] = part
        elif is_list and (row_class := get_args(value_type)[0]) is not str:
            columns = build_wrapper_spec(row_class)["fields"]
            spec["records"].append(part | {"row_class": row_class, "columns": columns})
        else:
            spec["fields"].append(part)
    return spec


def build_typed_item(spec: dict[str, Any], nested_item: dict[str, Any]) -> Any:
    """Return `nested_item`, which `Extractor` returned for `spec`, as an instance of its class."""
    values = _key_by_attribute(nested_item["fields"], spec["fields"])
    for group in spec["records"]:
        values[group["attribute"]] = [
            group["row_class"](**_key_by_attribute(row, group["columns"]))
            for row in nested_item["records"][group["name"]]
        ]
    if spec["next_page"]:
        values[spec["next_page"]["attribute"]] = nested_item["next_page"]
    return spec["class"](url=nested_item["url"], **values)


def _key_by_attribute(values: dict[str, Any], specs: list[dict[str, Any]]) -> dict[str, Any]:
    return {spec["attribute"]: values[spec["name"]] for spec in specs}
