"""Core fields are kept although they are constant or long."""

import json

from tests.clustering.wrappers.shop import extract_fields, extract_records, make_text


def test_constant_availability_is_kept_and_constant_slogan_is_dropped():
    def render_product(n):
        return f"""<p class="price">${n}.00</p><p class="stock">In stock</p>
            <ul><li>Brand: <a href="/acme">Acme</a></li></ul><p class="slogan">Buy more</p>"""

    fields = extract_fields(render_product)
    assert (fields["stock"], fields["brand"]) == ("In stock", "Acme")
    assert "Buy more" not in fields.values()


def test_constant_json_ld_currency_is_kept_and_other_constants_are_dropped():
    def render_product(n):
        data = {"@type": "Product", "sku": f"S{n}", "mpn": "X", "offers": {"priceCurrency": "INR"}}
        return f'<script type="application/ld+json">{json.dumps(data)}</script>'

    assert extract_fields(render_product) == {
        "title": make_text(20),
        "sku": "S20",
        "price_currency": "INR",
    }


def test_description_that_every_page_shares_is_kept_without_its_heading():
    paragraphs = [make_text(index, 30) for index in range(8)]
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)

    def render_listing(n):
        return (
            f'<b class="price">${n}</b><div id="description"><h2>About</h2><div>{text}</div></div>'
        )

    assert extract_fields(render_listing)["description"] == "\n".join(paragraphs)


def test_more_than_thirty_labelled_values_are_all_fields():
    def render_specification(n):
        pairs = (f"<dt>{make_text(k)}</dt><dd>{make_text((n, k))}</dd>" for k in range(50))
        return f"<dl>{''.join(pairs)}</dl>"

    fields = extract_fields(render_specification, page_count=4)
    assert set(fields.values()) == {make_text(20), *(make_text((20, k)) for k in range(50))}


def test_rank_that_links_to_the_profile_is_not_the_author():
    def render_thread(n):
        posts = (
            f"""<div class="post"><div><strong><a href="https://{k % 3}.example/"
            >{make_text((n % 4, k))}</a></strong>
            <small><a href="/profile/{n % 4}{k}">{"Member" if k % 3 else "Moderator"}</a></small>
            </div><div class="text"><p>{make_text((n, k), 25)}</p></div>
            <time>2024-0{k + 1}-{n + 10}</time></div>"""
            for k in range(5)
        )
        return "".join(posts)

    post = extract_records(render_thread)["posts"][1]
    assert (post["author"], post["role"]) == (make_text((0, 1)), "Member")
