import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.errors import PagekinError
from crawler.services.evaluation.labels import Label, read_labels
from crawler.services.evaluation.matching import LabelIndex

A, B = "https://shop.example/a?x=1,2", "https://shop.example/b"
CLEAN = f'url,template\n"{A}",thème\n{B},list\n'
OBJECTS = [{"url": A, "template": "thème"}, {"URL": B, "Template": "List", "note": [1]}]
LINES = "\n".join(map(json.dumps, OBJECTS))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(label.url, label.template) for label in read_labels(path)]

    return read


FILE_VARIANTS = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": f"sep=;\nurl;template\n{A};thème\n{B};list\n",
    "tabs and other columns": f"n\tTemplate\tURL\n1\tthème\t{A}\n2\tlist\t{B}",
    "title and empty rows": f"My labels, 2024\n,\n{CLEAN}\n,\n",
    "typed loosely": f' URL , Template \n"{A}", Thème.\n {B}\u200b ,ｌｉｓｔ \n',
    "two files joined": f'url,template\n"{A}",thème\n\ufeffurl,template\n{B},list\n',
    "unlabelled pages": f"{CLEAN}{B}/2,\n{B}/3\n",
    "json lines": f'{LINES}\n\n{{"url": "{B}/2", "template": null}}\n',
    "json array": json.dumps(OBJECTS, indent=2),
    "pasted json": f"```json\n// my labels\n{LINES}\n```\n",
}


@pytest.mark.parametrize("form", FILE_VARIANTS)
def test_a_file_as_people_save_it_gives_the_same_labels(read, form):
    assert read(FILE_VARIANTS[form]) == [(A, "thème"), (B, "list")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        (f"{B},list\n", "no header row names the columns url and template"),
        ("url,template\n", "no row has both"),
        ("url,template,template\n", "two columns named template"),
        (f"url,template\n{A},list\n", "line 2 has more cells than the header"),
        (f'url,template\n{B},"list\n{B}/2,list\n', "line 2 is not valid CSV"),
        (f"{CLEAN},list\n", "line 4 has a template but no url"),
        (f"{LINES}\n{{oops}}", "line 3 is not valid JSON"),
        (f"{LINES}\n7", "line 3 is not an object"),
        ('{"url": "a", "template": ["b"]}', "line 1 must have one url and one template"),
        ('{"url":' + "[" * 100_000, "line 1 is not valid JSON"),
        (b"PK\3\4\0", "save the labels as CSV"),
        (CLEAN.encode("utf-16-le"), "save the labels as UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(PagekinError, match=message):
        read(content)


@given(
    st.lists(st.tuples(*[st.text("ab,;|\"'é", min_size=1)] * 2), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_a_csv_writer_wrote_is_read_back(read, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("url", "template"), *rows])
    assert read(text.getvalue()) == rows


@pytest.mark.parametrize(
    "typed",
    ["http://WWW.Shop.example/чай", "shop.example/%d1%87%d0%b0%d0%b9/#top", "/чай/"],
)
def test_a_url_that_was_typed_differently_finds_its_page(typed):
    index = LabelIndex([Label(typed, "tea", 1)])
    assert index.match_templates([B, "https://shop.example/%D1%87%D0%B0%D0%B9/"]) == {1: "tea"}
    assert index.get_unused_labels() == []


def test_a_label_that_names_one_page_exactly_is_not_given_to_a_similar_one():
    index = LabelIndex([Label(B, "list", 1), Label(f"{B}/9", "list", 2)])
    assert index.match_templates([f"{B}/", B]) == {1: "list"}
    assert [label.line for label in index.get_unused_labels()] == [2]


def test_two_templates_for_one_page_are_refused():
    with pytest.raises(PagekinError, match="list on line 1, item on line 5"):
        LabelIndex([Label(B, "list", 1), Label(B, "item", 5)]).match_templates([B])
