"""An input file of an import, on disk or inside an archive."""

import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Self, cast

from crawler.importers.streams import STREAM_ERRORS, open_decompressed
from crawler.items import SkippedUrl

# zipfile raises RuntimeError for passwords and rare methods, and ValueError for bad offsets.
READ_ERRORS = (*STREAM_ERRORS, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError)
IGNORED_DIRECTORIES = frozenset((".git", ".hg", ".svn", ".venv", "__MACOSX", "node_modules"))
DAMAGED = "damaged record"
_READ_SIZE = 2**18


@dataclass(frozen=True, slots=True)
class InputFile:
    path: PurePosixPath  # relative to the root of the import
    size: int
    modified_at: datetime
    open: Callable[[], BinaryIO]

    @classmethod
    def from_disk(cls, source: Path | os.DirEntry[str], path: PurePosixPath) -> Self:
        status = source.stat()
        opener = cast(Callable[[], BinaryIO], partial(open, source, "rb"))
        return cls(path, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC), opener)

    def read_bytes(self, limit: int) -> bytes:
        """Return the first `limit` bytes of the decompressed content."""
        with self.open() as stream:
            content = open_decompressed(stream)
            blocks = []
            while limit and (block := content.read(min(limit, _READ_SIZE))):
                blocks.append(block)
                limit -= len(block)
            return b"".join(blocks)

    def skip(self, reason: str) -> SkippedUrl:
        return _skip_path(self.path, reason)


def walk_directory(root: Path) -> Iterator[InputFile | SkippedUrl]:
    """Yield every regular file below `root`. Links to directories, which can loop, are ignored."""
    directories = [PurePosixPath()]
    for directory in directories:
        try:
            with os.scandir(root / directory) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield _skip_path(directory, describe_read_error(error))
            continue
        for entry in entries:
            try:
                if entry.is_file():
                    yield InputFile.from_disk(entry, directory / entry.name)
                elif entry.is_dir(follow_symlinks=False) and entry.name not in IGNORED_DIRECTORIES:
                    directories.append(directory / entry.name)
            except READ_ERRORS as error:
                yield _skip_path(directory / entry.name, describe_read_error(error))


def describe_read_error(error: Exception) -> str:
    """Return the skip reason for `error`, which is one of `READ_ERRORS`."""
    if isinstance(error, OSError) and error.strerror:
        return f"unreadable file ({error.strerror.lower()})"
    if "password required" in str(error):
        return "encrypted file"
    return "unsupported compression" if isinstance(error, NotImplementedError) else "damaged file"


def _skip_path(path: PurePosixPath, reason: str) -> SkippedUrl:
    return SkippedUrl(os.fsencode(path).decode(errors="backslashreplace"), reason)
