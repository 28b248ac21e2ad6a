"""Connect a wrapper's fields with its item: name fields after attributes, and apply corrections."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from clustering.runtime.document import Document
from clustering.runtime.extractor import build_field_extractor
from clustering.runtime.items import parse_match, read_attribute
from clustering.schemas.registry import ITEM_TYPES
from clustering.schemas.scoring import compute_value_key
from clustering.values.formats import infer_format, select_format_keys
from clustering.values.types import FieldType
from clustering.wrappers.edits import rename_part
from clustering.wrappers.item_mapping import Attribute, Source
from clustering.wrappers.model import Field, Wrapper, to_spec

# The name and type of the field for each attribute that every wrapper should publish.
_ATTRIBUTE_FIELDS: dict[str, tuple[str, FieldType]] = {
    "price": ("price", "price"),
    "regularPrice": ("regular_price", "price"),
    "sku": ("sku", "text"),
    "availability": ("availability", "text"),
    "brand.name": ("brand", "text"),
    "authors": ("author", "text"),
    "datePublished": ("date", "date"),
    "description": ("description", "rich_text"),
}
_FIELD_ALIASES = {"title": ("name", "headline", "topic.name", "jobTitle"), "body": ("articleBody",)}
_MIN_AGREEMENT = 0.8
_EXAMPLE_COUNT = 3
_EXAMPLE_LENGTH = 160


def name_item_fields(wrapper: Wrapper, documents: Sequence[Document]) -> Wrapper:
    """Return `wrapper` with the fields that hold its item's attributes named after them.

    An attribute that no field holds on `documents` is appended as a field with no coverage yet.
    """
    attributes = wrapper.item.attributes if wrapper.item else ()
    for attribute in (a for a in attributes if a.name in _ATTRIBUTE_FIELDS):
        name, field_type = _ATTRIBUTE_FIELDS[attribute.name]
        spec = to_spec(attribute)
        expected_keys = [compute_value_key(read_attribute(spec, page)) for page in documents]
        # A field that has the name already keeps it; otherwise a displayed value is preferred.
        fields = sorted(wrapper.fields, key=lambda f: (f.name != name, bool(f.json_path)))
        new_field = _build_field(attribute, field_type, documents)
        for field in (*fields, *filter(None, [new_field])):
            if _has_attribute_values(field, spec, documents, expected_keys):
                added = (field,) if field is new_field else ()
                wrapper = (
                    rename_part(replace(wrapper, fields=wrapper.fields + added), field.name, name)
                    if field.name != name
                    else wrapper
                )
                break
    return replace(wrapper, fields=tuple(replace(field, found_as="") for field in wrapper.fields))


def _has_attribute_values(
    field: Field,
    attribute: Mapping[str, Any],
    documents: Sequence[Document],
    expected_keys: Sequence[str],
) -> bool:
    extract_value = build_field_extractor(to_spec(field))
    source = {"is_machine_readable": bool(field.json_path)}
    match_count = error_count = 0
    for document, expected_key in zip(documents, expected_keys, strict=True):
        text = extract_value(document, None)
        key = compute_value_key(parse_match(text, attribute, source, document))
        match_count += bool(key) and key == expected_key
        error_count += key != expected_key
        if error_count > (1 - _MIN_AGREEMENT) * len(documents):
            return False
    return match_count > 0 and match_count >= _MIN_AGREEMENT * (match_count + error_count)


def _build_field(
    attribute: Attribute, field_type: FieldType, documents: Sequence[Document]
) -> Field | None:
    """Return a field, under a temporary name, that reads the displayed sources of `attribute`."""
    fields = [
        _narrow_to_match(
            Field(".", source.xpath, type=field_type, pattern=source.pattern), documents
        )
        for source in attribute.sources
        if source.kind == "html" and not source.is_machine_readable
    ]
    if not fields:
        return None
    name = _ATTRIBUTE_FIELDS[attribute.name][0]
    field = replace(fields[0], fallbacks=tuple(replace(other, name=name) for other in fields[1:]))
    extract_value = build_field_extractor(to_spec(field))
    values = filter(None, (extract_value(document, None) for document in documents))
    examples = list(dict.fromkeys(value[:_EXAMPLE_LENGTH] for value in values))
    return replace(field, examples=tuple(examples[:_EXAMPLE_COUNT]))


def _narrow_to_match(field: Field, documents: Sequence[Document]) -> Field:
    """Return `field` with the position at which its pattern matches, unless that is the first."""

    def extract_values(other: Field) -> list[Any]:
        extract_value = build_field_extractor(to_spec(other))
        return [extract_value(document, None) for document in documents]

    if not field.pattern:
        return field
    expected = extract_values(field)
    first, *later = (replace(field, xpath=f"({field.xpath})[{p}]") for p in (1, "last()", 2, 3))
    if extract_values(first) == expected:
        return field
    return next((other for other in later if extract_values(other) == expected), field)


def apply_corrections(wrapper: Wrapper) -> Wrapper:
    """Return `wrapper` with each attribute read from the field that the user named after it."""
    if wrapper.item is None:
        return wrapper
    user_fields = [f for f in wrapper.fields if (f.by_example or f.found_as) and not f.missing]
    induced = {attribute.name: attribute for attribute in wrapper.item.attributes}
    attributes = []
    for definition in ITEM_TYPES[wrapper.item.type].attributes:
        field = next((f for f in user_fields if is_named_after(f, definition.name)), None)
        attribute = induced.get(definition.name)
        if field and definition.type not in ("rows", "posts"):
            value_format = infer_format(field.examples)
            attribute = Attribute(
                definition.name,
                definition.type,
                tuple(map(_convert_field, field.sources)),
                attribute.required if attribute else definition.required,
                (attribute.format if attribute else {})
                | select_format_keys(value_format, definition.type in ("date", "date_range")),
            )
        attributes += [attribute] if attribute else []
    mapped_names = {attribute.name for attribute in attributes if attribute.sources}
    missing = tuple(name for name in wrapper.item.missing if name not in mapped_names)
    return replace(
        wrapper, item=structs.replace(wrapper.item, attributes=tuple(attributes), missing=missing)
    )


def is_named_after(field: Field, attribute_name: str) -> bool:
    """Return whether `field` has the name of the attribute, in any case and with any separators."""
    *parents, key = attribute_name.replace("[]", "").split(".")
    names = ["".join([*parents, key]), *(parents if key in ("name", "url") else [key])]
    names += _ATTRIBUTE_FIELDS.get(attribute_name, ())[:1]
    is_alias = attribute_name in _FIELD_ALIASES.get(field.name, ())
    return is_alias or _normalize_name(field.name) in map(_normalize_name, names)


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _convert_field(field: Field) -> Source:
    pattern = field.pattern
    if not pattern and (field.prefix or field.suffix):
        pattern = f"^(?:{re.escape(field.prefix)})?(.*?)(?:{re.escape(field.suffix)})?$"
    if field.json_path:
        return Source(
            "jmespath",
            field.xpath,
            key_path=field.json_path,
            pattern=pattern,
            is_machine_readable=True,
        )
    return Source(xpath=field.xpath, pattern=pattern, separator="\n" * (field.type == "rich_text"))
