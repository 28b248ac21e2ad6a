"""Time every command, Python call and review view, on small, large and odd inputs."""

import csv
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from clustering.errors import PagekinError
from evaluation.corpus import list_page_sets
from evaluation.speed.inputs import (
    Inputs,
    find_corpus_set,
    generate_first_pages,
    generate_long_page,
    generate_long_table,
)
from evaluation.speed.timing import (
    PAGEKIN,
    print_ratio,
    print_result,
    read_module_timings,
    time_bare_parse,
    time_pagekin,
    time_side_by_side,
)

_FAMILIES = {
    "A, tags": ("--k", 0),
    "B, tags and attributes": ("--attr",),
    "C, paths": ("--k", 2),
    "C, whole paths and attributes": ("--k", "inf", "--attr"),
    "D, subtrees": ("--l", 1),
    "E, subtrees and attributes": ("--l", 2, "--attr"),
    "F, paths and subtrees": ("--k", 2, "--l", 2),
}
Timings = Iterator[tuple[str, float]]


def benchmark_interfaces(inputs: Inputs, _: int) -> None:
    warcs = {
        "10 pages": inputs.warc(generate_first_pages, 10),
        "10,137 pages": list_page_sets("scale")[0].warc(),
        "10 MB page": inputs.warc(generate_long_page),
        "50,000 rows": inputs.warc(generate_long_table),
        "400 sites": find_corpus_set("lone-wcxb", "content").warc(),
    }
    table: dict[str, dict[str, float]] = {}
    for column, warc in warcs.items():
        with TemporaryDirectory() as directory:
            for job, seconds in _iter_timings(warc, Path(directory)):
                table.setdefault(job, {})[column] = seconds
                print(f"{column}, {job}: {seconds:.2f} s", file=sys.stderr)
    print_result("seconds", "".join(f"{column:>14}" for column in warcs))
    for job, row in table.items():
        print_result(job, "".join(f"{row[c]:14.2f}" if c in row else f"{'-':>14}" for c in warcs))


def benchmark_feature_families(_: Inputs, rounds: int) -> None:
    warc = find_corpus_set("pyvideo").warc()
    for family, options in _FAMILIES.items():
        run = partial(time_pagekin, "run", warc, *options)
        pagekin_cost, bare = time_side_by_side(rounds, run, partial(time_bare_parse, warc))
        print_ratio(f"run, family {family}", pagekin_cost, bare, 10)


def _iter_timings(warc: Path, directory: Path) -> Timings:
    def time_subcommand(name: str, *arguments: object) -> tuple[str, float]:
        return name, time_pagekin(*name.split(), *arguments, directory=directory).seconds

    yield "a bare parse", time_bare_parse(warc).seconds
    yield time_subcommand("import", warc)
    for command in ("cluster", "report", "extract", "extract --format csv", "clean", "norms"):
        yield time_subcommand(command)
    for command in ("clean --format markdown", "items", "drift", "changes"):
        yield time_subcommand(command)
    yield "clean ARCHIVE", time_pagekin("clean", warc).seconds
    yield time_subcommand("classify", warc)
    yield time_subcommand("copy", "pagekin.db", "copy.db")
    site, page, cluster = _prepare_labels(directory)
    site_option = ("--site", site)
    for command in ("explain", "skipped", "decisions"):
        yield time_subcommand(command, *site_option)
    yield time_subcommand("blocks", page, *site_option)
    if cluster:
        yield time_subcommand("export", *site_option)
        yield time_subcommand("evaluate", "--labels", "labels.csv", *site_option)
        yield time_subcommand("rename", cluster, "renamed", *site_option)
        yield time_subcommand("undo", *site_option)
    yield from _iter_view_timings(directory, site, cluster)
    library = read_module_timings("evaluation.speed.library", warc)
    yield from ((f"Python: {call}", seconds) for call, seconds in library.items())


def _prepare_labels(directory: Path) -> tuple[str, str, str]:
    """Write a site's clusters to labels.csv, and return the site, one URL and its cluster."""
    table = min(directory.glob("pagekin-out/*/pages.csv"))
    with table.open(encoding="utf-8-sig", newline="") as stream:
        rows = [(row["url"], row["cluster"]) for row in csv.DictReader(stream)]
    with (directory / "labels.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("url", "template"), *rows])
    return table.parent.name, *rows[0]


def _iter_view_timings(directory: Path, site: str, cluster: str) -> Timings:
    views = {
        "serve: first view": f"/site/{site}/",
        "serve: overview": f"/site/{site}/",
        "serve: sites": "/",
        "serve: unclustered": f"/site/{site}/unclustered",
        "serve: search": f"/site/{site}/search-index",
    }
    if cluster:
        views["serve: cluster"] = f"/site/{site}/cluster/{cluster}"
        views["serve: data"] = f"/site/{site}/data"
    command = [PAGEKIN, "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout
            url = urlsplit(server.stdout.readline().strip())
            for view, path in views.items():
                yield view, _time_request(url.netloc, f"{path}?{url.query}")
        finally:
            server.terminate()


def _time_request(host: str, path: str) -> float:
    start = time.perf_counter()
    with closing(HTTPConnection(host)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        response.read()
    if response.status >= HTTPStatus.BAD_REQUEST:
        raise PagekinError(f"the review server returned status {response.status} for {path}")
    return time.perf_counter() - start
