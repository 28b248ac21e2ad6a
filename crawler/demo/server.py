"""Serve the demo site on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from zlib import crc32

from clustering.pages import Page
from crawler.demo.pages import demo_pages, render_template

_STATIC_FILES = {
    "robots.txt": "text/plain",
    "sitemap.xml": "application/xml",
    "site.css": "text/css",
    "packet.svg": "image/svg+xml",
}
# The interval of the shutdown check, which bounds the time that stopping takes.
_POLL_SECONDS = 0.02


@contextmanager
def serve_demo(preferred_port: int = 0) -> Iterator[str]:
    """Serve the site on `preferred_port` of 127.0.0.1, or any free one, and yield its URL."""
    try:
        server = _Server(preferred_port)
    except OSError:
        server = _Server(0)
    with server:
        thread = Thread(target=server.serve_forever, args=(_POLL_SECONDS,), daemon=True)
        thread.start()
        try:
            yield f"{server.origin}/"
        finally:
            server.shutdown()
            thread.join()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        pages = [demo.page for demo in demo_pages(self.origin)]
        others = [
            Page(
                f"{self.origin}/{name}",
                render_template(name, origin=self.origin, pages=pages),
                content_type,
            )
            for name, content_type in _STATIC_FILES.items()
        ]
        self.files = {page.url.removeprefix(self.origin): page for page in pages + others}


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a crawl may stop in the middle of a response
            super().handle()

    def do_GET(self) -> None:
        page = self.server.files.get(self.path)
        if page is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        etag = f'"{crc32(page.body):x}"'
        is_unchanged = self.headers["If-None-Match"] == etag
        self.send_response(HTTPStatus.NOT_MODIFIED if is_unchanged else HTTPStatus.OK)
        self.send_header("ETag", etag)
        if not is_unchanged:
            self.send_header("Content-Type", page.content_type)
            self.send_header("Content-Length", str(len(page.body)))
        self.end_headers()
        if not is_unchanged:
            self.wfile.write(page.body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because request lines would hide the crawl's progress."""
