"""Infer one regular expression that matches several URLs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from clustering.runtime.secret_names import is_secret_parameter

_PATH_AND_QUERY = re.compile(r"(?:[^:/?#]+://[^/?#]*)?/?([^?#]*)\??([^#]*)")
# An opaque key, a number, a word, an escape or any other character.
_TOKEN = re.compile(
    r"[A-Za-z0-9]{24,}|[0-9]+|(?:[^\W\d_]|%[89A-Fa-f][0-9A-Fa-f])+|%[0-7][0-9A-Fa-f]|.", re.DOTALL
)
_NUMBER_OUTSIDE_KEYS = re.compile(r"(%[0-9A-Fa-f]{2}|[A-Za-z0-9]{24,})|[0-9]+")
_REGEX_METACHARACTER = re.compile(r"[.^$*+?{}\[\]\\|()]")
_LITERAL_PREFIX = re.compile(r"(?:[\w/%-]|\\\.)+")
_WEB_ORIGIN = "^https?://[^/?#]*"
_ANY_ORIGIN = "^[^:]+://[^/?#]*"
# Paths of different depths may share a constant segment this far from their end.
_MAX_SUFFIX_SEGMENTS = 3


@dataclass(frozen=True, slots=True)
class UrlPattern:
    regex: str
    text: str  # for display

    def __add__(self, other: "UrlPattern") -> "UrlPattern":
        return UrlPattern(self.regex + other.regex, self.text + other.text)

    @property
    def literal_prefix(self) -> str:
        """The text that every matching path starts with, after its first slash."""
        match = _LITERAL_PREFIX.match(self.regex.partition("#]*")[2], 1)
        return match[0].replace("\\", "") if match else ""


_EMPTY = UrlPattern("", "")
_NUMBER = UrlPattern(r"\d+", "{n}")


def split_path_and_query(url: str) -> tuple[list[str], str]:
    """Return the undecoded path segments and the query of `url`, which may be any text.

    >>> split_path_and_query("http://a.example/b/?c=1#top")
    (['b', ''], 'c=1')
    """
    path, query = _PATH_AND_QUERY.findall(url)[0]
    return path.split("/"), query


def get_query_keys(query: str) -> tuple[str, ...]:
    """Return the parameter names of `query`, in order."""
    return tuple(pair.partition("=")[0] for pair in query.split("&") if query)


def infer_url_pattern(urls: Sequence[str]) -> UrlPattern:
    """Return a narrow pattern that matches all `urls`, on any host.

    >>> infer_url_pattern(["http://a.example/p/1?api_key=x", "http://a.example/p/2?api_key=x"]).text
    '/p/{n}?api_key={value}'
    """
    paths, queries = zip(*map(split_path_and_query, urls), strict=True)
    is_web = all(url.startswith(("http:", "https:")) for url in urls)
    origin = UrlPattern(_WEB_ORIGIN if is_web else _ANY_ORIGIN, "")
    end = UrlPattern("(?:#.*)?$" if any("#" in url for url in urls) else "$", "")
    return origin + _infer_path_pattern(paths) + _infer_query_pattern(queries) + end


def _infer_path_pattern(paths: Sequence[list[str]]) -> UrlPattern:
    if all(path == [""] for path in paths):
        return UrlPattern("/?", "/")
    depth = min(map(len, paths))

    def infer_segments(indices: range) -> UrlPattern:
        patterns = (_infer_text_pattern([path[i] for path in paths], "[^/?#]") for i in indices)
        return sum((_escape_text("/") + pattern for pattern in patterns), _EMPTY)

    if depth == max(map(len, paths)):
        return infer_segments(range(depth))
    constant = {i for i in range(-depth, depth) if len({path[i] for path in paths}) == 1}
    prefix_length = next(i for i in range(depth) if i not in constant or i == depth - 1)
    suffix_lengths = (i for i in range(1, _MAX_SUFFIX_SEGMENTS + 1) if -i in constant)
    suffix_length = min(max(suffix_lengths, default=1), depth - prefix_length)
    gap = UrlPattern("(?:/[^/?#]*)*", "/…")
    return infer_segments(range(prefix_length)) + gap + infer_segments(range(-suffix_length, 0))


def _infer_query_pattern(queries: Sequence[str]) -> UrlPattern:
    if not any(queries):
        return _EMPTY
    if not all(queries):
        return UrlPattern(r"(?:\?[^#]*)?", "[?…]")
    if len(set(map(get_query_keys, queries))) > 1:
        if any(_is_secret_pair(pair) for query in queries for pair in query.split("&")):
            return UrlPattern(r"\?[^#]+", "?…")
        return _escape_text("?") + _infer_text_pattern(queries, "[^#]", "…")
    pattern = _EMPTY
    for pairs in zip(*(query.split("&") for query in queries), strict=True):
        pattern += _escape_text("&" if pattern.regex else "?")
        if any(map(_is_secret_pair, pairs)):
            pattern += _escape_text(pairs[0].partition("=")[0]) + UrlPattern("[^&#]*", "={value}")
        else:
            pattern += _infer_text_pattern(pairs, "[^&#]", "{value}")
    return pattern


def _is_secret_pair(pair: str) -> bool:
    name, _, value = pair.partition("=")
    return is_secret_parameter(name, value)


def _infer_text_pattern(
    values: Sequence[str], character_class: str, placeholder: str = "{slug}"
) -> UrlPattern:
    """Return the common prefix and suffix of `values`, in whole tokens, with a wildcard between."""
    distinct_values = set(values)
    if len(distinct_values) == 1 and not values[0].isdigit():
        return _escape_text(values[0])
    rows = set(map(_split_tokens, distinct_values))
    min_length, first_row = min(map(len, rows)), min(rows)
    if len(rows) == 1:
        return _join_tokens(first_row)
    start = next((i for i in range(min_length) if len({row[i] for row in rows}) > 1), min_length)
    max_end = min_length - start
    end = next((i for i in range(max_end) if len({row[-i - 1] for row in rows}) > 1), max_end)
    quantifier, text = ("+", placeholder) if end < max_end else ("*", "…")
    wildcard = UrlPattern(character_class + quantifier, text)
    suffix = first_row[len(first_row) - end :]
    return _join_tokens(first_row[:start]) + wildcard + _join_tokens(suffix)


def _split_tokens(value: str) -> tuple[str, ...]:
    """Return the tokens of `value`, with "0" for each number."""
    return tuple(_TOKEN.findall(_NUMBER_OUTSIDE_KEYS.sub(lambda match: match[1] or "0", value)))


def _join_tokens(tokens: Sequence[str]) -> UrlPattern:
    return sum((_NUMBER if token == "0" else _escape_text(token) for token in tokens), _EMPTY)


def _escape_text(text: str) -> UrlPattern:
    return UrlPattern(_REGEX_METACHARACTER.sub(r"\\\g<0>", text), unquote(text))
