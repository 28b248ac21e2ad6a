"""What an element's tag and attributes say about its purpose, in any language."""

import re
from functools import lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from clustering.dom.visibility import is_permanently_hidden
from clustering.runtime.text import is_hidden

Category = Literal["content", "navigation", "related", "advertising", "comments", "chrome"]
# What a block claims to be: a declared menu, a list of links, a consent banner or an overlay.
SkippableKind = Literal["menu", "links", "consent", "overlay"]

_TAG_CATEGORIES: dict[str, Category] = {
    "nav": "navigation",
    "menu": "navigation",
    "aside": "related",
    "footer": "chrome",
    "dialog": "chrome",
    "search": "chrome",
}
_ROLE_CATEGORIES: dict[str, Category] = {
    **dict.fromkeys(("navigation", "menu", "menubar", "toolbar"), "navigation"),
    "complementary": "related",
    **dict.fromkeys(("banner", "contentinfo", "dialog", "alertdialog"), "chrome"),
    **dict.fromkeys(("search", "tooltip"), "chrome"),
}
_NAME_PATTERNS: dict[Category, str] = {
    "comments": r"[ck]omm?ent(?!ary|ed|ing|ator)\w*|disqus|respond",
    "advertising": r"ads?|adv|advert\w*|adsense|adsbygoogle|sponsor\w*|promo|outbrain|taboola",
    "related": r"related\w*|recommend\w*|similar|popular|trending|upsells?|crosssells?|sidebar",
    "navigation": r"\w*nav|navbar|navigation|\w*menu|breadcrumbs?|pagination|pager|toc|tags|skip",
    "chrome": (
        r"\w*footer|masthead|toolbar|tools|shar(e|ing)\w*|social\w*|newsletter|subscri\w+|signup"
        r"|login|cookies?|consent|gdpr|onetrust|ccpa|modal|popup|copyright|bio|paywall|signature"
    ),
}
_NOISE_WORD = re.compile(
    "|".join(f"(?P<{category}>{pattern})" for category, pattern in _NAME_PATTERNS.items())
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Names that describe a state or a subject, not the element: has-sidebar, tag-social-media.
_DESCRIPTIVE_NAME = re.compile(r"(?:^|[-_])(?:has|no|with|without|is)[-_]|^(?:tag|category)-|[:\[]")
# Generated ids contain "ad" by chance.
_HEX_NUMBER = re.compile(r"(?<![a-z])(?=[a-f]*\d)[0-9a-f]{4,}(?![a-z])")
_STATE_CLASS = re.compile(
    r"(?:is|has|js|ng)-|(?:odd|even|alt|first|last|active|current|selected|open|show|hidden)$"
)
_AUTHOR_BOX_NAME = re.compile(
    r"author[-_]*(?:box|profile|card)|about[-_]*(?:the[-_]*)?author", re.IGNORECASE
)
_LINK_LIST_WORDS = frozenset(
    ("nav", "navbar", "navigation", "menu", "submenu", "megamenu", "footer")
)
_CONSENT_WORDS = frozenset(("consent", "gdpr", "onetrust", "ccpa"))
_COOKIE_WORDS = frozenset(("cookie", "cookies"))  # alone, or with an overlay word: no recipe
_OVERLAY_WORDS = frozenset(
    ("banner", "dialog", "modal", "notice", "overlay", "popup", "privacy", "law", "policy", "cmp")
)
_SUPPLEMENT_ROLES = frozenset(("note", "doc-footnote", "doc-endnotes", "doc-tip", "doc-notice"))
_SUPPLEMENT_WORDS = frozenset(
    ("admonition", "callout", "note", "tip", "warning", "caution", "footnote", "footnotes")
) | {
    "endnotes",
    "sidenote",
    "ingredient",
    "ingredients",
    "instructions",
    "recipe",
    "accordion",
    "faq",
}
_DIGITS = re.compile(r"\d+")
_NAME_ATTRIBUTES = ("role", "itemprop", "data-testid")
_HIDING_ATTRIBUTES = frozenset(("style", "hidden"))
_MAX_CLASS_COUNT = 6  # later classes are utilities, which say nothing of purpose
_MAX_ATTRIBUTE_LENGTH = 500
_MAX_QUOTED_LENGTH = 40


class NoiseHint(Struct, frozen=True):
    """A tag, role or name that suggests that an element is noise."""

    category: Category
    reason: str


_TAG_HINTS = {
    tag: NoiseHint(category, f"its tag is <{tag}>") for tag, category in _TAG_CATEGORIES.items()
}
_ROLE_HINTS: dict[str | None, NoiseHint] = {
    role: NoiseHint(category, f'its role is "{role}"')
    for role, category in _ROLE_CATEGORIES.items()
}


class Markup(Struct, frozen=True, eq=False, gc=False):
    """The parsed tag and attributes of an element."""

    step: bytes  # the tag and first stable class, or else the id; part of stored block keys
    hint: NoiseHint | None
    is_hidden: bool
    is_main: bool  # it declares that it contains the main content
    skippable_kind: SkippableKind | None
    is_supplement: bool  # a callout, footnote, accordion or recipe part
    tokens: tuple[str, ...]  # the tag in angle brackets, then the words of its names


class _Names(NamedTuple):
    """What a `class` attribute says."""

    first_stable: str | None
    hint: NoiseHint | None
    words: tuple[str, ...]
    is_hiding: bool


@lru_cache(maxsize=4096)
def parse_markup(tag: str, *pairs: tuple[str, str]) -> Markup:
    """Return the markup of `tag` with the attributes `pairs`. Cached, as templates repeat them."""
    attributes = dict(pairs)
    first_class, hint, words, is_hiding = _parse_classes(attributes.get("class", ""))
    step = tag if first_class is None else f"{tag}.{first_class}"
    if element_id := attributes.get("id", "")[:_MAX_ATTRIBUTE_LENGTH].strip():
        id_hint, id_words = _parse_name(element_id)
        hint, words = hint or id_hint, id_words + words
        if first_class is None:
            step = f"{tag}#{remove_digits(element_id)}"
    for name in _NAME_ATTRIBUTES:
        if name in attributes:
            words = _parse_name(attributes[name][:_MAX_ATTRIBUTE_LENGTH])[1] + words
    role = attributes.get("role")
    is_supplement = role in _SUPPLEMENT_ROLES or not _SUPPLEMENT_WORDS.isdisjoint(words)
    if not (is_supplement and tag in ("aside", "footer")):
        hint = _TAG_HINTS.get(tag) or _ROLE_HINTS.get(role) or hint
    if attributes.get("aria-hidden") == "true":
        words = ("aria-hidden", *words)
    may_be_hidden = is_hiding or not _HIDING_ATTRIBUTES.isdisjoint(attributes)
    return Markup(
        step.encode(),
        hint,
        tag == "noscript" or (may_be_hidden and is_permanently_hidden(attributes)),
        tag == "main" or role == "main" or attributes.get("itemprop") == "articleBody",
        _find_skippable_kind(tag, role, words)
        if hint or not _OVERLAY_WORDS.isdisjoint(words)
        else None,
        is_supplement,
        (f"<{tag}>", *dict.fromkeys(words)),
    )


def _find_skippable_kind(
    tag: str, role: str | None, words: tuple[str, ...]
) -> SkippableKind | None:
    if tag == "nav" or role == "navigation":
        return "menu"
    is_overlay = "dialog" in (tag, role) or not _OVERLAY_WORDS.isdisjoint(words)
    has_cookie = not _COOKIE_WORDS.isdisjoint(words)
    if not _CONSENT_WORDS.isdisjoint(words) or (has_cookie and (is_overlay or len(words) == 1)):
        return "consent"
    if is_overlay:
        return "overlay"
    return "links" if tag == "footer" or not _LINK_LIST_WORDS.isdisjoint(words) else None


def has_noise_name(markup: Markup) -> bool:
    """Return whether a class or id of `markup` suggests noise, whatever its tag does."""
    return any(map(_get_word_category, markup.tokens[1:]))


@lru_cache(maxsize=256)
def mark_as_panel(markup: Markup) -> Markup:
    """Return `markup` for a hidden element that turned out to be an accordion's panel."""
    return replace(markup, is_hidden=False, is_supplement=True)


@lru_cache(maxsize=16_384)
def _parse_classes(classes: str) -> _Names:
    names = classes[:_MAX_ATTRIBUTE_LENGTH].split()
    first_stable = next(filterfalse(_STATE_CLASS.match, names), None)
    hint = None
    words: tuple[str, ...] = ()
    for name_hint, name_words in map(_parse_name, names[:_MAX_CLASS_COUNT]):
        hint = hint or name_hint
        words += name_words
    return _Names(
        first_stable and remove_digits(first_stable), hint, words, is_hidden({"class": classes})
    )


@lru_cache(maxsize=32_768)
def _parse_name(name: str) -> tuple[NoiseHint | None, tuple[str, ...]]:
    """Return the hint and the lowercase words of one class name or id."""
    if _DESCRIPTIVE_NAME.search(name):
        return None, ()
    plain_name = _HEX_NUMBER.sub("", name) if _DIGITS.search(name) else name
    words = tuple(" ".join(_WORD.findall(plain_name)).lower().split())
    category = next(filter(None, map(_get_word_category, words)), None)
    if category is None and "author" in words and _AUTHOR_BOX_NAME.search(name):
        category = "chrome"
    return category and NoiseHint(category, f'named "{name[:_MAX_QUOTED_LENGTH]}"'), words


@lru_cache(maxsize=16_384)
def _get_word_category(word: str) -> Category | None:
    match = _NOISE_WORD.fullmatch(word)
    return match and next(category for category in _NAME_PATTERNS if match[category])


def get_stable_classes(classes: list[str]) -> list[str]:
    """Return `classes` without digits, less those that scripts toggle or that alternate by row."""
    return [remove_digits(name) for name in classes if not _STATE_CLASS.match(name)]


def remove_digits(name: str) -> str:
    return _DIGITS.sub("", name)
