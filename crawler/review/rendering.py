"""Render the review's pages, from the report's templates and its own."""

from pathlib import Path

from flask import Response, request
from jinja2 import Template
from markupsafe import Markup

from crawler.report.rendering import SCRIPTS, STYLES, get_environment, load_assets

PACKAGE_DIRECTORY = Path(__file__).parent
STATIC_DIRECTORY = PACKAGE_DIRECTORY / "static"


def get_template(name: str) -> Template:
    return get_environment(PACKAGE_DIRECTORY / "templates").get_template(name)


def render_fragment(name: str, /, **context: object) -> Markup:
    return Markup(get_template(name).render(context, root=request.script_root))


def render_page(
    name: str, *, scripts: tuple[str, ...] = ("review.js",), images: bool = False, **context: object
) -> Response:
    """Return template `name` as a response. With `images`, remote images may load."""
    assets = load_assets(
        (*STYLES, STATIC_DIRECTORY / "review.css"),
        (*SCRIPTS, *(STATIC_DIRECTORY / file for file in ("session.js", "dialog.js", *scripts))),
    )
    html = get_template(name).render(context, assets=assets, root=request.script_root)
    policy = (
        f"{assets.policy}; img-src data:{' http: https:' if images else ''}; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
    )
    body = html.encode(errors="replace")
    return Response(body, mimetype="text/html", headers={"Content-Security-Policy": policy})
