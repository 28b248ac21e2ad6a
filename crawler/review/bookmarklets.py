"""Bookmarklet URLs. Each contains all of its code, because a page's CSP may block scripts."""

import json
import re
from functools import cache
from urllib.parse import quote

from rjsmin import jsmin

from crawler.review.rendering import STATIC_DIRECTORY


def build_bookmarklet(tool: str, server: str, key: str) -> str:
    """Return the `javascript:` URL of `tool` for the origin `server` and the store's `key`."""
    script, style = _load_sources()
    settings = json.dumps({"tool": tool, "server": server, "key": key, "style": style})
    code = f"void(settings=>{{{script}}})({settings})"
    return "javascript:" + quote(code, safe="!$'()*+,/:;=?@[]{|}")


@cache
def _load_sources() -> tuple[str, str]:
    script, style = (
        (STATIC_DIRECTORY / f"bookmarklet.{kind}").read_text("utf-8") for kind in ("js", "css")
    )
    return jsmin(script), " ".join(re.sub(r"/\*.*?\*/", "", style, flags=re.DOTALL).split())
