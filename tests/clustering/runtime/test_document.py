import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.wrappers.sample.steps import build_class_test, quote_literal

CLASS_NAMES = st.sampled_from(["a", "b", "a b", "ab", " a", "b\ta"])
ELEMENTS = st.recursive(
    CLASS_NAMES,
    lambda children: st.builds(
        lambda tag, name, parts: f'<{tag} class="{name}">{"".join(parts)}</{tag}>',
        st.sampled_from(["div", "span"]),
        CLASS_NAMES,
        st.lists(children, max_size=3),
    ),
)
PREDICATES = [
    "",
    '[@class="a"]',
    '[contains(@class, "a")]',
    f"[{build_class_test('a')}]",
    '[normalize-space()="a"]',
]
PATH_SUFFIXES = [
    "",
    "[1]",
    "//span",
    "/span[2]",
    "/text()",
    "/following-sibling::span[1]",
    "[.//span][1]",
    "/@class",
]


def build_document(html, url=""):
    return Document(parse_page(Page.from_document(html)), url)


@given(st.lists(ELEMENTS, max_size=4))
def test_indexed_query_matches_lxml(elements):
    document = build_document("<body>" + "".join(elements))
    for xpath in (f"//div{p}{suffix}" for p in PREDICATES for suffix in PATH_SUFFIXES):
        assert document.select(xpath) == document.root.xpath(xpath), xpath


@given(st.text(st.characters(categories=["L", "P", "S", "Zs"])))
def test_quoted_literal_evaluates_to_its_text(text):
    assert build_document("<p>").select(quote_literal(text)) == [text]


def test_resolve_url_uses_base_element():
    document = build_document('<base href="/en/"><p>', "https://a.example/x/y")
    assert document.resolve_url("p") == "https://a.example/en/p"
    assert document.resolve_url("javascript:go()") is None


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<html lang=" en_US ">', "en-US"),
        ('<html xml:lang="pt-BR">', "pt-BR"),
        ('<html lang=""><meta http-equiv="Content-Language" content="de, en">', "de"),
        ('<meta property="og:locale" content="es_MX">', "es-MX"),
        ('<html lang="{{ locale }}">', ""),
    ],
)
def test_language_is_first_valid_declaration(html, expected):
    assert build_document(html).language == expected
