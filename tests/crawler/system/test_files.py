import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.errors import PagekinError
from clustering.runtime.urls import get_site_directory_name, get_site_name
from crawler.system.files import check_output_path, open_atomic


def test_failed_write_keeps_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(RuntimeError), open_atomic(path) as stream:
        stream.write("new")
        raise RuntimeError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@given(st.text())
def test_site_directory_stays_inside_output_directory(tmp_path_factory, host):
    output_directory = tmp_path_factory.getbasetemp()
    assert (
        output_directory / get_site_directory_name(get_site_name(f"http://{host}/"))
    ).resolve().parent == output_directory


JSON_LINES = '{"url":"https://a.example/","fields":{}}\n'
PROGRAM = '"""A spider that pagekin generated."""\n'


def write_text(path, text):
    with open_atomic(path) as stream:
        stream.write(text)


@pytest.mark.parametrize(
    ("name", "old_text", "new_text"),
    [
        ("items.jsonl", JSON_LINES, JSON_LINES * 2),
        ("items.jsonl", JSON_LINES, ""),
        ("items.jsonl", "", JSON_LINES),
        ("spider.py", PROGRAM + "a = 1", PROGRAM + "a = 2"),
        ("product.csv", "\ufeffurl,name", "\ufeffurl,price"),
        ("page.md", "# Old", "New"),
    ],
)
def test_earlier_output_is_replaced(tmp_path, name, old_text, new_text):
    write_text(tmp_path / name, old_text)
    write_text(tmp_path / name, new_text)
    assert (tmp_path / name).read_text("utf-8") == new_text


@pytest.mark.parametrize(
    ("name", "old_text", "new_text"),
    [
        ("notes.txt", "My notes", JSON_LINES),
        ("notes.txt", "My notes", ""),
        ("candidates.json", '{\n  "format_version": 1}', JSON_LINES),
        ("spider.py", "import scrapy", PROGRAM),
        ("script.py", "import scrapy", "Cleaned text"),
        ("pages.csv", "url,label", "\ufeffurl,cluster"),
        ("index.html", "<!doctype html><title>Shop</title>", "<!doctype html><title>pagekin"),
        ("page", "<!doctype html><title>Shop</title>", "Cleaned text"),
    ],
)
def test_file_of_another_kind_is_kept(tmp_path, name, old_text, new_text):
    write_text(tmp_path / name, old_text)
    with pytest.raises(PagekinError, match="not an earlier output"):
        write_text(tmp_path / name, new_text)
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [old_text]


@pytest.mark.parametrize(
    "content",
    [b"WARC/1.1\r\n", gzip.compress(b"a", mtime=0), b'{"log": {}}', b"SQLite format 3\0"],
    ids=["warc", "gzip", "har", "sqlite"],
)
def test_archive_or_store_is_rejected_before_the_work(tmp_path, content):
    (tmp_path / "output").write_bytes(content)
    with pytest.raises(PagekinError, match="give --out another name"):
        check_output_path(tmp_path / "output", is_directory=False)


def test_replacement_keeps_symbolic_link_and_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_text(link, JSON_LINES)
    assert (target.read_text(), target.stat().st_mode & 0o777) == (JSON_LINES, 0o600)
