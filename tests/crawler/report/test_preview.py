import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from clustering.cleaning import Cleaner
from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.wrappers import Field, RecordGroup, Wrapper
from crawler.report.preview import FULL_LIMITS, SUMMARY_LIMITS, build_preview, list_elements

WRAPPER = Wrapper(
    fields=(Field("price", "//i"),),
    records=(RecordGroup("rows", "//tr", columns=(Field("cell", "td"),)),),
)


def build_paragraphs(paragraphs):
    sentences = "Sentence {0} of the article, which goes on for a while. " * 9
    return "".join(f"<p>{sentences.format(n)}</p>" for n in range(paragraphs))


def render_preview(markup, limits=SUMMARY_LIMITS):
    rendered = build_preview(Page.from_document(markup), WRAPPER, Cleaner(), limits)
    return html.fragment_fromstring(rendered.html, create_parent=True)


def test_a_field_at_the_end_of_a_long_page_shows_with_its_label():
    rendered = render_preview(f"<main>{build_paragraphs(300)}<p><b>Price:</b> <i>£5</i></p></main>")
    assert rendered.xpath("//b/text() | //*[@data-label='price']/text()") == ["Price:", "£5"]
    assert len(rendered.text_content()) < 2 * SUMMARY_LIMITS.page


def test_a_long_table_shows_its_first_rows_and_counts_the_rest():
    rows = "".join(f"<tr><td>Row {n} of the table</td></tr>" for n in range(5000))
    rendered = render_preview(f"<table>{rows}</table>")
    assert len(rendered.xpath("//tr[@data-record='rows']")) == SUMMARY_LIMITS.repeats
    assert rendered.xpath("string(//*[@data-gap])") == f"+{5000 - SUMMARY_LIMITS.repeats:,} more"
    assert len(rendered.xpath("//*[@data-label='cell']")) == 1


def test_a_preview_has_the_values_of_its_own_page():
    page = Page.from_document("<i>£5</i><table><tr><td>first<tr><td>second</table>")
    values = build_preview(page, WRAPPER, Cleaner(), SUMMARY_LIMITS).values
    assert values == {"price": "£5", "rows.cell": "first"}


def test_noise_shrinks_to_its_first_words():
    menu = "".join(f"<a href='/{n}'>Section {n}</a> " for n in range(500))
    [strip] = render_preview(f"<nav>{menu}</nav><main>{build_paragraphs(3)}</main>").xpath(
        "//*[@data-noise]"
    )
    assert strip.get("data-noise") == "navigation"
    assert strip.text_content().startswith("Section 0")
    assert len(strip.text_content()) < 2 * SUMMARY_LIMITS.noise


@pytest.mark.parametrize(
    "markup",
    [
        "<div>" * 2000 + "<i>£5</i>",
        "<p>" + " " * 500_000 + "word" + " " * 500_000 + "<i>£5</i>",
        "<p>" + "<span></span>" * 20_000 + "<img alt='" + "a" * 200_000 + "'><i>£5</i>",
        "<p>" + "<!-- -->some words " * 20_000 + "<i>£5</i>",
        "<p>" + "<img alt='" + "a" * 200_000 + "'><b lang='" + "a" * 200_000 + "'><i>£5</i>",
    ],
    ids=["deep", "spaces", "empty elements", "comments", "attributes"],
)
def test_an_extreme_page_has_a_small_preview(markup):
    rendered = build_preview(Page.from_document(markup), WRAPPER, Cleaner(), SUMMARY_LIMITS).html
    assert "£5" in rendered
    assert len(rendered) < 40_000


TAGS = (
    "<div>|</div>|<table>|<tr>|<td>|<ul>|<li>|<i>|</i>|<nav>|<a href=/x>|<img src=//x>|<br>|<pre>|"
    "<script>run()</script>|<p onclick=run()>|<!--c-->|</body>|</html>|<source>|\x01|\uffff"
)
TOKENS = st.sampled_from(TAGS.split("|"))
MARKUP = st.lists(TOKENS | st.text(max_size=80), max_size=60).map("".join)


@given(MARKUP)
def test_a_preview_has_no_address_or_script_and_its_numbers_lead_back(markup):
    elements = list_elements(parse_page(Page.from_document(markup)))
    for element in render_preview(markup, FULL_LIMITS).iterdescendants():
        assert element.tag not in ("script", "img")
        assert not {"href", "src", "onclick", "style"} & set(element.keys())
        if element.get("data-n") and element.tag in ("i", "li", "td", "a"):
            assert elements[int(element.get("data-n"))].tag == element.tag
