import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.cleaning import Cleaner, clean
from clustering.dom.parser import parse_page, repair_tree
from clustering.errors import PagekinError
from clustering.pages import Page


def make_links(word, count=5):
    return "".join(f"<li><a href=/{word}{n}>{word} number {n}</a>" for n in range(count))


def test_article_keeps_only_headline_and_text(make_article, make_paragraph):
    cleaned = clean(make_article())
    assert cleaned.title == "Floods"
    assert cleaned.text == "\n\n".join(
        ["Floods", make_paragraph(1), make_paragraph(2), make_paragraph(3)]
    )


def test_noise_blocks_are_labelled_by_category(make_article, make_paragraph):
    page = make_article(
        inside="<div class=ad-slot>Buy a boat</div><div hidden>Sign up</div>",
        after=f"<aside><ul>{make_links('Other')}</ul></aside>"
        f"<div id=comments><p>{make_paragraph(9)}</div>",
    )
    categories = {block.excerpt[:5]: block.category for block in clean(page).blocks}
    assert categories == {
        "Menu ": "navigation",
        "Flood": "content",
        "Buy a": "advertising",
        "Sign ": "chrome",
        "Other": "related",
        make_paragraph(9)[:5]: "comments",
        "All r": "chrome",
    }


def test_comments_are_kept_only_on_request(make_article, make_paragraph):
    comments = "".join(
        f"<li><b>Ann</b> 2 May 2020<p>{make_paragraph(n, 90)}" for n in range(10, 19)
    )
    page = make_article(
        after=f"<div id=comments><ol>{comments}</ol><form>Reply<input></form></div>"
    )
    assert make_paragraph(10, 90) not in clean(page).text
    text = clean(page, comments=True).text
    assert make_paragraph(10, 90) in text
    assert make_paragraph(1) in text
    assert "Reply" not in text


def test_byline_is_cut_and_field_is_kept(make_paragraph, make_page):
    def page(line):
        body = f"<div class=t><p>{make_paragraph(1)}<p>{make_paragraph(2)}</div>"
        return make_page("Welder", f"<h1>Welder</h1><div class=m>{line}</div>{body}")

    assert "2021" not in clean(page("By Ann Lee, 4 May 2021")).text
    assert "Acme, Leeds" in clean(page("Acme, Leeds")).text


def test_link_list_is_kept_only_after_a_lead_in(make_article):
    assert (
        "Source number 0"
        in clean(make_article(f"<p>See these:</p><ul>{make_links('Source')}</ul>")).text
    )
    assert (
        "Promo"
        not in clean(make_article(f"<div class=x><ul>{make_links('Promo')}</ul></div>")).text
    )


def test_product_keeps_price_specifications_and_images(make_paragraph, make_page):
    page = make_page(
        "Kettle",
        "<div itemscope itemtype=https://schema.org/Product><div class=g><img src=/k.jpg></div>"
        f"<div class=i><h1>Kettle</h1><p>€24.90</p>"
        f"<div class=d><p>{make_paragraph(1)}<p>{make_paragraph(2)}</div>"
        "<div class=tab-pane style='display:none'><table><tr><th>Power<td>2 kW<tr><th>Size<td>1 l"
        "</table></div></div></div>",
    )
    markdown = clean(page, "https://shop.example/p").markdown
    assert "€24.90" in markdown
    assert "| Power | 2 kW |" in markdown
    assert "(https://shop.example/k.jpg)" in markdown


@pytest.mark.parametrize(
    ("url", "name"), [("https://a.example/forum/7", "comment"), ("https://a.example/7", "x")]
)
def test_thread_keeps_short_posts(make_paragraph, make_page, url, name):
    texts = [make_paragraph(1, 400), "Thanks", "Me too"]
    posts = "".join(
        f"<div class={name}><div class=w>user{n} 1 May 2020</div><div class=t><p>{text}</div></div>"
        for n, text in enumerate(texts)
    )
    cleaned = clean(make_page("Help", f"<h1>Help</h1>{posts}"), url).text
    assert all(text in cleaned for text in texts)
    assert "Menu" not in cleaned


def make_cards(count):
    card = "<div class=card><img src=/{0}.jpg><h3><a href=/{0}>Lamp {0}</a></h3><p>${0}.99</div>"
    return f"<div class=grid>{''.join(map(card.format, range(count)))}</div>"


def test_listing_keeps_items_after_long_introduction(make_paragraph, make_page):
    text = clean(
        make_page("Lamps", f"<h1>Lamps</h1><p>{make_paragraph(1)}</p>{make_cards(6)}")
    ).text
    assert all(f"Lamp {n}\n\n${n}.99" in text for n in range(6))


def test_teasers_after_article_are_cut(make_article):
    card = "<div class=k><h3><a href=/{0}>Story {0}</a></h3><p>A few words on story {0}</div>"
    cleaned = clean(make_article(after=f"<div class=r>{''.join(map(card.format, range(4)))}</div>"))
    assert "Story" not in cleaned.text


def test_section_with_noise_word_as_id_is_kept(make_paragraph, make_page):
    sections = "".join(
        f"<section id={name}><h2>{name}</h2>"
        f"<p>{make_paragraph(name)}<pre>set({name})</pre></section>"
        for name in ("install", "usage", "testing", "cookies", "comments")
    )
    text = clean(make_page("Guide", f"<h1>Guide</h1>{sections}")).text
    assert "set(cookies)" in text
    assert make_paragraph("comments") in text


def test_doc_comments_are_not_reader_comments(make_paragraph, make_page):
    entries = "".join(
        f"<section><h2>{name}</h2><div class=doc-comment><p>{make_paragraph(name)}</div></section>"
        for name in ("open", "read", "close")
    )
    assert (
        make_paragraph("read")
        in clean(make_page("File", f"<h1>File</h1><p>{make_paragraph(0)}</p>{entries}")).text
    )


def test_responsive_copy_appears_once(make_article, make_paragraph):
    page = make_article(
        f"<div class=wide><p>{make_paragraph(7)}</div>"
        f"<div class=narrow><p>{make_paragraph(7)}</div>"
    )
    assert clean(page).text.count(make_paragraph(7)) == 1


def test_content_inside_wrapper_with_noise_name_is_kept(make_paragraph):
    assert (
        make_paragraph(1)
        in clean(
            f"<div class=sidebar-layout><p>{make_paragraph(1)}<p>{make_paragraph(2)}</div>"
        ).text
    )


def test_noscript_content_is_read(make_paragraph):
    assert clean(
        f"<div id=app></div><noscript><p>{make_paragraph(1)}</p></noscript>"
    ).text == make_paragraph(1)


def test_japanese_text_is_kept(make_page):
    text = "今年の夏は例年より雨が多く、各地の川で水位が上がり、住民は避難の準備を進めている。" * 2
    assert clean(make_page("大雨", f"<h1>大雨</h1><p>{text}")).text == f"大雨\n\n{text}"


@pytest.mark.parametrize("page", ["", "<div id=app></div><script>go()</script>", "<img src=a.png>"])
def test_page_without_text_has_a_note(page):
    cleaned = clean(page)
    assert cleaned.text == ""
    assert "no text" in cleaned.note


def test_deeply_nested_page_is_cleaned_in_every_format(make_paragraph):
    cleaned = clean("<div><b>" * 1000 + f"<p>{make_paragraph(1)}")
    for output in (cleaned.text, cleaned.markdown, cleaned.html):
        assert make_paragraph(1) in output
    assert any(block.keep for block in cleaned.blocks)


def test_unknown_site_type_raises():
    with pytest.raises(PagekinError, match="photo, video"):
        Cleaner(site_type="blog")


PIECES = [
    *(f"<{tag}>" for tag in ("div", "p", "nav", "h1", "ul", "li", "td", "pre", "form", "br")),
    *("</div>", "</nav>", "</a>", "</h1>", "</ul>", "<a href=/x>", "<img src=x>", "<!-- c -->"),
    *("<div class=comments>", "<div hidden>", "<table>", "<input>", "$5 ", "2020 "),
    *("alpha ", "beta gamma ", "delta " * 30),
]
tag_soup = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


@given(tag_soup, st.lists(tag_soup, max_size=9))
def test_page_with_text_never_gives_empty_output(page, kin):
    assert clean(f"<p>omega</p>{page}", kin=[page + other for other in kin]).text


@given(tag_soup, st.lists(tag_soup, max_size=3))
def test_html_and_text_have_the_same_words(page, kin):
    cleaned = clean(page, kin=[page + other for other in kin])
    root = parse_page(Page.from_document(cleaned.html))
    assert " ".join(root.itertext()).split() == cleaned.text.split()


@given(tag_soup)
def test_classification_does_not_modify_the_tree(page):
    root = repair_tree(parse_page(Page.from_document(page)))
    before = [(element.tag, element.text, element.tail) for element in root.iter()]
    Cleaner().classify_blocks(root)
    assert [(element.tag, element.text, element.tail) for element in root.iter()] == before


def test_labelled_facts_after_article_are_kept(make_article):
    facts = "".join(
        f"<dt>{k}<dd>{v}" for k, v in zip("ABCD", ("Leeds", "Acme", "Day", "9"), strict=True)
    )
    assert "Acme" in clean(make_article(after=f"<div class=s><dl>{facts}</dl></div>")).text


def test_product_price_is_kept_despite_long_reviews(make_paragraph, make_page):
    review = "<li class=r><h3><a href=/r{0}>Review {0}</a></h3><p>{1}<p>1 May 2020"
    reviews = "".join(review.format(n, make_paragraph(n)) for n in range(5))
    page = make_page("Mug", f"<div><h1>Mug</h1><p>12,50 zł</p><p>Blue</p></div><ol>{reviews}</ol>")
    assert clean(page, site_type="shop").text.startswith("Mug\n\n12,50 zł")


def test_accordion_with_fragment_links_is_kept(make_article):
    fold = "<div class=f><h3><a href=#a{0}>Question {0}</a></h3><p>Answer {0}, in a few words</div>"
    assert (
        "Answer 2" in clean(make_article(f"<div>{''.join(map(fold.format, range(4)))}</div>")).text
    )


def test_local_page_links_follow_canonical_url_or_stay_relative():
    page = "<p>See <a href=b.html>this</a>, please.</p>"
    assert "(b.html)" in clean(page, "file://saved/a.html").markdown
    canonical = "<link rel=canonical href=https://a.example/x/a>"
    assert "(https://a.example/x/b.html)" in clean(canonical + page).markdown


def test_page_above_the_run_limit_loses_only_named_noise(monkeypatch):
    monkeypatch.setattr("clustering.cleaning.classifier.MAX_CLASSIFIED_RUN_COUNT", 5)
    rows = "".join(f"<tr><td>Row {n}" for n in range(9))
    text = clean(f"<div class=sidebar>Offers</div><table>{rows}</table>").text
    assert text.splitlines() == [f"Row {n}" for n in range(9)]


def test_hidden_copy_of_the_article_is_cut(make_page, make_paragraph):
    text = f"<p>{make_paragraph(1)}</p><p>{make_paragraph(2)}</p>"
    copies = f"<div class=t style=display:none>{text}</div><div class=t>{text}</div>"
    assert clean(make_page("Floods", f"<h1>Floods</h1>{copies}")).text.count(make_paragraph(1)) == 1
