"""Ids, published fields and decisions after the pages or the clusters change."""

import pytest
from msgspec.structs import replace

from clustering import clean
from clustering.pages import Page
from crawler.services.decisions.blocks import build_block_marks
from crawler.services.decisions.clusters import merge_clusters, rename_cluster, split_cluster
from crawler.services.decisions.fields import add_field, drop_fields, rename_field
from crawler.services.decisions.history import list_site_decisions, undo_decision
from crawler.services.session import open_site
from tests.clustering.wrappers.shop import make_text
from tests.crawler.services.job_board import (
    build_event,
    build_job,
    get_phone,
    get_salary,
    get_venue,
    replace_text,
)

JOBS = [build_job(number) for number in range(6)]
NEW_JOBS = [build_job(number) for number in range(50, 57)]
EVENTS = [build_event(number) for number in range(8)]
RENAME_CLASSES = ('class="', 'class="new-')


@pytest.fixture
def board(stored_site):
    """Jobs and events, with the jobs' cluster and its fields edited by the user."""
    stored_site.serve(JOBS + EVENTS)
    db, job = stored_site.db, JOBS[0]
    rename_cluster(db, None, stored_site.get_cluster(job).id, "vacancy")
    add_field(db, None, "salary", job.url, value=get_salary(0))
    rename_field(db, None, "vacancy", stored_site.find_field_name(job, make_text(0)), "position")
    drop_fields(db, None, "vacancy", [stored_site.find_field_name(job, get_phone(0))])
    return stored_site


def assert_job_decisions_apply(site, page, number):
    fields = site.extract_fields(page)
    assert site.get_cluster(page).name == "vacancy"
    assert (fields["salary"], fields["position"]) == (get_salary(number), make_text(number))
    assert get_phone(number) not in fields.values()
    assert list_problems(site) == []


def list_problems(site):
    return [entry.problem for entry in list_site_decisions(site.db, None)[1] if entry.problem]


@pytest.mark.parametrize(
    "pages",
    [
        NEW_JOBS,
        [build_job(number, directory="vacancy") for number in range(50, 57)],
        replace_text(NEW_JOBS, RENAME_CLASSES),
    ],
    ids=["new URLs", "new URL pattern", "new URLs and class names"],
)
def test_cluster_keeps_decisions_when_all_pages_are_replaced(board, pages):
    board.serve(pages + EVENTS)
    assert_job_decisions_apply(board, pages[1], 51)


def test_cluster_id_follows_structure_when_old_urls_get_another_template(board):
    notice = "<body class=closed><form class=alert><label>{}<input></label></form>"
    expired = [Page.from_document(notice.format(make_text(p.url, 40)), p.url) for p in JOBS]
    board.serve(expired + NEW_JOBS + EVENTS)
    assert_job_decisions_apply(board, NEW_JOBS[1], 51)


def test_decisions_are_inapplicable_while_cluster_is_gone_and_apply_when_it_returns(board):
    board.serve(EVENTS)
    assert list_problems(board) == ["its cluster has no pages now"] * 4
    board.serve(NEW_JOBS + EVENTS)
    assert_job_decisions_apply(board, NEW_JOBS[0], 50)


def test_other_template_does_not_inherit_id_of_vanished_cluster(board):
    markup = "<ol class=steps><li>{0}<li>{0}</ol><p class=note>{0}"
    recipes = [
        Page.from_document(markup.format(make_text(n, 20)), f"https://shop.example/recipe/{n}")
        for n in range(5)
    ]
    board.serve(recipes + EVENTS)
    assert board.get_cluster(recipes[0]).name != "vacancy"


def test_merge_keeps_both_clusters_values_under_their_names(board):
    add_field(board.db, None, "building", EVENTS[0].url, value=get_venue(0))
    events = board.get_cluster(EVENTS[0])
    heading = board.find_field_name(EVENTS[0], make_text((0, "e")))
    rename_field(board.db, None, events.id, heading, "position")
    before = {page.url: board.extract_fields(page) for page in (JOBS[1], EVENTS[1])}
    merge_clusters(board.db, None, ["vacancy", events.id])
    job, event = board.extract_fields(JOBS[1]), board.extract_fields(EVENTS[1])
    assert before[JOBS[1].url].items() <= job.items()
    assert (event["building"], event["position"]) == (get_venue(1), make_text((1, "e")))
    # Only the jobs' phone number was dropped.
    assert get_phone(501) in event.values()
    assert_job_decisions_apply(board, JOBS[1], 1)


def test_merge_survives_replaced_pages_and_undo_restores_both_clusters(board):
    events = board.get_cluster(EVENTS[0])
    names = [list(board.extract_fields(page)) for page in (JOBS[0], EVENTS[0])]
    merge_clusters(board.db, None, ["vacancy", events.id])
    new_events = [build_event(number) for number in range(20, 29)]
    board.serve(NEW_JOBS + new_events)
    assert board.get_cluster(new_events[0]).size == len(NEW_JOBS + new_events)
    undo_decision(board.db, None, None, redo=False)
    assert board.get_cluster(new_events[0]).id == events.id
    assert [list(board.extract_fields(page)) for page in (NEW_JOBS[0], new_events[0])] == names
    assert_job_decisions_apply(board, NEW_JOBS[0], 50)


def test_split_copies_earlier_decisions_to_both_parts_and_later_ones_to_neither(board):
    noted = [build_job(n, f'<p class="note">{make_text((n, "n"))}</p>') for n in range(10, 14)]
    board.serve(JOBS + noted + EVENTS)
    split_cluster(board.db, None, "vacancy")
    assert board.get_cluster(noted[0]).id != board.get_cluster(JOBS[0]).id
    assert not [field.name for field in board.get_wrapper(JOBS[0]).fields if field.missing]
    drop_fields(board.db, None, "vacancy", ["position"])
    fields = board.extract_fields(noted[0])
    assert (fields["salary"], fields["position"]) == (get_salary(10), make_text(10))
    assert get_phone(10) not in fields.values()
    assert "position" not in board.extract_fields(JOBS[0])


def test_block_mark_follows_merge_and_is_inapplicable_without_its_block(board):
    events = board.get_cluster(EVENTS[0])
    key = clean(EVENTS[0]).blocks[-1].key
    [mark] = build_block_marks(EVENTS[0], [], [key])
    with open_site(board.db, None) as session:
        session.apply_decision(replace(mark, cluster=events.id))
    merge_clusters(board.db, None, ["vacancy", events.id])
    with open_site(board.db, None) as session:
        cleaner = session.load_result().build_cleaner(board.get_cluster(EVENTS[0]).id)
        assert make_text((0, 3), 30) not in cleaner.clean(EVENTS[0]).text
    board.serve(JOBS + replace_text(EVENTS, ("section", "div"), RENAME_CLASSES))
    assert list_problems(board) == ["no page has the block now"]


def test_published_field_stays_when_it_becomes_rare_or_constant(stored_site):
    def build_labeled_job(number):
        bonus = f"<p class=bonus>Bonus: {number} days</p>" if number < 4 else ""
        return build_job(number, bonus)

    stored_site.serve(map(build_labeled_job, range(5)))
    before = stored_site.extract_fields(JOBS[1])
    pages = [build_labeled_job(number) for number in range(70)]
    stored_site.serve(replace_text(pages, *((get_phone(n), get_phone(1)) for n in range(70))))
    assert before.items() <= stored_site.extract_fields(JOBS[1]).items()
