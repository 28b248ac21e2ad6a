"""Authenticate requests, so that the machine's other users cannot read or change the store.

The token that `serve` prints is exchanged for a session cookie. Cookies are not isolated by port
(RFC 6265, section 8.5), so the cookie is scoped to a secret path, under which all pages are then
served. Only this origin's `localStorage`, which is isolated by port, records that path.
"""

import hashlib
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote, urlencode
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import abort, g, redirect, request
from werkzeug import Response

from crawler.review.state import ReviewState
from crawler.store.database import StoreError
from crawler.store.notes import read_note, write_note

# A session outlives the server process, so that installed bookmarklets keep working.
_SESSION_SECONDS = 30 * 24 * 3600
_SESSIONS_NOTE = "review passes"
_COOKIE_NAME = "pagekin-session"
_PATH_DIGIT_COUNT = 24
_SESSION_PATH = re.compile(rf"/s/[0-9a-f]{{{_PATH_DIGIT_COUNT}}}(?=/)")


class SessionPathMiddleware:
    """Moves a leading session path from PATH_INFO to SCRIPT_NAME, so that routes ignore it."""

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if match := _SESSION_PATH.match(environ["PATH_INFO"]):
            environ["SCRIPT_NAME"] = match[0]
            environ["PATH_INFO"] = environ["PATH_INFO"][match.end() :]
        return self._application(environ, start_response)


class Authenticator:
    """Accepts this run's `token`, or a session cookie together with its path.

    The store holds only hashes of session ids, because other users may be able to read it.
    """

    def __init__(self, state: ReviewState, token: str) -> None:
        self._state, self._token = state, token
        self._session_id = generate_token()
        stored = read_note(state.store, _SESSIONS_NOTE, dict[str, float]) or {}
        self._expiry_times = {key: expiry for key, expiry in stored.items() if expiry > time.time()}

    def authenticate_request(self) -> Response | None:
        """Return a redirect that starts a session, or None to continue. Aborts with 403."""
        if secrets.compare_digest(request.args.get("token", "").encode(), self._token.encode()):
            # Links and forms in the response must lead to the session's path.
            g.has_token, request.root_path = True, _derive_path(self._session_id)
            if request.headers.get("Sec-Fetch-Dest") != "document":
                return None
            # The redirect keeps the token out of copied links and screenshots.
            query = urlencode([pair for pair in request.args.items(True) if pair[0] != "token"])
            return redirect(request.root_path + quote(request.path) + (query and f"?{query}"))
        session_id = request.cookies.get(_COOKIE_NAME, "")
        is_current = self._expiry_times.get(_hash_secret(session_id), 0) > time.time()
        if not is_current or request.root_path != _derive_path(session_id):
            abort(403, "First open the address that pagekin serve printed, with its token.")
        return None

    def set_session_cookie(self, response: Response) -> Response:
        """Return `response`, with a session cookie if the request had the token."""
        if g.get("has_token"):
            self._store_session()
            response.set_cookie(
                _COOKIE_NAME,
                self._session_id,
                _SESSION_SECONDS,
                path=f"{request.root_path}/",
                httponly=True,
                samesite="Lax",  # a bookmarklet opens its window from another site
            )
        return response

    def _store_session(self) -> None:
        if (key := _hash_secret(self._session_id)) not in self._expiry_times:
            self._expiry_times[key] = time.time() + _SESSION_SECONDS
            with suppress(StoreError):  # with a read-only store, the session ends with the process
                self._state.store.write(
                    lambda connection: write_note(connection, _SESSIONS_NOTE, self._expiry_times)
                )


def generate_token() -> str:
    """Return a random URL-safe secret."""
    return secrets.token_urlsafe(24)


def _derive_path(session_id: str) -> str:
    """Return the path of `session_id`, which its stored hash does not reveal."""
    return f"/s/{_hash_secret(f'path {session_id}')[:_PATH_DIGIT_COUNT]}"


def _hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
