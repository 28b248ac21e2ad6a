"""One text run as Markdown. A site's text is escaped, so that it stays text."""

import re
from functools import lru_cache
from urllib.parse import quote

from clustering.dom.inline_text import CONTROL_CHARACTERS
from clustering.dom.layout import LINE_BREAK, InlineMarkup, Run, restore_line_breaks
from clustering.dom.media import get_image_url, get_media_url, resolve_safe_url
from clustering.dom.parser import Element
from clustering.dom.tags import MEDIA_TAGS
from clustering.runtime.text import normalize_whitespace

_EMPHASIS_DELIMITERS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~"}
_CODE_TAGS = frozenset(("code", "kbd", "samp", "tt"))
_VOID_TAGS = MEDIA_TAGS | {"img", "hr"}
_WHITESPACE = f" \t\r\n\xa0\u2009\u3000{LINE_BREAK}"

_SPECIAL_CHARACTER = re.compile(r"[\\`*\[\]<~_&]")
# `_` is safe inside a word, and `&` unless it starts an entity.
_CHARACTER_TO_ESCAPE = re.compile(
    r"[\\`*\[\]<~_&](?:(?<![_&])|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))|(?<=&)(?=#?\w+;))"
)
# The bounds keep the search linear. A single `$` follows Pandoc's rule, so prices do not match.
_TEX = re.compile(
    r"(\$\$[^$`]{1,2000}+\$\$"
    r"|\$[^$`\s][^$`]{0,500}+(?<![\s\\])\$(?!\d)"
    r"|\\\((?:[^`\\]|\\[^()`]){1,500}+\\\)"
    r"|\\\[(?:[^`\\]|\\[^\[\]`]){1,2000}+\\\]"
    r"|\\begin\{\w+\*?\}(?:[^`\\]|\\(?!begin|end)[^`]){1,2000}+\\end\{\w+\*?\})"
)
# TeX ignores whitespace, so a space at these positions disarms tags, links and images for free.
_LIVE_IN_TEX = re.compile(r"(?<=<)(?=[^\s=])|(?<=\])(?=[(\[:])|(?<=!)(?=\[)|[\n\0]")
_UNSAFE_IN_URL = re.compile(r'[\s()<>\\|"`]')
_BLOCK_MARKER = re.compile(
    r"^(\d{1,9}(?=[.)](?: |$))|(?=[>|]|#+(?: |$)|[-+](?: |$)|[-=:| ]+$))", re.MULTILINE
)
_BLOCK_MARKER_STARTS = frozenset("0123456789>|#-+=:")
_BACKTICKS = re.compile("`+")


def escape_markdown(text: str) -> str:
    r"""Return `text` with Markdown's inline syntax escaped, except in TeX formulas.

    >>> print(escape_markdown(r"a*b is $\sigma_{k}$"))
    a\*b is $\sigma_{k}$
    """
    if not _SPECIAL_CHARACTER.search(text):
        return text
    if "$" not in text and "\\" not in text:
        return _CHARACTER_TO_ESCAPE.sub(_escape_match, text)
    parts = _TEX.split(text)
    parts[::2] = [_CHARACTER_TO_ESCAPE.sub(_escape_match, part) for part in parts[::2]]
    parts[1::2] = [_LIVE_IN_TEX.sub(" ", formula) for formula in parts[1::2]]
    return "".join(parts)


def _escape_match(match: re.Match[str]) -> str:
    return "\\" + match[0]


def format_run(run: Run, base_url: str) -> list[str]:
    """Return the Markdown paragraphs of `run`, with links resolved against `base_url`."""
    if run.inline_markup:
        has_special = _SPECIAL_CHARACTER.search(run.text) is not None
        text = format_inline_markup(run.inline_markup, base_url, has_special)
    else:
        text = escape_markdown(run.text)
    if "\n" in text:
        return [
            part.replace("\n", "  \n") for part in _BLOCK_MARKER.sub(r"\1\\", text).split("\n\n")
        ]
    return [_BLOCK_MARKER.sub(r"\1\\", text) if text[:1] in _BLOCK_MARKER_STARTS else text]


def format_inline_markup(markup: InlineMarkup, base_url: str, has_special: bool = False) -> str:
    """Return `markup` as Markdown. Its text is escaped only if `has_special` characters."""
    raw_pieces, spans = markup
    pieces = list(map(escape_markdown, raw_pieces)) if has_special else raw_pieces.copy()
    for element, tag, start, end in spans:
        if tag in _VOID_TAGS:
            pieces[start] = _format_void_element(element, tag, base_url)
        elif start < end:
            source = raw_pieces if tag in _CODE_TAGS else pieces
            if end - start == 1:
                pieces[start] = _wrap_text(source[start], element, tag, base_url)
            else:
                text = _wrap_text("".join(source[start:end]), element, tag, base_url)
                pieces[start:end] = [text, *[""] * (end - start - 1)]
            if tag == "a" and start and pieces[start - 1][-1:] in "!":
                _escape_image_marker(pieces, start)
    text = "".join(pieces).strip()
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
        if not text.isprintable():
            text = restore_line_breaks(text)
    return text


def _escape_image_marker(pieces: list[str], link_index: int) -> None:
    """Escape a `!` before the link at `link_index` of `pieces`, which would make it an image."""
    index = link_index - 1
    while index and not pieces[index]:
        index -= 1
    if pieces[index][-1:] == "!":
        pieces[index] = pieces[index][:-1] + "\\!"


def _wrap_text(text: str, element: Element, tag: str, base_url: str) -> str:
    """Return `text` inside the delimiters of `element`, with its outer whitespace outside them."""
    inner = text.strip(_WHITESPACE)
    if not inner:
        return text
    if len(inner) < len(text):
        prefix, _, suffix = text.partition(inner)
        return f"{prefix}{_wrap_text(inner, element, tag, base_url)}{suffix}"
    inner = inner.replace(LINE_BREAK, " ")
    if tag == "a":
        if url := resolve_safe_url(base_url, element.get("href")):
            inner = f"[{inner}]({_escape_url(url)})"
    elif tag in _CODE_TAGS:
        fence = "`" in inner and make_fence(inner, 1)
        inner = f"{fence} {inner} {fence}" if fence else f"`{inner}`"
    elif (delimiter := _EMPHASIS_DELIMITERS.get(tag)) and not _is_nested(element, delimiter):
        inner = f"{delimiter}{inner}{delimiter}"
    return inner


def _is_nested(element: Element, delimiter: str) -> bool:
    parent = element.getparent()
    return parent is not None and _EMPHASIS_DELIMITERS.get(str(parent.tag)) == delimiter


def _format_void_element(element: Element, tag: str, base_url: str) -> str:
    if tag == "hr":
        return "* * *"
    if tag != "img":
        url = get_media_url(element, base_url)
        return url and f" [{tag}]({_escape_url(url)}) "
    url = get_image_url(element, base_url)
    alt = normalize_whitespace(CONTROL_CHARACTERS.sub("", element.get("alt", "")))
    alt = _CHARACTER_TO_ESCAPE.sub(_escape_match, alt)
    return url and f"![{alt}]({_UNSAFE_IN_URL.sub(_quote_match, url)})"


def make_fence(code: str, min_length: int) -> str:
    """Return at least `min_length` backticks, and more than any sequence of them in `code`."""
    return "`" * max([min_length, *(len(ticks) + 1 for ticks in _BACKTICKS.findall(code))])


@lru_cache(maxsize=4096)
def _escape_url(url: str) -> str:
    return _UNSAFE_IN_URL.sub(_quote_match, url)


def _quote_match(match: re.Match[str]) -> str:
    return quote(match[0])
