"""Score how well the command line extracts labelled fields without examples."""

import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from parsel import Selector

from clustering.dom.parser import parse_page
from evaluation.corpus import PageSet
from evaluation.speed.timing import time_pagekin
from evaluation.wrappers.matching import (
    FieldKey,
    collect_expected_values,
    collect_first_values,
    find_best_match,
)

TOP_FIELD_COUNT = 20
# A selector may match this many times the characters of its value, plus that many more.
_MAX_TEXT_FACTOR, _MAX_EXTRA_CHARS = 2, 40
_VISIBLE_TEXT = ".//text()[not(ancestor::script or ancestor::style)]"


def score_fields(page_set: PageSet) -> dict[str, float]:
    """Return the field scores of `pagekin run` and `pagekin extract` on `page_set`."""
    with TemporaryDirectory() as name:
        directory = Path(name)
        time_pagekin("run", page_set.warc(), "--out", name, directory=directory)
        time_pagekin("extract", "--out", "items.jsonl", directory=directory)
        lines = (directory / "items.jsonl").read_bytes().splitlines()
        files = [json.loads(path.read_bytes()) for path in directory.glob("*/candidates.json")]
    extracted = {item["url"]: collect_first_values(item) for item in map(json.loads, lines)}
    candidates = [candidate for file in files for candidate in file["candidates"]]
    fields: dict[FieldKey, Any] = {
        (c["cluster"], f["name"]): f for c in candidates for f in c["fields"]
    }
    top_keys = {
        (c["cluster"], f["name"]) for c in candidates for f in c["fields"][:TOP_FIELD_COUNT]
    }
    top_values: dict[str, dict[FieldKey, str]] = {
        url: {key: value for key, value in values.items() if key in top_keys}
        for url, values in extracted.items()
    }
    agreements = []
    for page in page_set.pages():
        selector = Selector(root=parse_page(page), type="html")
        values = extracted.get(page.url, {})
        agreements += [
            _check_with_parsel(selector, fields[k], values[k]) for k in values if k in fields
        ]
    labelled = collect_expected_values(page_set.gold()).values()
    return {
        "field_f1": mean(find_best_match(expected, extracted)[0] for expected in labelled),
        "top20_f1": mean(find_best_match(expected, top_values)[0] for expected in labelled),
        "parsel_agrees": mean(agreements or [False]),
        "fields_per_page": mean([len(values) for values in extracted.values()] or [0]),
    }


def _check_with_parsel(page: Selector, field: dict[str, Any], value: str) -> bool:
    """Return whether each published selector of `field` matches `value`, and little else."""
    selections = [page.xpath(field["xpath"]), *([page.css(field["css"])] if field["css"] else [])]
    if field["json_path"] or field["type"] in ("url", "image"):
        return all(selections)
    expected = Counter(re.findall(r"\w", value))
    max_chars = _MAX_TEXT_FACTOR * expected.total() + _MAX_EXTRA_CHARS
    for matches in selections:
        texts = [
            m.root if isinstance(m.root, str) else "".join(m.xpath(_VISIBLE_TEXT).getall())
            for m in matches
        ]
        counts = (Counter(re.findall(r"\w", text)) for text in (*texts[:1], "".join(texts)))
        if not any(expected <= actual and actual.total() <= max_chars for actual in counts):
            return False
    return True
