"""The accuracy of the installed command, and of its peers, on the labelled sets."""

import json
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from clustering.cleaning import clean
from clustering.errors import PagekinError
from evaluation.cleaning.overlap import Overlap, compute_mean_overlap, compute_overlap
from evaluation.corpus import PageSet
from evaluation.speed.timing import PAGEKIN


def score_cleaners(page_set: PageSet, peers: list[str]) -> Iterator[tuple[str, Overlap]]:
    """Yield the name of pagekin's methods and of `peers`, each with its mean on `page_set`."""
    gold, warc = page_set.gold(), str(page_set.warc())

    def score_texts(texts: dict[str, str]) -> Overlap:
        return compute_mean_overlap(
            compute_overlap(texts.get(url, ""), row["text"]) for url, row in gold.items()
        )

    with TemporaryDirectory() as directory:
        _run_cleaner(directory, PAGEKIN, "import", warc)
        for name, options in (("pagekin", ()), ("pagekin --method norms", ("--method", "norms"))):
            yield (
                name,
                score_texts(
                    _run_cleaner(directory, PAGEKIN, "clean", "--format", "jsonl", *options)
                ),
            )
        yield (
            "pagekin, each page alone",
            score_texts({p.url: clean(p).text for p in page_set.pages()}),
        )
        for peer in peers:
            yield (
                peer,
                score_texts(
                    _run_cleaner(
                        directory, sys.executable, "-m", f"{__package__}.peers", peer, warc
                    )
                ),
            )


def _run_cleaner(directory: str, *command: str) -> dict[str, str]:
    """Return the text by URL that `command` prints as JSON Lines when run in `directory`."""
    process = subprocess.run(
        command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if process.returncode:
        last_line = process.stderr.strip().rpartition("\n")[2]
        raise PagekinError(f"`{' '.join(command)}` failed: {last_line}")
    rows = map(json.loads, filter(None, process.stdout.split("\n")))
    return {row["url"]: row["text"] for row in rows}
