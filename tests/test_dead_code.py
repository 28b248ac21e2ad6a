"""Find source code that nothing uses.

Vulture sees only Python identifiers. Templates, scripts, settings and the docs refer to code by
name, so their words count as uses too.
"""

import re
from pathlib import Path

from vulture import Vulture

ROOT = Path(__file__).parents[1]
PACKAGES = [path.parent for path in ROOT.glob("*/py.typed")]
REGISTERING_DECORATORS = ["@click.*", "@*.command", "@routes.*", "@event.listens_for"]
# Hooks and attributes that a library reads.
LIBRARY_NAMES = {
    "Python": "__getattr__ __dir__ readable readinto seekable tempdir",
    "http.server": "do_GET disable_nagle_algorithm protocol_version request_queue_size log_request",
    "click": "format_commands get_command list_commands",
    "scikit-learn": "input_features two_d_array",
    "Alembic": "down_revision",
    "Scrapy": """custom_settings enqueue_request experimental has_pending_requests next_request
        process_exception process_item supports_skip_dupefilter_once threadpool""",
    "aiohttp": "_factory _request_class _resolver",
    "vars() in evaluation.robustness": "purity template_f1",
}


def collect_indirect_names():
    """Return the words of templates and scripts, of code in the docs, and of Python strings."""
    texts = list(LIBRARY_NAMES.values())
    for package in PACKAGES:
        for pattern in ("*.html", "*.js", "*.jinja", "*.toml"):
            texts += [path.read_text("utf-8") for path in package.rglob(pattern)]
        for path in package.rglob("*.py"):
            texts += re.findall(r'"([\w.:]+)"', path.read_text("utf-8"))
    for path in ROOT.glob("docs/*.md"):
        texts += re.findall(r"```.*?```|`[^`]+`", path.read_text("utf-8"), re.DOTALL)
    return set(re.findall(r"\w+", " ".join(texts)))


def test_all_source_code_is_used():
    scanner = Vulture(ignore_decorators=REGISTERING_DECORATORS)
    scanner.scavenge(PACKAGES)
    indirect_names = collect_indirect_names()
    unused = [
        item.get_report()
        for item in scanner.get_unused_code()
        if item.name not in indirect_names and item.filename != ROOT / "crawler" / "settings.py"
    ]
    assert len(PACKAGES) >= 3
    assert unused == []
