"""`serve`: start the review server, and tell the user its URL."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import click

from crawler.review import create_review_server, generate_token, open_listener
from crawler.store.opening import open_store
from crawler.store.sites import list_sites, select_site
from crawler.system.console import log_message
from crawler.system.workers import start_workers


def serve_store(db: str, site: str | None, port: int, *, open_browser: bool) -> None:
    """Serve the store `db` on the loopback `port` until the process is interrupted."""
    with (
        start_workers() as workers,
        open_listener(port) as listener,
        open_store(db, create=site is None) as store,
        TemporaryDirectory(prefix="pagekin-") as directory,
    ):
        path = f"site/{quote(select_site(store, site).name)}/" if site else ""
        token = generate_token()
        server = create_review_server(store, listener, token, workers)
        url = f"http://{server.host}:{server.port}/{path}?token={token}"
        if not any(stored_site.page_count for stored_site in list_sites(store)):
            log_message(f"{store.name} holds no pages yet. The bookmarklets work without any.")
        log_message(
            f"Serving {store.name} on this machine, to whoever has this address. Ctrl-C stops it."
        )
        print(url, flush=True)
        if open_browser:
            _open_privately(url, Path(directory))
        server.serve_forever()


def _open_privately(url: str, directory: Path) -> None:
    """Open `url` through a file in `directory`, because other users can read command lines."""
    redirect_path = directory / "pagekin.html"
    redirect_path.write_text(f'<meta http-equiv="refresh" content="0;url={url}">', encoding="utf-8")
    click.launch(redirect_path.as_uri())
