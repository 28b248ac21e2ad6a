import json

from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.pages import Page, PageList
from clustering.results import Cluster
from clustering.wrappers import Candidates
from clustering.wrappers.coverage import classify_pages
from tests.clustering.wrappers.shop import ORIGIN, learn_wrapper, make_text

BLOCKS = {
    name: "".join(f'<p class="{name}-{part}">Ok</p>' for part in "abcdefgh")
    for name in ("cookies", "comments", "stats")
}


def build_entry(n, body="blog", main='id="main"', has_block=True, extra=""):
    parts = "".join(
        f'<p class="{name}">{make_text((n, name))}</p>' for name in ("ask", "say", "see")
    )
    return Page.from_document(
        f"""<html><body class="{body}"><main {main}><h1>{make_text(n)}</h1>
        <article class="entry"><p class="by">{make_text((n, 1))}</p><time>{n}</time>
        <div class="text">{make_text((n, 2), 60)}</div>
        </article>{parts if has_block else ""}{extra}</main>""",
        f"{ORIGIN}/e/{n}",
    )


def recognize_pages(wrapper, *pages):
    cluster_ids, _ = classify_pages(PageList(pages), range(len(pages)), {"c": wrapper})
    return [cluster == "c" for cluster in cluster_ids]


WRAPPER = learn_wrapper([build_entry(n, has_block=n % 10) for n in range(20)])


def test_page_may_lack_or_gain_a_block_but_not_swap_one():
    assert recognize_pages(
        WRAPPER, build_entry(30, has_block=False), build_entry(31, extra=BLOCKS["cookies"])
    ) == [True, True]
    assert recognize_pages(WRAPPER, build_entry(32, has_block=False, extra=BLOCKS["stats"])) == [
        False
    ]


def test_failed_test_is_tolerated_only_without_new_markup():
    assert recognize_pages(
        WRAPPER, build_entry(30, main=""), build_entry(31, main='class="shop"')
    ) == [True, False]


def test_new_body_class_rejects_only_with_much_new_markup():
    pages = (
        build_entry(30, body="blog dark"),
        build_entry(31, body="blog single", extra=BLOCKS["comments"]),
    )
    assert recognize_pages(WRAPPER, *pages) == [True, False]


def test_wrapping_div_is_not_new_markup():
    wrapped = build_entry(30, main="", extra='<div class="layout"><p>Hi</p></div>')
    assert recognize_pages(WRAPPER, wrapped) == [True]


def test_no_test_matches_every_page():
    assert not {"//body", "//div", "(//head)[2]"} & {test.xpath for test in WRAPPER.tests}


def test_candidates_without_novelty_limits_still_classify():
    candidates = Candidates.from_clusters(
        "shop.example", [Cluster("c", "c", "content", 20)], {"c": WRAPPER}
    )
    data = json.loads(candidates.to_json())
    del data["candidates"][0]["novelty"]
    assert Candidates.from_json(json.dumps(data)).classify(build_entry(30))


VARIATIONS = st.fixed_dictionaries(
    {
        "body": st.sampled_from(["blog", "blog wide", "story"]),
        "main": st.sampled_from(['id="main"', 'class="shop"']),
        "has_block": st.booleans(),
        "extra": st.sampled_from(["", *BLOCKS.values()]),
    }
)


@settings(max_examples=15)
@given(st.lists(VARIATIONS, max_size=6))
def test_wrapper_recognizes_atypical_pages_of_its_cluster(variations):
    pages = [build_entry(n) for n in range(45)] + [
        build_entry(50 + n, **o) for n, o in enumerate(variations)
    ]
    assert all(recognize_pages(learn_wrapper(pages), *pages))
