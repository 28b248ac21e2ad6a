"""Builders of small input files, and a summary of what `read_captures` yields."""

import io
import zipfile
from collections import Counter

from crawler.importers import read_captures
from crawler.items import Capture

URL = "https://shop.example/tea"


def build_html(text="tea"):
    return f"<!DOCTYPE html><html><body><p>{text}</p></body></html>".encode()


def build_response(body, status=200, **headers):
    headers = {"Content_Type": "text/html"} | headers
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items() if value]
    return f"HTTP/1.1 {status} X\r\n{''.join(lines)}\r\n".encode() + body


def build_record(url, block, record_type="response", length=None, **headers):
    fields = {
        "WARC-Type": record_type,
        "WARC-Target-URI": url,
        "WARC-Date": "2024-05-01T10:00:00Z",
        "WARC-Record-ID": "<urn:uuid:1>",
        "Content-Type": "text/html"
        if record_type == "resource"
        else "application/http; msgtype=response",
        **{f"WARC-{name.replace('_', '-')}": value for name, value in headers.items()},
        "Content-Length": len(block) if length is None else length,
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{lines}\r\n".encode(errors="surrogateescape") + block + b"\r\n\r\n"


def build_zip(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def write_files(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return directory


class ImportResult:
    def __init__(self, path, base_url=None):
        result = list(read_captures(path, base_url))
        self.captures = [item for item in result if isinstance(item, Capture)]
        self.bodies = {capture.page.url: capture.page.body for capture in self.captures}
        self.reasons = Counter(item.reason for item in result if not isinstance(item, Capture))
        self.sites = {capture.site for capture in self.captures}
