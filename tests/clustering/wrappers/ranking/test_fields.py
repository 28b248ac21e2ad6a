"""Which page-level values become fields, and which are dropped as noise."""

import json

import pytest

from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_page,
    extract_page_item,
    learn_wrapper,
    make_text,
)


def extract_unseen_fields(build_numbered_page, n=20, pages=8):
    return extract_page_item(
        learn_wrapper([build_numbered_page(k) for k in range(pages)]), build_numbered_page(n)
    )["fields"]


def build_titled_page(n, main, head="", lang="en"):
    return build_page(f"/p/{n}", f"<h1>{make_text(n)}</h1>{main}", head, make_text(n), lang)


@pytest.mark.parametrize(
    "byline",
    [
        "Submitted by {who} on {when}.",
        'Posted by <a href="/u/{who}">{who}</a> on {when}',
        "By {who} · {when} · 3 min read",
    ],
)
def test_byline_is_split_into_author_and_date(byline):
    def build_post_page(n):
        byline_text = byline.format(who=make_text(n % 5, 1), when=f"{n + 1} May 2024")
        return build_titled_page(n, f'<p class="meta">{byline_text}</p>')

    actual = extract_unseen_fields(build_post_page)
    assert (actual["author"], actual["date"]) == (make_text(0, 1), "21 May 2024")


@pytest.mark.parametrize("markup", ['<p class="breadcrumb">{}</p>', "<p>{}</p>"])
def test_breadcrumbs_give_a_category_that_is_never_the_home_page(markup):
    def build_item_page(n):
        links = ['<a href="/">Home</a>', f'<a href="/c/{n % 3}">{make_text(n % 3, 1)}</a>'][
            : 1 + (n != 21)
        ]
        breadcrumbs = markup.format(" » ".join([*links, make_text(n)]))
        return build_page(f"/p/{n}", f"{breadcrumbs}<h1>{make_text(n)}</h1>", title=make_text(n))

    assert extract_unseen_fields(build_item_page) == {
        "title": make_text(20),
        "breadcrumbs": ["Home", make_text(2, 1)],
        "category": make_text(2, 1),
    }
    assert extract_unseen_fields(build_item_page, 21)["category"] is None


def test_article_in_unnamed_blocks_is_one_body():
    def build_article_page(n):
        blocks = (f"<div><p>{make_text((n, k), 20)}</p></div>" for k in range(2 + n % 2))
        return build_titled_page(n, '<div class="ad">Buy</div>'.join(blocks))

    assert extract_unseen_fields(build_article_page, 21)["body"].split("\n") == [
        make_text((21, k), 20) for k in range(3)
    ]


def test_article_with_section_blocks_is_one_body():
    def build_article_page(n):
        sections = "".join(
            f'<h2>{make_text((k, n))}</h2><div class="level2"><p>{make_text((n, k), 20)}</p></div>'
            for k in range(n % 3)
        )
        lead = f'<h1>{make_text(n)}</h1><div class="level1"><p>{make_text(n, 20)}</p></div>'
        return build_page(
            f"/w/{n}", f'<div class="page">{lead}{sections}</div>', title=make_text(n)
        )

    actual = extract_unseen_fields(build_article_page)
    assert list(actual) == ["title", "body"]
    assert actual["body"].split("\n")[::2] == [
        make_text(20, 20),
        *(make_text((20, k), 20) for k in (0, 1)),
    ]


@pytest.mark.parametrize(
    "script",
    [
        lambda state: f"window.__STATE__ = {state};window.ready = true",
        lambda state: f"var initialData=JSON.parse({json.dumps(state)});",
    ],
)
def test_state_that_a_script_assigns_is_read(script):
    def build_app_page(n):
        state = json.dumps({"product": {"sku": f"S{n}", "note": "a }; b"}})
        return build_page(f"/a/{n}", "<div id=app></div>", f"<script>{script(state)}</script>")

    assert extract_unseen_fields(build_app_page) == {"sku": "S20"}


def test_price_is_not_merged_with_labelled_price_including_tax():
    def build_product_page(n):
        key_values = f"<table><tr><th>Price (incl. tax)</th><td>£{n}.50</td></tr></table>"
        return build_titled_page(n, f'<p class="price">£{n}.50</p>{key_values}')

    assert extract_unseen_fields(build_product_page) == {
        "title": make_text(20),
        "price": "£20.50",
        "price_incl_tax": "£20.50",
    }


def test_metadata_duplicates_and_self_references_are_dropped():
    def build_product_page(n):
        head = f"""<meta name="description" content="{make_text((n, 1), 30)[:150]}...">
            <meta property="product:price:amount" content="{n + 1}.5">"""
        return build_titled_page(
            n,
            f"""<p class="price">£{n + 1}.50</p>
            <div class="description"><p>{make_text((n, 1), 30)}</p></div>
            <p>Retrieved from <a href="{ORIGIN}/p/{n}?v=2">{ORIGIN}/p/{n}?v=2</a></p>
            <img src="/count?page={n}" width="1" height="1">""",
            head,
        )

    assert set(extract_unseen_fields(build_product_page)) == {"title", "price", "description"}


def test_translated_template_text_is_no_field():
    def build_product_page(n):
        lang, welcome = (("en", "Send an inquiry"), ("cs", "Poslat poptávku"))[n % 2]
        return build_titled_page(n, f'<p class="inquiry">{welcome}</p>', lang=lang)

    assert list(extract_unseen_fields(build_product_page)) == ["title"]


def test_select_options_and_embedded_video_are_fields():
    def build_product_page(n):
        sizes = "".join(f'<option value="{k}">{36 + k} EU</option>' for k in range(2 + n % 3))
        return build_titled_page(
            n,
            f"""<form><label>Size</label><select name="size"><option value="">Choose</option>
            {sizes}</select></form><iframe src="https://video.example/{n}"></iframe>""",
        )

    actual = extract_unseen_fields(build_product_page)
    assert actual["size"] == ["36 EU", "37 EU", "38 EU", "39 EU"]
    assert actual["embed_url"] == "https://video.example/20"


def test_statistic_is_named_by_following_caption():
    def build_company_page(n):
        blocks = "".join(
            f'<div class="stat"><b>{n * k}</b><div class="label">{label}</div></div>'
            for k, label in ((2, "Open roles"), (3, "Offices"))
        )
        return build_titled_page(n, f"<div>{blocks}</div>")

    assert extract_unseen_fields(build_company_page) == {
        "title": make_text(20),
        "open_roles": "40",
        "offices": "60",
    }


def test_key_value_table_is_one_group_whichever_key_is_first():
    def build_product_page(n):
        keys = [make_text(k, 1) for k in (n % 3, 3 + n % 4, 10 + n)]
        rows = "".join(f"<tr><th>{key}</th><td>{make_text((n, key), 1)}</td></tr>" for key in keys)
        return build_titled_page(n, f'<table class="facts">{rows}</table>')

    wrapper = learn_wrapper([build_product_page(n) for n in range(12)])
    assert [
        len(rows) for rows in extract_page_item(wrapper, build_product_page(20))["records"].values()
    ] == [3]


def test_page_built_from_blocks_has_all_of_them_as_its_body():
    def build_block_page(n):
        variants = (
            '<div class="row"><div class="col"><blockquote>{}</blockquote></div></div>',
            '<section class="hero"><div><a href="/x">Go</a><span>{}</span></div></section>',
            '<div class="card"><img src="/a.png"><div class="inner"><p>{}</p></div></div>',
        )
        blocks = (variants[(n + k * n) % 3].format(make_text((n, k), 12)) for k in range(2 + n % 3))
        return build_titled_page(n, f'<div id="blocks">{"".join(blocks)}</div>')

    body = extract_unseen_fields(build_block_page)["body"]
    assert all(make_text((20, k), 12) in body for k in range(4))


def test_body_excludes_optional_leading_parts():
    def build_post_page(n):
        byline = f'<div class="byline">{make_text(n % 3)}</div>' * (n % 2 == 0)
        text = f"<p>{make_text((n, 1), 30)}</p><p>{make_text((n, 2), 30)}</p>"
        return build_page(
            f"/p/{n}", f'<div class="doc"><h1>{make_text(n)}</h1>{byline}{text}</div>'
        )

    assert (
        extract_unseen_fields(build_post_page)["body"]
        == f"{make_text((20, 1), 30)}\n{make_text((20, 2), 30)}"
    )


def test_links_are_named_by_target_and_next_post_is_no_field():
    def build_post_page(n):
        tags = "".join(
            f'<li class="t-{k}"><a href="/tags/{k}/">{make_text(k, 1)}</a></li>'
            for k in range(n % 4, n % 4 + 1 + (n % 5 == 0))
        )
        return build_titled_page(
            n,
            f"""<a class="x" rel="tag" href="/category/{n % 3}/">{make_text(n % 3)}</a>
            <ul>{tags}</ul>
            <div><a rel="next" href="/p/{n + 1}">{make_text(n + 1, 4)}</a></div>""",
        )

    actual = extract_unseen_fields(build_post_page, pages=12)
    assert (actual["category"], actual["tags"]) == (
        make_text(2),
        [make_text(0, 1), make_text(1, 1)],
    )
    assert make_text(21, 4) not in actual.values()


def test_fields_are_found_below_hundreds_of_unclosed_tags():
    def build_product_page(n):
        key_values = f'<h1>{make_text(n)}</h1><p class="price">£{n}</p>'
        return build_page(f"/p/{n}", "<div><span>x</span>" * 400 + key_values, title=make_text(n))

    assert extract_unseen_fields(build_product_page, pages=4) == {
        "title": make_text(20),
        "price": "£20",
    }


def test_list_under_template_heading_is_field_beside_rich_text():
    def build_recipe_page(n):
        items = "".join(f"<li>{k + 1} cups {make_text((n, k))}</li>" for k in range(3 + n % 3))
        text = f"<p>{make_text((n, 1), 40)}</p><h2>Ingredients</h2><ul>{items}</ul>"
        return build_titled_page(n, f"<article>{text}<p>{make_text((n, 2), 40)}</p></article>")

    actual = extract_unseen_fields(build_recipe_page)
    assert actual["ingredients"][4] == f"5 cups {make_text((20, 4))}"
    assert actual["body"].endswith(make_text((20, 2), 40))


def test_teasers_far_from_an_article_are_no_fields():
    def build_story_page(n):
        text = "".join(f"<p>{make_text((n, k), 30)}</p>" for k in range(60))
        teaser = (
            f'<div class="puff"><h3>{make_text((n, "a"))}</h3><i>{make_text((n, "b"))}</i></div>'
        )
        build_article_page = (
            f'<article><h1>{make_text(n)}</h1><div class="text">{text}</div></article>'
        )
        return build_page(f"/s/{n}", build_article_page + teaser, title=make_text(n))

    assert list(extract_unseen_fields(build_story_page)) == ["title", "body"]
