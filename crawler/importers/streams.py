"""Read compressed streams."""

import bz2
import gzip
import io
import lzma
import zlib
from collections import deque
from typing import Any, BinaryIO, cast

from fastwarc.stream_io import ZstdReader

GZIP_MAGIC = b"\x1f\x8b\x08"
STREAM_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)  # raised by a damaged stream
BLOCK_SIZE = 2**16

_XZ_MAGIC = b"\xfd7zXZ\0"
# The second is the dictionary frame that starts a .warc.zst file.
_ZSTD_MAGICS = (b"\x28\xb5\x2f\xfd", b"\x5d\x2a\x4d\x18")
# Seeking back further than this decompresses again from the start.
_MAX_HISTORY_BYTES = 8 * 2**20


def open_decompressed(stream: BinaryIO) -> BinaryIO:
    """Return a reader of a gzip, xz, bzip2 or Zstandard `stream`; otherwise `stream` itself."""
    stream.seek(0)
    magic = stream.read(len(_XZ_MAGIC))
    stream.seek(0)
    if magic.startswith(GZIP_MAGIC):
        return cast(BinaryIO, gzip.GzipFile(fileobj=stream))
    if magic == _XZ_MAGIC:
        return cast(BinaryIO, lzma.LZMAFile(stream))
    if magic.startswith(b"BZh") and magic.endswith(b"1A"):
        return cast(BinaryIO, bz2.BZ2File(stream))
    if magic.startswith(_ZSTD_MAGICS):
        return cast(BinaryIO, ZstdReader(stream))
    return stream


def open_seekable(stream: BinaryIO) -> BinaryIO:
    """Like `open_decompressed`, but short backward seeks are cheap. Reads can be short."""
    if open_decompressed(stream) is stream:
        return stream
    return cast(BinaryIO, _SeekableDecompressor(stream))


def open_buffered(stream: BinaryIO) -> BinaryIO:
    """Like `open_seekable`, with complete reads and a fast `readline`."""
    content = open_seekable(stream)
    return content if content is stream else io.BufferedReader(cast(io.RawIOBase, content))


class _SeekableDecompressor(io.RawIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._restart()

    def _restart(self) -> None:
        """Use a new decompressor, because `ZstdReader.seek` keeps stale decoder state."""
        content = open_decompressed(self._stream)
        # On an error, `read` would discard what the decompressor had already decoded.
        self._read_block = getattr(content, "read1", content.read)
        self._history: deque[bytes] = deque()
        self._unread_blocks: list[bytes] = []  # the next one last
        self._position = self._history_size = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def read(self, size: int = BLOCK_SIZE) -> bytes:
        block: bytes = (
            self._unread_blocks.pop() if self._unread_blocks else self._read_block(BLOCK_SIZE)
        )
        if len(block) > size:
            self._unread_blocks.append(block[size:])
            block = block[:size]
        self._history.append(block)
        self._position += len(block)
        self._history_size += len(block)
        while self._history_size > _MAX_HISTORY_BYTES:
            self._history_size -= len(self._history.popleft())
        return block

    def readinto(self, buffer: Any) -> int:
        block = self.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        offset += self._position if whence == io.SEEK_CUR else 0
        if offset < self._position - self._history_size:
            self._restart()
        while self._position > offset:
            if block := self._history.pop():
                self._unread_blocks.append(block)
                self._position -= len(block)
                self._history_size -= len(block)
        while self._position < offset and self.read(offset - self._position):
            pass
        return self._position
