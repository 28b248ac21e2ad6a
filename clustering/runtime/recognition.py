"""Find the wrapper that recognizes a page.

A page of a known template often lacks one of its blocks, and may have a new banner. A page of
another template does both at once: it lacks something, and has other markup instead.

Exported spiders carry a copy of this module, so it needs only what Scrapy installs.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse

from lxml import etree

from clustering.runtime.document import Document, compile_xpath
from clustering.runtime.extractor import Spec
from clustering.runtime.text import INVISIBLE_TAGS

# Fewer new class names than this are a wrapping element, and not a new template.
_MIN_FOREIGN_CLASS_COUNT = 3
# A page that lacks this many of the usual class names lacks a block, and not just a state.
_MIN_ABSENT_CLASS_COUNT = 3
# A name with a digit is often specific to one page, as `post-17` is.
_find_stable_names = re.compile(r"(?<!\S)[^\s\d]+(?!\S)").findall
_has_digit = re.compile(r"\d").search
# A `div` that only wraps another element is a change of layout, and not of template.
_NON_WRAPPER_CLASSES = (
    "descendant::*[not(self::div and count(*) = 1 and not(text()[normalize-space()]))]/@class"
)


@lru_cache(maxsize=1024)
def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


def get_stable_classes(page: Document) -> set[str]:
    """Return the class names of `page` that have no digit."""
    return set(filterfalse(_has_digit, page.class_tokens))


def get_tag_names(page: Document) -> set[str]:
    """Return the tags of `page`, except `tbody`, which a browser adds to a page that it saves."""
    return {element.tag for element in page.root.iter(etree.Element)} - {"tbody"}


def compute_foreign_fraction(page: Document, classes: str) -> float:
    """Return the fraction of the text of `page` whose nearest class names are not in `classes`."""
    known = _split_names(classes)
    if all(map(_has_digit, page.class_tokens - known)):
        return 0
    names = page.class_names - known
    foreign = {
        name for name in names if known.isdisjoint(name.split()) and _find_stable_names(name)
    }
    if len(foreign) < _MIN_FOREIGN_CLASS_COUNT:
        return 0
    text_lengths = [0, 0]
    pending = [(page.root, False)]
    for element, is_foreign in pending:
        if name := element.get("class"):
            is_foreign = name in foreign
        for child in element:
            text_lengths[is_foreign] += len((child.tail or "").strip())
            if isinstance(child.tag, str) and child.tag not in INVISIBLE_TAGS:
                pending.append((child, is_foreign))
        text_lengths[is_foreign] += len((element.text or "").strip())
    return text_lengths[True] / (sum(text_lengths) or 1)


def count_new_names(page: Document, wrapper: Spec) -> int:
    """Return how many class names and tags of `page` the template of `wrapper` has never used."""
    classes = set(filterfalse(_has_digit, page.class_tokens - _split_names(wrapper["classes"])))
    if classes:
        classes.intersection_update(
            " ".join(compile_xpath(_NON_WRAPPER_CLASSES)(page.root)).split()
        )
    return len(classes) + len(get_tag_names(page) - _split_names(wrapper["novelty"]["tags"]))


def is_page_altered(page: Document, wrapper: Spec) -> bool:
    """Return whether `page` lacks a frequent block of `wrapper`, or has a new `body` class."""
    body = page.root.find("body")
    names = _find_stable_names(body.get("class", "")) if body is not None else []
    if not _split_names(wrapper["classes"]).issuperset(names):
        return True
    frequent_classes = _split_names(wrapper["novelty"]["usual_classes"])
    return len(frequent_classes - page.class_tokens) >= _MIN_ABSENT_CLASS_COUNT


def _is_too_new(page: Document, wrapper: Spec, failure_count: int) -> bool:
    novelty = wrapper.get("novelty")
    if not novelty or not (failure_count or is_page_altered(page, wrapper)):
        return False
    max_count: int = novelty["max_if_failed" if failure_count else "max_if_altered"]
    return count_new_names(page, wrapper) > max_count


def recognize_page(wrappers: Iterable[Spec], page: Document) -> Spec | None:
    """Return the wrapper whose tests `page` fails least; of equals, the least foreign one."""
    best, best_cost = None, (float("inf"), 1.0)
    for wrapper in wrappers:
        failure_count, max_failure_count = 0, min(wrapper.get("tolerance", 0), best_cost[0])
        for test in wrapper["tests"]:
            failure_count += bool(page.select(test["xpath"])) != test.get("present", True)
            if failure_count > max_failure_count:
                break
        if (
            not wrapper["tests"]
            or failure_count > max_failure_count
            or _is_too_new(page, wrapper, failure_count)
        ):
            continue
        limit = wrapper.get("max_foreign", 1)
        foreign = compute_foreign_fraction(page, wrapper["classes"]) if limit < 1 else 0
        if foreign <= limit and (failure_count, foreign) < best_cost:
            best, best_cost = wrapper, (failure_count, foreign)
    return best
