"""How a template's pages map to a standard item. Plain data, as `candidates.json` stores it.

Attributes with their default value are omitted from the JSON.
"""

import re
import sys
from typing import Any, Literal

from lxml import etree
from msgspec import Struct, field, structs

from clustering.runtime.document import compile_json_path, compile_xpath

SourceKind = Literal["html", "json_ld", "script", "jmespath", "row", "url", "constant"]
ValueType = Literal[
    "text",
    "rich_text",
    "identifier",
    "url",
    "integer",
    "number",
    "date",
    "price",
    "currency",
    "currency_raw",
    "availability",
    "gtin",
    "date_range",
    "duration",
    "period",
    "trade_type",
    "salary",
    "area",
    "address",
    "steps",
    "authors",
    "rows",
    "posts",
]


class Source(Struct, frozen=True, omit_defaults=True):
    """One location of an attribute's value. `kind` determines which other attributes apply."""

    kind: SourceKind = "html"
    xpath: str = ""  # html, script; in a column, relative to the row
    schema_types: tuple[str, ...] = ()  # json_ld: the types of the page's main node
    json_prefix: str = ""  # script: a regular expression that the JSON value follows
    key_path: str = ""  # json_ld, script, row: dotted keys; arrays on the path are flattened
    # jmespath: `key_path` is a JMESPath expression, as in a field that the user added.
    value: str = ""  # constant
    pattern: str = ""  # a regular expression whose first group is the value
    separator: str = ""  # if set, the texts of all matches are joined with it
    excluded_xpath: str = ""  # relative to a match: the descendants that its text leaves out
    is_machine_readable: bool = False  # the attribute's `format` does not apply
    needs_currency: bool = False  # for a price: a number without a currency sign is no match
    use_range_end: bool = False  # for a date range: its last date, instead of its first
    use_lowest: bool = False  # for a price: the lowest of all matches, instead of the first
    divisor: int = 1  # 100 for a price in minor units
    columns: tuple["Attribute", ...] = ()  # for an attribute of type `rows`

    def __post_init__(self) -> None:
        # msgspec omits a default by identity, which a string from a worker process has lost.
        structs.force_setattr(self, "kind", sys.intern(self.kind))


class Attribute(Struct, frozen=True, omit_defaults=True):
    """One attribute of an item, or one column of a row. The first source with a value is used."""

    name: str  # `brand.name` nests; `images[].url` is a list with one object for each match
    type: ValueType
    sources: tuple[Source, ...]
    required: bool = False  # without a value here, there is no item or row
    format: dict[str, Any] = field(default_factory=dict)  # a `ValueFormat`

    def __hash__(self) -> int:
        return hash((self.name, self.sources))


class ItemMapping(Struct, frozen=True, omit_defaults=True):
    type: str
    attributes: tuple[Attribute, ...]
    missing: tuple[str, ...] = ()  # the core attributes for which no source was found
    fallback: "ItemMapping | None" = None  # for the pages that lack a required attribute

    @property
    def type_names(self) -> tuple[str, ...]:
        return (self.type, *(self.fallback.type_names if self.fallback else ()))


def validate_mapping(mapping: ItemMapping | None) -> None:
    """Raise ValueError if `mapping`, which may come from an edited file, cannot be applied."""
    if mapping is None:
        return
    validate_mapping(mapping.fallback)
    attributes = list(mapping.attributes)
    for attribute in attributes:
        for source in attribute.sources:
            attributes += source.columns
            try:
                _validate_source(source, attribute.type)
            except (ValueError, re.error, etree.XPathError) as error:
                raise ValueError(f"invalid source of {attribute.name}: {error}") from None


def _validate_source(source: Source, value_type: ValueType) -> None:
    if source.xpath or source.kind in ("html", "script", "jmespath"):
        compile_xpath(source.xpath)(etree.Element("html"))
    re.compile(source.json_prefix)
    if source.kind == "jmespath":
        compile_json_path(source.key_path)
    if source.pattern and not re.compile(source.pattern).groups:
        raise ValueError(f"the pattern {source.pattern} has no group")
    if source.use_lowest and value_type != "price":
        raise ValueError("use_lowest applies only to a price")
    if source.divisor < 1:
        raise ValueError(f"the divisor is {source.divisor}, and must be positive")
