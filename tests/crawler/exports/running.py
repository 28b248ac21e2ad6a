"""Run an exported spider as its user would."""

import json
import subprocess
import sys
from dataclasses import dataclass

# The spider must run where pagekin and its other dependencies are not installed.
RUN_SCRAPY = """import sys
sys.modules.update(dict.fromkeys(["clustering", "crawler", "msgspec", "numpy", "xxhash"]))
from scrapy.cmdline import execute
execute(["scrapy", *sys.argv[1:]])"""


@dataclass
class SpiderRun:
    items: dict  # by URL
    log: str
    exit_status: int


def run_scrapy(directory, *arguments, start_url, original_origin=""):
    """Run `scrapy arguments` at `start_url`, which becomes `original_origin` in the items."""
    feed_path = directory / "items.jsonl"
    options = ["-a", f"start={start_url}/", "-s", "DOWNLOAD_DELAY=0", "-O", str(feed_path)]
    command = [sys.executable, "-c", RUN_SCRAPY, *arguments, *options]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=170)
    assert "Traceback" not in process.stderr, process.stderr
    feed = feed_path.read_text(encoding="utf-8").replace(start_url, original_origin or start_url)
    return SpiderRun(index_by_url(feed), process.stderr, process.returncode)


def index_by_url(json_lines):
    items = [json.loads(line) for line in json_lines.splitlines()]
    items_by_url = {item["url"]: item for item in items}
    assert len(items_by_url) == len(items), "a page gave two items"
    return items_by_url
