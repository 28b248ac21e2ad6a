"""Extract a page's links, and detect those whose GET request has a side effect.

A verb alone proves nothing: `/docs/sql-delete.html` and `/wiki/Logout` are pages. An anonymous
request can change little, so it is withheld only on clear evidence. A request with credentials is
also withheld on structural evidence, in any language.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import unquote, unquote_plus

from clustering.runtime.action_words import (
    AMBIGUOUS_VERBS,
    DELETE_VERBS,
    LOGOUT_PHRASES,
    STATE_CHANGE_VERBS,
    contains_verb,
    is_command_phrase,
    is_view_phrase,
    split_words,
)
from clustering.runtime.urls import get_base_url, normalize_url, split_url

Anchor = tuple[str, Any]  # an href or a URL, and the element that has it

UNSAFE_LINK_REASON = "a link with a side effect, such as log out or delete (see --allow-link)"

# A longer label or path segment is a title that mentions a verb.
_MAX_COMMAND_WORDS = 4
_MAX_LABEL_LENGTH = 60
# A session id is on at least this many of a page's links, and on half of those to its origin.
_MIN_SESSION_LINKS = 3
# More ancestors distinguish more kinds of link, and split one kind over more contexts.
_CONTEXT_ANCESTOR_COUNT = 3

_REMOVE_DIGITS = str.maketrans("", "", "0123456789")
_LINK_TAGS = ("a", "area", "frame", "iframe", "link", "meta")
_PAGINATION_RELATIONS = ("next", "prev", "previous")
_ACTION_VERBS = DELETE_VERBS | STATE_CHANGE_VERBS
_CART = r"(?:cart|basket|bag|wishlist|compare|favou?rites?|warenkorb|panier|carrito)"
_CART_PHRASE = re.compile(
    rf"add(?:item)?(?:to)?(?:my)?{_CART}|{_CART}(?:add|clear|empty|update)|buynow|indenwarenkorb"
    r"|ajouteraupanier|anadiralcarrito|вкорзину"
)
_CART_PATH = re.compile(rf"/{_CART}/(?:add|clear|empty|update)(?:\.\w+)?(?:/|;|$)")
_LOGOUT_PREFIX = re.compile(r"^(?:special|spezial)?(?:user|customer|account|do)?")
_DOCUMENTATION_DIRECTORY = re.compile(
    r"/(?:docs?|documentation|wiki|help|manual|reference|ref|guides?|tutorials?|learn|faq|kb|aide"
    r"|hilfe|ayuda|support|blog|news|tags?|categor(?:y|ies)|glossary|how-?to|commands?|functions?)/"
)
_ACCOUNT_DIRECTORY = re.compile(
    rf"/(?:account|profile|user|me|my|admin|session|settings|newsletter|konto|compte|cuenta|{_CART})"
    r"s?/"
)
_SCRIPT_SUFFIX = re.compile(r"(?:\.(?:php|aspx?|jsp|cgi|do|action))?(?:;.*)?$")
# Directly under an id, a name such as `delete.html` is a rewritten URL and not a document.
_RECORD_PAGE_SUFFIX = re.compile(r"(/\d+/[^\W\d_]+)\.html?$")
_RECORD_ID = re.compile(r"\d+|[\da-f-]{16,}|[a-z]{1,4}[-_]?\d{3,}", re.IGNORECASE)
_DATE_PATH = re.compile(r"/(?:19|20)\d\d(?:/\d\d?){0,2}(?=/|$)")
_VIEW_PARAMETER = re.compile(r"paged?|start|offset|limit|sort|order|year|month|lang|q|utm_\w+")
_COMMAND_PARAMETERS = frozenset(("action", "act", "do", "op", "cmd", "task", "func", "method"))
_ROUTE_PARAMETERS = _COMMAND_PARAMETERS | {"a", "mode", "route", "r", "aktion", "accion"}
_CSRF_PARAMETER = re.compile(r"\w*nonce|\w*[cx]srf\w*|sesskey|form_?key|authenticity_token")
_CONFIRMATION_PARAMETER = re.compile(r"_?token|\w*securitytoken|hash|confirm\w*|sesc")
_SESSION_PAIR = re.compile(r"(?<=[?&;])(?:s|sid|\w*sess\w*)=[\w,-]{16,}", re.IGNORECASE)
_METHOD_ATTRIBUTE = re.compile(r"data-(?:turbo-|ajax-)?method")
_SUBMIT_ATTRIBUTE = re.compile(r".*confirm.*|data-post|(?:data-)?hx-(?:post|put|patch|delete)")
_SUBMIT_HANDLER = re.compile(r"confirm\w*\s*\(|\.submit\s*\(", re.IGNORECASE)
_DANGER_CLASS = re.compile(r"\b(?:delete|remove|trash|danger|destructive|log-?out|sign-?out)\b")
_BUTTON_MARKUP = re.compile(r"\b(?:btn|button|action|nofollow)\b")


def extract_anchors(root: Any, page_url: str) -> tuple[str, list[Anchor]]:
    """Return the normalized base URL of the page `root`, and each href with its element."""
    anchors = []
    for element in root.iter(_LINK_TAGS):
        href = element.get("href") if element.tag == "a" else _get_href(element)
        if href and (href := href.partition("#")[0]):
            anchors.append((href, element))
    has_base = next(root.iter("base"), None) is not None
    base_url = normalize_url("", get_base_url(root, page_url)) if has_base else None
    return base_url or page_url, anchors


def extract_links(root: Any, page_url: str, encoding: str = "utf-8") -> list[Anchor]:
    """Return the normalized URL and the element of each HTTP or HTTPS link of the page `root`.

    `encoding` is the page's, which browsers use for a query.

    >>> from lxml import html
    >>> root = html.fromstring('<base href="/b/"><a href="c#top">C</a><a href="tel:1">Call</a>')
    >>> [url for url, _ in extract_links(root, "http://a.example/")]
    ['http://a.example/b/c']
    """
    base_url, anchors = extract_anchors(root, normalize_url("", page_url) or page_url)
    urls = {href: normalize_url(base_url, href, encoding) for href in dict(anchors)}
    return [(url, element) for href, element in anchors if (url := urls[href])]


def _get_href(element: Any) -> str | None:
    if element.tag == "meta":
        return _get_refresh_target(element)
    if element.tag == "link" and element.get("rel") not in _PAGINATION_RELATIONS:
        return None
    href: str | None = element.get("src" if element.tag in ("frame", "iframe") else "href")
    return href


def _get_refresh_target(meta: Any) -> str:
    if meta.get("http-equiv", "").lower() != "refresh":
        return ""
    target: str = meta.get("content", "").replace(",", ";", 1).partition(";")[2].strip()
    if target[:3].lower() == "url":
        target = target[3:].lstrip(" =")
    return target.strip("'\"")


def describe_link_context(anchor: Any, cache: dict[Any, str]) -> str:
    """Return the tag and first class of `anchor` and of its nearest ancestors, without digits.

    Links with one context tend to lead to one template. `cache` is shared by a page's links.
    """
    parent = anchor.getparent()
    if parent not in cache:
        ancestors = islice(anchor.iterancestors(), _CONTEXT_ANCESTOR_COUNT)
        cache[parent] = "".join(map(_describe_element, ancestors))
    return (_describe_element(anchor) + cache[parent]).translate(_REMOVE_DIGITS)


def _describe_element(element: Any) -> str:
    # Later class names mostly give a state, such as `active` or `odd`.
    return f"{element.tag}.{element.get('class', '').lstrip().partition(' ')[0]}<"


def remove_session_ids(urls: Collection[str], page_url: str) -> dict[str, str]:
    """Return a replacement for each of `urls` to which the page appended a new session id.

    A name such as `sid` may also identify content, so only a value that most links share counts.
    A value that `page_url` has too is stable, and the site may require it.
    """
    pairs = _SESSION_PAIR.findall(" ".join([url for url in urls if "=" in url]))
    if not pairs:
        return {}
    pair, link_count = Counter(pairs).most_common(1)[0]
    origin = split_url(page_url)[0]
    internal_link_count = sum(url.startswith(origin) for url in urls)
    if link_count < max(_MIN_SESSION_LINKS, internal_link_count / 2) or pair in page_url:
        return {}
    pattern = re.compile(rf"(?<=[?&]){re.escape(pair)}&|(?:[&;]|\?(?!.*&)){re.escape(pair)}")
    return {url: pattern.sub("", url) for url in urls if pair in url}


def is_unsafe_url(url: str, has_credentials: bool = False) -> bool:
    """Return whether the path or query of `url` names an action.

    >>> is_unsafe_url("http://a.example/posts/7/delete"), is_unsafe_url("http://a.example/tag/delete")
    (True, False)
    >>> is_unsafe_url("http://a.example/orders/7/cancel", has_credentials=True)
    True
    """
    _, path, query = split_url(url)
    path = unquote(path)
    if query and any(_is_unsafe_parameter(*pair, has_credentials) for pair in _parse_query(query)):
        return True
    return _is_unsafe_path(path, query) or (has_credentials and _changes_state(path, query))


def _parse_query(query: str) -> list[tuple[str, str]]:
    pairs = (pair.partition("=") for pair in re.split("[&;]", query) if pair)
    return [(unquote_plus(name).lower(), unquote_plus(value)) for name, _, value in pairs]


@lru_cache(maxsize=8192)
def _is_session_command(words: tuple[str, ...]) -> bool:
    """Return whether the phrase `words` logs out or changes a cart."""
    phrase = "".join(words)
    return _LOGOUT_PREFIX.sub("", phrase) in LOGOUT_PHRASES or bool(_CART_PHRASE.fullmatch(phrase))


@lru_cache(maxsize=8192)
def _is_command(words: tuple[str, ...], has_credentials: bool) -> bool:
    if _is_session_command(words) or is_command_phrase(words, DELETE_VERBS):
        return True
    is_short = len(words) <= _MAX_COMMAND_WORDS
    return has_credentials and is_short and contains_verb(words, _ACTION_VERBS)


@lru_cache(maxsize=8192)
def _is_unsafe_parameter(name: str, value: str, has_credentials: bool) -> bool:
    name_words = split_words(name.removesuffix("id"))
    if _CSRF_PARAMETER.fullmatch(name) or _is_session_command(name_words):
        return True
    if is_command_phrase(name_words, _ACTION_VERBS if has_credentials else DELETE_VERBS):
        return True
    if name not in _ROUTE_PARAMETERS:
        return ":" in value and _is_session_command(split_words(value.rpartition(":")[2]))
    words = split_words(re.split("[./]", value)[-1])
    if _is_command(words, has_credentials) or words in (("add",), ("vote",)):
        return True
    if _CART_PATH.search(f"/{value}"):
        return True
    # A dispatcher's commands are arbitrary, so only a known view is safe.
    is_dispatched = has_credentials and name in _COMMAND_PARAMETERS and bool(words)
    return is_dispatched and (words[0] in AMBIGUOUS_VERBS or not is_view_phrase(words))


def _split_segments(path: str) -> list[str]:
    """Return the segments of `path` without the extension of a script."""
    if "." in path or ";" in path:
        path = _SCRIPT_SUFFIX.sub("", _RECORD_PAGE_SUFFIX.sub(r"\1", path), count=1)
    return path.strip("/").split("/")


def _is_unsafe_path(path: str, query: str) -> bool:
    """Return whether `path` logs out, changes a cart, or deletes something that it identifies."""
    lowercase_path = path.lower()
    is_documentation = bool(_DOCUMENTATION_DIRECTORY.search(lowercase_path))
    segments = _split_segments(path)
    for index, segment in enumerate(segments):
        words = split_words(segment.rpartition(":")[2].removesuffix(".html").removesuffix(".htm"))
        if _is_session_command(words) and (":" in segment or not is_documentation):
            return True
        if is_command_phrase(words, DELETE_VERBS) and "." not in segment:
            if any(map(_RECORD_ID.fullmatch, segments[max(index - 1, 0) :])):
                return True
            has_object = query or index == 0 or _ACCOUNT_DIRECTORY.search(lowercase_path)
            if has_object and not is_documentation:
                return True
    return not is_documentation and bool(_CART_PATH.search(lowercase_path))


def _changes_state(path: str, query: str) -> bool:
    """Return whether a segment of `path` is a verb that may apply to one of the user's records."""
    segments = _split_segments(_DATE_PATH.sub("/date", path))
    has_object = _has_record_id(path, query) or _ACCOUNT_DIRECTORY.search(path.lower())
    for index, segment in enumerate(segments):
        words, parent = split_words(segment), segments[index - 1] if index else ""
        if "." in segment or (_DOCUMENTATION_DIRECTORY.match(f"/{parent}/") and not query):
            continue
        if is_command_phrase(words, _ACTION_VERBS) or _is_session_command(words):
            return True
        if has_object and _is_command(words, has_credentials=True):
            return True
        if _RECORD_ID.fullmatch(parent) and is_command_phrase(words, AMBIGUOUS_VERBS):
            return True
    return False


def _has_record_id(path: str, query: str) -> bool:
    values = [value for name, value in _parse_query(query) if not _VIEW_PARAMETER.fullmatch(name)]
    return any(values) or any(map(_RECORD_ID.fullmatch, _DATE_PATH.sub("", path).split("/")))


def is_unsafe_anchor(anchor: Any, url: str, has_credentials: bool = False) -> bool:
    """Return whether the attributes or the label of `anchor`, a link to `url`, name an action."""
    for name, value in anchor.items():
        if name not in ("href", "class", "title", "rel") and _is_submit_attribute(name, value):
            return True
    labels = [split_words(label) for label in _get_labels(anchor) if len(label) < _MAX_LABEL_LENGTH]
    commands = [words for words in labels if _is_command(words, has_credentials)]
    if not commands and not has_credentials:
        return False
    _, path, query = split_url(url.lower())
    has_record_id = _has_record_id(path, query)
    is_document = _DOCUMENTATION_DIRECTORY.search(path) or path.endswith((".html", ".htm"))
    if is_document and not (query or (has_credentials and has_record_id)):
        return False
    if any(map(_is_session_command, commands)):
        return True
    if not has_credentials:
        return bool(query and has_record_id) or "nofollow" in anchor.get("rel", "")
    if any(contains_verb(words, DELETE_VERBS) for words in commands) or _has_danger_class(anchor):
        return True
    is_ambiguous = any(is_command_phrase(words, AMBIGUOUS_VERBS) for words in labels)
    return has_record_id and (bool(commands) or is_ambiguous)


def _is_submit_attribute(name: str, value: str) -> bool:
    if name == "onclick":
        return bool(_SUBMIT_HANDLER.search(value))
    if _METHOD_ATTRIBUTE.fullmatch(name):
        return value.lower() != "get"
    return bool(_SUBMIT_ATTRIBUTE.fullmatch(name))


def _get_labels(anchor: Any) -> list[str]:
    """Return the text of `anchor`, or its tooltips and alternative texts if it has no words."""
    text = ("".join(anchor.itertext()) if len(anchor) else anchor.text or "").strip()
    if len(text) > 1:
        return [text]
    names = ("title", "aria-label", "alt")
    return [label for node in anchor.iter("*") for name in names if (label := node.get(name))]


def _has_danger_class(anchor: Any) -> bool:
    return any(_DANGER_CLASS.search(node.get("class", "")) for node in (anchor, *anchor[:1]))


def find_unsafe_links(links: Sequence[Anchor], has_credentials: bool = False) -> set[str]:
    """Return the URLs among a page's `links` that their markup or context shows to be actions.

    `is_unsafe_url` covers the evidence of a URL by itself.
    """
    urls = {url for url, anchor in links if is_unsafe_anchor(anchor, url, has_credentials)}
    if has_credentials:
        urls |= _find_record_commands(links) | _find_confirmation_links(dict(links))
    return urls


def _find_record_commands(links: Sequence[Anchor]) -> set[str]:
    """Return the URLs of the form `/RECORD_ID/word` in which the word is not the record's slug.

    A slug does not repeat under another id, accompany a link to the bare id, or label a button.
    """
    paths = {split_url(url)[1].rstrip("/") for url, _ in links}
    word_counts = Counter(path.rpartition("/")[2] for path in paths)
    urls = set()
    for url, anchor in links:
        record_path, _, word = split_url(url)[1].rstrip("/").rpartition("/")
        words = split_words(unquote(word))
        if not _RECORD_ID.fullmatch(_DATE_PATH.sub("/", record_path).rpartition("/")[2]):
            continue
        if not words or "." in word or re.search(r"\d", unquote(word)) or is_view_phrase(words):
            continue
        markup = " ".join(anchor.get(name, "") for name in ("class", "role", "rel"))
        is_button = len(words) == 1 and _BUTTON_MARKUP.search(markup)
        if word_counts[word] > 1 or record_path in paths or is_button:
            urls.add(url)
    return urls


def _find_confirmation_links(urls: Collection[str]) -> set[str]:
    """Return the `urls` with a token parameter, unless most have one, as with an access token."""
    matches = {
        url
        for url in urls
        if any(
            _CONFIRMATION_PARAMETER.fullmatch(name) for name, _ in _parse_query(split_url(url)[2])
        )
    }
    tokens = Counter(pair for url in matches for pair in _parse_query(split_url(url)[2]))
    is_site_wide = max(tokens.values(), default=0) > max(_MIN_SESSION_LINKS, len(urls) * 3 / 4)
    return set() if is_site_wide else matches
