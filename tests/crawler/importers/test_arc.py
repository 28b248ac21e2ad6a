import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.crawler.importers.builders import URL, build_html, build_response

PAGES = {f"{URL}/{number} a": build_html(f"page {number}\n" * 9) for number in range(5)}
VERSION_BLOCK = b"1 0 Example\nURL IP-address Archive-date Content-type Archive-length\n"


def build_arc_record(url, block, version=1, length=None):
    extra_fields = " 200 - - 0 a.arc" if version == 2 else ""
    header = f"{url} 192.0.2.1 20010203040506 text/html{extra_fields} {length or len(block)}\n"
    return header.encode() + block + b"\n"


def build_arc_records(version=1):
    return [
        build_arc_record("filedesc://a.arc", VERSION_BLOCK, version, len(VERSION_BLOCK) - 1),
        build_arc_record("dns:shop.example", b"shop.example. 300 IN A 192.0.2.1", version),
        *(build_arc_record(url, build_response(body), version) for url, body in PAGES.items()),
    ]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_arc_yields_pages_with_dates(read_file, version, compress):
    result = read_file(b"".join(map(compress, build_arc_records(version))))
    assert (result.bodies, result.reasons) == (PAGES, {})
    assert result.captures[0].captured_at == datetime(2001, 2, 3, 4, 5, 6, tzinfo=UTC)


def test_response_without_http_headers_uses_record_type(read_file):
    content = build_arc_records()[0] + build_arc_record(URL, build_html())
    assert read_file(content).bodies == {URL: build_html()}


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("length", [50, 150, 10**9])
def test_record_with_wrong_length_is_counted_and_others_are_kept(read_file, compress, length):
    records = build_arc_records()
    records.insert(3, build_arc_record(URL, build_response(build_html()), length=length))
    result = read_file(b"".join(map(compress, records)))
    assert (result.bodies, result.reasons) == (PAGES, {"damaged record": 1})


@given(st.integers(1, 600))
def test_truncated_file_yields_only_complete_pages(read_file, removed_count):
    result = read_file(b"".join(build_arc_records())[:-removed_count])
    assert len(result.bodies) >= 2
    assert result.bodies.items() <= PAGES.items()
