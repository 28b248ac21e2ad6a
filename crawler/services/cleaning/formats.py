"""Format cleaned pages, and write them to one stream or to a directory."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TextIO

import msgspec
from xxhash import xxh3_64_hexdigest

from clustering.cleaning import Cleaned, Cleaner
from clustering.dom.inline_markdown import escape_markdown
from clustering.errors import PageError
from clustering.pages import Page
from clustering.runtime.urls import get_site_directory_name, get_site_name
from crawler.system.console import strip_control_characters
from crawler.system.files import open_atomic

_SUFFIXES = {"text": "txt", "markdown": "md", "html": "html", "jsonl": "jsonl"}
_MAX_NAME_LENGTH = 60
_DIGEST_LENGTH = 10
_HTML_START, _, _HTML_END = (
    Path(__file__).with_name("document.html").read_text("utf-8").partition("{articles}\n")
)


@dataclass(frozen=True, slots=True)
class Output:
    url: str
    title: str
    body: str
    note: str = ""
    failed: bool = False


def clean_page(page: Page, cleaner: Cleaner, cluster: str | None, output_format: str) -> Output:
    """Return `page` cleaned, in `output_format`. If that fails, the output has the reason."""
    try:
        cleaned = cleaner.clean(page)
        body = _format_body(cleaned, cluster, output_format)
        return Output(page.url, cleaned.title, body, cleaned.note)
    except Exception as error:
        reason = str(error) if isinstance(error, PageError) else f"{type(error).__name__}: {error}"
        line = _format_json_line(page.url, "", "", cluster, reason)
        return Output(page.url, "", line if output_format == "jsonl" else "", reason, failed=True)


def _format_body(cleaned: Cleaned, cluster: str | None, output_format: str) -> str:
    if output_format == "jsonl":
        return _format_json_line(cleaned.url, cleaned.title, cleaned.text, cluster, cleaned.note)
    if output_format == "markdown":
        return cleaned.markdown
    if output_format == "html":
        return cleaned.html
    has_title = " ".join(cleaned.text[: 2 * len(cleaned.title)].split()).startswith(cleaned.title)
    return cleaned.text if has_title else f"{cleaned.title}\n\n{cleaned.text}".strip()


def _format_json_line(url: str, title: str, text: str, cluster: str | None, note: str) -> str:
    row = {"url": url, "title": title, "text": text, "cluster": cluster, "note": note}
    return msgspec.json.encode(row).decode()


def write_stream(
    outputs: Iterable[Output], output_format: str, stream: TextIO, *, is_multiple: bool
) -> None:
    """Write `outputs` to `stream`. With `is_multiple`, each follows its URL."""
    is_started = False
    for output in outputs:
        url = strip_control_characters(output.url)
        if output_format == "html":
            if not is_started:
                title = "Cleaned pages" if is_multiple else output.title
                stream.write(_HTML_START.replace("{title}", escape(title)))
            label = f'<p class="url">{escape(url)}</p>\n' if is_multiple else ""
            stream.write(f'<article dir="auto">\n{label}{output.body}\n</article>\n')
        elif output_format == "jsonl" or not is_multiple:
            stream.write(f"{output.body}\n")
        else:
            label = (
                f"==> {url} <==" if output_format == "text" else f"---\n\n{escape_markdown(url)}"
            )
            stream.write(f"{label}\n\n{output.body}\n\n")
        is_started = True
    if output_format == "html" and is_started:
        stream.write(_HTML_END)


def write_directory(outputs: Iterable[Output], output_format: str, directory: Path) -> None:
    """Write a file in `directory` for each of `outputs`, named by its URL and a hash of that."""
    for output in outputs:
        path = re.sub(r"^\w+://[^/]*|\.html?$", "", output.url)
        name = "-".join(re.findall(r"[^\W_]+", path))[-_MAX_NAME_LENGTH:].lstrip("-") or "index"
        digest = xxh3_64_hexdigest(output.url.encode(errors="replace"))[:_DIGEST_LENGTH]
        file = (
            directory
            / get_site_directory_name(get_site_name(output.url))
            / f"{name}-{digest}.{_SUFFIXES[output_format]}"
        )
        with open_atomic(file) as stream:
            write_stream([output], output_format, stream, is_multiple=False)
