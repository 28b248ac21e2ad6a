import gzip
import pickle
from pathlib import Path

import pytest
from scrapy import Request, Spider
from scrapy.extensions.httpcache import DbmCacheStorage, FilesystemCacheStorage
from scrapy.http import Response
from scrapy.utils.test import get_crawler

from clustering.errors import PagekinError
from tests.crawler.importers.builders import URL, ImportResult, build_html


def fill_cache(directory, storage_class=FilesystemCacheStorage, **settings):
    settings |= {"HTTPCACHE_DIR": str(directory), "TWISTED_REACTOR_ENABLED": False}
    crawler = get_crawler(Spider, settings)
    spider, storage = Spider.from_crawler(crawler, "shop"), storage_class(crawler.settings)
    storage.open_spider(spider)
    headers = {"Content-Type": "text/html", "Content-Encoding": "gzip"}
    for name, status in (("a", 200), ("b", 200), ("gone", 404)):
        url = f"{URL}/{name}"
        response = Response(url, status, headers, gzip.compress(build_html(name)))
        storage.store_response(spider, Request(url), response)
    storage.close_spider(spider)
    return directory


@pytest.mark.parametrize("compressed", [False, True])
def test_filesystem_cache_yields_its_pages(tmp_path, compressed):
    result = ImportResult(fill_cache(tmp_path, HTTPCACHE_GZIP=compressed))
    assert result.bodies == {f"{URL}/{name}": build_html(name) for name in "ab"}
    assert result.reasons == {"HTTP 404": 1}


def test_pickles_are_never_loaded(tmp_path):
    marker = tmp_path / "loaded"

    class Marks:
        def __reduce__(self):
            return Path.touch, (marker,)

    cache = fill_cache(tmp_path / "cache")
    for file in cache.rglob("pickled_meta"):
        file.write_bytes(pickle.dumps(Marks()))
    assert len(ImportResult(cache).bodies) == 2
    for file in cache.rglob("meta"):
        file.unlink()
    assert ImportResult(cache).reasons == {"damaged record": 3}
    assert not marker.exists()


def test_dbm_cache_is_rejected_with_advice(tmp_path):
    cache = fill_cache(tmp_path / "httpcache", DbmCacheStorage, HTTPCACHE_DBM_MODULE="dbm.dumb")
    with pytest.raises(PagekinError, match="FilesystemCacheStorage"):
        ImportResult(cache)
