from urllib.parse import urljoin

from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.dom.media import resolve_safe_url

PIECES = st.lists(st.sampled_from(["a", "b.html", "/", ".", "..", "#", "?q", "%20", "я"]))


@settings(max_examples=300)
@given(
    PIECES.map("".join),
    PIECES.map("".join).filter(lambda text: text.strip("#") and text[-1] != "#"),
)
def test_resolve_safe_url_agrees_with_urljoin(path, reference):
    base = f"https://a.example/{path}"
    assert resolve_safe_url(base, reference) == urljoin(base, reference)
