"""Read pages that are files of their own: in a mirror, in a directory of saved pages, or alone."""

import re
from collections.abc import Sequence
from dataclasses import replace

from crawler.importers.files import InputFile
from crawler.importers.formats import DetectedFile, Format
from crawler.importers.mhtml import read_mhtml
from crawler.importers.urls import AssignedUrl
from crawler.ingest.decoding import READ_LIMIT, TOO_LARGE
from crawler.ingest.responses import RawResponse, parse_http_response
from crawler.items import Capture, SkippedUrl

# A browser keeps a page's frames and images in a directory beside it, with a localized suffix.
_RESOURCE_DIRECTORY = re.compile(
    r"(.+)(?:[_.]files|-Dateien|_(?:fichiers|archivos|arquivos|bestanden))"
)


def read_saved_page(page: DetectedFile, assigned: AssignedUrl) -> Capture | SkippedUrl:
    """Return `page` under the `assigned` URL and site, unless it records its own URL."""
    read_file = read_mhtml if page.format is Format.MHTML else _read_html
    result = read_file(page.file, assigned.url)
    url = result.url if isinstance(result, SkippedUrl) else result.page.url
    return replace(result, site=assigned.site) if url == assigned.url else result


def _read_html(file: InputFile, url: str) -> Capture | SkippedUrl:
    content = file.read_bytes(READ_LIMIT)
    if len(content) == READ_LIMIT:
        return SkippedUrl(url, TOO_LARGE)
    default = (200, {"content-type": "text/html"}, content)
    status, headers, body = parse_http_response(content) or default
    response = RawResponse(url, status, headers, file.modified_at)
    return response.check_headers() or response.build_capture(body)


def exclude_auxiliary_pages(files: Sequence[DetectedFile]) -> list[DetectedFile]:
    """Return `files`, with the HTML files that a browser or HTTrack adds set to `Format.OTHER`."""
    paths = {detected.file.path for detected in files}
    stems = {path.with_suffix("") for path in paths}
    httrack_projects = {
        path.parent.parent if path.parent.name == "hts-cache" else path.parent
        for path in paths
        if path.name == "hts-log.txt" or path.parent.name == "hts-cache"
    }
    index_directories = httrack_projects | {project.parent for project in httrack_projects}

    def find_skip_reason(page: DetectedFile) -> str | None:
        path = page.file.path
        match = _RESOURCE_DIRECTORY.fullmatch(path.parent.name)
        if match and path.parent.parent / match[1] in stems:
            return "a frame of a saved page"
        if path.name == "index.html" and path.parent in index_directories and not page.source_url:
            return "HTTrack's own index"
        return None

    return [
        replace(detected, format=Format.OTHER, skip_reason=reason)
        if detected.format is Format.PAGE and (reason := find_skip_reason(detected))
        else detected
        for detected in files
    ]
