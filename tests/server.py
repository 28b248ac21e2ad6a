"""A loopback HTTP server that serves a test's routes and logs its requests."""

import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from urllib.parse import parse_qsl, urlsplit

RAW_STATUS = 0  # the body is the whole message, and the connection then closes


@dataclass
class LoggedRequest:
    method: str
    target: str
    headers: dict  # by lower-case name
    received_at: float

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class MockResponse:
    body: object = b""  # text, bytes, or an iterator of bytes to send without a length
    status: int = 200
    headers: dict = field(default_factory=dict)


def build_page(heading, *hrefs):
    anchors = "".join(f'<li><a href="{href}">more</a></li>' for href in hrefs)
    return f"<html><body><h1>{heading}</h1><ul>{anchors}</ul></body></html>"


def build_redirect(location, status=302, **headers):
    return MockResponse(status=status, headers={"Location": location, **headers})


def build_text(text, content_type="text/plain", **headers):
    return MockResponse(text, headers={"Content-Type": content_type, **headers})


def build_sitemap(*urls, root="urlset"):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return build_text(f"<{root}>{entries}</{root}>", "application/xml")


def encode_word(number):
    """Return a word for `number`, so that a page has text that is not in its URL."""
    return "q" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def build_catalog(item_count, items_per_list=20):
    """Return a route for `item_count` items on a chain of lists that starts at `/`."""

    def respond(request):
        kind, _, number = request.path[1:].partition("/")
        if kind == "item":
            return build_page(encode_word(number), "/")
        if kind not in ("", "list"):
            return None
        start = int(number or 0)
        end = min(start + items_per_list, item_count)
        hrefs = [f"/item/{n}" for n in range(start, end)] + [f"/list/{end}"] * (end < item_count)
        return build_page(f"From {encode_word(start)}", *hrefs)

    return respond


class MockServer(ThreadingHTTPServer):
    """`routes` maps a path, or `*`, to a response, to HTML or to a function of the request.

    It also acts as a proxy that is itself every origin; CONNECT needs `tunnel_tls_context`.
    """

    request_queue_size = 128
    block_on_close = False
    tunnel_tls_context = None

    def __init__(self, routes, tls_context=None):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        if tls_context:
            self.socket = tls_context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.routes = routes if isinstance(routes, dict) else {"*": routes}
        self.site = f"127.0.0.1:{self.server_port}"
        self.url = f"http{'s' * bool(tls_context)}://{self.site}"
        self.log = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def hits(self):
        return Counter(request.path for request in self.log)

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients disconnect on purpose."""


class _RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        request, routes = self._log_request(), self.server.routes
        self.rfile.read(int(request.headers.get("content-length", 0)))
        response = routes.get(request.path, routes.get("*"))
        response = response(request) if callable(response) else response
        if response is None:
            response = MockResponse("no such page", 404)
        with suppress(OSError):
            self._send(response if isinstance(response, MockResponse) else MockResponse(response))

    do_POST = do_GET

    def do_CONNECT(self):
        self._log_request()
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.request = self.server.tunnel_tls_context.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def _log_request(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = LoggedRequest(self.command, self.path, headers, time.monotonic())
        self.server.log.append(request)
        return request

    def _send(self, response):
        body = response.body.encode() if isinstance(response.body, str) else response.body
        headers = {"Content-Type": "text/html; charset=utf-8"} | response.headers
        is_streamed = not isinstance(body, bytes)
        if not is_streamed:
            headers.setdefault("Content-Length", len(body))
        self.close_connection = is_streamed or headers["Content-Length"] != len(body)
        fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"HTTP/1.1 {response.status} X\r\n{fields}\r\n".encode()
        if response.status == RAW_STATUS:
            head, self.close_connection = b"", True
        for chunk in chain([head], body) if is_streamed else [head + body]:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
