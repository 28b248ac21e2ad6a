"""Record groups in the markup of real lists, forums and tables."""

from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_page,
    extract_page_item,
    learn_wrapper,
    make_text,
)


def extract_unseen_records(build_numbered_page, n=20, pages=8):
    return extract_page_item(
        learn_wrapper([build_numbered_page(k) for k in range(pages)]), build_numbered_page(n)
    )["records"]


def render_card(key, extra=""):
    return f"""<article class="item">{extra}<h3>
        <a href="/i/{make_text(key, 1)}">{make_text(key)}</a></h3>
        <p class="price">£{len(make_text(key))}.{key[1]}{key[0] % 10}</p></article>"""


def test_post_rows_are_distinguished_by_content():
    def build_topic_page(n):
        posts = "".join(
            f"""<tr><td class="row1"><span class="name">
            <b>{make_text((n + k) % 5, 1)}</b></span></td>
            <td class="row1"><span class="info">Posted: 1{k}.02.20{n + 10}</span></td></tr>
            <tr><td class="row2"></td><td class="row2"><span class="postbody">
            {make_text((n, k), 20)}<br>{make_text((k, n), 9)}</span></td></tr>
            <tr><td colspan="2"><a href="#top">Back to top</a></td></tr>"""
            for k in range(3 + n % 3)
        )
        inner = f"<table><tr><td>Author</td><td>Message</td></tr>{posts}</table>"
        return build_page(f"/t/{n}", f"<table><tr><td>{inner}</td></tr></table>")

    rows = extract_unseen_records(build_topic_page)["posts"]
    assert [row["author"] for row in rows] == [make_text((20 + k) % 5, 1) for k in range(5)]
    assert rows[2]["body"].startswith(make_text((20, 2), 20))


def test_main_list_is_kept_despite_off_page_class_name():
    def build_home_page(n):
        cards = "".join(render_card((n, k)) for k in range(5))
        return build_page(f"/page/{n}", f'<div class="recent-posts">{cards}</div>')

    assert [len(rows) for rows in extract_unseen_records(build_home_page).values()] == [5]


def test_rows_under_daily_headings_are_one_group():
    def build_history_page(n):
        def render_change(key):
            return f"""<li><a class="when" href="/rev/{n}{key}">
                1{key[0]}:0{key[1]}, 3 May 20{n + 10}</a>
                <a class="who" href="/user/{key[1]}">{make_text(key[1], 1)}</a>
                <span class="comment">{make_text((n, key), 3)}</span></li>"""

        lists = (
            "".join(render_change((d, k)) for k in range(1 + (d == 1))) for d in range(3 + n % 2)
        )
        days = (f"<h4>{d + 1} May 20{n + 10}</h4><ul>{items}</ul>" for d, items in enumerate(lists))
        return build_page(f"/h/{n}", f'<section class="pager-body">{"".join(days)}</section>')

    [rows] = extract_unseen_records(build_history_page).values()
    keys = [(0, 0), (1, 0), (1, 1), (2, 0)]
    assert [row["comment"] for row in rows] == [make_text((20, key), 3) for key in keys]


def test_entries_without_container_are_rows():
    def build_blog_page(n):
        entries = "".join(
            f"""<h2><a href="/post/{n}-{k}">{make_text((n, k))}</a></h2>
            <h6 class="meta">Posted by <a href="/author/{k}">{make_text(k, 1)}</a>
            on 1{k} May 20{n + 10}</h6>
            <p>{make_text((k, n), 25)}</p>"""
            for k in range(4)
        )
        return build_page(f"/blog/{n}", f"<div>{entries}</div>")

    assert extract_unseen_records(build_blog_page)["posts"][3] | {"author_url": None} == {
        "title": make_text((20, 3)),
        "url": f"{ORIGIN}/post/20-3",
        "author": make_text(3, 1),
        "author_url": None,
        "date": "13 May 2030",
        "body": make_text((3, 20), 25),
    }


def test_card_with_extra_markup_is_a_row():
    def build_grid_page(n):
        badge = "<figure><div><b>Sale</b><i></i></div><ul><li><em>x</em></li></ul></figure>"
        return build_page(
            f"/g/{n}", "".join(render_card((n, k), badge * (k == n % 7)) for k in range(7))
        )

    [rows] = extract_unseen_records(build_grid_page).values()
    assert [row["title"] for row in rows] == [make_text((20, k)) for k in range(7)]


def test_year_between_the_rows_is_no_row():
    def build_archive_page(n):
        rows = [
            f"""<div class="entry"><time>20{n + 10}-01-0{k + 1}</time>
            <a class="title" href="/p/{n}{k}">{make_text((n, k))}</a></div>"""
            for k in range(6)
        ]
        rows.insert(n % 3, f'<div class="entry year">20{n + 10}</div>')
        return build_page(f"/a/{n}", f"<div>{''.join(rows)}</div>")

    [rows] = extract_unseen_records(build_archive_page).values()
    assert [row["title"] for row in rows] == [make_text((20, k)) for k in range(6)]


def test_replies_with_no_classes_are_rows():
    def build_index_page(n):
        def render_message(k, inner=""):
            link = f'<strong><a href="/m/{n}{k}">{make_text((n, k), 4)}</a></strong>'
            return f"<li>{link}, <em>{make_text(k, 1)}</em>{inner and f'<ul>{inner}</ul>'}</li>"

        return build_page(
            f"/i/{n}",
            f"<ul>{render_message(0, render_message(1, render_message(2)))}"
            f"{render_message(3)}{render_message(4)}</ul>",
        )

    [rows] = extract_unseen_records(build_index_page).values()
    assert [row["title"] for row in rows] == [make_text((20, k), 4) for k in range(5)]


def test_truncated_title_is_completed_and_rating_is_read_from_class():
    def build_shelf_page(n):
        books = "".join(
            f"""<li class="col-3"><article class="pod">
            <p class="star-rating {("One", "Two", "Five")[(n + k) % 3]}"><i></i></p>
            <h3>
            <a href="/b/{n}{k}" title="{make_text((n, k), 5)}"
            >{make_text((n, k), 5)[:20]}...</a></h3>
            <p class="price">£{n}{k}</p><a class="btn" href="/cart?add-to-cart={n}{k}">Buy</a>
            </article></li>"""
            for k in range(5)
        )
        return build_page(f"/s/{n}", f"<ol>{books}</ol>")

    assert extract_unseen_records(build_shelf_page)["products"][0] == {
        "rating": "Five",
        "title": make_text((20, 0), 5),
        "url": f"{ORIGIN}/b/200",
        "price": "£200",
    }


def test_old_and_current_price_are_two_columns():
    def build_grid_page(n):
        def render_prices(k):
            old = f'<span class="old-price">£{n}{k}9</span> On sale: ' * (k == n % 5)
            return f'<div>{old}<span class="price">£{n}{k}</span></div>'

        cards = (
            f'<div class="tile"><a href="/p/{n}{k}"><h6>{make_text((n, k))}</h6>'
            f"</a>{render_prices(k)}</div>"
            for k in range(5)
        )
        return build_page(f"/g/{n}", "".join(cards))

    rows = extract_unseen_records(build_grid_page)["products"]
    assert [(row["old_price"], row["price"]) for row in rows[:2]] == [
        ("£2009", "£200"),
        (None, "£201"),
    ]


def test_constant_column_is_not_label_of_next_column():
    def build_issues_page(n):
        rows = "".join(
            f"""<tr><td>{n}{k}</td><td>{"never" if n == 20 else "today"}</td>
            <td><a href="/i/{n}{k}">{make_text((n, k))}</a></td></tr>"""
            for k in range(4)
        )
        head = "<tr><th>ID</th><th>Seen</th><th>Topic</th></tr>"
        return build_page(f"/l/{n}", f"<table>{head}{rows}</table>")

    row = extract_unseen_records(build_issues_page)["topics"][1]
    assert (row["seen"], row["topic"]) == ("never", make_text((20, 1)))


def test_cell_with_date_and_author_is_two_columns():
    def build_board_page(n):
        rows = "".join(
            f"""<tr><td><a href="/t/{n}{k}">{make_text((n, k))}</a></td><td>{n * k}</td>
            <td>{k + 1} May 20{n + 10} by {make_text(k + n, 1)}</td></tr>"""
            for k in range(4)
        )
        head = "<tr><th>Topic</th><th>Replies</th><th>Created</th></tr>"
        return build_page(f"/f/{n}", f"<table>{head}{rows}</table>")

    row = extract_unseen_records(build_board_page)["topics"][1]
    assert (row["created"], row["author"]) == ("2 May 2030", make_text(21, 1))


def test_recommendations_are_named_related_and_rank_last():
    def build_product_page(n):
        reviews = "".join(
            f"""<div class="review"><b class="author">{make_text((n, k, 0), 1)}</b>
            <p class="text">{make_text((n, k), 5)}</p></div>"""
            for k in range(2 + n % 2)
        )
        related_cards = "".join(render_card((n, k)) for k in range(6))
        return build_page(
            f"/p/{n}",
            f"""<h1>{make_text(n)}</h1><div class="about"><p>{make_text((n, n), 60)}</p></div>
            <section>{reviews}</section>
            <h2>Recommended items</h2><div class="row">{related_cards}</div>""",
        )

    assert list(extract_unseen_records(build_product_page)) == ["reviews", "related_products"]


def test_entry_without_summary_does_not_take_next_summary():
    def build_blog_page(n):
        entries = (
            f'<h2><a href="/p/{n}-{k}">{make_text((n, k))}</a></h2>'
            + '<img src="/a.png">' * (k % 2)
            + f"<p>{make_text((k, n), 20)}</p>" * ((n, k) != (20, 2))
            for k in range(5)
        )
        return build_page(f"/b/{n}", f"<div>{''.join(entries)}</div>")

    [rows] = extract_unseen_records(build_blog_page).values()
    assert [row["body"] for row in rows[1:4]] == [
        make_text((1, 20), 20),
        None,
        make_text((3, 20), 20),
    ]
