import bz2
import gzip
import lzma
import zlib
from datetime import UTC, datetime
from random import Random

import brotli
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.importers import read_captures
from crawler.ingest.responses import XhrCapture
from tests.crawler.importers.builders import (
    URL,
    ImportResult,
    build_html,
    build_record,
    build_response,
    build_zip,
    write_files,
)

PAGES = {f"{URL}/{n}": build_html(Random(n).randbytes(300).hex()) for n in range(12)}
RECORDS = [build_record(url, build_response(body)) for url, body in PAGES.items()]
COMPRESSORS = {
    "plain": b"".join,
    "gzip by record": lambda records: b"".join(gzip.compress(r, mtime=0) for r in records),
    "gzip whole": lambda records: gzip.compress(b"".join(records), mtime=0),
    "xz": lambda records: lzma.compress(b"".join(records), preset=0),
    "bzip2": lambda records: bz2.compress(b"".join(records)),
    "zstd by record": lambda records: b"".join(map(zstandard.compress, records)),
    "zip": lambda records: build_zip({"a.warc": b"".join(records)}),
}


def encode_chunked(body):
    return b"5;note\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_every_compression_gives_same_pages(read_file, compression):
    result = read_file(COMPRESSORS[compression](RECORDS))
    assert (result.bodies, result.reasons) == (PAGES, {})


def test_capture_has_date_record_id_and_validators(read_file):
    block = build_response(build_html(), ETag='"v1"', Content_Type="text/html; charset=koi8-r")
    [capture] = read_file(build_record(URL, block, Record_ID="<urn:uuid:7>")).captures
    assert capture.captured_at == datetime(2024, 5, 1, 10, tzinfo=UTC)
    assert (capture.record_id, capture.etag) == ("<urn:uuid:7>", '"v1"')
    assert capture.page.content_type == "text/html; charset=koi8-r"


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("<https://shop.example/a>", "https://shop.example/a"),
        ("HTTP://WWW.Shop.example:80/a%2fb c?z=1&a=чай#top",) * 2,
        ("https://shop.example/caf\udce9", "https://shop.example/caf%E9"),
    ],
)
def test_target_uri_is_preserved(read_file, written, kept):
    assert list(read_file(build_record(written, build_response(build_html()))).bodies) == [kept]


@pytest.mark.parametrize(
    ("stored", "headers"),
    [
        (encode_chunked(build_html()), {"Transfer_Encoding": "chunked"}),
        (
            encode_chunked(gzip.compress(build_html())),
            {"transfer_encoding": "Chunked", "content_encoding": "gzip"},
        ),
        (zlib.compress(build_html()), {"Content_Encoding": "deflate"}),
        (zlib.compress(build_html(), wbits=-15), {"Content_Encoding": "deflate"}),
        (brotli.compress(build_html()), {"Content_Encoding": "br"}),
        (zstandard.compress(build_html()), {"Content_Encoding": "zstd"}),
        (brotli.compress(gzip.compress(build_html())), {"Content_Encoding": "gzip, br"}),
        (build_html(), {"Transfer_Encoding": "chunked", "Content_Encoding": "gzip"}),
        (build_html(), {"Content_Encoding": "br", "Content_Length": 12}),
        (build_html(), {"Content_Encoding": "UTF-8"}),
        (build_html(), {"Content_Type": None}),
    ],
    ids=lambda value: ",".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_body_is_decoded_despite_wrong_headers(read_file, stored, headers):
    assert read_file(build_record(URL, build_response(stored, **headers))).bodies == {
        URL: build_html()
    }


@pytest.mark.parametrize(
    ("block", "headers", "reason"),
    [
        (build_response(build_html(), 404), {}, "HTTP 404"),
        (build_response(b"", 301), {}, "redirect"),
        (build_response(b"\x89PNG", Content_Type="image/png"), {}, "not HTML"),
        (build_response(b"%PDF", Content_Type=None), {}, "not HTML"),
        (build_response(b""), {}, "empty"),
        (build_response(build_html()), {"Truncated": "length"}, "cut short"),
        (build_response(build_html()[:30], Content_Length=900), {}, "cut short"),
        (
            build_response(build_html()[:30], Content_Length=900, Content_Encoding="identity"),
            {},
            "cut short",
        ),
        (
            build_response(encode_chunked(build_html())[:30], Transfer_Encoding="chunked"),
            {},
            "cut short",
        ),
        (
            build_response(gzip.compress(build_html())[:30], Content_Encoding="gzip"),
            {},
            "cut short",
        ),
        (build_response(b"\x1f\x8b\0\0junk", Content_Encoding="gzip"), {}, "damaged gzip data"),
        (b"no answer at all", {}, "damaged record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_record_without_page_is_skipped_with_reason(read_file, block, headers, reason):
    result = read_file(build_record(URL, block, **headers) + RECORDS[0])
    assert (len(result.bodies), result.reasons) == (1, {reason: 1})


def test_post_response_is_skipped_before_or_after_its_request(read_file):
    def build_linked_response(name, **link):
        return build_record(
            f"{URL}/{name}", build_response(build_html()), Record_ID=f"<{name}>", **link
        )

    def build_post_request(name, **ids):
        return build_record(f"{URL}/{name}", b"POST /tea HTTP/1.1\r\n\r\n", "request", **ids)

    records = [
        build_linked_response("kept"),
        build_post_request("wget", Record_ID="<request>"),
        build_linked_response("wget", Concurrent_To="<request>"),
        build_linked_response("heritrix"),
        build_post_request("heritrix", Concurrent_To="<heritrix>"),
        build_linked_response("also kept"),
    ]
    result = read_file(b"".join(records))
    assert list(result.bodies) == [f"{URL}/kept", f"{URL}/also kept"]
    assert result.reasons == {"not the answer to a GET request": 2}


def test_go_field_names_and_double_gzip_are_read(read_file):
    records = [each.replace(b"WARC-", b"Warc-") for each in RECORDS]
    assert (
        read_file(gzip.compress(COMPRESSORS["gzip by record"](records)), "a.warc.gz").bodies
        == PAGES
    )


@pytest.mark.parametrize("compression", ["plain", "gzip by record"])
@pytest.mark.parametrize("kept", [9, 40, 300, -30])
def test_truncated_last_record_is_counted(read_file, compression, kept):
    result = read_file(
        COMPRESSORS[compression](RECORDS[:2]) + COMPRESSORS[compression](RECORDS[2:3])[:kept]
    )
    assert (len(result.bodies), result.reasons) == (2, {"damaged record": 1})


@pytest.mark.parametrize("url", ["http://[bad/a", "https://shop.example:99999/", "http:///a"])
def test_url_without_valid_host_is_skipped(read_file, url):
    assert read_file(build_record(url, build_response(build_html()))).reasons == {"invalid URL": 1}


def test_interim_response_is_ignored(read_file):
    block = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + build_response(build_html())
    assert read_file(build_record(URL, block)).bodies == {URL: build_html()}


def test_metadata_records_are_ignored(read_file):
    records = [
        build_record("", b"software: Heritrix", "warcinfo"),
        build_record("dns:shop.example", b"20240501100000\nshop.example. 300 IN A 192.0.2.1"),
        build_record(URL, b"GET /tea HTTP/1.1\r\n\r\n", "request"),
        build_record(URL, b"outlink: /", "metadata"),
        build_record(f"urn:pageinfo:{URL}", b"{}", "resource"),
        build_record(URL, build_html(), "resource"),
    ]
    result = read_file(b"".join(records))
    assert (result.bodies, result.reasons) == ({URL: build_html()}, {})


@pytest.mark.parametrize(
    "pointer",
    [
        {"Payload_Digest": "sha1:ABC"},
        {"Refers_To": "<urn:uuid:9>"},
        {"Refers_To_Target_URI": URL, "Refers_To_Date": "2024-05-01T10:00:00Z"},
        {"Payload_Digest": "sha256:00ff", "Refers_To": "<urn:uuid:9>"},
    ],
    ids=" ".join,
)
def test_revisit_resolves_to_original_in_later_file(tmp_path, pointer):
    revisit = build_record(
        f"{URL}/again", build_response(b""), "revisit", Date="2025-01-01T00:00:00Z", **pointer
    )
    original = build_record(
        URL, build_response(build_html()), Payload_Digest="sha1:ABC", Record_ID="<urn:uuid:9>"
    )
    result = ImportResult(
        write_files(tmp_path, {"1.warc": revisit, "2.warc.gz": gzip.compress(original)})
    )
    assert (result.bodies, result.reasons) == (
        {URL: build_html(), f"{URL}/again": build_html()},
        {},
    )
    assert result.captures[-1].captured_at.year == 2025


def test_not_modified_revisit_of_error_is_skipped(read_file):
    revisit = build_record(URL, build_response(b"", 304), "revisit", Refers_To="<urn:uuid:1>")
    assert read_file(build_record(URL, build_response(build_html(), 404)) + revisit).reasons == {
        "HTTP 404": 2
    }


def test_unresolved_revisit_is_counted(read_file):
    result = read_file(
        RECORDS[0] + build_record(URL, build_response(b""), "revisit", Payload_Digest="sha1:X")
    )
    assert result.reasons == {"revisit of a record that is in no file of this import": 1}


def test_wacz_yields_only_pages_of_its_warc_files(read_file):
    files = {
        "datapackage.json": b"{}",
        "pages/pages.jsonl": b"{}",
        "indexes/index.cdx.gz": gzip.compress(b"example,shop)/"),
        "archive/a.warc.gz": COMPRESSORS["gzip by record"](RECORDS[:5]),
        "archive/b.warc.gz": COMPRESSORS["gzip by record"](RECORDS[5:]),
    }
    for content in (build_zip(files), build_zip({"crawls/shop.wacz": build_zip(files)})):
        result = read_file(content)
        assert (result.bodies, result.reasons) == (PAGES, {})


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("index", [0, 5, 11])
@pytest.mark.parametrize(
    "damaged",
    [
        b"junk that is no record\r\n",
        build_record(URL, build_response(build_html()), length=60),
        build_record(URL, build_response(build_html()), length=900),
        build_record(URL, build_response(build_html()), length=10**9),
        build_record(URL, build_response(build_html()), length="many"),
        build_record(URL, build_response(build_html()))[:-40],
        build_record(URL, build_response(build_html())).replace(b"WARC-Type", b"WARC-T?pe"),
    ],
    ids=["junk", "short", "long", "past the end", "no length", "cut", "no type"],
)
def test_damaged_record_is_counted_and_others_are_kept(read_file, compression, index, damaged):
    result = read_file(
        COMPRESSORS[compression]([*RECORDS[:index], damaged, *RECORDS[index:]]), "a.warc"
    )
    assert result.bodies == PAGES
    assert result.reasons == {"damaged record": 1}


@given(st.sampled_from(list(COMPRESSORS)[:3]), st.floats(0.2, 1))
def test_truncated_file_yields_only_complete_pages(read_file, compression, fraction):
    content = COMPRESSORS[compression](RECORDS)
    result = read_file(content[: int(len(content) * fraction)], "a.warc")
    assert result.bodies.items() <= PAGES.items()
    assert len(result.bodies) >= int(fraction * len(PAGES)) - 1


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.binary(min_size=1, max_size=30))
def test_corrupted_gzip_never_yields_corrupted_page(read_file, position, corruption):
    content = bytearray(COMPRESSORS["gzip by record"](RECORDS))
    position %= len(content)
    content[position : position + len(corruption)] = corruption
    result = read_file(content, "a.warc.gz")
    assert result.bodies.items() <= PAGES.items()
    assert len(result.bodies) >= len(PAGES) - 2
    assert result.reasons or result.bodies == PAGES


def test_progress_increases_to_total_size(tmp_path):
    calls = []
    write_files(tmp_path, {"a.warc": b"".join(RECORDS * 10)})
    list(read_captures(tmp_path, on_progress=lambda *call: calls.append(call)))
    assert calls == sorted(calls)
    assert calls[0][0] < calls[-1][0] == calls[-1][1] == (tmp_path / "a.warc").stat().st_size


@pytest.mark.parametrize("request_file", ["0.warc", "1.warc", "2.warc"])
def test_post_response_is_skipped_wherever_its_request_is(tmp_path, request_file):
    request = build_record(URL, b"POST /tea HTTP/1.1\r\n\r\n", "request", Concurrent_To="<form>")
    response = build_record(URL, build_response(build_html()), Record_ID="<form>")
    files = {"1.warc": response + b"".join(RECORDS)}
    files[request_file] = files.get(request_file, b"") + request
    result = ImportResult(write_files(tmp_path, files))
    assert (result.bodies, result.reasons) == (PAGES, {"not the answer to a GET request": 1})


def test_request_headers_mark_xhr_and_echoed_cookie(read_file):
    headers = b"X-Requested-With: XMLHttpRequest\r\nCookie: sid=a1b2c3d4e5\r\n"
    request = build_record(URL, b"GET /tea HTTP/1.1\r\n%b\r\n" % headers, "request")
    response = build_record(URL, build_response(build_html("a1b2c3d4e5")))
    [capture] = read_file(request + response).captures
    assert (type(capture), capture.echoed_secrets) == (XhrCapture, ("a1b2c3d4e5",))


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("2016", "2016-01-01T00:00:00"),
        ("2016-03", "2016-03-01T00:00:00"),
        ("2016-03-04", "2016-03-04T00:00:00"),
        ("2016-03-04T05:06Z", "2016-03-04T05:06:00"),
        ("2016-03-04T05:06:07.25Z", "2016-03-04T05:06:07.250000"),
        ("2016-03-04T05:06:07.123456789+01:00", "2016-03-04T04:06:07.123456"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59"),
        ("20160304050607", "2016-03-04T05:06:07"),
        ("Fri, 04 Mar 2016 05:06:07 GMT", "2016-03-04T05:06:07"),
    ],
)
def test_warc_date_is_parsed_at_any_precision(read_file, date, expected):
    [capture] = read_file(build_record(URL, build_response(build_html()), Date=date)).captures
    assert capture.captured_at.isoformat() == f"{expected}+00:00"
