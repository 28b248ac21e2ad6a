"""python -m evaluation.cleaning.peers NAME WARC: a cleaner's texts, as JSON Lines.

Each runs as its documentation shows, in one process. NAME may also be `pagekin`.
"""

import json
import logging
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from lxml import etree, html
from w3lib.encoding import html_to_unicode

from evaluation.corpus import read_warc


def _run_pagekin(page: str) -> str:
    return str(import_module("clustering").clean(page).text)


def _run_trafilatura(page: str) -> str:
    return str(import_module("trafilatura").extract(page, include_comments=False) or "")


def _run_readability(page: str) -> str:
    summary = import_module("readability").Document(page).summary()
    return " ".join(html.fromstring(summary).itertext())


def _run_resiliparse(page: str) -> str:
    module = import_module("resiliparse.extract.html2text")
    return str(module.extract_plain_text(page, main_content=True))


# By the name of the module that each installs.
PEERS: dict[str, Callable[[str], str]] = {
    "trafilatura": _run_trafilatura,
    "readability": _run_readability,
    "resiliparse": _run_resiliparse,
}


def list_installed_peers() -> list[str]:
    for name in PEERS:
        if not find_spec(name):
            print(f"{name} is not installed, and is left out", file=sys.stderr)
    return [name for name in PEERS if find_spec(name)]


def main(name: str, warc: str) -> None:
    logging.disable()
    extract_text = _run_pagekin if name == "pagekin" else PEERS[name]
    for page in read_warc(Path(warc)):
        try:
            text = extract_text(html_to_unicode(page.content_type, page.body)[1])
        except (ValueError, etree.LxmlError):
            text = ""
        print(json.dumps({"url": page.url, "text": text}))


if __name__ == "__main__":
    main(*sys.argv[1:])
