"""Column selection, merging and naming."""

import pytest

from tests.clustering.wrappers.ranking.test_records import extract_unseen_records, render_card
from tests.clustering.wrappers.shop import (
    build_page,
    extract_page_item,
    learn_wrapper,
    make_text,
)


def test_cell_with_variant_markup_is_one_column():
    def build_log_page(n):
        def render_change(k):
            tag = "strong" if k % 2 else "span"
            return f"""<li><a class="what" href="/rev/{n}-{k}">{make_text((n, k), 3)}</a>
                <{tag} class="delta">+{n}{k}</{tag}>
                <span class="note">{make_text((k, n))}</span></li>"""

        return build_page(
            f"/log/{n}", f'<ul class="log">{"".join(map(render_change, range(6)))}</ul>'
        )

    (rows,) = extract_unseen_records(build_log_page).values()
    assert [row["delta"] for row in rows] == [f"+20{k}" for k in range(6)]
    assert len(rows[0]) == 4


def test_mutually_exclusive_optional_cells_stay_separate():
    def build_shelf_page(n):
        extras = ('<p class="brand">{}</p>', '<em class="warning">{}</em>', "")
        cards = (render_card((n, k), extras[k % 3].format(make_text((k, n)))) for k in range(9))
        return build_page(f"/shelf/{n}", f"<div>{''.join(cards)}</div>")

    (rows,) = extract_unseen_records(build_shelf_page).values()
    assert (rows[0]["brand"], rows[0]["warning"]) == (make_text((0, 20)), None)
    assert (rows[1]["brand"], rows[1]["warning"]) == (None, make_text((1, 20)))


def test_review_body_excludes_byline_and_small_print():
    def build_product_page(n):
        reviews = "".join(
            f"""<article class="review"><header><h3>{make_text((n, k))}</h3></header>
            <p>{make_text((k, n), 25)}</p>
            <p><small>Reviewed by <strong>{make_text((n, k, 1))}</strong> on {k + 1} May 20{n + 10}
            </small></p><p><small>This review has no votes.</small></p></article>"""
            for k in range(0 if n % 2 else 3 + n % 3)
        )
        return build_page(f"/p/{n}", f"<h1>{make_text(n)}</h1><div>{reviews}</div>")

    row = extract_unseen_records(build_product_page, pages=12)["reviews"][1]
    assert row["body"] == make_text((1, 20), 25)
    assert (row["author"], row["date"]) == (make_text((20, 1, 1)), "2 May 2030")


def test_summary_with_occasional_key_value_lines_is_one_column():
    def render_summary(n, k):
        if k == 0:
            return "<br>".join(
                f"{name}: {make_text((n, name))}" for name in ("Aa", "Bb", "Cc", "Dd", "Ee", "Ff")
            )
        return f"{make_text((n, k, 1), 4)}<br>{make_text((n, k, 2), 4)}"

    def build_files_page(n):
        cards = (
            render_card((n, k)).replace(
                "</h3>", f'</h3><div class="summary">{render_summary(n, k)}</div>'
            )
            for k in range(6)
        )
        return build_page(f"/files/{n}", f"<div>{''.join(cards)}</div>")

    (rows,) = extract_unseen_records(build_files_page).values()
    assert [row["summary"] for row in rows] == [
        render_summary(20, k).replace("<br>", "\n") for k in range(6)
    ]


def test_overlapping_list_under_other_heading_is_kept():
    def build_search_page(n):
        def render_hits(keys):
            return "".join(f'<li class="hit">{render_card((n, k))}</li>' for k in keys)

        return build_page(
            f"/search/{n}",
            f"""<h2>In the title</h2><ul class="hits">{render_hits(range(2 + n % 2))}</ul>
            <h2>In the text</h2><ul class="hits">{render_hits(range(7 + n % 3))}</ul>""",
        )

    assert sorted(map(len, extract_unseen_records(build_search_page).values())) == [2, 9]


@pytest.mark.parametrize(
    "layout",
    [
        '<div class="grid"><div class="head">{}</div>{}</div>',
        '<div class="head">{}</div><div class="grid">{}</div>',
        '<div class="grid"><div class="row">{}</div>{}</div>',
    ],
)
def test_header_of_divs_names_the_columns_and_is_no_row(layout):
    def render_cells(*texts):
        return "".join(f'<div class="cell">{text}</div>' for text in texts)

    def build_ships_page(n):
        rows = (
            render_cells(make_text((n, k)), make_text((k, n), 1), 100 * n + k)
            for k in range(5 + n % 3)
        )
        body = "".join(f'<div class="row">{row}</div>' for row in rows)
        return build_page(
            f"/ships/{n}", layout.format(render_cells("Vessel", "Home port", "Tonnage"), body)
        )

    (rows,) = extract_unseen_records(build_ships_page).values()
    assert len(rows) == 7
    assert rows[0] == {
        "vessel": make_text((20, 0)),
        "home_port": make_text((0, 20), 1),
        "tonnage": "2000",
    }


def test_archive_with_mostly_one_entry_yields_all_entries():
    def build_day_page(n):
        entries = "".join(
            render_card((n, k), f'<span class="author">{make_text((k, n))}</span>')
            for k in range(1 + 2 * (n % 12 == 11))
        )
        return build_page(f"/day/{n}", f'<h1>Day {n}</h1><div class="day">{entries}</div>')

    (rows,) = extract_page_item(
        learn_wrapper([build_day_page(n) for n in range(40)]), build_day_page(47)
    )["records"].values()
    assert [row["title"] for row in rows] == [make_text((47, k)) for k in range(3)]


def test_message_with_irregular_markup_is_one_column():
    forms = (
        "<table><tr><td><span>{}</span></td><td>{}</td></tr></table>",
        "<center><span>{}</span></center><h5>{}</h5>",
        "<span><span>{}</span></span> <font>{}</font>",
        "<div><span>{}</span></div><div>{}</div>",
        "<blockquote><span>{}</span></blockquote><span>{}</span>",
        "<font><span>{}</span></font><center>{}</center>",
        "<ol><li>{}</li><li>{}</li></ol>",
    )

    def build_news_page(n):
        texts = (
            forms[(n + k) % 7].format(make_text((n, k), 5), make_text((k, n, 1), 5))
            for k in range(5)
        )
        cards = (
            render_card((n, k)).replace("</h3>", f'</h3><div class="summary">{text}</div>')
            for k, text in enumerate(texts)
        )
        return build_page(f"/news/{n}", f"<div>{''.join(cards)}</div>")

    (rows,) = extract_unseen_records(build_news_page).values()
    assert [row["summary"].split() for row in rows] == [
        f"{make_text((20, k), 5)} {make_text((k, 20, 1), 5)}".split() for k in range(5)
    ]


def test_key_value_block_yields_each_column_once_whichever_key_is_first():
    def render_facts(n, k):
        names = ("Topic", "Views", "Added", "Size")[k % 2 :]
        pairs = "".join(
            f"<span><b>{name}:</b> <i>{make_text((n, k, name))}</i></span> " for name in names
        )
        return (
            f'<div class="facts">{pairs}<a class="replies" href="/r/{n}{k}">{n}{k} said</a></div>'
        )

    def build_files_page(n):
        blocks = (
            f'<div class="kind">{make_text((k, n))}</div>{render_facts(n, k)}' for k in range(6)
        )
        cards = (
            render_card((n, k)).replace("</h3>", f"</h3>{block}") for k, block in enumerate(blocks)
        )
        return build_page(f"/files/{n}", f"<div>{''.join(cards)}</div>")

    (rows,) = extract_unseen_records(build_files_page).values()
    assert [row["views"] for row in rows] == [make_text((20, k, "Views")) for k in range(6)]
    assert all(len(set(filter(None, r.values()))) == sum(map(bool, r.values())) for r in rows)
