"""Assign URLs to saved pages: from a base URL, a mirror's layout, a comment or their paths."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from clustering.errors import PagekinError
from crawler.importers.formats import DetectedFile
from crawler.ingest.responses import decode_url, is_web_url

# wget names a host's directory `host:port`, or `host+port` on Windows; HTTrack, `host_port`.
_HOST_DIRECTORY = re.compile(
    r"((?:[\w-]+\.)+[a-z][a-z\d-]+|[\d.]{7,15}|localhost)(?:[:+_](\d{1,5}))?"
)
_PRIVATE_SUFFIXES = ("example", "test", "invalid", "local", "localhost", "internal", "lan")
# Of the pages, under host directories. A mirror may have a few outside, and a manual may have one
# directory named `jdk.net`.
_MIN_MIRROR_FRACTION = 0.8
_ADDED_EXTENSION = re.compile(r"(\?.*|\.(?:php|aspx?|jsp|cfm|cgi))\.html$")
_UNESCAPED_CHARACTERS = "/?:@!$&'()*+,;=[]"
_MAX_SITE_NAME_LENGTH = 60


@dataclass(frozen=True, slots=True)
class AssignedUrl:
    url: str
    site: str | None = None  # set only if the URL has no real host


class _MirrorPath(NamedTuple):
    origin: str
    path: PurePosixPath  # relative to the host's directory


@dataclass(frozen=True, slots=True)
class _UrlParts:
    base_url: str
    path: PurePosixPath
    site: str | None = None
    source_url: bytes = b""

    def build_literal_url(self) -> str:
        return self.base_url + _quote_path(self.path)

    def infer_original_url(self) -> str:
        """Return the URL with the mirroring program's changes to the file name reversed."""
        if self.site:
            return self.build_literal_url()
        if self.source_url:
            url = quote(self.source_url, _UNESCAPED_CHARACTERS + "%")
            return url if is_web_url(url) else f"http://{url}"  # HTTrack omits only this scheme
        url = re.sub(r"%25(?=[0-9A-F]{2})", "%", self.build_literal_url())
        if "?" not in url:
            url = re.sub(r"@(?=[^/@]*=[^/]*$)", "?", url)  # Windows file names cannot have "?"
        return re.sub(r"/index\.html(?=\?|$)", "/", _ADDED_EXTENSION.sub(r"\1", url), count=1)


def validate_base_url(base_url: str) -> str:
    """Return `base_url` with a scheme and a trailing slash, or raise `PagekinError`."""
    url = base_url.strip()
    url = url if "://" in url else f"https://{url}"
    try:
        parts = urlsplit(url)
        is_valid = is_web_url(url) and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or parts.fragment or parts.username:
        raise PagekinError(
            "--base-url must be the URL of a site or a directory, such as https://shop.example/"
        )
    return f"{parts.scheme}://{parts.netloc}{parts.path.removesuffix('/index.html').rstrip('/')}/"


def assign_urls(
    pages: Sequence[DetectedFile],
    root_name: str,
    base_url: str | None,
    choose_site_name: Callable[[str, Collection[str]], str],
) -> list[AssignedUrl]:
    """Return a distinct URL for each of `pages`, which are in the directory `root_name`.

    `choose_site_name` takes a default name and the paths of the pages that have no host.
    """
    paths = [page.file.path for page in pages]
    mirrored = _split_mirror_paths([PurePosixPath(root_name, path) for path in paths])
    pairs = list(zip(mirrored, paths, strict=True))
    if base_url is not None:
        # A base URL replaces one host. Several host directories stay as directories under it.
        if len({mirror.origin for mirror in mirrored if mirror}) == 1:
            paths = [mirror.path if mirror else path for mirror, path in pairs]
        return _build_distinct_urls([_UrlParts(base_url, path) for path in paths])
    if not any(mirrored) and (source_urls := _read_source_urls(pages)):
        return source_urls
    hostless_paths = [_quote_path(path) for mirror, path in pairs if not mirror]
    site = choose_site_name(slugify_site_name(root_name), hostless_paths) if hostless_paths else ""
    return _build_distinct_urls(
        [
            _UrlParts(mirror.origin, mirror.path, source_url=page.source_url)
            if mirror
            else _UrlParts(build_directory_url(site), path, site)
            for (mirror, path), page in zip(pairs, pages, strict=True)
        ]
    )


def build_directory_url(site: str) -> str:
    return f"file://{site}/"


def slugify_site_name(directory_name: str) -> str:
    slug = re.sub(r"[\W_]+", "-", directory_name.lower())
    return slug[:_MAX_SITE_NAME_LENGTH].strip("-") or "pages"


def _build_distinct_urls(all_parts: list[_UrlParts]) -> list[AssignedUrl]:
    urls = [parts.infer_original_url() for parts in all_parts]
    url_counts = Counter(urls)
    return [
        AssignedUrl(url if url_counts[url] == 1 else parts.build_literal_url(), parts.site)
        for parts, url in zip(all_parts, urls, strict=True)
    ]


def _split_mirror_paths(paths: list[PurePosixPath]) -> list[_MirrorPath | None]:
    """Split each of `paths` at its host directory; None for a path that is not in a mirror."""
    results: list[_MirrorPath | None] = [None] * len(paths)
    for depth in range(max((len(path.parts) for path in paths), default=0)):
        segments = [path.parts[depth] if len(path.parts) > depth + 1 else "" for path in paths]
        origins = {segment: _parse_host_directory(segment) for segment in set(segments)}
        if sum(bool(origins[segment]) for segment in segments) >= _MIN_MIRROR_FRACTION * len(paths):
            results = [
                _MirrorPath(origin, PurePosixPath(*path.parts[depth + 1 :]))
                if (origin := origins[segment])
                else None
                for segment, path in zip(segments, paths, strict=True)
            ]
        elif any(results):
            break
        if len(origins) > 1:
            break
    return results


def _parse_host_directory(directory_name: str) -> str | None:
    """Return the origin that `directory_name` stands for, or None if it is no host name."""
    match = _HOST_DIRECTORY.fullmatch(directory_name.lower())
    if match is None:
        return None
    from tldextract import TLDExtract

    host, port = match.groups()
    # With no URLs to fetch, this reads the suffix list that the library ships.
    parts = TLDExtract(suffix_list_urls=(), cache_dir=None, extra_suffixes=_PRIVATE_SUFFIXES)(host)
    if not (parts.suffix or parts.ipv4):
        return None
    # A mirror does not record its scheme.
    scheme = "http" if port or parts.ipv4 or host == "localhost" else "https"
    return f"{scheme}://{host}{f':{port}' if port else ''}/"


def _read_source_urls(pages: Sequence[DetectedFile]) -> list[AssignedUrl] | None:
    """Return the URLs that a browser wrote into `pages`, if they are distinct and of one host."""
    urls = [decode_url(page.source_url) for page in pages]
    if not all(map(is_web_url, urls)) or len(set(urls)) < len(urls):
        return None
    hosts = {url.split("/")[2].removeprefix("www.") for url in urls}
    return [AssignedUrl(url) for url in urls] if len(hosts) == 1 else None


def _quote_path(path: PurePosixPath) -> str:
    return quote(os.fsencode(path), _UNESCAPED_CHARACTERS)
