"""Read the page of an MHTML file, which holds a page with its frames and images (RFC 2557)."""

import codecs
import email
from email.message import Message

from crawler.importers.dates import parse_capture_date
from crawler.importers.files import InputFile
from crawler.ingest.responses import HTML_TYPES, NOT_HTML, RawResponse, decode_url, is_web_url
from crawler.items import Capture, SkippedUrl

MAX_MHTML_BYTES = 200 * 2**20


def read_mhtml(file: InputFile, fallback_url: str) -> Capture | SkippedUrl:
    """Return the root part of `file`, under `fallback_url` if it records no web URL."""
    content = file.read_bytes(MAX_MHTML_BYTES + 1)
    if len(content) > MAX_MHTML_BYTES:
        return file.skip(f"MHTML file larger than {MAX_MHTML_BYTES >> 20} MB")
    message = email.message_from_bytes(content.removeprefix(codecs.BOM_UTF8))
    if (part := _find_root_part(message)) is None:
        return file.skip(NOT_HTML)
    location = part.get("Content-Location") or message.get("Snapshot-Content-Location", "")
    url = decode_url("".join(str(location).split()).encode(errors="surrogateescape"))
    charset = part.get_content_charset()
    content_type = part.get_content_type() + (f"; charset={charset}" if charset else "")
    response = RawResponse(
        url if is_web_url(url) else fallback_url,
        200,
        {"content-type": content_type},
        parse_capture_date(str(message["Date"]), file.modified_at),
    )
    body = part.get_payload(decode=True)
    return response.build_capture(body if isinstance(body, bytes) else b"")


def _find_root_part(message: Message) -> Message | None:
    """The root is the part that the `start` parameter names, or else the first (RFC 2387)."""
    parts = list(message.walk())[1:]
    start_id = str(message.get_param("start", "")).strip("<> ")
    named = (p for p in parts if start_id and str(p["Content-ID"]).strip("<> ") == start_id)
    root = next(named, parts[0] if parts else message)
    # The root can be multipart/alternative. Other HTML parts are frames, and never the page.
    return next((part for part in root.walk() if part.get_content_type() in HTML_TYPES), None)
