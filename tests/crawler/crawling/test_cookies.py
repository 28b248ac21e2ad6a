import pytest

from clustering.errors import PagekinError
from crawler.crawling.cookies import read_cookies


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "# Netscape HTTP Cookie File\r\n#HttpOnly_.a.example\tTRUE\t/\tTRUE\t0\tid\tx=1\r\n"
        "a.example\tFALSE\t/\tFALSE\t1\told\tgone\r\n",
        "My cookies\n.a.example  true  /  false  99999999999  id  x=1\n",
        '[{"name": "id", "value": "x=1", "domain": ".a.example", "expirationDate": 9e10}]',
        '{"cookies": [{"name": "id", "value": "x=1", "expires": -1}]}',
        "Cookie: id=x=1;",
    ],
)
def test_read_cookies_reads_each_format(tmp_path, text, encoding):
    (tmp_path / "jar").write_bytes(text.encode(encoding))
    assert [(c.name, c.value) for c in read_cookies(tmp_path / "jar")] == [("id", "x=1")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.example\tTRUE\tsecret", "line 1"),
        ('[{"name": "secret"', "not valid JSON"),
        ('["secret"]', "not a list of cookies"),
        ("a.example\tFALSE\t/\tFALSE\t1\tid\tsecret", "expired"),
        ("", "contains no cookie"),
    ],
)
def test_invalid_file_error_names_the_cause_without_its_content(tmp_path, text, cause):
    (tmp_path / "jar").write_text(text)
    with pytest.raises(PagekinError, match=cause) as raised:
        read_cookies(tmp_path / "jar")
    assert "secret" not in str(raised.value)
