"""The crawler against Scrapy's stock spider, on replayed sites. The corpus's tools supply both."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from evaluation.corpus import CORPUS, list_page_sets
from evaluation.speed.inputs import Inputs, find_corpus_set
from evaluation.speed.timing import Cost, print_result, time_pagekin, time_python

_CHECKOUT_DIRECTORY = Path(__file__).parents[2]
_TOOLS_DIRECTORY = CORPUS.parent / "tools"
_UNTHROTTLED_OPTIONS = {"delay": 0, "concurrency": 16, "max-pages": 0}


def measure_crawl(_: Inputs, round_count: int) -> None:
    """Print the ratio of pages a second for each site, and their geometric mean."""
    ratios = [
        _compare_crawlers(f"crawl, {site.name}", site.warc(), _time_crawl, round_count)
        for site in list_page_sets("templates")
    ]
    summary = f"{geometric_mean(ratios):.2f} x the stock spider; lowest {min(ratios):.2f} x"
    print_result("crawl, geometric mean", summary, "2.5, and 1.5 on each site")


def measure_scrapy_crawl(_: Inputs, round_count: int) -> None:
    """Print the ratio for `scrapy crawl site`, which needs a checkout for its scrapy.cfg."""
    warc_path = find_corpus_set("pyvideo").warc()
    _compare_crawlers("scrapy crawl, pyvideo", warc_path, _time_scrapy_crawl, round_count)


def _compare_crawlers(
    label: str, warc_path: Path, time_crawler: Callable[[str], Cost], round_count: int
) -> float:
    """Print and return the median rate of `time_crawler` divided by the stock spider's."""
    with _serve_archive(warc_path) as url:
        rates = [
            (_measure_rate(url, time_crawler), _measure_rate(url, _time_stock_spider))
            for _ in range(round_count)
        ]
    rate, stock_rate = (median(column) for column in zip(*rates, strict=True))
    print_result(label, f"{rate / stock_rate:.2f} x: {rate:.0f} against {stock_rate:.0f} pages/s")
    return float(rate / stock_rate)


@contextmanager
def _serve_archive(warc_path: Path) -> Iterator[str]:
    """Serve the archive on loopback, and yield its start URL."""
    command = [sys.executable, str(_TOOLS_DIRECTORY / "replay.py"), str(warc_path), "--no-sitemap"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def _time_crawl(url: str) -> Cost:
    options = (f"--{name}={value}" for name, value in _UNTHROTTLED_OPTIONS.items())
    return time_pagekin("crawl", url, *options)


def _time_scrapy_crawl(url: str) -> Cost:
    with TemporaryDirectory() as directory:
        arguments = {"url": url, "db": f"{directory}/pagekin.db", **_UNTHROTTLED_OPTIONS}
        options = (f"-a{name}={value}" for name, value in arguments.items())
        return time_python("-m", "scrapy", "crawl", "site", *options, directory=_CHECKOUT_DIRECTORY)


def _time_stock_spider(url: str) -> Cost:
    return time_python(_TOOLS_DIRECTORY / "stock_spider.py", url)


def _measure_rate(url: str, time_crawler: Callable[[str], Cost]) -> float:
    initial_count = _fetch_served_count(url)
    seconds = time_crawler(url).seconds
    return (_fetch_served_count(url) - initial_count) / seconds


def _fetch_served_count(url: str) -> int:
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", "/__stats__")
        return int(json.load(connection.getresponse()).get("pages", 0))
