import asyncio

import pytest

import pagekin
from crawler.demo import serve_demo


def test_crawls_twice_inside_a_running_event_loop(tmp_path):
    async def count_items(url):
        options = {"db": tmp_path / "shop.db", "crawl_arguments": ["--delay=0"], "quiet": True}
        return [len(pagekin.read_items(url, max_pages=count, **options)) for count in (4, 12)]

    with serve_demo() as url:
        first_count, second_count = asyncio.run(count_items(url))
    assert first_count <= 4 < second_count


def test_failure_raises_the_message_of_the_command(tmp_path):
    with pytest.raises(pagekin.PagekinError, match=r"missing\.warc"):
        pagekin.read_items(tmp_path / "missing.warc")


def test_invalid_arguments_fail_before_any_crawl():
    with pytest.raises(pagekin.PagekinError, match="choose from product"):
        pagekin.read_items("missing.warc", "products")
    with pytest.raises(TypeError, match="maxpages"):
        pagekin.read_items("missing.warc", maxpages=1)


def test_page_without_an_item_gives_none():
    assert pagekin.extract_item("") is None
