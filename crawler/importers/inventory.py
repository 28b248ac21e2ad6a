"""List the input files under a path, with their formats. Zip and tar archives are expanded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from clustering.errors import PagekinError
from crawler.importers.archives import ArchiveCache
from crawler.importers.files import READ_ERRORS, InputFile, describe_read_error, walk_directory
from crawler.importers.formats import DetectedFile, Format, detect_format
from crawler.importers.saved_pages import exclude_auxiliary_pages
from crawler.importers.scrapy_cache import ENTRY_FILE_NAMES
from crawler.ingest.responses import NOT_HTML
from crawler.items import SkippedUrl

# Allows a zip of WACZ files inside a directory. A zip can contain itself, so a limit is needed.
MAX_ARCHIVE_DEPTH = 2

_ARCHIVE_FORMATS = (Format.ZIP, Format.TAR)
_ARCHIVE_AMONG_PAGES = "a zip among pages, which is read only if it is imported alone"
_SUPPORTED_INPUTS = "a WARC, WACZ, ARC, HAR, MHTML or HTML file, or a directory or zip of them"


@dataclass
class Inventory:
    root_name: str  # of the directory that the files' paths are relative to
    source: Path  # that directory, or the archive that contains it
    files: list[DetectedFile] = field(default_factory=list)
    cache_entries: list[dict[str, InputFile]] = field(default_factory=list)  # files by name
    unreadable: list[SkippedUrl] = field(default_factory=list)

    def select_files(self, *formats: Format) -> list[DetectedFile]:
        return [detected for detected in self.files if detected.format in formats]


def build_inventory(path: Path, archives: ArchiveCache) -> Inventory:
    """Return the files under `path`, which stay readable until `archives` is closed.

    Raises `PagekinError` if none of them can hold a page.
    """
    try:
        if path.is_dir():
            inventory = _list_directory(path.resolve(), archives)
        elif path.is_file():
            inventory = _list_file(path.absolute(), archives)
        else:
            problem = "is not a file or a directory" if path.exists() else "does not exist"
            raise PagekinError(f"{path} {problem}")
    except READ_ERRORS as error:
        raise PagekinError(f"cannot import {path}: {describe_read_error(error)}") from error
    inventory.files = exclude_auxiliary_pages(inventory.files)
    if inventory.cache_entries or any(item.format is not Format.OTHER for item in inventory.files):
        return inventory
    reasons = {detected.skip_reason for detected in inventory.files}
    reasons |= {skipped.reason for skipped in inventory.unreadable}
    if "httpcache" in path.resolve().parts[-2:]:
        reasons.add("a DBM cache holds only pickles: use Scrapy's FilesystemCacheStorage")
    reason = min(reasons - {NOT_HTML}, default=f"expected {_SUPPORTED_INPUTS}")
    raise PagekinError(f"no pages in {path}: {reason}")


def _list_directory(directory: Path, archives: ArchiveCache) -> Inventory:
    entries = list(walk_directory(directory))
    unreadable = [entry for entry in entries if isinstance(entry, SkippedUrl)]
    inventory = Inventory(directory.name, directory, unreadable=unreadable)
    _add_files(inventory, [entry for entry in entries if isinstance(entry, InputFile)], archives, 0)
    return inventory


def _list_file(path: Path, archives: ArchiveCache) -> Inventory:
    detected = detect_format(InputFile.from_disk(path, PurePosixPath(path.name)))
    if detected.format not in _ARCHIVE_FORMATS:
        return Inventory(path.resolve().parent.name, path.resolve().parent, [detected])
    inventory = Inventory(path.stem.removesuffix(".tar"), path.resolve())
    members = archives.list_files(detected, PurePosixPath(), 0)
    roots = {member.path.parts[0] if member.path.parent.name else "" for member in members}
    if len(roots) == 1 and (root := roots.pop()):  # an archive of one directory equals it
        inventory.root_name = root
        members = [replace(member, path=member.path.relative_to(root)) for member in members]
    _add_files(inventory, members, archives, 1)
    return inventory


def _add_files(
    inventory: Inventory, files: list[InputFile], archives: ArchiveCache, depth: int
) -> None:
    cache_directories = {file.path.parent for file in files if file.path.name in ENTRY_FILE_NAMES}
    cache_entries: dict[PurePosixPath, dict[str, InputFile]] = defaultdict(dict)
    other_files = []
    for file in _exclude_wacz_indexes(files):
        if file.path.parent in cache_directories:
            cache_entries[file.path.parent][file.path.name] = file
        else:
            other_files.append(detect_format(file))
    inventory.cache_entries += cache_entries.values()

    # Where saved pages outnumber archives, an archive is one of the site's downloads.
    format_counts = Counter(detected.format for detected in other_files)
    has_pages = format_counts[Format.PAGE] > format_counts[Format.ZIP] + format_counts[Format.TAR]
    for detected in other_files:
        is_download = has_pages and detected.file.path.suffix.lower() != ".wacz"
        if detected.format not in _ARCHIVE_FORMATS:
            inventory.files.append(detected)
        elif is_download or depth == MAX_ARCHIVE_DEPTH:
            reason = _ARCHIVE_AMONG_PAGES if is_download else "a zip inside too many zips"
            inventory.files.append(replace(detected, format=Format.OTHER, skip_reason=reason))
        else:
            try:
                members = archives.list_files(detected, detected.file.path.with_suffix(""), depth)
            except READ_ERRORS as error:
                inventory.unreadable.append(detected.file.skip(describe_read_error(error)))
            else:
                _add_files(inventory, members, archives, depth + 1)


def _exclude_wacz_indexes(files: list[InputFile]) -> list[InputFile]:
    """A WACZ keeps its WARC files in `archive/`. Its other files only describe them."""
    package_roots = {file.path.parent for file in files if file.path.name == "datapackage.json"}
    wacz_roots = package_roots & {
        file.path.parent.parent
        for file in files
        if file.path.parent.name == "archive" and ".warc" in file.path.name
    }
    if not wacz_roots:
        return files
    return [
        file
        for file in files
        if ".warc" in file.path.name or wacz_roots.isdisjoint(file.path.parents)
    ]
