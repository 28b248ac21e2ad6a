from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.templates.exclusive_fields import propose_splits, split_groups
from evaluation.robustness import LabeledPage
from evaluation.training.merges.pairs import iter_applications
from tests.clustering.small_sites import build_page, cluster_pages, get_sizes, make_text


def build_entry(n, block="", path="/{}", body_class="", language="en"):
    main = f'<h1 class="name">{make_text(n)}</h1><div class="about">{make_text(-n, 15)}</div>'
    page = build_page(path.format(n), main + block.format(make_text(n + 99)), make_text(n))
    body = page.body.replace(b"<body>", f'<body class="{body_class}">'.encode())
    return replace(page, body=body.replace(b"<html>", f'<html lang="{language}">'.encode()))


BIOGRAPHY = '<dl class="career"><dt>Role</dt><dd>{}</dd></dl>'
VENUE = '<address class="venue"><a class="map">{}</a></address>'
REVIEWS = '<div class="reviews"><q class="review">{}</q></div>'


def build_application(pages):
    ((_, application),) = iter_applications([LabeledPage.from_page(page, "") for page in pages])
    return application


def build_profiles_and_events():
    return [
        *(build_entry(n, BIOGRAPHY, body_class="node node-type-profile") for n in range(14)),
        *(build_entry(n, VENUE, body_class="node node-type-event") for n in range(20, 29)),
    ]


def test_content_types_that_share_a_frame_are_separated():
    assert get_sizes(cluster_pages(build_profiles_and_events())) == [14, 9]


def test_a_group_with_exclusive_fields_is_split_along_them():
    application = build_application(build_profiles_and_events())
    one_group = np.zeros(len(application.leaves.sizes), np.intp)
    group_of = split_groups(application.leaves, one_group, application.build_classifier())
    assert sorted(np.bincount(group_of, application.leaves.sizes)) == [9, 14]


@settings(max_examples=10)
@given(st.lists(st.booleans(), min_size=8, max_size=20))
def test_an_optional_block_proposes_no_split(flags):
    pages = [build_entry(n, REVIEWS * flag) for n, flag in enumerate(flags)]
    leaves = build_application(pages).leaves
    assert not propose_splits(leaves, np.zeros(len(leaves.sizes), np.intp))


def test_the_translations_of_a_template_are_one_cluster():
    pages = [
        build_entry(n, REVIEWS, f"/{language}/product/{{}}", f"product site-{language}", language)
        for n, language in enumerate(["en", "de"] * 10)
    ]
    assert get_sizes(cluster_pages(pages)) == [20]
