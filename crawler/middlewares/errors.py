"""Describe download exceptions."""

import socket
import ssl

from scrapy import Request
from scrapy.exceptions import (
    CannotResolveHostError,
    CloseSpider,
    DecompressionError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    IgnoreRequest,
    NotSupported,
    ResponseDataLossError,
)

REDIRECT_LOOP_REASON = "a redirect loop"
_MEGABYTE = 2**20


def describe_download_error(error: BaseException, request: Request) -> str:
    """Return a one-line reason for `error`.

    A handler's own message is not quoted, since it may contain the proxy's password.
    """
    peer = "the proxy" if request.meta.get("proxy") else "the host"
    if isinstance(error, IgnoreRequest):
        return _describe_ignored_request(error)
    if isinstance(error, NotSupported | DecompressionError):
        return str(error)
    if isinstance(error, CloseSpider):
        return error.reason
    if is_certificate_error(error):
        detail = getattr(error.__cause__, "certificate_error", None)
        message = getattr(detail, "verify_message", "verification failed").rstrip(".")
        return f"its TLS certificate is not trusted ({message})"
    if isinstance(error.__cause__, ssl.SSLError):
        return "the TLS handshake failed"
    if type(error.__cause__).__name__ == "ClientHttpProxyError":
        return f"the proxy responded with HTTP {getattr(error.__cause__, 'status', '')}"
    reasons: dict[type[BaseException], str] = {
        CannotResolveHostError: f"the name of {peer} was not found",
        DownloadConnectionRefusedError: f"{peer} refused the connection or is unreachable",
        DownloadTimeoutError: f"timed out after {request.meta.get('download_timeout', 0):g} s",
        ResponseDataLossError: "truncated response",
        DownloadFailedError: "no valid HTTP response",
    }
    if is_size_error(error):
        max_size = request.meta.get("download_maxsize", 0) / _MEGABYTE
        return f"larger than {max_size:.3g} MB" if max_size else "larger than DOWNLOAD_MAXSIZE"
    return reasons.get(type(error), f"the request failed ({type(error).__name__})")


def _describe_ignored_request(error: IgnoreRequest) -> str:
    if str(error) == "max redirections reached":
        return REDIRECT_LOOP_REASON
    return str(error) or "ignored by a downloader middleware"


def is_certificate_error(error: BaseException) -> bool:
    """Return whether `error` is a failed certificate check, in any download handler."""
    if isinstance(error.__cause__, ssl.SSLCertVerificationError):
        return True
    return "certificate verify failed" in str(error) or "Certificate" in type(error).__name__


def is_dns_error(error: BaseException) -> bool:
    return isinstance(error, CannotResolveHostError | socket.gaierror)


def is_size_error(error: BaseException) -> bool:
    """Return whether `error` means that the response exceeds the maximum size."""
    return isinstance(error, DownloadCancelledError)
