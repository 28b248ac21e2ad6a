"""The speed of `pagekin clean`, against other cleaners on the same pages and by format."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation.cleaning.peers import list_installed_peers
from evaluation.corpus import list_page_sets
from evaluation.speed.inputs import Inputs, find_corpus_set
from evaluation.speed.timing import Cost, print_result, time_pagekin, time_python, time_side_by_side

# A catalogue of videos, a manual and a forum, each of more than 1,000 pages.
_SITE_NAMES = ("pyvideo", "doc-postgres", "cfnet-phpbb2-de")
_LONE_SET_NAME = "lone-wcxb"
_SITE_TARGETS = {"trafilatura": "at least 10"}
_LONE_TARGETS = {"trafilatura": "at least 3"}
_MARKDOWN_TARGET = "at most 1.3"


def benchmark_cleaning(_: Inputs, rounds: int) -> None:
    """Print the times of clustered sites and of lone pages, as medians of `rounds` runs."""
    for site_name in _SITE_NAMES:
        warc = find_corpus_set(site_name).warc()
        with TemporaryDirectory() as name:
            run = partial(time_pagekin, directory=Path(name))
            run("import", warc)
            run("cluster")
            _compare_with_peers(
                site_name, partial(run, "clean", "--format", "jsonl"), warc, rounds, _SITE_TARGETS
            )
            jobs = (partial(run, "clean", "--format", name) for name in ("text", "markdown"))
            text, markdown = time_side_by_side(rounds, *jobs)
        ratio = f"{markdown.seconds / text.seconds:.2f} x the time of text"
        print_result(f"clean, {site_name}, Markdown", ratio, _MARKDOWN_TARGET)
    warc = next(s for s in list_page_sets("content") if s.name == _LONE_SET_NAME).warc()
    _compare_with_peers(
        "lone pages", partial(_time_cleaner, "pagekin", warc), warc, rounds, _LONE_TARGETS
    )


def _time_cleaner(name: str, warc: Path) -> Cost:
    return time_python("-m", f"{__package__}.peers", name, warc)


def _compare_with_peers(
    label: str, job: Callable[[], Cost], warc: Path, rounds: int, targets: dict[str, str]
) -> None:
    peers = list_installed_peers()
    cost, *peer_costs = time_side_by_side(
        rounds, job, *(partial(_time_cleaner, peer, warc) for peer in peers)
    )
    for peer, peer_cost in zip(peers, peer_costs, strict=True):
        times = f"{cost.seconds:.2f} s against {peer_cost.seconds:.2f} s"
        result = f"{peer_cost.seconds / cost.seconds:.1f} x as fast: {times}"
        print_result(f"clean, {label}, against {peer}", result, targets.get(peer, ""))
