import pytest

from clustering.errors import PagekinError
from crawler.crawling.start_urls import read_url_list

FIRST_URL, SECOND_URL = "https://a.example/one", "https://b.example/two"


@pytest.fixture
def read_urls(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "urls").write_bytes(text.encode(encoding))
        return read_url_list(tmp_path / "urls")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "https://a.example/x,y;z\nb.example",
        "# Cafés\r\n\r\n  https://a.example/x,y;z  # the first\r\n<b.example>\r\n",
        'Our sites,\n,\nname,url\nA,"https://a.example/x,y;z"\nB,b.example\nC,\n',
        'Shop;Website\nold.example;"https://a.example/x,y;z"\nB;b.example\n',
        "https://a.example/x,y;z\t12\nb.example\t7\n",
    ],
)
def test_delimiters_in_a_url_survive_any_format_and_encoding(read_urls, text, encoding):
    assert read_urls(text, encoding) == ["https://a.example/x,y;z", "b.example"]


@pytest.mark.parametrize(
    "template",
    [
        "{0},{1}",
        "{0}, {1},\n",
        "{0} {1}\n",
        "{0};{1}",
        "{0}\t{1}\n",
        "{0} Green tea\n{1} - Coffee, ground\n",
        "{0} (see shop.example)\n{1}\n",
        "{0},Tea\n{1},Coffee\n",
        "{0},tea\n{1},coffee\n",
        "{0}, our tea\n{1}\n",
        "Tea: {0}\n- [Coffee]({1})\n",
        "1. {0}\n2. {1}\n",
        "name,url\n#1 Tea,{0}\n# Old,https://c.example/\n#2,{1}\n",
        "#,url\n1,{0}\n2,{1}\n",
        "#1 Tea,{0}\nCoffee,{1}\n",
        "# It's \"new, https://c.example/\n#https://d.example/\n{0}\n{1}\n",
        "# See also, https://c.example/\nname,url\nA,{0}\nB,{1}\n",
        'street,url,notes\n"1 Lane\r\nYork, UK",{0},"Was:\nx, https://c.example/"\nRoad,{1},\n',
        'url\n"{0}\n{1}"\n',
        'name,url\nA,"{0}\n{1}"\n',
        "url,image\n{0},https://c.example/1.png\n{1},https://c.example/2.png\n",
    ],
)
def test_urls_are_separated_from_labels_comments_and_other_columns(read_urls, template):
    assert read_urls(template.format(FIRST_URL, SECOND_URL)) == [FIRST_URL, SECOND_URL]


def test_spaces_in_a_file_name_are_kept(read_urls):
    assert read_urls("https://a.example/Price list.html") == ["https://a.example/Price list.html"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.example\nhtp:/b\n", "line 2: 'htp:/b' is not a URL"),
        ('name,url\n"A\nB",a.example\nC,ftp://u:password@b\n', "line 4: 'b' is not a URL"),
        ('url,name\na.example,"A\nb.example,B\n', "line 2: a quote is not closed"),
        ("\n# none\n", "holds no URL"),
    ],
)
def test_invalid_list_reports_the_line_and_cause(read_urls, text, message):
    with pytest.raises(PagekinError, match=message):
        read_urls(text)
