"""List and open the members of zip and tar archives. Nothing is extracted to disk."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple, TypeAlias, cast

from crawler.importers.files import IGNORED_DIRECTORIES, InputFile
from crawler.importers.formats import DetectedFile, Format
from crawler.importers.streams import open_buffered

_Archive: TypeAlias = zipfile.ZipFile | tarfile.TarFile
_ZIP_UTF8_FLAG = 0x800


class _OpenArchive(NamedTuple):
    source: DetectedFile
    archive: _Archive
    cleanup: ExitStack


class _Member(NamedTuple):
    name: str
    size: int
    get_date: Callable[[], datetime]  # raises if the archive has no valid date
    info: zipfile.ZipInfo | tarfile.TarInfo


class ArchiveCache:
    """Keeps one archive open at each nesting depth, because a directory may hold thousands.

    A member must therefore be read completely before a member of another archive is opened.
    """

    def __init__(self) -> None:
        self._open_archives: list[_OpenArchive] = []

    def list_files(self, source: DetectedFile, root: PurePosixPath, depth: int) -> list[InputFile]:
        """Return the files of `source` under `root`, in stored order, which is cheapest to read."""
        files = []
        for member in _iter_members(self._open_archive(source, depth)):
            segments = member.name.replace("\\", "/").split("/")
            segments = [segment for segment in segments if segment not in ("", ".", "..")]
            if segments and IGNORED_DIRECTORIES.isdisjoint(segments):
                modified_at = source.file.modified_at
                with suppress(ValueError, OverflowError):
                    modified_at = member.get_date()
                opener = partial(self._open_member, source, depth, member)
                files.append(InputFile(root.joinpath(*segments), member.size, modified_at, opener))
        return files

    def close(self, depth: int = 0) -> None:
        while len(self._open_archives) > depth:
            self._open_archives.pop().cleanup.close()

    def _open_member(self, source: DetectedFile, depth: int, member: _Member) -> BinaryIO:
        archive = self._open_archive(source, depth)
        if isinstance(archive, zipfile.ZipFile):
            return cast(BinaryIO, archive.open(cast(zipfile.ZipInfo, member.info)))
        return cast(BinaryIO, archive.extractfile(cast(tarfile.TarInfo, member.info)))

    def _open_archive(self, source: DetectedFile, depth: int) -> _Archive:
        if len(self._open_archives) <= depth or self._open_archives[depth].source is not source:
            self.close(depth)
            with ExitStack() as cleanup:
                stream = cleanup.enter_context(source.file.open())
                archive: _Archive
                if source.format is Format.ZIP:
                    archive = cleanup.enter_context(zipfile.ZipFile(stream))
                else:
                    archive = cleanup.enter_context(tarfile.TarFile(fileobj=open_buffered(stream)))
                self._open_archives.append(_OpenArchive(source, archive, cleanup.pop_all()))
        return self._open_archives[depth].archive


def _iter_members(archive: _Archive) -> Iterator[_Member]:
    if isinstance(archive, tarfile.TarFile):
        for entry in filter(tarfile.TarInfo.isfile, archive):
            get_date = partial(datetime.fromtimestamp, entry.mtime, UTC)
            yield _Member(entry.name, entry.size, get_date, entry)
        return
    for info in sorted(archive.infolist(), key=lambda info: info.header_offset):
        if not (name := _decode_zip_name(info)).endswith(("/", "\\")):
            yield _Member(
                name, info.file_size, partial(datetime, *info.date_time, tzinfo=UTC), info
            )


def _decode_zip_name(info: zipfile.ZipInfo) -> str:
    """A name without the UTF-8 flag is CP437, but macOS and Linux tools write UTF-8 there."""
    if not info.flag_bits & _ZIP_UTF8_FLAG:
        with suppress(UnicodeError):
            return info.orig_filename.encode("cp437").decode()
    return info.orig_filename
