import base64
import json
from datetime import UTC, datetime

import pytest

from clustering.dom.parser import parse_page
from crawler.ingest.responses import XhrCapture
from tests.crawler.importers.builders import URL, build_html, build_zip


def build_entry(url=URL, status=200, method="GET", content_type="text/html", **content):
    return {
        "startedDateTime": "2024-05-01T12:00:00.000+02:00",
        "request": {"method": method, "url": url},
        "response": {
            "status": status,
            "headers": [{"name": "Content-Encoding", "value": "br"}],
            "content": {"mimeType": content_type, **content},
        },
    }


def build_har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, ensure_ascii=False, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_and_base64_bodies_keep_their_characters(read_file, encoding):
    page = '<meta charset="windows-1251"><p>чай</p>'
    coded = base64.b64encode(page.encode("cp1251")).decode()
    content = build_har(
        build_entry(text=page), build_entry(f"{URL}/2", text=coded, encoding="base64")
    )
    captures = read_file(content.encode(encoding)).captures
    assert [parse_page(capture.page).findtext(".//p") for capture in captures] == ["чай", "чай"]
    assert captures[0].captured_at == datetime(2024, 5, 1, 10, tzinfo=UTC)


def test_size_mismatch_does_not_skip_page(read_file):
    # In UTF-16 or with CRLF, the served page was larger than its text is now.
    assert read_file(build_har(build_entry(text="<p>tea</p>", size=20)).encode()).bodies == {
        URL: b"<p>tea</p>"
    }


def test_entry_without_page_is_skipped_with_reason(read_file):
    text = build_html().decode()
    content = build_har(
        build_entry(status=304, text=text),
        build_entry(method="POST", text=text),
        build_entry(status=0),
        build_entry(),
        build_entry(content_type="text/css", text="p {}"),
        build_entry(text=text[:20], size=2**21),
        build_entry("data:text/html,x", text=text),
        {"startedDateTime": "", "request": 1},
    )
    result = read_file(content.encode())
    assert result.bodies == {URL: build_html()}
    assert result.reasons == {
        "not the answer to a GET request": 1,
        "no answer": 1,
        "saved without its content": 1,
        "not HTML": 1,
        "cut short": 1,
        "damaged record": 1,
    }


def test_invalid_json_entry_does_not_lose_others(read_file):
    content = build_har(*(build_entry(f"{URL}/{n}", text=f"<p>page {n}</p>") for n in range(4)))
    result = read_file(content.replace("page 1", '"}').partition("page 3")[0].encode())
    assert list(result.bodies) == [f"{URL}/0", f"{URL}/2"]
    assert result.reasons == {"damaged record": 2}


def test_playwright_zip_yields_attached_bodies(read_file):
    result = read_file(
        build_zip({"har.har": build_har(build_entry(_file="ab12.html")), "ab12.html": build_html()})
    )
    assert (result.bodies, result.reasons) == ({URL: build_html()}, {})


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_attached_body_is_decoded_whether_or_not_it_was_transcoded(read_file, encoding):
    entry = build_entry(content_type="text/html; charset=windows-1251", _file="a.html")
    files = {"har.har": build_har(entry), "a.html": "<p>чай</p>".encode(encoding)}
    [capture] = read_file(build_zip(files)).captures
    assert parse_page(capture.page).findtext(".//p") == "чай"


@pytest.mark.parametrize(
    ("resource_type", "header", "is_xhr"),
    [
        ("xhr", "Accept: */*", True),
        ("fetch", "Accept: */*", True),
        (None, "X-Requested-With: XMLHttpRequest", True),
        (None, "Sec-Fetch-Dest: empty", True),
        (None, "HX-Request: true", True),
        ("document", "Sec-Fetch-Dest: document", False),
        (None, "X-Requested-With: com.example.app", False),
    ],
)
def test_script_request_is_recognized(read_file, resource_type, header, is_xhr):
    entry = build_entry(text="<p>tea</p>") | {"_resourceType": resource_type}
    entry["request"]["headers"] = [dict(zip(("name", "value"), header.split(": "), strict=True))]
    [capture] = read_file(build_har(entry).encode()).captures
    assert isinstance(capture, XhrCapture) == is_xhr
