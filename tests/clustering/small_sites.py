"""Small sites whose templates are known."""

import random

from clustering.dom.parser import parse_page, repair_tree
from clustering.features import extract_features
from clustering.pages import Page, PageList
from clustering.settings import Settings
from clustering.templates.pipeline import find_templates

WORDS = ["amber", "birch", "cedar", "dune", "ember", "fjord", "grove", "heath", "isle", "larch"]


def make_text(seed, count=4):
    return " ".join(random.Random(f"{seed}").choices(WORDS, k=count)) + f" {seed}"


def build_page(path, main, title="Shop", head=""):
    html = (
        f"<html><head><title>{title}</title>{head}</head><body>"
        '<div class="top"><ul class="menu"><li><a href="/">Home</a></li></ul></div>'
        f'<div class="main">{main}</div><div class="foot"><p>Since 1999</p></div></body></html>'
    )
    return Page.from_document(html, f"https://shop.example{path}")


def build_product(n, extra=""):
    reviews = (
        f'<div class="reviews"><q class="review">{make_text(-n)}</q></div>' if n % 3 == 0 else ""
    )
    main = (
        f'<div class="product"><h1 class="name">{make_text(n)}</h1><b class="price">{n}.99</b>'
        f'<table class="facts"><tr><th>Code</th><td>X{n}</td></tr></table>'
        f'<div class="about">{make_text(n, 12)}</div>{reviews}{extra}</div>'
    )
    return build_page(f"/product/{WORDS[n % 10]}-{n}", main, make_text(n))


def build_topic(n):
    posts = "".join(
        f'<li><a class="who">{make_text(n + k, 1)}</a>'
        f'<div class="said">{make_text(n * k, 9)}</div></li>'
        for k in range(1 + n % 4)
    )
    main = f'<h2 class="subject">{make_text(n, 5)}</h2><ol class="posts">{posts}</ol>'
    return build_page(f"/forum/viewtopic.php?t={n}", main, make_text(n, 5))


def build_recipe(n):
    main = (
        f'<section class="recipe"><h3 class="dish">{make_text(n, 2)}</h3><dl class="needs">'
        f"<dt>{n} g</dt><dd>{make_text(n, 1)}</dd></dl><pre>{make_text(n, 8)}</pre></section>"
    )
    return build_page(f"/recipes/{n}.html", main, make_text(n, 2))


def build_shop(products=18, topics=9):
    return [*map(build_product, range(products)), *map(build_topic, range(topics))]


def extract_records(pages, basis=None):
    return [extract_features(repair_tree(parse_page(page)), basis) for page in pages]


def cluster_pages(pages, settings=None, **options):
    settings = settings or Settings()
    return find_templates(
        PageList(pages), extract_records(pages, settings.basis), settings, **options
    )


def get_sizes(templates):
    return [cluster.size for cluster in templates.clusters]
