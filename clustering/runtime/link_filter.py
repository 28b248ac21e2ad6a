"""Decide whether to follow a link, from the shapes of the URLs that a site is known to have."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from clustering.runtime.secret_names import is_random_token, is_secret_parameter
from clustering.runtime.urls import Parameter, is_session_parameter

_PATH_AND_QUERY = re.compile(r"(?:[^/?#]*//[^/?#]*)?/?([^?#]*)\??([^#]*)")
_PATH_SESSION_ID = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_STEM = re.compile(r"[^\W\d_]+[-_.:]|0[-_]")
_SUFFIX = re.compile(r"(?:[-_]0)?(?:\.[a-z]{2,5})?$")
_POSSIBLE_TOKEN = re.compile(r"(?<![%a-zA-Z\d])(?=[a-zA-Z]*\d)[a-zA-Z\d]{12,}")
_ESCAPE_OR_NUMBER = re.compile(r"%[\dA-Fa-f]{2}|(\d+)")
_FILE_NAME = re.compile(r"\.(?!s?x?html?$|php$|aspx?$|jsp$|cfm$)[a-z][a-z\d]{1,4}$", re.IGNORECASE)
_PAGE_KEY = r"(?:[a-z]*_)?(?:p|pg|paged?|page_?(?:n|no|num|number)|next|cursor|after|start|offset)"
_PAGINATION = re.compile(rf"(?<=[?&]){_PAGE_KEY}=[^&]*&?|/page/\d+(?=/?(?:\?|$))", re.IGNORECASE)


def tokenize_url(url: str) -> tuple[list[str], list[Parameter]]:
    """Return the path segments and parameters of `url`, with "0" for each number, id or secret.

    >>> tokenize_url("http://a.example/p/hat-12/?size=3&api_key=abc&PHPSESSID=1")
    (['p', 'hat-0'], [('api_key', '0'), ('size', '0')])
    """
    path, query = _PATH_AND_QUERY.findall(url)[0]
    parameters = {
        (_mask_numbers(name), "0" if is_secret_parameter(name, value) else _mask_numbers(value))
        for name, _, value in (pair.partition("=") for pair in query.split("&") if pair)
        if not is_session_parameter(name)
    }
    return _mask_numbers(_PATH_SESSION_ID.sub("", path)).rstrip("/").split("/"), sorted(parameters)


def _mask_numbers(text: str) -> str:
    text = _POSSIBLE_TOKEN.sub(lambda match: "0" if is_random_token(match[0]) else match[0], text)
    return _ESCAPE_OR_NUMBER.sub(lambda match: "0" if match[1] else "x", text)


def generalize_token(token: str) -> list[str]:
    """Return `token`, followed by increasingly general patterns of it.

    >>> generalize_token("item-hat.html")
    ['item-hat.html', 'item-*.html', '*.html']
    """
    stem, wildcard = _STEM.match(token), "*" + _SUFFIX.findall(token)[0]
    return [token, stem[0] + wildcard, wildcard] if stem else [token, wildcard]


def compute_shapes(url: str, vocabulary: Collection[str]) -> list[str]:
    """Return four shapes of `url`, the most specific first. Tokens not in `vocabulary` are `*`."""

    def select_pattern(token: str) -> str:
        *patterns, wildcard = generalize_token(token)
        return next((pattern for pattern in patterns if pattern in vocabulary), wildcard)

    tokens, parameters = tokenize_url(url)
    segments = [select_pattern(token) for token in tokens]
    names = "&".join(name for name, _ in parameters)
    query = "&".join(f"{name}={select_pattern(value)}" for name, value in parameters)
    section = segments[0] if len(segments) > 1 else ""
    return [
        f"/{'/'.join(segments)}?{query}",
        f"/{section}/{len(segments)} deep/{segments[-1]}?{names}",
        f"/**/{len(segments)} deep/{segments[-1]}?{names}",
        f"/{section}/**/{generalize_token(tokens[-1])[-1]}?{names}",
    ]


@dataclass(frozen=True)
class LinkFilter:
    """Selects the links that lead to the pages of some clusters."""

    start_urls: tuple[str, ...]  # stored pages to start from, besides the sitemaps
    vocabulary: frozenset[str]
    shapes: Mapping[str, bool]  # whether to follow the URLs of each known shape
    ignored_clusters: frozenset[str]  # whose pages' links are not followed
    follows_unknown: bool = False  # whether to follow an unknown shape that has no query

    def should_follow(self, url: str, source_cluster: str | None = None) -> bool:
        """Return whether to request `url`, found on a page of `source_cluster` or in a sitemap."""
        if source_cluster in self.ignored_clusters:
            return False
        shapes = compute_shapes(url, self.vocabulary)
        first_page_url = _PAGINATION.sub("", url)
        if shapes[0] not in self.shapes and first_page_url != url:
            # A sample may hold no second page of a listing.
            shapes[2:2] = compute_shapes(first_page_url, self.vocabulary)
        for shape in shapes:
            if shape in self.shapes:
                return self.shapes[shape]
        segments, parameters = tokenize_url(first_page_url)
        return self.follows_unknown and not parameters and not _FILE_NAME.search(segments[-1])
