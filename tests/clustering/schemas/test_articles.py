import json

import pytest

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.bylines import parse_byline
from clustering.runtime.document import Document
from clustering.runtime.items import extract_standard_item
from clustering.schemas.mapping import induce_mapping
from clustering.schemas.page import IndexedPage
from clustering.schemas.types.article import ARTICLE
from clustering.wrappers.model import to_spec

CROPS = ["kale", "leeks", "radishes", "beans", "squash", "garlic", "peas"]


def build_paragraphs(crop):
    return [
        f"Sow {crop} in step {step} when the soil has warmed, and keep the {crop} moist until the "
        f"first true leaves of the {crop} have opened, which takes {step} or more weeks."
        for step in range(2, 6)
    ]


def build_article(crop, byline, language="en", head=""):
    paragraphs = [f"<p>{text}</p>" for text in build_paragraphs(crop)]
    html = f"""<html lang="{language}"><title>How to grow {crop} on a balcony | Plot Post</title>
    {head}<header><a class="logo" href="/">Plot Post</a><span>Monday, 9 June 2025</span>
    <nav><a href="/news">News</a> <a href="/guides">Guides</a></nav></header>
    <article><h1>How to grow {crop} on a balcony</h1><div class="meta">{byline}</div>
    <div class="text">{"".join(paragraphs[:2])}
    <figure><img src="/a.jpg"><figcaption>A tray of {crop}</figcaption></figure>
    {"".join(paragraphs[2:])}<div class="share"><a href="/s">Share this</a></div></div></article>
    <div id="comments"><div class="comment"><span class="author">Troy Reader</span>
    <time datetime="2025-01-30">30 January 2025</time><p>Thank you.</p></div></div>"""
    url = f"https://plot.example/grow-{crop}-on-a-balcony/"
    return Document(parse_page(Page.from_document(html, url)), url)


def extract_item(sample, document):
    mapping, _ = induce_mapping(ARTICLE, list(map(IndexedPage, sample)))
    return extract_standard_item(to_spec(mapping), document)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("By Ann Lee and Bo Diaz", ["Ann Lee", "Bo Diaz"]),
        ("Written by: Ann Lee, PhD", ["Ann Lee"]),
        ("Ann Lee, Senior Editor - 3 May 2024", ["Ann Lee"]),
        ("Posted by admin on May 3, 2024", ["admin"]),
        ("Von Jörg Weiß und Ida Roth", ["Jörg Weiß", "Ida Roth"]),
        ("Автор: Анна Ли", ["Анна Ли"]),
        ("作者：李安、王波", ["李安", "王波"]),
        ("Lee, Ann", ["Lee, Ann"]),
        ("Arts and Crafts Desk", ["Arts and Crafts Desk"]),
        ("Byron Parr", ["Byron Parr"]),
        ("Di Wang", ["Di Wang"]),
        ("https://social.example/annlee", []),
        ("By", []),
    ],
)
def test_parse_byline_returns_only_names(text, expected):
    assert parse_byline(text) == expected


@pytest.mark.parametrize(
    ("byline", "language", "names"),
    [
        (
            'By <a href="/author/ann">Ann Lee</a>, <a href="/author/bo">Bo Diaz</a> '
            '<span class="date">May 3, 2024</span>',
            "en-US",
            ["Ann Lee", "Bo Diaz"],
        ),
        ("<span>Von Ida Roth</span> <span>3. Mai 2024</span>", "de", ["Ida Roth"]),
        ('<span class="author">Анна Ли</span> <span>3 мая 2024 г.</span>', "ru", ["Анна Ли"]),
        ("<span>作者：李安</span> <span>2024年5月3日</span>", "zh-CN", ["李安"]),
    ],
)
def test_lone_page_without_markup_gives_visible_values(byline, language, names):
    document = build_article("kale", byline, language)
    item = extract_item([document], document)
    assert item["headline"] == "How to grow kale on a balcony"
    assert item["authors"] == [{"name": name} for name in names]
    assert item["datePublished"] == "2024-05-03"
    assert item["inLanguage"] == language[:2]
    assert set(build_paragraphs("kale")) <= set(item["articleBody"].splitlines())


def test_json_ld_gives_all_authors_and_both_dates():
    article = {
        "@type": "NewsArticle",
        "author": [{"@id": "#ann"}, {"name": "Bo Diaz"}],
        "datePublished": "2024-05-03T08:00:00+02:00",
        "dateModified": "2024-06-01T09:00:00+02:00",
    }
    graph = json.dumps({"@graph": [article, {"@id": "#ann", "name": "Ann Lee"}]})
    document = build_article(
        "kale", "", head=f'<script type="application/ld+json">{graph}</script>'
    )
    item = extract_item([document], document)
    assert item["authors"] == [{"name": "Ann Lee"}, {"name": "Bo Diaz"}]
    assert item["datePublished"] == article["datePublished"]
    assert item["dateModified"] == article["dateModified"]


def test_cluster_keeps_constant_author_and_reads_unseen_page():
    documents = [
        build_article(crop, f'<span class="author">Ann Lee</span> <i>{day:02}/03/2024</i>')
        for crop, day in zip(CROPS, [25, 4, 17, 9, 30, 11, 2], strict=True)
    ]
    item = extract_item(documents[:-1], documents[-1])
    assert item["authors"] == [{"name": "Ann Lee"}]
    assert item["datePublished"] == "2024-03-02"
    assert item["articleBody"].splitlines() == build_paragraphs("peas")
