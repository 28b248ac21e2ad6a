"""The effects of the review's forms, without a browser."""

import pytest
from lxml import html

from clustering.decisions import AddField
from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.wrappers.edits import index_parts
from clustering.wrappers.examples.fields import validate_example
from clustering.wrappers.model import to_spec
from crawler.demo import demo_pages
from crawler.report.preview import list_elements
from crawler.services.decisions.history import list_decisions
from tests.crawler.review.conftest import SAME_ORIGIN, SITE

PAGE = next(
    item.page
    for item in demo_pages()
    if item.template == "product" and b'class="review"' in item.page.body
)
ROOT = parse_page(PAGE)


@pytest.fixture
def post_form(client, load_result):
    """Post a form of the product view, with the first match of the XPath `clicked` selected."""
    [digest] = [row.digest for row in load_result().rows if row.url == PAGE.url]

    def post(action, clicked=None, **data):
        if clicked:
            data["element"] = list_elements(ROOT).index(ROOT.xpath(clicked)[0])
        data |= {"cluster": "product", "page": PAGE.url, "digest": digest}
        return client.post(f"{SITE}/{action}", data=data, headers=SAME_ORIGIN)

    return post


def get_wrapper(result):
    return result.analysis.wrappers[result.find_cluster("product").id]


def list_names(result):
    return set(index_parts(get_wrapper(result).fields, get_wrapper(result).records))


def extract_page(result):
    return Extractor(to_spec(get_wrapper(result))).extract_item(Document(ROOT, PAGE.url), "")


def test_click_on_one_of_similar_elements_gives_it_alone_unless_a_list_is_requested(
    post_form, load_result
):
    links = "//*[contains(@class, 'breadcrumb')]//a"
    texts = [link.text for link in ROOT.xpath(links)]
    post_form("decide/add-field", f"({links})[last()]", name="one")
    post_form("decide/add-field", f"({links})[last()]", name="all", shape="list")
    fields = extract_page(load_result())["fields"]
    assert (fields["one"], fields["all"]) == (texts[-1], texts)


def test_click_inside_a_record_gives_a_column(post_form, load_result):
    [group] = [g for g in get_wrapper(load_result()).records if g.name == "reviews"]
    response = post_form("decide/add-field", f"{group.xpath}//p", name="words", shape="column")
    assert response.status_code == 200, response.text
    rows = extract_page(load_result())["records"]["reviews"]
    assert [row["words"] for row in rows] == [
        " ".join(row.xpath("string(.//p)").split()) for row in ROOT.xpath(group.xpath)
    ]


def test_example_under_an_existing_name_needs_confirmation(post_form, load_result):
    response = post_form("decide/add-field", "//h1", name="sku")
    assert "already a field named sku" in response.json["confirmation"]
    assert "record group" in post_form("decide/add-field", "//h1", name="reviews").json["error"]
    assert not load_result().decisions


def test_renaming_to_the_same_name_stores_nothing(post_form, load_result):
    assert "already" in post_form("decide/rename", name="product").json["error"]
    assert "already" in post_form("decide/rename-field", field="sku", name="sku").json["error"]
    assert not load_result().decisions


@pytest.mark.parametrize(
    ("field", "dropped", "expected_absent"),
    [("sku", "new", {"sku", "new"}), ("reviews", "new.rating", {"reviews.rating", "new.rating"})],
)
def test_later_drop_follows_its_field_through_undo_and_redo_of_a_rename(
    post_form, load_result, field, dropped, expected_absent
):
    post_form("decide/rename-field", field=field, name="new")
    assert post_form("decide/drop-field", field=dropped).status_code == 200
    expected_count = len(list_names(load_result()))
    for direction in ("undo", "redo"):
        assert post_form(direction, decision=1).status_code == 200
        names = list_names(load_result())
        assert (len(names), names & expected_absent) == (expected_count, set())


def test_rename_is_not_undone_while_another_field_has_its_old_name(post_form):
    post_form("decide/rename-field", field="sku", name="code")
    post_form("decide/rename-field", field="price", name="sku")
    assert "undo that one first" in post_form("undo", decision=1).json["error"]


def test_mark_shows_its_effect_before_it_is_stored_and_is_listed_by_text(post_form, load_result):
    dialog = post_form("decide/mark", "//main", mark="cut").json["confirmation"]
    assert "leaves 30 of 30 other pages empty" in dialog
    dialog = post_form("decide/mark", "//footer", mark="keep").json["confirmation"]
    assert "changes 30 of 30 other pages" in dialog
    assert len(html.fromstring(dialog).xpath("//ins")) == 4
    assert "empty" not in dialog
    assert not load_result().decisions
    post_form("decide/mark", "//footer", mark="keep", confirmed="true")
    [entry] = list_decisions(load_result())
    assert " ".join(ROOT.xpath("string(//footer)").split()[:1]) in entry.description


def test_window_saves_a_mark_that_empties_pages_only_when_confirmed(client, load_result):
    root = parse_page(PAGE)
    for number, element in enumerate(list_elements(root)):
        element.set("data-pagekin", str(number))
    payload = {"url": PAGE.url, "html": html.tostring(root, encoding="unicode")}
    blocks = client.post("/window/clean", json=payload, headers=SAME_ORIGIN).json["blocks"]
    payload["marks"] = {next(b["key"] for b in blocks if b["name"].startswith("main")): "cut"}
    for action in ("save", "remember"):
        assert (
            client.post(f"/window/{action}", json=payload, headers=SAME_ORIGIN).status_code == 409
        )
    assert not load_result().decisions
    client.post("/window/remember", json=payload | {"confirmed": True}, headers=SAME_ORIGIN)
    assert len(load_result().decisions) == 1


def test_click_in_unmarked_paragraphs_of_a_record_gives_a_column_by_position():
    row = "<article><h3>Title</h3><p>Review {0}.</p><p>By <b>Name {0}</b></p><p>0 votes</article>"
    page = Page.from_document(
        "<h1>Kettle</h1>" + row.format(1) + row.format(2), "https://a.example/"
    )
    path = "/html/body/article[1]/p[2]/b"
    example = AddField(
        "id", "reviews.author", page.url, xpath=path, rows="//article", is_single=True
    )
    assert validate_example(page, example) == "Name 1"
