"""Parse sitemaps: XML, sitemap indexes, RSS, Atom and plain text, gzipped or not.

Exported spiders embed this module, so it imports only Scrapy's dependencies and
`clustering.runtime`.
"""

import gzip
import html
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from w3lib.encoding import html_to_unicode

from clustering.runtime.urls import normalize_url

MAX_SITEMAP_BYTES = 64 * 2**20  # the protocol allows 50 MiB

_GZIP_MAGIC = b"\x1f\x8b"
_MAX_GZIP_LAYERS = 2  # a gzipped file may be gzipped again in transit
_GZIP_CHUNK_BYTES = 2**16
_SNIFF_BYTES = 4096
_SITEMAP_NAME = re.compile(r"/[^/?]*sitemap[^/?]*\.(?:xml|txt)(?:\.gz)?(?:\?|$)", re.IGNORECASE)
# Real sitemaps have text before the root and bare ampersands, which XML parsers reject or drop.
_SITEMAP_ROOT = re.compile(r"<((?:[\w.-]+:)?)(urlset|sitemapindex|rss|RDF|feed)[\s>]")
_FIRST_TAG = re.compile(r"<[A-Za-z]")
_COMMENT_OR_CDATA = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_XML_ATTRIBUTE = re.compile(r"""\s(rel|href)\s*=\s*(?:"([^"]*+)"|'([^']*+)')""")
_XML_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_URL_LINE = re.compile(r"(?<![^\r\n])[ \t]*+(https?://\S++)[ \t]*+(?![^\r\n])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Sitemap:
    """The absolute URLs in a sitemap. With an `error`, they are those that precede it."""

    page_urls: list[str] = field(default_factory=list)
    sitemap_urls: list[str] = field(default_factory=list)
    error: str = ""


def is_sitemap_url(url: str) -> bool:
    """Return whether the file name in `url` is that of a sitemap."""
    return bool(_SITEMAP_NAME.search(url))


def has_sitemap_root(body: bytes) -> bool:
    """Return whether the first element of `body` is the root of a sitemap or a feed."""
    text = _COMMENT_OR_CDATA.sub("", body[:_SNIFF_BYTES].decode("latin-1"))
    first_tag = _FIRST_TAG.search(text)
    return bool(first_tag and _SITEMAP_ROOT.match(text, first_tag.start()))


def parse_sitemap(body: bytes, base_url: str) -> Sitemap:
    """Return the distinct URLs that `body` lists, resolved against `base_url`.

    >>> parse_sitemap(b"<urlset><url><loc>/a?x&amp;y</loc></url>", "http://a.example/").page_urls
    ['http://a.example/a?x&y']
    """
    error = ""
    for _ in range(_MAX_GZIP_LAYERS):
        if body.startswith(_GZIP_MAGIC):
            body, is_intact = _gunzip_sitemap(body)
            error = error if is_intact else "a sitemap with damaged gzip data"
    if len(body) > MAX_SITEMAP_BYTES:
        return Sitemap(error=f"a sitemap larger than {MAX_SITEMAP_BYTES >> 20} MB")
    text = html_to_unicode("text/xml; charset=utf-8", body)[1]
    markup = _COMMENT_OR_CDATA.sub(lambda match: html.escape(match[1] or ""), text)
    root = _SITEMAP_ROOT.search(markup)
    if root:
        hrefs = [_decode_entities(href) for href in _find_hrefs(markup, root[1], root[2])]
    else:
        hrefs = _URL_LINE.findall(text.rpartition("\n")[0] if error else text)
    resolved_urls = (normalize_url(base_url, href) for href in hrefs if href.strip())
    urls = list(dict.fromkeys(filter(None, resolved_urls)))
    is_index = root and root[2] == "sitemapindex"
    return Sitemap(sitemap_urls=urls, error=error) if is_index else Sitemap(urls, error=error)


def _gunzip_sitemap(body: bytes) -> tuple[bytes, bool]:
    """Return the content of all gzip members, up to the size limit, and whether it is intact."""
    content = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            while len(content) <= MAX_SITEMAP_BYTES and (chunk := file.read1(_GZIP_CHUNK_BYTES)):
                content += chunk
    except (OSError, EOFError, zlib.error):
        return bytes(content), False
    return bytes(content), True


def _find_hrefs(markup: str, prefix: str, root_name: str) -> Iterator[str]:
    """Yield URL texts. Only the root's namespace `prefix` counts, so `image:loc` does not."""
    if root_name == "feed":
        for tag in re.findall(rf"<{re.escape(prefix)}link\s[^<>]*+", markup):
            pairs = _XML_ATTRIBUTE.findall(tag)
            attributes = {name: double or single for name, double, single in pairs}
            if attributes.get("rel", "alternate") == "alternate":
                yield attributes.get("href", "")
    else:
        name = "link" if root_name in ("rss", "RDF") else f"(?:{re.escape(prefix)})?loc"
        yield from re.findall(rf"<{name}(?:\s[^<>]*+)?>([^<]*+)<", markup)


def _decode_entities(text: str) -> str:
    # `html.unescape` alone would also decode `&copy` in `?a=1&copy=2`.
    return _XML_ENTITY.sub(lambda match: html.unescape(match[0]), text)
