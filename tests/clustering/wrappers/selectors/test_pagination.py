import pytest

from tests.clustering.wrappers.shop import (
    ORIGIN,
    build_page,
    extract_page_item,
    learn_wrapper,
    make_text,
)


def build_listing_page(n, pager, path="/list/page/{}/", head=""):
    cards = "".join(
        f'<li><h3><a href="/p/{n}{k}">{make_text((n, k))}</a></h3><b class="price">£{n}{k}</b></li>'
        for k in range(5)
    )
    links = {"back": path.format(n - 1), "on": path.format(n + 1), "last": path.format(99)}
    pager = pager.format(n=n, n1=n + 1, n2=n + 2, **links)
    main = f"<h1>{make_text(n)}</h1><ul>{cards}</ul><div>{pager}</div>"
    return build_page(path.format(n), main, head.format(n=n), title=f"{make_text(n)} - Page {n}")


@pytest.mark.parametrize(
    "pager",
    [
        '<a href="{back}">⟨</a> <a href="{on}">⟩</a> <a href="{last}">⟫</a>',
        '<a href="{last}">»</a> <a href="{on}">›</a>',
        '<a href="{on}"><i class="fa fa-angle-right"></i></a>',
        '<a href="{on}" aria-label="Go to next page"><svg></svg></a>',
        '<a href="{on}">Load more</a>',
        '<a href="{on}"><img src="/r.gif" alt="Next"></a>',
        '<p class="nav-previous"><a href="{on}">← Older posts</a></p>'
        '<p class="nav-next"><a href="{back}">Newer posts →</a></p>',
    ],
)
def test_next_page_is_link_with_shortest_forward_stride(pager):
    wrapper = learn_wrapper([build_listing_page(n, pager) for n in range(2, 8)])
    assert (
        extract_page_item(wrapper, build_listing_page(20, pager))["next_page"]
        == f"{ORIGIN}/list/page/21/"
    )


def test_cursor_link_is_next_page():
    pager = '<a href="/list?after=x{n}abcdefghij">Next</a>'
    wrapper = learn_wrapper([build_listing_page(n, pager, "/list?after=y{}") for n in range(2, 8)])
    assert wrapper.next_page.coverage == 1


@pytest.mark.parametrize("path", ["/topic?t={}", "/topic%3Ft={}.html"])
def test_next_topic_is_no_next_page(path):
    head = '<link rel="next" href="/topic?t={n}&view=next">'
    assert (
        learn_wrapper([build_listing_page(n, "", path, head) for n in range(2, 8)]).next_page
        is None
    )


def test_page_numbers_are_no_fields():
    pager = """Seite <span class="now">{n}</span> von <span class="all">{n2}</span>
        <p><a href="/list/">1</a> <a href="{on}">{n1}</a> <a href="{on}">Weiter</a></p>"""
    assert [
        f.name for f in learn_wrapper([build_listing_page(n, pager) for n in range(2, 8)]).fields
    ] == ["title"]
