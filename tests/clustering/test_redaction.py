import html
import json
from base64 import b64encode
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.redaction import Redactor, find_echoed_secrets, find_url_secrets
from clustering.wrappers.model import Field

TOKEN = "9b1f6c3e7a2d5084c6e1b3d7"


@pytest.mark.parametrize(
    ("header", "expected_secrets"),
    [
        (("Cookie", f"theme=standard; visitor={TOKEN}; sid=unechoed-1"), (TOKEN,)),
        (("Set-Cookie", f"id={TOKEN}; Path=standard"), (TOKEN,)),
        (("Authorization", f"Bearer {TOKEN}"), (TOKEN,)),
        (("Authorization", f"Basic {b64encode(b'ann:open&sesame').decode()}"), ("open&sesame",)),
        (("X-Api-Key", "open&sesame"), ("open&sesame",)),
        (("If-None-Match", TOKEN), ()),
    ],
)
def test_only_echoed_credentials_are_reported(header, expected_secrets):
    body = f"<p class=standard>{TOKEN} open&amp;sesame</p>".encode()
    assert find_echoed_secrets([header], "https://a.example/", body) == expected_secrets


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("/a?id=1&amp;accessToken=abc#x", "/a?id=1&amp;accessToken=REDACTED#x"),
        (f"/a;jsessionid=AB12?key={TOKEN}", "/a;jsessionid=REDACTED?key=REDACTED"),
        ("/login?next=%2Fa%3Fapi_key%3Dabc", "/login?next=REDACTED"),
        ("https://ann:pw@a.example/", "https://a.example/"),
        ("is eyJhbGciOiJI.eyJzdWIiOi.c2ln.", "is REDACTED"),
        ("/a?key=price&author=Ann&sid=12 http://a.example:80 x@y", None),
    ],
)
def test_secrets_are_recognized_by_context(text, expected_text):
    assert Redactor().redact_text(text) == (expected_text or text)


@given(st.text("abcXYZ019+/=&<\"' é", min_size=8, max_size=30).map("q7{}7q".format))
def test_known_secret_is_redacted_in_every_encoding(secret):
    redactor = Redactor([secret, "another-secret"])
    for form in (secret, html.escape(secret), quote(secret), json.dumps(secret)[1:-1]):
        assert redactor.redact_text(f"({form})") == "(REDACTED)"


def test_truncated_secret_is_redacted():
    text = f"{TOKEN[:8]}… {TOKEN[:20]} {TOKEN[:7]}"
    assert Redactor([TOKEN]).redact_text(text) == f"REDACTED… REDACTED {TOKEN[:7]}"


def test_key_from_a_url_is_redacted_in_nested_data():
    redactor = Redactor(find_url_secrets([f"/a?api_key={TOKEN}"]))
    data = {"fields": [Field("key", "//b", examples=(f"Key: {TOKEN}",))], "count": 1}
    expected_field = Field("key", "//b", examples=("Key: REDACTED",))
    assert redactor.redact_data(data) == {"fields": [expected_field], "count": 1}
