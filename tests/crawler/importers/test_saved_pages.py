import gzip
import os
import shutil
from contextlib import suppress
from email.message import EmailMessage
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.parser import parse_page
from clustering.errors import PagekinError
from tests.crawler.importers.builders import (
    URL,
    ImportResult,
    build_html,
    build_response,
    build_zip,
    write_files,
)


def build_pages(*names):
    return {name: build_html(number) for number, name in enumerate(names)}


def read_urls(directory, files, base_url=None):
    return sorted(ImportResult(write_files(directory, files), base_url).bodies)


def test_directory_becomes_site_with_its_name(tmp_path):
    result = ImportResult(
        write_files(tmp_path / "My Shop", build_pages("index.html", "tea/a.html", "jdk.net/b.html"))
    )
    assert result.sites == {"my-shop"}
    assert sorted(result.bodies) == [
        "file://my-shop/index.html",
        "file://my-shop/jdk.net/b.html",
        "file://my-shop/tea/a.html",
    ]


@pytest.mark.parametrize("base", ["shop.example/docs", " https://shop.example/docs/index.html "])
def test_base_url_prefixes_paths(tmp_path, base):
    assert read_urls(
        tmp_path, build_pages("index.html", "a b.html", "list.php?page=2.html"), base
    ) == [
        "https://shop.example/docs/",
        "https://shop.example/docs/a%20b.html",
        "https://shop.example/docs/list.php?page=2",
    ]


@pytest.mark.parametrize(
    "base", ["ftp://shop.example", "https://", "a b", "http://x/?q", "http://[x"]
)
def test_invalid_base_url_is_rejected(tmp_path, base):
    with pytest.raises(PagekinError, match="--base-url"):
        read_urls(tmp_path, build_pages("a.html"), base)


@pytest.mark.parametrize("top", ["", "shop.example"])
def test_mirror_layout_gives_urls_from_parent_or_host_directory(tmp_path, top):
    write_files(
        tmp_path / "shop.example",
        build_pages("index.html", "tea/index.html?p=2", "list.php@p=3.html"),
    )
    assert read_urls(tmp_path / top, {}) == [
        "https://shop.example/",
        "https://shop.example/list.php?p=3",
        "https://shop.example/tea/?p=2",
    ]


def test_directory_named_local_is_a_site(tmp_path):
    assert read_urls(tmp_path / "local", build_pages("a.html")) == ["file://local/a.html"]


def test_httrack_mirror_uses_recorded_urls_and_skips_its_index(tmp_path):
    note = b"<!-- Mirrored from shop.example/list?p=2 by HTTrack Website Copier/3.x -->"
    files = {
        "hts-log.txt": b"log",
        "index.html": build_html(),
        "shop.example/list4f2a.html": note + build_html(),
    }
    assert read_urls(tmp_path, files) == ["http://shop.example/list?p=2"]


def test_browser_saved_page_keeps_url_and_skips_frames(tmp_path):
    note = b"<!DOCTYPE html>\n<!-- saved from url=(0024)%b -->\n" % URL.encode()
    result = ImportResult(
        write_files(tmp_path, {"Tea.html": note + build_html(), "Tea_files/ad.html": build_html()})
    )
    assert (list(result.bodies), result.reasons) == ([URL], {"a frame of a saved page": 1})


def test_mhtml_yields_root_page_and_url(read_file):
    message = EmailMessage()
    message.set_content("<p>чай</p>", "html", "koi8-r", headers=[f"Content-Location: {URL}"])
    message.add_related(b"\x89PNG", "image", "png")
    [capture] = read_file(message.as_bytes()).captures
    assert (capture.page.url, parse_page(capture.page).findtext(".//p")) == (URL, "чай")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1251", "koi8-r"]
)
@pytest.mark.parametrize("name", ["page.HTM", "no extension"])
def test_page_is_read_in_any_encoding_with_any_name(read_file, encoding, name):
    text = "Свежий зелёный чай из горных садов, собранный весной"
    page = "\ufeff" * (encoding == "utf-16-be") + build_html(text).decode()
    [capture] = read_file(page.encode(encoding), name).captures
    assert parse_page(capture.page).findtext(".//p") == text


@given(
    st.sets(
        st.lists(
            st.sampled_from(
                [
                    b"a",
                    b"%",
                    b"41",
                    b" ",
                    b"#",
                    b"?",
                    b"\xe9",
                    b"\xc3\xa9",
                    b"\n",
                    b"@x=",
                    b".html",
                    b"index",
                ]
            ),
            min_size=1,
            max_size=4,
        ).map(b"".join),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([None, "shop.example"]),
)
def test_any_file_name_gives_distinct_valid_url(tmp_path_factory, names, base_url):
    files = build_pages(*map(os.fsdecode, names))
    result = ImportResult(write_files(tmp_path_factory.mktemp("names"), files), base_url)
    assert sorted(result.bodies.values()) == sorted(files.values())
    assert all(url.isascii() and not set(url) & set(" #\n") for url in result.bodies)


def test_zip_equals_its_directory(tmp_path):
    files = build_pages("shop/a.html", "shop/чай/b.html") | {"__MACOSX/shop/._a.html": b"\0\5"}
    write_files(tmp_path, files | {"download.zip": build_zip(files)})
    assert ImportResult(tmp_path / "download.zip").bodies == ImportResult(tmp_path / "shop").bodies


@pytest.mark.parametrize("archive_format", ["tar", "gztar", "xztar"])
def test_tar_equals_its_directory(tmp_path, archive_format):
    write_files(
        tmp_path / "shop",
        build_pages("a.html", "tea/b.html") | {"c.html": build_html("x" * 200_000)},
    )
    archive_path = shutil.make_archive(str(tmp_path / "backup"), archive_format, tmp_path, "shop")
    assert ImportResult(tmp_path / archive_path).bodies == ImportResult(tmp_path / "shop").bodies


@given(st.integers(0, 10**6), st.binary(min_size=1, max_size=8))
def test_corrupted_zip_never_yields_corrupted_page(read_file, position, corruption):
    files = build_pages("a.html", "b.html", "чай.html")
    content = bytearray(build_zip(files))
    position = 4 + position % (len(content) - 4)
    content[position : position + len(corruption)] = corruption
    with suppress(PagekinError):
        assert set(read_file(content).bodies.values()) <= set(files.values())


def test_php_page_with_warning_is_read_and_script_is_not(tmp_path):
    files = {
        "list.php": b"Warning: x<br>" + build_html(),
        "app.js": b"write('" + build_html() + b"')",
    }
    assert read_urls(tmp_path, files, "shop.example") == ["https://shop.example/list.php"]


def test_non_pages_are_counted_and_gzipped_or_http_pages_are_read(tmp_path):
    files = {
        "a.html.gz": gzip.compress(build_html("a")),
        "b": build_response(build_html("b")),
        "gone": build_response(build_html(), 404),
        "empty.html": b"",
        "logo.png": b"\x89PNG\0",
        "README.md": b"<p align=center>",
        ".git/x.html": build_html(),
    }
    write_files(tmp_path, files)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling.html").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.html")
    result = ImportResult(tmp_path)
    assert sorted(result.bodies.values()) == [build_html("a"), build_html("b")]
    assert result.reasons == {"not HTML": 2, "empty": 1, "HTTP 404": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n", "expected a WARC"),
        (build_zip(build_pages("a.html"))[:-30], "damaged file"),
        (
            build_zip({"a.zip": build_zip({"b.zip": build_zip(build_pages("a.html"))})}),
            "too many zips",
        ),
    ],
    ids=["empty", "csv", "cut zip", "nested zips"],
)
def test_file_without_pages_is_rejected_with_cause(read_file, content, message):
    with pytest.raises(PagekinError, match=message):
        read_file(content)


def test_missing_path_is_rejected(tmp_path):
    with pytest.raises(PagekinError, match="does not exist"):
        ImportResult(tmp_path / "nothing")


@pytest.mark.parametrize(("start", "expected"), [(None, "first"), ("<second>", "second")])
def test_mhtml_root_is_start_part_or_first_part(read_file, start, expected):
    message = MIMEMultipart("related", **({"start": start} if start else {}))
    for name, subtype in (("first", "xhtml+xml"), ("second", "xhtml+xml")):
        part = MIMEApplication(build_html(name), subtype)
        part["Content-ID"], part["Content-Location"] = f"<{name}>", f"{URL}/{name}"
        message.attach(part)
    message.attach(MIMEText("<p>frame</p>", "html"))
    assert read_file(message.as_bytes()).bodies == {f"{URL}/{expected}": build_html(expected)}


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_zip_name_without_utf8_flag_is_decoded(read_file, encoding):
    name = "café.html".encode(encoding)
    placeholder = "x" * len(name)
    content = build_zip({placeholder: build_html()}).replace(placeholder.encode(), name)
    assert list(read_file(content).bodies) == ["file://pages/caf%C3%A9.html"]
