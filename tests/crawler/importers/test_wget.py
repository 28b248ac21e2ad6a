"""Archives and mirrors that real wget makes of the demo site."""

import subprocess

import pytest

from crawler.demo import demo_pages, serve_demo
from crawler.store.opening import open_store
from crawler.store.reading import page_rows
from crawler.store.sites import select_site
from tests.crawler.importers.builders import ImportResult


@pytest.fixture(scope="module")
def start_url():
    with serve_demo() as url:
        yield url


@pytest.fixture
def wget(needs, tmp_path):
    def run(*arguments):
        command = [needs("wget"), "--no-config", "--no-proxy", "--quiet", *arguments]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=120)

    return run


def get_demo_bodies(start_url, *templates):
    pages = demo_pages(start_url)
    return {p.page.url: p.page.body for p in pages if not templates or p.template in templates}


@pytest.mark.parametrize("options", [[], ["--no-warc-compression"], ["--warc-max-size=50k"]])
def test_wget_warc_yields_every_page(wget, start_url, tmp_path, options):
    wget(
        "--input-file",
        write_url_list(tmp_path, start_url),
        "-O/dev/null",
        "--warc-file=w",
        *options,
    )
    assert ImportResult(tmp_path).bodies == get_demo_bodies(start_url)


def write_url_list(directory, start_url):
    (directory / "urls.txt").write_text("\n".join(get_demo_bodies(start_url)))
    return "urls.txt"


def test_deduplicated_crawl_resolves_against_first(wget, start_url, tmp_path):
    fetch = ("--input-file", write_url_list(tmp_path, start_url), "-O/dev/null")
    wget(*fetch, "--warc-file=first", "--warc-cdx")
    wget(*fetch, "--warc-file=second", "--warc-dedup=first.cdx")
    expected = get_demo_bodies(start_url)
    assert ImportResult(tmp_path / "second.warc.gz").bodies == {}
    result = ImportResult(tmp_path)
    assert result.bodies == expected
    assert len({capture.record_id for capture in result.captures}) == 2 * len(expected)


@pytest.mark.parametrize(
    "options", [[], ["--adjust-extension"], ["-E", "--restrict-file-names=windows"]]
)
def test_wget_mirror_gives_original_urls(wget, start_url, tmp_path, options):
    # Without an added extension, wget cannot save both /journal and the pages below it.
    wget("--recursive", "--level=inf", "--reject-regex=/(journal|account)", *options, start_url)
    result = {
        url.removesuffix(".html"): body for url, body in ImportResult(tmp_path).bodies.items()
    }
    assert (
        get_demo_bodies(start_url, "home", "product", "category", "topic").items() <= result.items()
    )


def test_mirror_with_warc_stores_each_page_once(wget, start_url, tmp_path, pagekin):
    (tmp_path / "crawl").mkdir()
    wget("-r", "-linf", "-E", "-Pcrawl", "--warc-file=crawl/site", start_url)
    for _ in range(2):
        pagekin("import", "crawl")
        with open_store(tmp_path / "pagekin.db") as store:
            rows = page_rows(store, select_site(store).id)
        assert sorted(row.url for row in rows) == sorted(get_demo_bodies(start_url))
        assert all(row.record_id.startswith("<urn:uuid:") and row.captured_at for row in rows)
