"""The demo site's pages, each with the name of the template that rendered it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from clustering.pages import Page
from crawler.demo.content import Content, generate_content, slugify

_CONTENT_TYPE = "text/html; charset=utf-8"
_LOGIN_PATHS = ("/account", "/account/orders", "/account/wishlist", "/forum/new", "/forum/members")

# A template's name, the page's path, and the values that fill the template.
_PageSpec = tuple[str, str, dict[str, Any]]


@dataclass(frozen=True)
class DemoPage:
    page: Page
    template: str


def demo_pages(origin: str = "https://seeds.example") -> list[DemoPage]:
    """Return every page of the site as served from `origin`, the home page first."""
    origin = origin.rstrip("/")
    content = generate_content()
    shared = {"origin": origin, "site": content, "categories": _list_categories(content)}
    return [
        DemoPage(
            # Each page draws its own banner and recommendations, as a live site's would.
            Page(
                origin + path,
                render_template(
                    f"{template}.html", path=path, rng=Random(path), **shared, **values
                ),
                _CONTENT_TYPE,
            ),
            template,
        )
        for template, path, values in _iter_page_specs(content)
    ]


def render_template(name: str, /, **values: object) -> bytes:
    return _get_environment().get_template(name).render(values).encode()


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("crawler.demo"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "slug": slugify,
        "pounds": "£{:.2f}".format,
        "long_date": lambda day: f"{day.day} {day:%B %Y}",
    }
    return environment


def _list_categories(content: Content) -> list[str]:
    return list(dict.fromkeys(product.crop.category for product in content.products))


def _iter_page_specs(content: Content) -> Iterator[_PageSpec]:
    redirects = {
        f"/catalogue/{product.sku.lower()}.html": product for product in content.products[::10]
    }
    yield "home", "/", {"moved": redirects}
    for name in _list_categories(content):
        products = [product for product in content.products if product.crop.category == name]
        yield from _paginate("category", f"/shop/{slugify(name)}", products, 4, name=name)
    for product in content.products:
        yield "product", product.path, {"product": product}
    yield from _paginate("journal", "/journal", content.guides, 5)
    for guide in content.guides:
        yield "article", guide.path, {"guide": guide}
    for board in content.boards:
        yield from _paginate(
            "board", f"/forum/board/{slugify(board.name)}", board.topics, 6, board=board
        )
        for topic in board.topics:
            yield "topic", topic.path, {"topic": topic, "board": board}
    for path, product in redirects.items():
        yield "redirect", path, {"product": product}
    for path in _LOGIN_PATHS:
        yield "login", path, {}


def _paginate(
    template: str, path: str, entries: Sequence[object], size: int, **values: object
) -> Iterator[_PageSpec]:
    starts = range(0, len(entries), size)
    paths = [path, *(f"{path}?page={number}" for number in range(2, len(starts) + 1))]
    for start, page_path in zip(starts, paths, strict=True):
        page_entries = entries[start : start + size]
        yield template, page_path, {"entries": page_entries, "paths": paths, **values}
