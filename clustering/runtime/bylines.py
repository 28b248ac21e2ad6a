"""Parse the names of an article's authors from a byline, in any language."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from lxml import etree

from clustering.runtime.text import get_visible_text, normalize_whitespace

MAX_BYLINE_LENGTH = 200
_MAX_NAME_LENGTH = 60
_MAX_NAME_WORD_COUNT = 7
_MIN_FULL_NAME_WORD_COUNT = 2
# How far above an author's element its co-authors are looked for.
_MAX_COAUTHOR_LEVELS = 3

BYLINE_LABEL = re.compile(
    r"""[\s—–|•·-]*(?:
        (?:(?:written|posted|published|submitted|reported|story|words|article|text|ein\ artikel
            |analysis|opinion|reporting|kommentar|bericht
            |geschrieben|verfasst|écrit|publié|rédigé|escrito|publicado|escrit|scritto|geschreven
            |skrevet|skriven|ditulis)\ )?
        (?:by|von|par|por|(?-i:per|di)|di(?=\s\S+\s)|door|av|af|oleh
            |przez|от|από|bởi|بقلم|מאת|โดย)(?:\s*[:：]|\s|$)
      | (?:authors?|autor(?:in|a|e|en|es)?|auteure?|text|tekst|texte|writer|reporter|yazar|penulis
          |szerző|автор[ыи]?|текст|作者|记者|記者|撰文|著者|文|글)\s*(?:[:：/／|]|$)
      | (?:author|автор)\s
    )\s*""",
    re.VERBOSE | re.IGNORECASE,
)
# What follows the names: a separator, a remark, a handle or a date.
_BYLINE_END = re.compile(
    r"""\s[-–—/]\s|[|•·(（\[]|\s@|\s[\w.]+@|\s(?:on|in|for|am|le|el|em|il)\s(?=[A-Z\d])
    |\s(?i:published|updated|posted|last\ updated|reviewed\ by|edited\ by)\b
    |,?\s(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?\s)?\d+(?!\w)""",
    re.VERBOSE,
)
_NAME_LIST_SEPARATOR = re.compile(r"\s*[,;、，]\s*(?:(?:and|&)\s)?")
_CONJUNCTION = re.compile(r"\s(?:and|&|und|et|y|e|i|en|og|och|и|ve|dan|with)\s", re.IGNORECASE)
_JOB_TITLE = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|columnist|director|manager|founder|ceo"
    r"|journalist|specialist|expert|redakteur(?:in)?|korrespondent(?:in)?)\b",
    re.IGNORECASE,
).search
_is_not_name = re.compile(
    r"://|^[\W\d]*$|\S@\S+\.|[{}<>]|^(?:unknown|null|undefined)$", re.I
).search


def _split_author_names(text: str) -> Iterator[str]:
    """Yield the names in the list `text`. "Doe, Jane" and "Arts and Crafts Desk" are one each."""
    parts = list(filter(None, _NAME_LIST_SEPARATOR.split(text)))
    if text.isascii() and len(parts) == _MIN_FULL_NAME_WORD_COUNT and " " not in parts[0]:
        parts = [text]
    for index, part in enumerate(parts):
        # After a full name, a single word is a degree, a place or an agency.
        is_qualifier = _JOB_TITLE(part) or (" " in parts[0] and " " not in part)
        if not (index and is_qualifier):
            names = _CONJUNCTION.split(part)
            yield from names if all(" " in name for name in names) else [part]


def parse_byline(text: str) -> list[str]:
    """Return the authors' names in `text`, without its label, job titles and date.

    >>> parse_byline("By Ann Lee, Senior Writer, and Bo Diaz | May 3, 2024")
    ['Ann Lee', 'Bo Diaz']
    """
    if len(text) > MAX_BYLINE_LENGTH:
        return []
    if label := BYLINE_LABEL.match(text):
        text = text[label.end() :]
    names = (
        name.strip(" ,:;|-–—")
        for name in _split_author_names(_BYLINE_END.split(text, maxsplit=1)[0])
    )
    return [
        name
        for name in names
        if len(name) <= _MAX_NAME_LENGTH
        and len(name.split()) <= _MAX_NAME_WORD_COUNT
        and not _is_not_name(name)
    ]


def _find_coauthor_elements(element: Any) -> list[Any]:
    """Return `element` and the elements beside it that have the same markup."""

    def describe_markup(other: Any) -> tuple[str, ...]:
        link_directory = other.get("href", "").rstrip("/").rpartition("/")[0]
        return (
            other.get("class", ""),
            other.get("rel", ""),
            other.get("itemprop", ""),
            link_directory,
        )

    elements, markup = [element], describe_markup(element)
    for ancestor in islice(element.iterancestors(), _MAX_COAUTHOR_LEVELS if any(markup) else 0):
        if len(elements) > 1 or len(get_visible_text(ancestor)) > MAX_BYLINE_LENGTH:
            break
        similar = [
            other for other in ancestor.iter(element.tag) if describe_markup(other) == markup
        ]
        elements = similar[similar.index(element) :]
    return elements


def read_authors(matches: Iterable[Any]) -> list[dict[str, str]] | None:
    """Return the authors in all the strings of `matches`, or in its first element with a name."""
    names: list[str] = []
    for match in matches:
        if isinstance(match, str):
            names += parse_byline(normalize_whitespace(match))
        elif isinstance(match, etree._Element) and parse_byline(get_visible_text(match)):
            bylines = map(get_visible_text, _find_coauthor_elements(match))
            names += [name for byline in bylines for name in parse_byline(byline)]
            break
    return [{"name": name} for name in dict.fromkeys(names)] or None
