"""Measure how published fields survive a redesign: `python -m evaluation.repair [SET...]`.

For each set, a wrapper is induced from the largest template, the pages are changed, and the fields
are published again. A value is right if the first wrapper reads it from the same page without the
redesign, and wrong if the field has another value.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any
from zlib import crc32

from lxml import etree

from clustering.analysis.fields import FieldTask, PublishedFields, publish_fields
from clustering.analysis.state import ClusterState
from clustering.dom.parser import Element, parse_page
from clustering.pages import Page, PageList
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.wrappers.examples.fields import find_matched_elements
from clustering.wrappers.model import Wrapper, to_spec
from clustering.wrappers.validation import WrapperValidator
from evaluation.corpus import PageSet, list_page_sets

_MAX_PAGE_COUNT = 20
_SCORED_FIELD_COUNT = 10
_REMOVED_FIELD_RANKS = slice(1, _SCORED_FIELD_COUNT, 3)
_NEW_TAGS = {"div": "section", "span": "em", "ul": "ol", "h2": "h3", "h3": "h4"}
_NEXT_DIGITS = str.maketrans("0123456789", "0234567891")
_OUTCOMES = ("right", "empty", "wrong")


def redesign_page(page: Page, seed: int) -> Page:
    """Return `page` with every class and id renamed, and half of the named elements changed."""

    def rewrite(root: Element) -> None:
        for element in root.iterfind("body//*"):
            names = {key: element.get(key, "").split() for key in ("class", "id")}
            for key in filter(names.get, names):
                element.set(key, " ".join(f"x{crc32(n.encode(), seed):x}" for n in names[key]))
        for element in root.findall("body//*[@class]"):
            choice = crc32(" ".join(element.get("class", "").split()[:1]).encode()) % 4
            if choice == 0:
                element.tag = _NEW_TAGS.get(str(element.tag), element.tag)
            elif choice == 1 and element.tag == "div":
                element.addprevious(container := etree.Element("div"))
                container.append(element)

    return _rewrite_page(page, rewrite)


def change_numbers(page: Page) -> Page:
    """Return `page` with another number for each one in its visible text."""

    def rewrite(root: Element) -> None:
        for element in root.iterfind("body//*"):
            if element.tag not in ("script", "style"):
                element.text = element.text and element.text.translate(_NEXT_DIGITS)
            element.tail = element.tail and element.tail.translate(_NEXT_DIGITS)

    return _rewrite_page(page, rewrite)


def remove_fields(page: Page, wrapper: Wrapper) -> Page:
    """Return `page` with the elements of every third field of `wrapper` emptied."""

    def rewrite(root: Element) -> None:
        fields = [replace(field, many=True) for field in wrapper.fields[_REMOVED_FIELD_RANKS]]
        for element in [e for field in fields for e in find_matched_elements(field, root)]:
            element.clear(keep_tail=True)

    return _rewrite_page(page, rewrite)


def _rewrite_page(page: Page, rewrite: Callable[[Element], None]) -> Page:
    root = parse_page(page)
    rewrite(root)
    return Page.from_document(etree.tostring(root, method="html", encoding="unicode"), page.url)


def publish_pages(pages: Sequence[Page], state: ClusterState) -> PublishedFields:
    """Return the fields of one cluster of `pages`, whose previous analysis left `state`."""
    source, indices = PageList(pages), range(len(pages))
    wrapper = WrapperValidator(source).build_wrappers({"": indices})[""]
    return publish_fields(source, {"": FieldTask(indices, wrapper, state, ())})[""]


def _iter_values(wrapper: Wrapper, names: Sequence[str], pages: Sequence[Page]) -> Iterator[Any]:
    extractor = Extractor(to_spec(replace(wrapper, records=())))
    for page in pages:
        values = extractor.extract_fields(Document(parse_page(page), page.url))
        yield from (re.findall(r"\w+", str(values[name] or "")) for name in names)


def count_outcomes(
    old: PublishedFields, pages: Sequence[Page], seed: int, originals: Sequence[Page] = ()
) -> Counter[str]:
    """Return the count of each outcome after `pages`, which fit `old`, are redesigned.

    A value that `pages` lost is also right if it equals the one in `originals`: many are repeated.
    """
    redesigned = [redesign_page(page, seed) for page in pages]
    new = publish_pages(redesigned, old.state)
    names = [field.name for field in old.wrapper.fields[:_SCORED_FIELD_COUNT]]
    values = zip(
        _iter_values(old.wrapper, names, pages),
        _iter_values(old.wrapper, names, originals or pages),
        _iter_values(new.wrapper, names, redesigned),
        strict=True,
    )
    return Counter(
        "right" if actual in (expected, original) else "wrong" if actual else "empty"
        for expected, original, actual in values
        if original or actual
    )


def measure_set(page_set: PageSet, seed: int) -> dict[str, Counter[str]]:
    """Return the outcomes of each scenario on the largest template of `page_set`."""
    gold = {url: row for url, row in page_set.gold().items() if row.get("fields")}
    schema = Counter(tuple(row["fields"]) for row in gold.values()).most_common(1)[0][0]
    urls = {url for url, row in gold.items() if tuple(row["fields"]) == schema}
    pages = [page for page in page_set.pages() if page.url in urls][:_MAX_PAGE_COUNT]
    pages = [_rewrite_page(page, lambda root: None) for page in pages]
    old, half = publish_pages(pages, ClusterState()), len(pages) // 2
    return {
        "same values": count_outcomes(old, pages, seed),
        "new numbers": count_outcomes(old, list(map(change_numbers, pages)), seed),
        "removed fields": count_outcomes(
            old, [remove_fields(p, old.wrapper) for p in pages], seed, pages
        ),
        "new pages": count_outcomes(
            publish_pages(pages[:half], ClusterState()), pages[half:], seed
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="SET", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    fractions: dict[str, list[list[float]]] = {}
    for page_set in list_page_sets("fields"):
        if page_set.name in (arguments.names or [page_set.name]):
            for scenario, counts in measure_set(page_set, arguments.seed).items():
                row = [counts[outcome] / (counts.total() or 1) for outcome in _OUTCOMES]
                fractions.setdefault(scenario, []).append(row)
                _print_row(page_set.name, scenario, row)
    for scenario, rows in fractions.items():
        _print_row("mean", scenario, list(map(fmean, zip(*rows, strict=True))))


def _print_row(name: str, scenario: str, fractions: Sequence[float]) -> None:
    figures = (f"{outcome} {n:.3f}" for outcome, n in zip(_OUTCOMES, fractions, strict=True))
    print(f"{name:30}{scenario:16}", *figures, flush=True)


if __name__ == "__main__":
    main()
