"""`pagekin serve`."""

import click

from crawler.options.common import db_option, site_option

# A bookmarklet holds the server's origin, so the port is the same every time.
DEFAULT_PORT = 8642


@click.command("serve")
@db_option
@site_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="The port on 127.0.0.1. With 0, any that is free.",
)
@click.option("--open", "open_browser", is_flag=True, help="Open the page in your browser.")
def serve_store_command(db: str, site: str | None, port: int, open_browser: bool) -> None:
    """Review clusters, fields and blocks in a browser, and get the bookmarklets."""
    from crawler.review.launcher import serve_store

    serve_store(db, site, port, open_browser=open_browser)
