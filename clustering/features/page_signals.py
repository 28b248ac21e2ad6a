"""A page's metadata, and signals that it is a redirect, a login form, an error or a shell.

A signal alone proves nothing: many sites have a login form on every page, or articles on errors.
"""

import re
from enum import IntFlag

from lxml import etree

from clustering.dom.parser import Element

WORD = re.compile(r"[^\W\d_]+")
LANGUAGE_PREFIX = "lang="  # of the word that holds the language, among the `meta` names
_NOT_FOUND = re.compile(
    r"(?<![\w#.-])404(?![\w.-])|not (be )?found|n.t (be )?found|(es not|esn.t) exist|nothing found"
    r"|no longer (exists|available)|nicht gefunden|introuvable|non trouvée|no encontrad"
    r"|non trovat|não encontrad|niet gevonden|nie znaleziono|nenalezena|hittades inte|bulunamadı"
    r"|не найден|не знайден|見つかりません|未找到|找不到|不存在|찾을 수 없"
)
_SCRIPT_REDIRECT = re.compile(r"location(\.href)?\s*=[^=]|location\.(replace|assign)\(")
_TEMPLATE_META_NAMES = frozenset(("og:type", "robots", "twitter:card"))  # values vary by template
_MAX_STUB_ELEMENT_COUNT = 30  # in a larger page, a script redirects only on a user's action
_MAX_HEADING_COUNT = 3
_MAX_HEADING_LENGTH = 160
_is_stub = etree.XPath(f"not(/descendant::*[{_MAX_STUB_ELEMENT_COUNT}])")


class Signal(IntFlag):
    REDIRECT = 1
    PASSWORD = 2
    NOT_FOUND = 4
    SCRIPT = 8


def read_page_signals(root: Element) -> tuple[int, list[str]]:
    """Return the `Signal` flags of `root`, and two steps: its title words and its `meta` names."""
    signals = _read_script_signals(root)
    headings: list[str] = []
    language = "".join(WORD.findall(root.get("lang", ""))[:1]).lower()
    title, meta_words = "", ["meta", *([LANGUAGE_PREFIX + language] if language else [])]
    for element in root.iter("meta", "input", "title", "h1", "body"):
        tag = element.tag
        if tag == "meta":
            if name := element.get("name") or element.get("property"):
                is_typed = name in _TEMPLATE_META_NAMES
                meta_words.append(f"{name}={element.get('content')}" if is_typed else name)
            elif _is_meta_redirect(element):
                signals |= Signal.REDIRECT
        elif tag == "body":
            meta_words += [f"id={name}" for name in element.get("id", "").split()]
        elif tag == "input":
            if element.get("type", "").lower() == "password":
                signals |= Signal.PASSWORD
        elif len(headings) < _MAX_HEADING_COUNT:
            headings.append(next(element.itertext(), "")[:_MAX_HEADING_LENGTH].lower())
            title = title or (headings[-1] if tag == "title" else "")
    if _NOT_FOUND.search("\n".join(headings)):
        signals |= Signal.NOT_FOUND
    return signals, [" ".join(["title", *WORD.findall(title)]), " ".join(meta_words)]


def _read_script_signals(root: Element) -> int:
    if next(root.iter("script"), None) is None:
        return 0
    if _is_stub(root) and any(
        _SCRIPT_REDIRECT.search(script.text or "") for script in root.iter("script")
    ):
        return Signal.SCRIPT | Signal.REDIRECT
    return Signal.SCRIPT


def _is_meta_redirect(meta: Element) -> bool:
    return (
        meta.get("http-equiv", "").lower() == "refresh"
        and "=" in meta.get("content", "")
        and next(meta.iterancestors("noscript"), None) is None
    )
