"""The parts of a wrapper, as plain data, and the rules for their names.

The attribute names are keys of `candidates.json` and of stored analyses.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec

from clustering.errors import PagekinError
from clustering.values.types import FieldType
from clustering.wrappers.item_mapping import ItemMapping

_MAX_NAME_LENGTH = 64
# A name that is made from a label leaves room for a qualifier.
_MAX_SLUG_LENGTH = 48
_MAX_SLUG_WORD_COUNT = 5


@dataclass(frozen=True)
class Field:
    """One value of a page, or one column of a record."""

    name: str
    xpath: str  # for a column, relative to its row
    css: str | None = None  # None if there is no equivalent CSS selector
    type: FieldType = "text"
    many: bool = False  # a list of every match, instead of the first
    json_path: str | None = None  # JMESPath into the script that `xpath` selects
    prefix: str = ""  # constant text that is removed from the value's start: "Price:"
    suffix: str = ""  # and from its end: "| The Shop"
    pattern: str = ""  # a regular expression on the remainder, whose first group is the value
    required: bool = False  # every page of the template has a value
    by_example: bool = False  # the user added it
    found_as: str = ""  # its induced name, if the user has renamed it
    coverage: float = 0.0  # the fraction of pages (of rows, for a column) with a value
    examples: tuple[str, ...] = ()
    fallbacks: tuple["Field", ...] = ()  # tried in order where the field's own selector is empty
    missing: bool = False  # it was published before, and no page has it now
    repaired_from: str = ""  # its previous selector, if the last change of the pages broke that

    @property
    def sources(self) -> tuple["Field", ...]:
        """The field without its fallbacks, and then each fallback."""
        return (replace(self, fallbacks=()), *self.fallbacks)

    @property
    def selector(self) -> str:
        """The selectors in their shortest form, for display."""
        own = _format_selector(self) + (f"  then /{self.pattern}/" if self.pattern else "")
        return "  or  ".join([own, *(fallback.selector for fallback in self.fallbacks)])


@dataclass(frozen=True)
class RecordGroup:
    """Repeated elements that come out as rows: a product grid, a table, a topic's posts."""

    name: str
    xpath: str
    css: str | None = None
    json_path: str | None = None  # for rows that are an array in the script that `xpath` selects
    columns: tuple[Field, ...] = ()
    found_as: str = ""
    coverage: float = 0.0  # the fraction of pages with a row
    rows: int = 0  # the row count of all the cluster's pages
    missing: bool = False
    repaired_from: str = ""
    expand_spans: bool = False  # a table cell is first copied to each row and column that it spans

    @property
    def selector(self) -> str:
        """The row selector in its shortest form, for display."""
        return _format_selector(self)


@dataclass(frozen=True)
class Test:
    """An XPath that matches on the template's pages or, if not `present`, does not."""

    __test__ = False  # or pytest would collect it

    xpath: str
    present: bool = True
    coverage: float = 0.0  # the fraction of the cluster's pages that pass


@dataclass(frozen=True)
class Novelty:
    """The limits on class names and tags that are new to the template, for an atypical page."""

    tags: str  # the template's; its class names are the wrapper's `classes`
    usual_classes: str  # the class names that most of its pages have
    max_if_failed: int  # for a page that fails a test
    max_if_altered: int  # for a page that lacks usual classes, or has a new one on its `body`


@dataclass(frozen=True)
class Wrapper:
    """Recognizes the pages of one template and extracts their data. The best field is first."""

    tests: tuple[Test, ...] = ()
    tolerance: int = 0  # how many tests a page of the template may fail
    fields: tuple[Field, ...] = ()
    records: tuple[RecordGroup, ...] = ()
    next_page: Field | None = None
    pages: int = 0  # the page count on which every coverage was measured
    # A few pages' data, truncated for display: {"url", "fields", "records"} as `extract` has them.
    example_rows: tuple[dict[str, Any], ...] = ()
    # Tests cannot reject a page that has all of the template and more. So a page is also rejected
    # if more than the fraction `max_foreign` of its text is under class names other than `classes`.
    classes: str = ""
    max_foreign: float = 1.0
    novelty: Novelty | None = None
    item: ItemMapping | None = None  # None if the template has no standard item type


Part = TypeVar("Part", Field, RecordGroup)


def to_spec(part: object) -> Any:
    """Return a wrapper, or any `part` of one, as the dicts that `clustering.runtime` takes."""
    return msgspec.to_builtins(part)


def get_source_key(part: Field | RecordGroup) -> object:
    """Return a key that is equal for two fields, or two groups, that extract the same data."""
    if isinstance(part, RecordGroup):
        return part.xpath, part.json_path
    own = part.xpath, part.json_path, part.type, part.many, part.prefix, part.suffix, part.pattern
    return own, *map(get_source_key, part.fallbacks)


def mark_missing(part: Part) -> Part:
    """Return the measured `part`, marked as missing if no page has a value for it."""
    return replace(part, missing=not part.coverage)


def add_fallbacks(field: Field, other: Field) -> Field:
    """Return `field` with each source of `other` that it lacks as a further fallback."""
    sources = {get_source_key(source): source for source in field.sources}
    for source in other.sources:
        fallback = Field(
            field.name,
            source.xpath,
            source.css,
            source.type,
            field.many,
            source.json_path,
            source.prefix,
            source.suffix,
            source.pattern,
        )
        sources.setdefault(get_source_key(fallback), fallback)
    return replace(field, fallbacks=tuple(sources.values())[1:])


def slugify_label(text: str) -> str:
    """Return the label `text` as a field name, in its own alphabet.

    >>> slugify_label("Price (excl. tax):"), slugify_label("Год выпуска")
    ('price_excl_tax', 'год_выпуска')
    """
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})", " ", text)
    text = re.sub(r"\(s\)|['’]", "", text.lower())
    words = "".join(c if _is_word_character(c) else " " for c in text).split()
    return "_".join(words[:_MAX_SLUG_WORD_COUNT])[:_MAX_SLUG_LENGTH]


def choose_unique_name(
    options: Sequence[str], qualifiers: Iterable[str], used_names: Collection[str]
) -> str:
    """Return the first of `options` not in `used_names`, or else a qualified or numbered one.

    >>> choose_unique_name(["price"], ["sale"], {"price"}), choose_unique_name(["a"], [], {"a"})
    ('sale_price', 'a_2')
    """
    first = options[0]
    qualified = [f"{w}_{first}" for w in qualifiers if w not in first and first not in w]
    numbered = (f"{first}_{number}" for number in range(2, len(used_names) + 3))
    return next(name for name in (*options, *qualified[:2], *numbered) if name not in used_names)


def validate_name(name: str) -> None:
    """Raise PagekinError unless `name` can name a field. `--fields` reserves `,` and `.`."""
    is_plain = all(_is_word_character(c) or c in "_- " for c in name)
    if not is_plain or not 0 < len(name) <= _MAX_NAME_LENGTH or name != name.strip():
        raise PagekinError(
            f"{name!r} cannot be a name: use up to {_MAX_NAME_LENGTH} letters, digits, _ and -"
        )


def _is_word_character(character: str) -> bool:
    return unicodedata.category(character)[0] in "LNM"


def _format_selector(part: Field | RecordGroup) -> str:
    return f"in JSON: {part.json_path}" if part.json_path else part.css or part.xpath
