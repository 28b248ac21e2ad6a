"""Run `pagekin` commands in a child process.

The caller's process then needs no `__main__` guard for the workers, can have a running event loop,
and can crawl more than once, which a Twisted reactor does not allow.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from clustering.errors import PagekinError

Source = str | os.PathLike[str]

_ERROR_PREFIX = "pagekin: "
_SQLITE_MAGIC = b"SQLite format 3\0"
_STORE_URL = re.compile(r"(?:postgres\w*|sqlite)(?:\+\w+)?://")
_STORE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_TERMINATION_TIMEOUT_SECONDS = 10


def run_command(arguments: Iterable[str], db: str, quiet: bool) -> None:
    """Run `pagekin` with `arguments` on the store `db`, and raise `PagekinError` if it fails."""
    # -P keeps a `crawler.py` in the working directory from shadowing the package.
    command = [sys.executable, "-P", "-m", "crawler", *arguments]
    # Other users can read a command line, and `db` may contain a password.
    environment = os.environ | {"PAGEKIN_DB": db, "PYTHONIOENCODING": "utf-8"}
    last_line = ""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for last_line in process.stdout or ():
                if not quiet and not last_line.startswith(_ERROR_PREFIX):
                    sys.stderr.write(last_line)
        except BaseException:
            _stop_process(process)
            raise
    if process.returncode:
        message = last_line.strip().removeprefix(_ERROR_PREFIX)
        raise PagekinError(message or f"pagekin exited with status {process.returncode}")


def _stop_process(process: "subprocess.Popen[str]") -> None:
    process.terminate()
    try:
        process.communicate(timeout=_TERMINATION_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def is_store(source: str) -> bool:
    """Return whether `source` is a database URL, or the path of a SQLite file."""
    if "://" in source:
        return bool(_STORE_URL.match(source))
    if not os.path.isfile(source):  # noqa: PTH113 (`Path.is_file` raises for a long name)
        return source.endswith(_STORE_SUFFIXES)
    with Path(source).open("rb") as stream:
        return stream.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def store_sources(
    sources: Sequence[str], db: str, crawl_arguments: Sequence[str], quiet: bool
) -> None:
    """Crawl the URLs and URL lists among `sources` into `db`, and import the other paths."""
    from crawler.crawling.plans import is_crawl_source

    if paths := [source for source in sources if not is_crawl_source(source)]:
        run_command(["import", "--", *paths], db, quiet)
    if urls := list(filter(is_crawl_source, sources)):
        run_command(["crawl", *crawl_arguments, "--", *urls], db, quiet)
