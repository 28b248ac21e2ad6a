import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.cleaning import (
    PAPER_NORMS,
    Cleaner,
    Norm,
    clean,
    detect_site_type,
    measure_norm,
    sample_site_signals,
)
from clustering.cleaning.norms import find_norm_violations
from clustering.dom.blocks import Counts, count_tags
from clustering.dom.parser import parse_page
from clustering.pages import Page, PageList

FILLER = f"<div id=text>{'<p>Words</p>' * 300}</div>"


def is_block_kept(block, site_type):
    page = f"{FILLER}<div id=other>Other{block}</div>"
    return "Other" in clean(page, method="norms", site_type=site_type).text


def test_block_is_cut_only_above_the_norm():
    assert is_block_kept("<iframe></iframe>" * 2, "ordinary")
    assert not is_block_kept("<iframe></iframe>" * 3, "ordinary")
    assert is_block_kept("<iframe></iframe>" * 3, "video")


@pytest.mark.parametrize("site_type", PAPER_NORMS)
def test_counts_that_are_content_for_the_type_are_no_violation(site_type):
    many = Counts(images=9999, links=9999)
    result = find_norm_violations(many, PAPER_NORMS[site_type], site_type)
    assert ("images" not in result) == (site_type in ("photo", "shop", "video"))
    assert ("links" not in result) == (site_type in ("torrent", "search", "shop"))


def test_violation_is_the_reason_and_the_note():
    cleaner = Cleaner(method="norms", norm=Norm(0, 9, 0, 1, 9, 9))
    cleaned = cleaner.clean("<div><a href=a>a</a><a href=b>b</a></div>")
    assert cleaned.blocks[-1].reason == "2 links, above the norm of 1"
    assert (cleaned.text, "above the norm" in cleaned.note) == ("", True)


@given(st.lists(st.builds(Counts, *[st.integers(0, 500)] * 4), min_size=1))
def test_measured_norm_is_the_tightest_that_admits_its_pages(pages):
    norm = measure_norm(pages)
    assert not any(find_norm_violations(page, norm, "ordinary") for page in pages)
    assert any(page.links == norm.max_links for page in pages)
    assert any(page.images == norm.min_images for page in pages)


PLAYER = "<iframe src=/v allowfullscreen></iframe>"


@pytest.mark.parametrize(
    ("name", "html"),
    [
        ("shop", '<script type="application/ld+json">{"@type": "Product"}</script>'),
        ("shop", "<p class=price>5</p><form action=/cart></form>"),
        ("video", "<meta property=og:type content=video.other>"),
        ("video", PLAYER),
        ("photo", "<img src=a.jpg>" * 20),
        ("torrent", "<a href='magnet:?xt=1'>get</a>"),
        ("search", "<input type=search value=kale>" + "<a href=/r>hit</a>" * 30),
        ("ordinary", f"<div class=hentry>{PLAYER}</div>"),
        ("ordinary", f"{PLAYER}<p>{'long story ' * 300}"),
    ],
)
def test_site_type_is_detected_with_a_reason(name, html):
    pages = [Page.from_document(html, f"https://a.example/{n}?q=kale") for n in range(5)]
    signals = sample_site_signals(PageList(pages))
    result = detect_site_type([count_tags(parse_page(page)) for page in pages], signals)
    assert result.name == name
    assert result.why.startswith("too few" if name == "ordinary" else "5 of 5")


def test_link_list_is_content_on_a_torrent_site(make_paragraph):
    links = "".join(f"<div><a href='magnet:?{n}'>Mirror {n}</a></div>" for n in range(4))
    first, second = make_paragraph(1), make_paragraph(2)
    page = f"<div class=t><p>{first}</p><div class=m>{links}</div><p>{second}</p></div>"
    assert "Mirror" not in clean(page).text
    assert "Mirror" in clean(page, site_type="torrent").text


def test_adjacent_image_is_content_on_a_photo_site(make_paragraph):
    text = f"<p>{make_paragraph(1)}<p>{make_paragraph(2)}"
    page = f"<div class=g><img src=a.jpg></div><div class=t>{text}</div>"
    assert "a.jpg" not in clean(page).markdown
    assert "a.jpg" in clean(page, site_type="photo").markdown
