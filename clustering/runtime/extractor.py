"""Apply a wrapper to a page. A wrapper here is a plain dict, as `candidates.json` stores it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any
from urllib.parse import unquote

from lxml import etree

from clustering.runtime.document import Document, compile_json_path, compile_xpath
from clustering.runtime.text import get_visible_text, normalize_whitespace

Spec = Mapping[str, Any]
FieldReader = Callable[[Iterable[Any], Document], Any]
RichTextRenderer = Callable[[Any, Document], str]

# Bounds the cost of a field's pattern.
_MAX_PATTERN_INPUT_LENGTH = 1000
_OLD_PRICE_CLASS = re.compile(
    r"(?<![a-zA-Z])(?:old|was|original|compare|strike\w*|line-through)(?![a-z])|[a-z]Old(?![a-z])"
).search
_OLD_PRICE_DEPTH = 2  # how many ancestors of an amount can mark it as old


def is_old_price_element(element: Any) -> bool:
    """Return whether the tag, class or style of `element` marks a price that no longer applies."""
    return (
        element.tag in ("del", "s", "strike")
        or "line-through" in element.get("style", "")
        or _OLD_PRICE_CLASS(element.get("class", "")) is not None
    )


def _is_in_old_price(match: Any) -> bool:
    if not isinstance(match, etree._Element):
        return False
    return any(map(is_old_price_element, (match, *islice(match.iterancestors(), _OLD_PRICE_DEPTH))))


def _build_text_reader(
    field: Spec, render_rich_text: RichTextRenderer | None
) -> Callable[[Any, Document], str | None]:
    """Return a function from one match of the selector of `field` to its value."""
    prefix, suffix = field.get("prefix"), field.get("suffix")
    search = re.compile(field["pattern"]).search if field.get("pattern") else None
    is_rich_text = field.get("type") == "rich_text"
    is_url = field.get("type") in ("url", "image")
    is_excluded = is_old_price_element if field.get("type") == "price" else None
    is_srcset = is_url and field["xpath"].endswith("srcset")

    def read_text(match: Any, page: Document) -> str | None:
        if isinstance(match, str):
            text = normalize_whitespace(match)
        elif not isinstance(match, etree._Element):
            text = "" if match is None else json.dumps(match, ensure_ascii=False)
        elif is_rich_text and render_rich_text:
            text = render_rich_text(match, page)
        else:
            text = get_visible_text(match, is_rich_text, is_excluded)
        text = text.removeprefix(prefix).lstrip() if prefix else text
        text = text.removesuffix(suffix).rstrip() if suffix else text
        if text and search:
            pattern_match = search(text[:_MAX_PATTERN_INPUT_LENGTH])
            text = (pattern_match[1] or "").strip() if pattern_match else ""
        if text and is_url:
            return page.resolve_url(text.split()[0].rstrip(",") if is_srcset else text)
        return text

    return read_text


def build_field_reader(
    field: Spec, render_rich_text: RichTextRenderer | None = None
) -> FieldReader:
    """Return a function from the matches of the selector of `field` to the field's value."""
    read_text = _build_text_reader(field, render_rich_text)
    is_list, is_rich_text = field.get("many"), field.get("type") == "rich_text"
    is_price = field.get("type") == "price" and not is_list
    separator = "\n\n" if render_rich_text else "\n"

    def read_value(matches: Iterable[Any], page: Document) -> Any:
        texts = []
        # On a sale page, the selector of the price may match the struck-out one first.
        for match in sorted(matches, key=_is_in_old_price) if is_price else matches:
            if text := read_text(match, page):
                if not is_list and not is_rich_text:
                    return text
                texts.append(text)
        return texts if is_list else separator.join(texts) or None

    return read_value


def _ensure_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def select_matches(spec: Spec, page: Document) -> list[Any]:
    """Return what the selector of the field or record group `spec` matches in `page`."""
    if spec.get("json_path"):
        return _ensure_list(page.select_json(spec["xpath"], spec["json_path"]))
    if spec.get("expand_spans"):
        page = page.expanded_copy or page
    return page.select(spec["xpath"])


def build_field_extractor(
    field: Spec, render_rich_text: RichTextRenderer | None = None, is_column: bool = False
) -> Callable[[Document, Any], Any]:
    """Return a function from a page, and a row if `is_column`, to the value of `field`.

    The value is that of the first source that has one: the field itself, then its `fallbacks`.
    """
    read = build_field_reader(field, render_rich_text)
    select_in_row = _build_row_selector(field) if is_column else None
    fallbacks = [
        build_field_extractor(f, render_rich_text, is_column) for f in field.get("fallbacks", ())
    ]

    def extract_value(page: Document, row: Any) -> Any:
        value = read(select_in_row(row) if select_in_row else select_matches(field, page), page)
        for extract_fallback in fallbacks:
            value = value or extract_fallback(page, row)
        return value

    return extract_value


def _build_row_selector(column: Spec) -> Any:
    if column.get("json_path"):
        search = compile_json_path(column["json_path"]).search
        return lambda row: _ensure_list(search(row))
    return compile_xpath(column["xpath"])


def _get_url_key(url: str) -> tuple[str, list[str]]:
    """Return `url` without its scheme, fragment, trailing slash, escapes and parameter order."""
    path, _, query = unquote(url.partition("#")[0]).partition("?")
    return path.partition("//")[2].rstrip("/"), sorted(filter(None, query.split("&")))


class Extractor:
    """A compiled `wrapper`. `render_rich_text` replaces plain text for rich text fields."""

    def __init__(self, wrapper: Spec, render_rich_text: RichTextRenderer | None = None):
        self._fields = [
            (f["name"], build_field_extractor(f, render_rich_text)) for f in wrapper["fields"]
        ]
        self._groups = [
            (
                g,
                [
                    (c["name"], build_field_extractor(c, render_rich_text, True))
                    for c in g["columns"]
                ],
            )
            for g in wrapper.get("records", ())
        ]
        link = wrapper.get("next_page")
        self._next_page = (link, build_field_reader(link)) if link else None

    def extract_fields(self, page: Document) -> dict[str, Any]:
        """Return the value of each field in `page`, by name."""
        return {name: extract_value(page, None) for name, extract_value in self._fields}

    def extract_records(self, page: Document) -> dict[str, list[dict[str, Any]]]:
        """Return the non-empty rows of each record group in `page`, by name."""
        records = {}
        for group, columns in self._groups:
            rows = (
                {name: extract_value(page, row) for name, extract_value in columns}
                for row in select_matches(group, page)
            )
            records[group["name"]] = [row for row in rows if any(row.values())]
        return records

    def extract_next_page(self, page: Document) -> str | None:
        """Return the URL of the page that follows `page`, or None."""
        if not self._next_page:
            return None
        link, read = self._next_page
        url: str | None = read(select_matches(link, page), page)
        # The last page of a listing often links to itself.
        return None if url and _get_url_key(url) == _get_url_key(page.url) else url

    def extract_item(self, page: Document, cluster: str) -> dict[str, Any]:
        """Return the line that `pagekin extract` prints for `page`, which is in `cluster`."""
        item = {
            "url": page.url,
            "cluster": cluster,
            "fields": self.extract_fields(page),
            "records": self.extract_records(page),
        }
        return item | {"next_page": self.extract_next_page(page)} if self._next_page else item
