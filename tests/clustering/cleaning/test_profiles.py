import msgspec
import pytest

from clustering.cleaning import Cleaner, Profile, clean, learn_profiles
from clustering.cleaning.network import Network
from clustering.pages import Page, PageList


@pytest.fixture(scope="module")
def make_story(make_paragraph, make_page):
    def page(n, text=None, extra=""):
        text = text or f"<p>{make_paragraph(n)}<p>{make_paragraph(n + 100)}"
        return make_page(
            f"Story {n}",
            f"<h1>Story {n}</h1><div class=t>{text}<div class=q>Quote {n}</div>{extra}"
            f"<div class=z>{make_paragraph('plea')}</div></div>"
            f"<div class=side><div class=w><h3>Weather</h3>Rain {n}</div>"
            f"<div class=w><h3>Tides</h3>High {n}</div></div>",
        )

    return page


@pytest.fixture(scope="module")
def profile(make_story):
    pages = PageList(
        Page.from_document(make_story(n), f"https://post.example/{n}") for n in range(12)
    )
    return learn_profiles(pages, {"stories": range(12)})["stories"]


def test_paragraph_on_reference_pages_is_cut(make_story, profile, make_paragraph):
    assert make_paragraph("plea") in clean(make_story(50)).text
    cleaned = Cleaner(profile).clean(make_story(50))
    assert make_paragraph("plea") not in cleaned.text
    assert make_paragraph(50) in cleaned.text


def test_kin_argument_learns_a_profile(make_story, make_paragraph):
    assert (
        make_paragraph("plea") not in clean(make_story(1), kin=[make_story(2), make_story(3)]).text
    )


def test_duplicate_pages_do_not_make_text_constant(make_story, make_paragraph):
    text = clean(make_story(1), kin=[make_story(1, extra="<p>Print</p>"), make_story(1)]).text
    assert make_paragraph(1) in text
    assert "Menu" not in text


def test_page_unlike_its_profile_is_cleaned_without_it(profile):
    assert Cleaner(profile).clean("<div class=c>Closed for repairs</div>").text


def test_constant_text_between_paragraphs_is_cut_in_every_format(make_paragraph, make_page):
    def page(n):
        first, second = make_paragraph(n), make_paragraph(n + 50)
        text = f"<p>{first}</p>Send us your photographs of the week<p>{second}</p>"
        return make_page(f"Story {n}", text)

    cleaned = clean(page(1), kin=[page(2), page(3)])
    assert not any("Send us" in form for form in (cleaned.text, cleaned.markdown, cleaned.html))
    assert make_paragraph(51) in cleaned.markdown


def test_record_keeps_labels_and_common_values(make_page):
    def page(n):
        fields = {"Code": f"AX-{n}000", "Maker": f"Maker number {n}", "Price": "$5.00"}
        rows = "".join(
            f"<div class=f><div>{k}</div><div>{v}</div></div>" for k, v in fields.items()
        )
        facts = f"<table><tr><th>Steel<td>yes<tr><th>Weight<td>{n} g</table>"
        return make_page(f"Bolt {n}", f"<h1>Bolt {n}</h1>{rows}{facts}")

    assert clean(page(1), kin=map(page, range(2, 9))).text.split("\n\n") == [
        *("Bolt 1", "Code", "AX-1000", "Maker", "Maker number 1", "Price", "$5.00"),
        "Steel\tyes\nWeight\t1 g",
    ]


def test_profile_round_trips_through_messagepack(profile):
    assert profile.closed_paths
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(profile), type=Profile) == profile


def test_profiles_are_independent_of_page_order(make_story):
    pages = [Page.from_document(make_story(n), f"https://post.example/{n}") for n in range(20)]
    forwards = learn_profiles(PageList(pages), {"a": range(20)})
    assert learn_profiles(PageList(pages[::-1]), {"a": range(19, -1, -1)}) == forwards


def test_unparsable_page_is_left_out_of_the_sample(make_story):
    pages = [
        Page.from_document(make_story(1)),
        Page.from_document("<div>" * 3000),
        Page.from_document(make_story(2)),
    ]
    assert learn_profiles(PageList(pages), {"a": range(3)})["a"].pages == 2


def find_block_key(cleaner, page, excerpt):
    cleaned = cleaner.clean(page)
    root = cleaned.blocks[0].element.getroottree().getroot()
    return next(
        v.key
        for v in reversed(cleaned.get_block_labels(root.iter("div", "li")))
        if v.excerpt.startswith(excerpt)
    )


def test_marks_apply_to_other_pages_of_the_template(make_story, profile):
    plain = Cleaner(profile)
    marks = {
        find_block_key(plain, make_story(1), "Quote"): "cut",
        find_block_key(plain, make_story(1), "Tides"): "keep",
    }
    cleaned = Cleaner(profile, marks).clean(make_story(77))
    for form in (cleaned.text, cleaned.markdown, cleaned.html):
        assert "Quote 77" not in form
        assert "High 77" in form
        assert "Rain 77" not in form


def test_mark_keeps_block_inside_closed_path(make_story, profile):
    marks = {find_block_key(Cleaner(profile), make_story(1), "Menu 3"): "keep"}
    text = Cleaner(profile, marks).clean(make_story(2)).text
    assert text.endswith(f"Menu 7\n\n{Cleaner(profile).clean(make_story(2)).text}")


def test_key_is_unchanged_by_script_added_markup(make_story):
    served = f"<div id=page><div class=post-7>{make_story(1)}</div></div>"
    live = "<body class=js><div class=scroller><div id=page><div class='active post-9'>"
    live += make_story(2)
    assert find_block_key(Cleaner(), served, "Quote") == find_block_key(Cleaner(), live, "Quote")


def test_page_emptied_by_marks_has_a_note():
    page = "<div class=t><p>Only this</p></div>"
    cleaned = Cleaner(marks={find_block_key(Cleaner(), page, "Only"): "cut"}).clean(page)
    assert (cleaned.text, "marked" in cleaned.note) == ("", True)


def test_key_ignores_id_of_a_block_with_a_class():
    page = "<div class=chapter id={}><p>Text</p><div class=note>Note</div></div>".format
    assert find_block_key(Cleaner(), page("loops"), "Note") == find_block_key(
        Cleaner(), page("types"), "Note"
    )


def test_key_with_title_suffix_equals_the_released_value():
    page = "<div id=page><div class=w>Ink</div><div class=w><h3>Tides</h3></div></div>"
    assert find_block_key(Cleaner(), page, "Tides") == "dfcf5fca-355d"


def test_votes_clean_a_typical_page_without_the_network(
    make_story, profile, make_paragraph, monkeypatch
):
    monkeypatch.delattr(Network, "predict")
    text = Cleaner(profile).clean(make_story(60)).text
    assert text.startswith(f"Story 60\n\n{make_paragraph(60)}\n\n{make_paragraph(160)}")
    assert "Rain" not in text


def test_structure_that_no_sampled_page_had_is_kept(make_story, profile, make_paragraph):
    callout = "<aside class=warning><p>Do not cross the ford.</p></aside>"
    page = make_story(60, f"<p>{make_paragraph(60)}</p>{callout}<p>{make_paragraph(61)}</p>")
    assert "Do not cross the ford." in Cleaner(profile).clean(page).text


def test_listing_keeps_items_that_other_listings_have_too(make_page):
    def make_listing(n):
        items = (f"<li><a href=/{i}>Lamp number {i}</a>" for i in (0, *range(9 * n, 9 * n + 6)))
        return make_page(f"Tag {n}", f"<h1>Tag {n}</h1><ul class=l>{''.join(items)}</ul>")

    text = clean(make_listing(1), kin=map(make_listing, range(2, 12))).text
    assert text.splitlines()[2:] == [f"Lamp number {i}" for i in (0, *range(9, 15))]
