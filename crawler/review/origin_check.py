"""Prevent other origins from reading or writing the store."""

import re

from flask import Response, request

# Any port, so that a forwarded one works. Other host names allow DNS rebinding.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def reject_cross_origin() -> Response | None:
    """Return a 403 response if the request's host or origin is foreign, else None."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    if not _LOOPBACK_HOST.fullmatch(host):
        return _build_rejection("pagekin responds only at 127.0.0.1 or localhost.")
    is_read = request.method in ("GET", "HEAD")
    if origin != f"http://{host}" and not (is_read and origin is None):
        return _build_rejection("Only pagekin's own pages may do this.")
    # Another origin may only navigate to a page, which it cannot read.
    is_cross_site = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if is_cross_site and request.headers.get("Sec-Fetch-Dest") != "document":
        return _build_rejection("Other pages may not load pagekin's.")
    return None


def add_security_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _build_rejection(reason: str) -> Response:
    return Response(reason, 403, mimetype="text/plain")
