"""Generated product pages in several themes, for the tests of standard items."""

import json

from clustering.pages import Page

NAMES = [
    f"{material} {article}"
    for material in ("Copper", "Walnut", "Linen", "Enamel", "Granite", "Bamboo")
    for article in ("kettle", "tray", "apron", "mug", "mortar")
]


def get_price(number):
    return f"{12 + 3 * number}.50"


def build_page(number, main, head="", language="en", host="shop.example"):
    """Return the page of product `number`: `main` between a banner and priced teasers."""
    teasers = "".join(
        f'<li class="card"><a href="/products/{other}"><img src="/{other}.jpg"><h3>{NAMES[other]}'
        f'</h3></a><span class="price"><del>€99.00</del> €{get_price(other)}</span></li>'
        for other in ((number + step) % len(NAMES) for step in (1, 2, 3))
    )
    html = f"""<html lang="{language}"><title>{NAMES[number]} | Larder</title>{head}<body>
    <header><nav><a href="/">Larder</a> <a href="/cart">Cart €0.00</a></nav>
    <p class="banner">Free shipping over €50.00</p></header>
    <main><div class="product">{main}</div>
    <section class="related"><h2>Related</h2><ul>{teasers}</ul></section></main>
    <footer>Larder Ltd</footer></body></html>"""
    return Page.from_document(html, f"https://{host}/products/{number}")


def build_summary(number, price_html=None, extra_html=""):
    """Return the main block of product `number`, with `price_html` in place of its plain price."""
    price_html = f"<span>€{get_price(number)}</span>" if price_html is None else price_html
    return f"""<div class="gallery"><img src="/img/{number}.jpg"><img src="/img/loader.gif"></div>
    <div class="summary"><h1>{NAMES[number]}</h1><p class="price">{price_html}</p>
    <p>SKU: <b>LD-{100 + number}</b></p>{extra_html}<button>Add to cart</button></div>
    <div class="description"><p>The {NAMES[number].lower()} is made in small batches.</p></div>"""


def build_sale_price(number):
    return (
        f"<del><span>€{200 + number}.00</span></del> <ins><span>€{get_price(number)}</span></ins>"
    )


def build_json_ld(**properties):
    node = {"@context": "https://schema.org", "@type": "Product", **properties}
    return f'<script type="application/ld+json">{json.dumps(node)}</script>'
