"""Synthetic pages, and functions that induce and apply a wrapper."""

from random import Random

from clustering.dom.parser import parse_page
from clustering.pages import Page, PageList
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.wrappers.model import to_spec
from clustering.wrappers.validation import WrapperValidator

ORIGIN = "https://shop.example"


def make_text(seed, count=2):
    rng = Random(str(seed))
    syllables = ("ba", "ko", "mi", "su", "te", "lo", "ra", "ne", "di", "vu")
    return " ".join("".join(rng.choices(syllables, k=4)) for _ in range(count)).capitalize()


def build_page(path, main, head="", title="Shop", lang="en"):
    return Page.from_document(
        f"""<html lang="{lang}"><head><title>{title} | The Shop</title>{head}</head><body>
        <nav class="menu"><a href="/">Home</a> <a href="/about">About</a></nav>
        <main>{main}</main><footer class="foot">All rights reserved</footer></body></html>""",
        ORIGIN + path,
    )


def build_product_page(n):
    weight = f"<tr><th>Weight</th><td>{n + 1} kg</td></tr>" if n % 3 else ""
    tags = " ".join(
        f'<a rel="tag" href="/tag/{n}{t}">{make_text((n, t), 1)}</a>' for t in range(1 + n % 3)
    )
    return build_page(
        f"/product/{n}",
        f"""<div class="product" data-stock-level="{n * 3}"><h1>{make_text(n)}</h1>
        <img class="photo" src="/blank.gif" data-src="../img/{n}.jpg">
        <p class="price">Price: £{n + 10}.50</p><p class="maker">By {make_text((n, "maker"))}</p>
        <div class="description"><p>{make_text((n, 1), 20)}</p>
        <p>{make_text((n, 2), 9)} <b>new</b></p></div>
        <table class="facts">{weight}<tr><th>UPC</th><td>U{n}X</td></tr>
        <tr><th>Год выпуска</th><td>{1990 + n}</td></tr></table><p class="tags">{tags}</p></div>
        <aside class="related"><a href="/product/{n + 1}">{make_text(n + 1)}</a></aside>""",
        title=make_text(n),
    )


def build_listing_page(n, last=99):
    cards = "".join(
        f"""<li class="card"><h3><a href="/product/{k}">{make_text(k)}</a></h3>
        {f'<span class="brand">{make_text((k, "b"), 1)}</span>' if k % 2 else ""}
        <span class="price">£{k + 10}.50</span></li>"""
        for k in range(n * 5, n * 5 + 5)
    )
    next_link = f'<a class="next" href="/list?page={n + 1}">Next</a>' if n < last else ""
    main = f'<h1>Page {n}</h1><ul class="grid">{cards}</ul><div class="pager">{next_link}</div>'
    return build_page(f"/list?page={n}", main, title=f"Page {n}")


def learn_wrapper(pages):
    return WrapperValidator(PageList(pages)).build_wrappers({"c": range(len(pages))})["c"]


def extract_page_item(wrapper, page):
    return Extractor(to_spec(wrapper)).extract_item(Document(parse_page(page), page.url), "c")


def _extract_unseen_item(render_content, page_count):
    def build_titled_page(n):
        return build_page(
            f"/p/{n}", f"<h1>{make_text(n)}</h1>{render_content(n)}", title=make_text(n)
        )

    wrapper = learn_wrapper([build_titled_page(n) for n in range(page_count)])
    return extract_page_item(wrapper, build_titled_page(20))


def extract_fields(render_content, page_count=8):
    """Return the fields of page 20, by a wrapper of the first `page_count` pages."""
    return _extract_unseen_item(render_content, page_count)["fields"]


def extract_records(render_content, page_count=8):
    """Return the record groups of page 20, by a wrapper of the first `page_count` pages."""
    return _extract_unseen_item(render_content, page_count)["records"]
