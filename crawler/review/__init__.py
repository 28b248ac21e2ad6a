"""The review page: the report's views over a live store, with decisions and the bookmarklets."""

from crawler.review.auth import generate_token
from crawler.review.server import create_review_server, open_listener

__all__ = ["create_review_server", "generate_token", "open_listener"]
