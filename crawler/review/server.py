"""The Flask application, and a server for it on loopback."""

import errno
import socket

from flask import Flask, Response, jsonify, make_response, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from clustering.dom.parser import MAX_PAGE_BYTES
from clustering.errors import PagekinError
from crawler.review import actions, home, sites, window
from crawler.review.auth import Authenticator, SessionPathMiddleware
from crawler.review.confirmation import ConfirmationRequiredError
from crawler.review.origin_check import add_security_headers, reject_cross_origin
from crawler.review.rendering import render_page
from crawler.review.state import ReviewState
from crawler.review.tables import routes as table_routes
from crawler.store.database import Database
from crawler.system.workers import Workers

LOOPBACK = "127.0.0.1"


def open_listener(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise PagekinError(f"port {port} {cause}: choose another with --port") from None


def create_review_server(
    store: Database, listener: socket.socket, token: str, workers: Workers | None = None
) -> BaseWSGIServer:
    app = create_review_app(store, token, workers)
    return make_server(
        LOOPBACK, 0, app, True, request_handler=_QuietRequestHandler, fd=listener.fileno()
    )


def create_review_app(store: Database, token: str, workers: Workers | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    # A page grows when it is written as JSON. The parser applies its own limit afterwards.
    app.config["MAX_CONTENT_LENGTH"] = 2 * MAX_PAGE_BYTES
    app.extensions["pagekin"] = state = ReviewState(store, workers)
    authenticator = Authenticator(state, token)
    app.wsgi_app = SessionPathMiddleware(app.wsgi_app)  # type: ignore[method-assign]
    app.before_request(reject_cross_origin)
    app.before_request(authenticator.authenticate_request)
    app.after_request(authenticator.set_session_cookie)
    app.after_request(add_security_headers)
    app.register_error_handler(PagekinError, lambda error: _build_error_response(str(error), 400))
    app.register_error_handler(ConfirmationRequiredError, ConfirmationRequiredError.build_response)
    app.register_error_handler(
        HTTPException, lambda error: _build_error_response(error.description, error.code)
    )
    for module in (home, sites, actions, window, table_routes):
        app.register_blueprint(module.routes)
    return app


def _build_error_response(message: str, status: int) -> Response:
    if request.method == "POST":
        return make_response(jsonify(error=message), status)
    return make_response(render_page("error.html", message=message, status=status), status)


class _QuietRequestHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing, because request lines would hide the messages that matter."""
