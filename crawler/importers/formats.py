"""Detect a file's format from its first bytes, because its name is unreliable."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from crawler.importers.arc import ARC_MAGIC
from crawler.importers.files import READ_ERRORS, InputFile, describe_read_error
from crawler.importers.warc_records import WARC_MAGIC
from crawler.ingest.responses import HEAD_BYTES, NOT_HTML, is_html, parse_http_response

_PAGE_SUFFIXES = frozenset((".html", ".htm", ".xhtml", ".shtml"))
# These may start with a tag, but are never a page of the site. ".orig" is wget's backup copy.
_SOURCE_SUFFIXES = frozenset((".md", ".vue", ".svelte", ".orig", ".tmp", ".delayed"))
_DYNAMIC_PAGE_NAME = re.compile(r"^[^.]*$|\?|\.(?:php|aspx?|jsp|cfm|cgi)$", re.I)
_ROOT_TAG = re.compile(rb"<(?:!doctype\s+html|html|body)[\s>]", re.I)
_MAX_PREAMBLE_BYTES = 1024  # a server-side warning before the root tag
_ZIP_MAGICS = (b"PK\3\4", b"PK\5\6")
_TAR_MAGIC_OFFSET = 257
_HAR_START = re.compile(rb'[\s\xef\xbb\xbf\xfe\xff]*\{\s*"log"\s*:\s*\{')
_MHTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?content-type:\s*multipart/related", re.I
)
_SOURCE_COMMENT = re.compile(
    rb"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(https?://[^\s#]+)"
    rb"|<!-- Mirrored from (.+?) by HTTrack"
)


class Format(Enum):
    WARC = auto()
    ARC = auto()
    HAR = auto()
    MHTML = auto()
    PAGE = auto()
    ZIP = auto()
    TAR = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class DetectedFile:
    file: InputFile
    format: Format
    skip_reason: str = NOT_HTML  # for `Format.OTHER`
    source_url: bytes = b""  # from the comment that the saving program wrote into a page


def detect_format(file: InputFile) -> DetectedFile:
    suffixes = [suffix.lower() for suffix in file.path.suffixes[-2:]]
    has_warc_suffix = suffixes[-1:] == [".warc"] or suffixes == [".warc", ".gz"]
    try:
        head = file.read_bytes(HEAD_BYTES)
    except READ_ERRORS as error:
        if file_format := Format.WARC if has_warc_suffix else _detect_damaged_archive(file):
            return DetectedFile(file, file_format)
        return DetectedFile(file, Format.OTHER, describe_read_error(error))
    if file_format := _detect_container(head, suffixes):
        return DetectedFile(file, file_format)
    if _is_page(head, file.path.name, suffixes):
        comment = _SOURCE_COMMENT.search(head)
        source_url = comment[1] or comment[2] if comment else b""
        return DetectedFile(file, Format.PAGE, source_url=source_url)
    if has_warc_suffix and head:  # its first record is damaged
        return DetectedFile(file, Format.WARC)
    return DetectedFile(file, Format.OTHER, NOT_HTML if head else "empty")


def _detect_container(head: bytes, suffixes: list[str]) -> Format | None:
    if head.lstrip().startswith(WARC_MAGIC):
        return Format.WARC
    if head.startswith(ARC_MAGIC):
        return Format.ARC
    if head.startswith(_ZIP_MAGICS):
        return Format.ZIP
    if head.startswith(b"ustar", _TAR_MAGIC_OFFSET):
        return Format.TAR
    if _HAR_START.match(head.replace(b"\0", b"")) or (suffixes[-1:] == [".har"] and b"{" in head):
        return Format.HAR
    return Format.MHTML if _MHTML_START.match(head) else None


def _detect_damaged_archive(file: InputFile) -> Format | None:
    """Return the format of a WARC or ARC file whose compressed data breaks within its head."""
    try:
        file_format = _detect_container(file.read_bytes(len(ARC_MAGIC)), [])
    except READ_ERRORS:
        return None
    return file_format if file_format in (Format.WARC, Format.ARC) else None


def _is_page(head: bytes, name: str, suffixes: list[str]) -> bool:
    if suffixes and suffixes[-1] in _SOURCE_SUFFIXES:
        return False
    if response := parse_http_response(head):  # from `wget --save-headers` or `curl -i`
        head = response[2]
    if is_html(head):
        return True
    if _DYNAMIC_PAGE_NAME.search(name) and _ROOT_TAG.search(head[:_MAX_PREAMBLE_BYTES]):
        return True
    is_text = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    content_suffixes = suffixes[:-1] if suffixes[-1:] == [".gz"] else suffixes[-1:]
    return bool(head) and is_text and not _PAGE_SUFFIXES.isdisjoint(content_suffixes)
