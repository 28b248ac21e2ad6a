"""Read a labeled corpus: directories of `NAME.warc.xz` and `NAME.gold.jsonl.xz` files."""

import json
import lzma
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecordType

from clustering.errors import PagekinError
from clustering.pages import Page

CORPUS = Path(os.environ.get("PAGEKIN_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
_CACHE_DIRECTORY = (
    Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "pagekin-benchmarks"
)


@dataclass(frozen=True)
class PageSet:
    packed: Path

    @property
    def name(self) -> str:
        return self.packed.name.removesuffix(".warc.xz")

    def warc(self) -> Path:
        """Return the path of the uncompressed WARC file, which is cached on first use."""
        target = _CACHE_DIRECTORY / f"{self.name}-{self.packed.stat().st_size}.warc"
        if not target.exists():
            _CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
            temporary_path = target.with_suffix(f".{os.getpid()}")
            with lzma.open(self.packed) as source, temporary_path.open("wb") as destination:
                shutil.copyfileobj(source, destination)
            temporary_path.replace(target)
        return target

    def pages(self) -> list[Page]:
        return read_warc(self.warc())

    def gold(self) -> dict[str, dict[str, Any]]:
        """Return the expected results, by URL."""
        with lzma.open(self.packed.with_name(f"{self.name}.gold.jsonl.xz")) as lines:
            return {row["url"]: row for row in map(json.loads, lines)}


def read_warc(path: Path) -> list[Page]:
    """Return the response records of the WARC file at `path`."""
    with path.open("rb") as stream:
        return [
            Page(
                record.headers["WARC-Target-URI"],
                record.reader.read(),
                (record.http_headers and record.http_headers.get("Content-Type")) or "",
            )
            for record in ArchiveIterator(stream, record_types=WarcRecordType.response)
        ]


def list_page_sets(subdirectory: str, corpus: Path = CORPUS) -> list[PageSet]:
    """Return the sets in `subdirectory` of `corpus`, sorted by name."""
    page_sets = [PageSet(path) for path in sorted((corpus / subdirectory).glob("*.warc.xz"))]
    if not page_sets:
        raise PagekinError(f"no labelled sets in {corpus / subdirectory}: set PAGEKIN_CORPUS")
    return page_sets
