"""Remove the transfer and content codings of an HTTP body, within the page size limit."""

import gzip
import io
import re
import zlib
from collections.abc import Mapping

import brotli
import zstandard

from clustering.dom.parser import MAX_PAGE_BYTES
from clustering.errors import PageError

TOO_LARGE = f"larger than {MAX_PAGE_BYTES >> 20} MB"
TRUNCATED = "cut short"
READ_LIMIT = MAX_PAGE_BYTES + 1  # reading this much shows whether a body is too large

_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\r\n]*)?\r?\n")
_GZIP_MAGIC = b"\x1f\x8b"
_UNSUPPORTED_CODINGS = ("compress", "x-compress", "dcb", "dcz", "aes128gcm", "exi", "sdch")
_OPENING_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
_MAX_CODINGS = 4
_TAIL_BYTES = 1024  # searched for the closing tag of a body that is shorter than declared


def decode_body(body: bytes, headers: Mapping[str, str]) -> bytes:
    """Return the decoded `body`. Raises `PageError` if it is damaged, truncated or too large.

    Many archivers store the decoded body under the original `headers`, so each coding is checked.
    """
    if len(body) > MAX_PAGE_BYTES:
        raise PageError(TOO_LARGE)
    is_complete = False
    if "chunked" in headers.get("transfer-encoding", "").lower() and _CHUNK_HEADER.match(body):
        body, is_complete = _join_chunks(body), True
    if codings := headers.get("content-encoding"):
        for coding in reversed(codings.lower().split(",")[-_MAX_CODINGS:]):
            content = _decompress_body(body, coding.strip()) if body else body
            body, is_complete = content, is_complete or content is not body
    length = headers.get("content-length", "")
    is_short = not is_complete and length.isdecimal() and len(body) < float(length)
    if is_short and b"</html" not in body[-_TAIL_BYTES:].lower():
        raise PageError(TRUNCATED)
    return body


def _join_chunks(body: bytes) -> bytes:
    content, position = bytearray(), 0
    while header := _CHUNK_HEADER.match(body, position):
        size = int(header[1], 16)
        if not size:
            return bytes(content)
        position = min(header.end() + size, len(body))
        content += body[header.end() : position]
    raise PageError(TRUNCATED)


def _decompress_body(body: bytes, coding: str) -> bytes:
    if coding in _UNSUPPORTED_CODINGS and not _OPENING_TAG.match(body):
        raise PageError(f"unsupported content coding {coding}")
    if (decompress := _DECOMPRESSORS.get(coding)) is None:
        return body  # servers send "none", "identity" and even charsets as codings
    try:
        content, is_complete = decompress(body)
    except (zlib.error, brotli.error, zstandard.ZstdError):
        reason = f"damaged {coding} data"
    else:
        if is_complete and len(content) <= MAX_PAGE_BYTES:
            return content
        reason = TOO_LARGE if len(content) > MAX_PAGE_BYTES else TRUNCATED
    if _OPENING_TAG.match(body):
        return body
    raise PageError(reason)


def _decompress_zlib(body: bytes) -> tuple[bytes, bool]:
    # Servers send "deflate" both with and without the header of RFC 1950, a multiple of 31.
    has_zlib_header = body[0] & 0x0F == zlib.DEFLATED and not int.from_bytes(body[:2]) % 31
    has_header = has_zlib_header or body.startswith(_GZIP_MAGIC)
    decoder = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    content = decoder.decompress(body, READ_LIMIT)
    if not decoder.unused_data.startswith(_GZIP_MAGIC):
        return content, decoder.eof
    try:  # further members (RFC 1952, section 2.2)
        with gzip.GzipFile(fileobj=io.BytesIO(decoder.unused_data)) as members:
            return content + members.read(READ_LIMIT - len(content)), True
    except (OSError, EOFError):
        return content, False


def _decompress_brotli(body: bytes) -> tuple[bytes, bool]:
    decoder = brotli.Decompressor()
    return decoder.process(body, output_buffer_limit=READ_LIMIT), decoder.is_finished()


def _decompress_zstd(body: bytes) -> tuple[bytes, bool]:
    # Only the stream reader can stop at a limit, and only the other decoder detects truncation.
    zstd = zstandard.ZstdDecompressor()
    content = zstd.stream_reader(body, read_across_frames=True).read(READ_LIMIT)
    if len(content) > MAX_PAGE_BYTES:
        return content, True
    decoder = zstd.decompressobj()
    decoder.decompress(body)
    return content, decoder.eof


# Each returns at most READ_LIMIT bytes, and whether the compressed stream was complete.
_DECOMPRESSORS = {
    "gzip": _decompress_zlib,
    "x-gzip": _decompress_zlib,
    "deflate": _decompress_zlib,
    "br": _decompress_brotli,
    "zstd": _decompress_zstd,
}
