import pytest

from clustering.cleaning import clean, extract_article_body
from clustering.dom.parser import parse_page, repair_tree
from clustering.pages import Page

NOTICE = "Close the valve before you start"
FIGURE = (
    "<figure><img src=/weir.jpg><figcaption>The weir in spring"
    "<span class=credit> Photo: Ann Lee</span></figcaption></figure>"
)
ITEMS = "".join(f"<li>{n}00 g of flour" for n in range(1, 6))


@pytest.mark.parametrize(
    "fragment",
    [
        f"<aside class='callout warning'><p>{NOTICE}</p></aside>",
        f"<aside role=note>{NOTICE}</aside>",
        f"<aside><p>{NOTICE}</p></aside>",
        f"<div class=admonition><p class=title>Note</p><p>{NOTICE}</p></div>",
        f"<aside role=doc-footnote id=n1><p>{NOTICE}</p></aside>",
        f"<aside class=box><h4>Note</h4><p>{NOTICE}</p></aside>",
        f"<div><button>{NOTICE}?</button><div>Yes.</div></div>",
        f"<details><summary>Why?</summary><p>{NOTICE}</p></details>",
        f"<div class=q><button aria-expanded=true>{NOTICE}</button><div>Yes.</div></div>",
        f"<h3><button aria-controls=a>Why?</button></h3><div id=a hidden><p>{NOTICE}</p></div>",
        f"<button aria-expanded=false>Why?</button><div style=display:none>{NOTICE}</div>",
        f"<div class=code-toolbar><pre>{NOTICE}</pre><div><button>Copy</button></div></div>",
        f"<div class=share-prices><table><tr><th>{NOTICE}<td>4<tr><th>B<td>5</table></div>",
    ],
)
def test_structure_between_paragraphs_is_kept_in_every_format(make_article, fragment):
    cleaned = clean(make_article(fragment))
    for output in (cleaned.text, cleaned.markdown, cleaned.html):
        assert NOTICE in output


@pytest.mark.parametrize(
    "fragment",
    [
        f"<div class=card><h2>You need</h2><ul>{ITEMS}</ul></div>",
        f"<div class=share><a href=/s>Share</a></div><ul class=ingredients>{ITEMS}</ul>",
        f"<aside class=recipe><h2>You need</h2><ul>{ITEMS}</ul></aside>",
        f"<ol class=footnotes>{ITEMS}</ol>",
    ],
)
def test_list_after_the_text_is_kept(make_article, fragment):
    assert clean(make_article(after=fragment)).text.count("g of flour") == 5


@pytest.mark.parametrize("attributes", ["id=gdpr-bar", "class=cookie-notice", "role=dialog"])
def test_consent_banner_is_cut_from_a_short_page(attributes):
    banner = "We and our partners use cookies to measure visits and select advertising. " * 3
    page = (
        "<title>Closed</title><div><h1>Closed</h1><p>The pool is closed on Monday.</p></div>"
        f"<div {attributes}><p>{banner}</p><button>Accept</button></div>"
    )
    assert clean(page).text == "Closed\n\nThe pool is closed on Monday."


def test_aside_that_a_footnote_marker_links_to_is_kept(make_article, make_paragraph):
    inside = f"<p>{make_paragraph(4)}<a href=#n1>[1]</a></p>"
    assert NOTICE in clean(make_article(inside, f"<aside id=n1>{NOTICE}</aside>")).text


def test_clean_keeps_figures(make_article):
    markdown = clean(make_article(FIGURE), "https://a.example/").markdown
    assert "![](https://a.example/weir.jpg)\n\nThe weir in spring" in markdown


def test_lead_figure_after_a_byline_is_kept(make_page, make_paragraph):
    text = "".join(f"<p>{make_paragraph(seed)}</p>" for seed in range(3))
    byline = "<div class=byline>By <a href=/ann>Ann Lee</a>, 4 May 2021</div>"
    page = make_page("Floods", f"<article><h1>Floods</h1>{byline}{FIGURE}<div>{text}</div>")
    assert "The weir in spring" in clean(page).text


def test_article_body_has_only_the_paragraphs(make_page, make_paragraph):
    paragraphs = [make_paragraph(seed) for seed in range(3)]
    teaser = "<div class=more><a href=/a>Storm hits the coast</a> <a href=/b>Dam opens</a></div>"
    page = make_page(
        "Floods",
        "<article><h1>Floods</h1><p class=byline>By Ann Lee, 4 May 2021</p><div class=t>"
        f"<p>{paragraphs[0]}</p>{FIGURE}<p>{paragraphs[1]}</p>{teaser}<p>{paragraphs[2]}</p>"
        "<p class=tags>Tags: <a href=/t>rain</a></p><h3>Facebook Comments</h3></div></article>",
    )
    root = repair_tree(parse_page(Page.from_document(page)))
    assert extract_article_body(root) == "\n\n".join(paragraphs)
