"""Time the Python interfaces on a WARC file's pages. Prints their seconds as JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from clustering.cleaning import clean
from clustering.estimators import PathVectorizer, TemplateClusterer
from clustering.pages import Page
from clustering.schemas.extraction import extract_lone_item
from clustering.wrappers.candidates import parse_document
from evaluation.corpus import read_warc

_LONE_SAMPLE_SIZE = 400
_MAX_SAMPLE_SIZE = 1000  # for every call but `fit`, because they process pages independently


def extract_page_item(page: Page) -> object:
    return extract_lone_item(parse_document(page, ""))


def main(warc: Path) -> None:
    pages, model = read_warc(warc), TemplateClusterer()
    sample = pages[:: -(-len(pages) // _MAX_SAMPLE_SIZE)]
    calls: dict[str, Callable[[], object]] = {
        "fit": lambda: model.fit(pages),
        "fit, n_jobs=-1": lambda: TemplateClusterer(n_jobs=-1).fit(pages),
        "predict": lambda: model.predict(sample),
        "fit_transform": lambda: PathVectorizer().fit_transform(sample),
        "Candidates.extract": lambda: list(map(model.candidates_.extract, sample)),
        "extract_item": lambda: list(map(extract_page_item, sample[:_LONE_SAMPLE_SIZE])),
        "clean": lambda: sum(len(clean(page).text) for page in sample),
    }
    seconds = {}
    for name, call in calls.items():
        start = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
