"""The URLs of links, images and media, restricted to schemes that cannot run code."""

import re
from functools import lru_cache

from clustering.dom.inline_text import CONTROL_CHARACTERS
from clustering.dom.parser import Element
from clustering.runtime.urls import get_base_url, is_web_url, resolve_url

_NON_URL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DIRECTORY_URL = re.compile(r"https?://[^/?#]+/(?:[^?#]*/)?")
_SAFE_URL = re.compile(r"(?:https?|mailto|tel|ftp|magnet):|(?![^/?#]*:)", re.IGNORECASE)
# A lazily loaded image has a placeholder in `src`, so that comes after the real URLs.
_IMAGE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset")
_MEDIA_ATTRIBUTES = ("data-src", "src", "data")
_MAX_PLACEHOLDER_LENGTH = 300


def resolve_safe_url(base_url: str, reference: str | None) -> str:
    """Return `reference` as an absolute URL, or "" if it is malformed or could run code."""
    if not reference:
        return ""
    if not reference.isprintable():
        reference = _NON_URL_CHARACTERS.sub("", reference)
    path, separator, fragment = reference.strip().partition("#")
    if not path:
        return fragment and f"{base_url.partition('#')[0]}#{fragment}"
    url = _resolve_path(base_url if path[0] == "?" else _get_directory_url(base_url), path)
    return f"{url}{separator}{fragment}" if url and fragment else url


@lru_cache(maxsize=16)
def _get_directory_url(base_url: str) -> str:
    """Return `base_url` less its file name, so that a directory's pages share cache entries."""
    match = _DIRECTORY_URL.match(base_url)
    return match[0] if match else base_url


@lru_cache(maxsize=4096)
def _resolve_path(base_url: str, path: str) -> str:
    url = resolve_url(base_url, path)
    return url if url and _SAFE_URL.match(url) else ""


def find_base_url(root: Element, page_url: str) -> str:
    """Return the base URL of `root`. Its canonical URL stands in for a local `page_url`."""
    if not is_web_url(page_url):
        link = root.find('head/link[@rel="canonical"]')
        canonical_url = "" if link is None else link.get("href", "")
        page_url = canonical_url if is_web_url(canonical_url) else ""
    base_url = _NON_URL_CHARACTERS.sub("", get_base_url(root, page_url))
    return base_url if _SAFE_URL.match(base_url) else page_url


def get_image_url(image: Element, base_url: str) -> str:
    """Return the URL of the `img` element `image`, or "" for a spacer, tracker or placeholder."""
    if _is_pixel(image):
        return ""
    parent = image.getparent()
    alternatives = parent.iter("source") if parent is not None and parent.tag == "picture" else ()
    for source in (*_find_noscript_images(image), image, *alternatives):
        for name in _IMAGE_ATTRIBUTES:
            reference = source.get(name, "").strip()
            if name.endswith("srcset"):
                reference = reference.partition(" ")[0].rstrip(",")
            if url := resolve_safe_url(base_url, reference):
                return url
    # An <img> runs no script, whatever its data is.
    data_url = image.get("src", "").strip()
    is_image = data_url.startswith("data:image/") and len(data_url) > _MAX_PLACEHOLDER_LENGTH
    return CONTROL_CHARACTERS.sub("", data_url) if is_image else ""


def _find_noscript_images(image: Element) -> list[Element]:
    """Return the images in a `noscript` element next to `image`, which have its real URL."""
    for sibling in () if image.get("data-src") else (image.getnext(), image.getprevious()):
        if sibling is not None and sibling.tag == "noscript":
            return [inner for inner in sibling.iter("img") if not _is_pixel(inner)]
        if not image.get("src", "data:").startswith("data:"):
            break  # a preceding noscript may belong to another image
    return []


def _is_pixel(image: Element) -> bool:
    return image.get("width") in ("0", "1") or image.get("height") in ("0", "1")


def get_fallback_image(noscript: Element) -> Element | None:
    """Return the image in `noscript`, unless an `img` next to it stands for the same one."""
    siblings = (noscript.getprevious(), noscript.getnext())
    if any(sibling is not None and sibling.tag in ("img", "picture") for sibling in siblings):
        return None
    return next(noscript.iter("img"), None)


def get_media_url(media: Element, base_url: str) -> str:
    """Return the URL of the video, audio, frame or object `media`, or ""."""
    for element in (media, *media.iterchildren("source", "embed")):
        for name in _MEDIA_ATTRIBUTES:
            if url := resolve_safe_url(base_url, element.get(name)):
                return url
    return ""
