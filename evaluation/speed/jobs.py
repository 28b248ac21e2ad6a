"""Benchmarks of the main jobs against a bare parse, and of their scaling."""

import csv
import shutil
import zlib
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from evaluation.corpus import list_page_sets
from evaluation.metrics import compute_agreement
from evaluation.speed.inputs import (
    MODERN_SITE_NAMES,
    RARE_PAGE_COUNT,
    RARE_PATH,
    Inputs,
    build_joined_url,
    find_corpus_set,
    generate_joined_pages,
    generate_joined_subset,
    generate_varied_pages,
)
from evaluation.speed.timing import (
    BASELINE_PAGEKIN,
    Cost,
    print_ratio,
    print_result,
    read_module_timings,
    time_bare_parse,
    time_pagekin,
    time_python,
    time_side_by_side,
)

_MAX_ARI_LOSS = 0.03


def benchmark_startup(_: Inputs, rounds: int) -> None:
    pagekin_cost, peer_cost = time_side_by_side(
        3 * rounds,
        lambda: time_pagekin("--help"),
        lambda: time_python("-c", "import scrapy, sklearn"),
    )
    ratio = peer_cost.seconds / pagekin_cost.seconds
    result = f"{ratio:.1f} x as fast: {pagekin_cost.seconds * 1000:.0f} ms"
    print_result("--help, against importing Scrapy and sklearn", result, "5")


def benchmark_one_site(_: Inputs, rounds: int) -> None:
    warc = find_corpus_set("pyvideo").warc()
    with TemporaryDirectory() as name:
        directory = Path(name)
        time_pagekin("run", warc, directory=directory)
        bare, run, extract, items = time_side_by_side(
            rounds,
            lambda: time_bare_parse(warc),
            lambda: time_pagekin("run", warc),
            lambda: time_pagekin("extract", directory=directory),
            lambda: time_pagekin("items", directory=directory),
        )
    print_ratio("run, pyvideo", run, bare, 10)
    print_ratio("extract, pyvideo", extract, bare, 4)
    print_ratio("items, pyvideo", items, bare, 4)


def benchmark_modern_sites(_: Inputs, rounds: int) -> None:
    """Print the time of `run` on each modern site, and against `$PAGEKIN_BASELINE` if it is set."""
    ratios = []
    for name in MODERN_SITE_NAMES:
        warc = find_corpus_set(name).warc()
        jobs = [partial(time_bare_parse, warc), partial(time_pagekin, "run", warc)]
        if BASELINE_PAGEKIN:
            jobs.append(partial(time_pagekin, "run", warc, command=BASELINE_PAGEKIN))
        bare, run, *baseline = time_side_by_side(rounds, *jobs)
        print_ratio(f"run, {name}", run, bare, 5)
        ratios += [cost.seconds / run.seconds for cost in baseline]
    if ratios:
        result = f"{geometric_mean(ratios):.2f} x as fast: {min(ratios):.2f} to {max(ratios):.2f}"
        print_result("run, against the baseline, geometric mean", result, "2")


def benchmark_joined_site(inputs: Inputs, rounds: int) -> None:
    warc = inputs.warc(generate_joined_pages)
    with TemporaryDirectory() as name:
        directory = Path(name) / "run"

        def time_run() -> Cost:
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            return time_pagekin("run", warc, directory=directory)

        costs = time_side_by_side(
            rounds, lambda: time_bare_parse(warc), lambda: time_pagekin("import", warc), time_run
        )
        print_ratio("import, joined site", costs[1], costs[0], 2)
        print_ratio("run, joined site", costs[2], costs[0], 5)
        store, gzipped = (directory / "pagekin.db").stat().st_size, _compute_gzipped_size(warc)
        sizes = f"{store / gzipped:.2f} x: {store / 2**20:.0f} MB against {gzipped / 2**20:.0f} MB"
        print_result("the store, against the gzipped WARC", sizes, "at most 1")


def benchmark_joined_accuracy(inputs: Inputs, _: int) -> None:
    joined_clusters = _run_and_read_clusters(inputs.warc(generate_joined_pages))[1]
    losses = {}
    for page_set in list_page_sets("templates"):
        gold, separate_clusters = page_set.gold(), _run_and_read_clusters(page_set.warc())[1]
        labels = [row["template"] for row in gold.values()]
        joined = [joined_clusters[build_joined_url(page_set.name, url)] for url in gold]
        losses[page_set.name] = (
            compute_agreement(labels, [separate_clusters[url] for url in gold]).ari
            - compute_agreement(labels, joined).ari
        )
    worst = max(losses, key=losses.__getitem__)
    within = (
        f"{sum(loss <= _MAX_ARI_LOSS for loss in losses.values())} of {len(losses)} within 0.03"
    )
    print_result(
        "ari lost by a part of the joined site", f"{losses[worst]:.3f} ({worst}); {within}", "0.03"
    )


def benchmark_hierarchy(_: Inputs, __: int) -> None:
    seconds = read_module_timings("evaluation.hierarchy_speed")
    pagekin_cost, peer_cost = seconds["pagekin"], seconds["scikit-learn"]
    result = (
        f"{peer_cost / pagekin_cost:.0f} x as fast: {pagekin_cost:.2f} s against {peer_cost:.1f} s"
    )
    print_result("the JDK's hierarchy, against scikit-learn", result, "20")


def benchmark_incremental(inputs: Inputs, rounds: int) -> None:
    with TemporaryDirectory() as name:
        directory = Path(name)
        time_pagekin("import", inputs.warc(generate_joined_subset, False), directory=directory)
        scratch = time_pagekin("cluster", directory=directory)
        time_pagekin("import", inputs.warc(generate_joined_subset, True), directory=directory)

        def time_update() -> Cost:
            shutil.copyfile(directory / "pagekin.db", directory / "copy.db")
            return time_pagekin("cluster", "--db", "copy.db", directory=directory)

        [after] = time_side_by_side(rounds, time_update)
    times = f"{after.seconds:.2f} s against {scratch.seconds:.2f} s from scratch"
    print_result(
        "cluster after 1% more pages", f"{scratch.seconds / after.seconds:.1f} x: {times}", "5"
    )


def benchmark_large_site(inputs: Inputs, _: int) -> None:
    per_page = []
    for count in (30_000, 1_000_000):
        cost, clusters = _run_and_read_clusters(inputs.warc(generate_varied_pages, count))
        per_page.append(cost.seconds / count)
        rare = {cluster for url, cluster in clusters.items() if RARE_PATH in url}
        is_found = (
            len(rare) == 1 and Counter(clusters.values())[rare.pop() or ""] == RARE_PAGE_COUNT
        )
        result = f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB, rare template found: {is_found}"
        print_result(f"run, {count:,} varied pages", result, "4,000 MB")
    print_result(
        "time a page, at 1,000,000 against 30,000", f"{per_page[1] / per_page[0]:.2f} x", "1.3"
    )


def _run_and_read_clusters(warc: Path) -> tuple[Cost, dict[str, str | None]]:
    with TemporaryDirectory() as name:
        cost = time_pagekin("run", warc, directory=Path(name))
        [table] = Path(name).glob("*/*/pages.csv")
        with table.open(encoding="utf-8-sig", newline="") as rows:
            return cost, {row["url"]: row["cluster"] or None for row in csv.DictReader(rows)}


def _compute_gzipped_size(path: Path) -> int:
    """Return the size of `path` as one gzip stream, which is smaller than one for each record."""
    compressor, size = zlib.compressobj(), 0
    with path.open("rb") as stream:
        while chunk := stream.read(2**20):
            size += len(compressor.compress(chunk))
    return size + len(compressor.flush())
