"""Write Python source. A site's text enters it only as string literals and checked identifiers."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from clustering.wrappers.model import choose_unique_name, slugify_label

# The default of ruff and black. A longer value gets one item per line and a trailing comma, which
# those formatters leave unchanged.
_MAX_LINE_LENGTH = 88
_MAX_COMPACT_LINE_LENGTH = 400
_INDENT_WIDTH = 4
_MAX_UNSPLIT_STRING_LENGTH = 400
_STRING_CHUNK = re.compile(r".{1,70}(?:\s|$)|.{1,70}", re.DOTALL)


@dataclass(frozen=True)
class Expression:
    """Source code: `start`, then `arguments` with their prefixes and commas, then `end`."""

    start: str
    arguments: tuple[tuple[str, Any], ...] = ()
    end: str = ""


def build_call(function: str, *args: Any, **kwargs: Any) -> Expression:
    """Return the expression that calls `function` with the literals `args` and `kwargs`."""
    keywords = ((f"{name}=", value) for name, value in kwargs.items())
    return Expression(f"{function}(", (*(("", value) for value in args), *keywords), ")")


def format_value(
    value: Any, indent: int = 0, prefix_length: int = 0, is_compact: bool = False
) -> str:
    """Return `value` as source, on one line if it fits after `indent` and `prefix_length` columns.

    `is_compact` allows much longer lines, for data that nobody edits.

    >>> format_value(build_call("Select", '//a[@id="x"]', names={"a": [1, None]}))
    'Select(\\'//a[@id="x"]\\', names={"a": [1, None]})'
    """
    margin = " " * (indent + _INDENT_WIDTH)
    if isinstance(value, str) and len(value) > _MAX_UNSPLIT_STRING_LENGTH:
        chunks = (f"{margin}{_format_string(chunk)}\n" for chunk in _STRING_CHUNK.findall(value))
        return f"(\n{''.join(chunks)}{' ' * indent})"
    if isinstance(value, Mapping):
        value = Expression("{", tuple((f"{format_value(k)}: ", v) for k, v in value.items()), "}")
    elif isinstance(value, list | tuple):
        value = Expression("[", tuple(("", item) for item in value), "]")
    elif not isinstance(value, Expression):
        return _format_string(value) if isinstance(value, str) else repr(value)
    items = [
        prefix + format_value(item, len(margin), len(prefix), is_compact)
        for prefix, item in value.arguments
    ]
    line = f"{value.start}{', '.join(items)}{value.end}"
    max_length = _MAX_COMPACT_LINE_LENGTH if is_compact else _MAX_LINE_LENGTH
    if not items or (indent + prefix_length + len(line) < max_length and "\n" not in line):
        return line
    lines = "".join(f"{margin}{item},\n" for item in items)
    return f"{value.start}\n{lines}{' ' * indent}{value.end}"


def _format_string(text: str) -> str:
    literal = repr(text)
    return f'"{literal[1:-1]}"' if '"' not in text else literal


def assign_identifiers(names: Iterable[str], reserved_names: Collection[str]) -> list[str]:
    """Return a distinct identifier for each of `names`. Those in `reserved_names` get a `_`.

    >>> assign_identifiers(["class", "2 x", "URL", "2-x"], {"url"})
    ['class_', 'value_2_x', 'url_', 'value_2_x_2']
    """
    identifiers: list[str] = []
    for name in names:
        name = unicodedata.normalize("NFKC", name)
        if not name.isidentifier() or name != name.lower() or name.startswith("_"):
            name = slugify_label(name)
        name = next(option for option in (name, f"value_{name}", "value") if option.isidentifier())
        name += "_" * (keyword.iskeyword(name) or name in reserved_names)
        identifiers.append(choose_unique_name([name], (), identifiers))
    return identifiers


def choose_class_name(name: str, suffix: str, used_names: set[str]) -> str:
    """Return `name` in CamelCase with `suffix`, unlike any of `used_names`, and add it to them."""
    identifier = assign_identifiers([name], ())[0].title().replace("_", "") + suffix
    class_name = choose_unique_name([identifier], (), used_names)
    used_names.add(class_name)
    return class_name


def render_template(template_name: str, **context: Any) -> str:
    """Return the text of a file in `templates/`, rendered with `context`."""
    return _create_environment().get_template(f"{template_name}.jinja").render(context)


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("crawler.exports"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters["literal"] = format_value
    return environment
