import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.runtime.urls import normalize_url
from crawler.store.keys import compute_page_key, hash_text


@pytest.mark.parametrize(
    ("url", "expected_key"),
    [
        ("https://a.example/", 5475319011861975841),
        ("http://www.a.example:8080/p%20q/é?b=2&a=x+y&utm_source=z", 6540921851637940142),
        ("https://a.example/p;v=1", 2699054257874956336),
    ],
)
def test_page_key_equals_the_value_in_existing_stores(url, expected_key):
    assert compute_page_key(normalize_url("", url)) == expected_key


def test_text_hash_equals_the_value_in_existing_stores():
    assert hash_text("text") == 2572961173787136776


@given(st.permutations(["a=1", "b=%7E", "c=x+y", "utm_source=z", "PHPSESSID=9"]), st.booleans())
def test_equivalent_urls_have_one_page_key(pairs, has_www):
    url = f"http://{'www.' * has_www}a.example/%70;jsessionid=A1?{'&'.join(pairs)}"
    assert compute_page_key(url) == compute_page_key("https://a.example/p?a=1&b=~&c=x%20y")
    assert compute_page_key(url) != compute_page_key("https://a.example/p?a=2&b=~&c=x%20y")


def test_escaped_slash_is_not_a_path_separator():
    paths = ("AC%2FDC", "AC%2fDC", "AC/DC")
    upper, lower, separator = (compute_page_key(f"https://a.example/{path}") for path in paths)
    assert upper == lower != separator
