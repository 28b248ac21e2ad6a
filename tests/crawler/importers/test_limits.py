"""Pages beyond the limits are skipped with a reason, under memory and CPU time limits."""

import gzip
import os
import resource
import zlib

import brotli
import zstandard

from clustering.dom.parser import MAX_DEPTH, MAX_PAGE_BYTES, MAX_TAGS
from crawler.store.opening import open_store
from crawler.store.reading import page_rows, read_skipped_urls
from crawler.store.sites import select_site
from tests.crawler.importers.builders import (
    URL,
    ImportResult,
    build_html,
    build_record,
    build_response,
    build_zip,
    write_files,
)

MEMORY_LIMIT = 500 * 2**20
BLOCK, BLOCK_COUNT = b"<p>" * 2**21, 100  # together more than the memory


def import_with_limits(pagekin, tmp_path, name, max_open_files=256):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_NOFILE, (max_open_files, max_open_files))

    pagekin("import", name, preexec_fn=set_limits, env=os.environ | {"PAGEKIN_WORKERS": "1"})
    with open_store(tmp_path / "pagekin.db") as store:
        site = select_site(store)
        reasons = {
            item.url.rpartition("/")[2]: item.reason for item in read_skipped_urls(store, site.id)
        }
        return {row.url.rpartition("/")[2]: row.size for row in page_rows(store, site.id)}, reasons


def test_decompression_bombs_are_skipped(pagekin, tmp_path):
    deflate = zlib.compressobj(wbits=-15)
    block = deflate.compress(BLOCK) + deflate.flush(zlib.Z_FULL_FLUSH)
    coder = brotli.Compressor(quality=1)
    bombs = {
        "deflate": block * BLOCK_COUNT + deflate.flush(),
        "zstd": zstandard.compress(BLOCK) * BLOCK_COUNT,
        "br": b"".join(coder.process(BLOCK) for _ in range(BLOCK_COUNT)) + coder.finish(),
    }
    records = [
        build_record(f"{URL}/{k}", build_response(v, Content_Encoding=k)) for k, v in bombs.items()
    ]
    head = build_record(
        f"{URL}/plain",
        build_response(b""),
        length=len(build_response(b"")) + len(BLOCK) * BLOCK_COUNT,
    )[:-4]
    tail = (
        b"\r\n\r\n" + b"".join(records) + build_record(f"{URL}/small", build_response(build_html()))
    )
    compressed = [
        zstandard.compress(head),
        zstandard.compress(BLOCK) * BLOCK_COUNT,
        zstandard.compress(tail),
    ]
    write_files(tmp_path, {"a.warc.zst": b"".join(compressed)})
    stored, reasons = import_with_limits(pagekin, tmp_path, "a.warc.zst")
    assert list(stored) == ["small"]
    assert reasons == dict.fromkeys([*bombs, "plain"], "larger than 20 MB")


def test_pages_within_limits_are_kept_and_others_skipped(pagekin, tmp_path):
    within = {
        "large.html": b"<p>" + b"x" * (MAX_PAGE_BYTES - 3),
        "deep.html": b"<div>" * (MAX_DEPTH - 10) + b"end",
    }
    beyond = {
        "larger.html": within["large.html"] + b"x",
        "packed.html.gz": gzip.compress(BLOCK, 1) * BLOCK_COUNT,
        "deeper.html": b"<div>" * 200_000,
        "crowded.html": b"<br>" * (MAX_TAGS + 1),
    }
    write_files(tmp_path / "site", within | beyond)
    stored, reasons = import_with_limits(pagekin, tmp_path, "site")
    assert stored == {name: len(body) for name, body in within.items()}
    assert reasons == {
        "larger.html": "larger than 20 MB",
        "packed.html.gz": "larger than 20 MB",
        "deeper.html": "nested more than 2,048 elements deep",
        "crowded.html": "more than 2,000,000 tags",
    }


def test_more_zips_than_open_file_limit_are_read(pagekin, tmp_path):
    zips = {
        f"{n}.zip": build_zip({"a.warc": build_record(f"{URL}/{n}", build_response(build_html()))})
        for n in range(99)
    }
    write_files(tmp_path / "crawls", zips)
    assert len(import_with_limits(pagekin, tmp_path, "crawls", max_open_files=50)[0]) == len(zips)


def test_file_of_only_record_starts_is_abandoned(pagekin, tmp_path):
    good = build_record(f"{URL}/good", build_response(build_html()))
    write_files(tmp_path, {"a.warc": good + b"WARC/1.0\r\n" * 10**6})
    assert list(import_with_limits(pagekin, tmp_path, "a.warc")[0]) == ["good"]


def test_every_record_with_wrong_length_is_counted(tmp_path):
    records = (
        build_record(f"{URL}/{n}", build_response(build_html()), length=10**9) for n in range(2000)
    )
    write_files(tmp_path, {"a.warc.gz": gzip.compress(b"".join(records))})
    assert ImportResult(tmp_path).reasons == {"damaged record": 2000}
