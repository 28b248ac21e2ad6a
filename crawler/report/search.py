"""The index of a site's URLs that search.js queries."""

import gzip
from base64 import b64encode
from collections.abc import Sequence

import msgspec

from clustering.redaction import Redactor
from crawler.items import SkippedUrl
from crawler.job import SiteResult
from crawler.report.composition import Composition

_MAX_TITLE_LENGTH = 90
# A crawl can skip far more URLs than it stores. `pagekin skipped` lists them all.
_MAX_SKIPPED_COUNT = 10_000
_MAX_SKIPPED_URL_LENGTH = 200


class _Group(msgspec.Struct):
    """URLs that share a cluster, or a reason to have none."""

    cluster: str  # its id, "" for no cluster, or "-" for URLs that were skipped
    name: str
    color: str
    reason: str
    pages: list[tuple[str, str]]


def build_search_index(
    result: SiteResult,
    composition: Composition,
    skipped: Sequence[SkippedUrl],
    redactor: Redactor | None = None,
) -> str:
    """Return the stored and `skipped` URLs of `result` as gzipped JSON in Base64."""
    groups = {
        (cluster, ""): _Group(cluster, entry.cluster.name, entry.color, "", [])
        for cluster, entry in composition.entries.items()
    }

    def add_url(cluster: str, name: str, reason: str, url: str, title: str) -> None:
        if (cluster, reason) not in groups:
            groups[cluster, reason] = _Group(cluster, name, "none", reason, [])
        if redactor:
            url, title = redactor.redact_text(url), redactor.redact_text(title)
        if len(title) > _MAX_TITLE_LENGTH:
            title = title[:_MAX_TITLE_LENGTH] + "…"
        groups[cluster, reason].pages.append((url, title))

    for row, placement in zip(result.rows, result.placements, strict=True):
        reason = "" if placement.cluster else placement.reason
        add_url(placement.cluster or "", "no cluster", reason, row.url, row.title)
    for item in skipped[:: len(skipped) // _MAX_SKIPPED_COUNT + 1]:
        add_url("-", "skipped", item.reason, item.url[:_MAX_SKIPPED_URL_LENGTH], "")
    for group in groups.values():
        group.pages.sort()
    compressed = gzip.compress(msgspec.json.encode(list(groups.values())), compresslevel=3, mtime=0)
    return b64encode(compressed).decode()
