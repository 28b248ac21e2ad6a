from collections import Counter
from dataclasses import dataclass

import pytest

from crawler.crawling.priority import LinkQueue, TemplateSketch


@dataclass(eq=False)
class Entry:
    url: str
    template: int | None  # None for a dead link
    is_dequeued: bool = False


def build_structure(template):
    return frozenset(range(template * 20, template * 20 + 20))


def build_queue(paths_by_template, seed=0):
    queue = LinkQueue(seed)
    for template, paths in paths_by_template.items():
        for path in paths:
            queue.add(Entry(f"https://a.example{path}", template), 0)
    return queue


def fetch_entries(queue, count):
    entries = []
    while len(entries) < count and (entry := queue.pop()):
        entry.is_dequeued = True
        entries.append(entry)
        queue.record_result(entry, entry.template and build_structure(entry.template))
    return entries


def make_slug(number):
    return "".join("ghijklmnop"[int(digit)] for digit in str(number))


@pytest.mark.parametrize("seed", range(3))
def test_rare_templates_are_sampled_among_hundreds_of_sibling_directories(seed):
    queue = build_queue(
        {
            1: [f"/{make_slug(n // 15)}/{make_slug(n)}.html" for n in range(3000)],
            2: [f"/{make_slug(n)}/summary.html" for n in range(12)],
            3: [f"/search?tag={n}" for n in range(12)],
        },
        seed,
    )
    for number in range(12):
        queue.add(Entry(f"https://a.example/g/{make_slug(9000 + number)}.html", 4), 77)
    counts = Counter(entry.template for entry in fetch_entries(queue, 40))
    assert min(counts[template] for template in (1, 2, 3, 4)) >= 3


def test_large_template_gets_most_of_a_large_sample():
    paths = {1: [f"/item/{n}" for n in range(2000)], 2: [f"/tag/x/{n}" for n in range(200)]}
    counts = Counter(entry.template for entry in fetch_entries(build_queue(paths), 400))
    assert counts[1] > counts[2] > 10


@pytest.mark.parametrize("prioritized_count", [0, 10, 100])
def test_every_entry_is_returned_even_if_priority_is_disabled_midway(prioritized_count):
    paths = {1: [f"/item/{n}" for n in range(30)], None: ["/a", "/b/c", "/d?e"]}
    queue = build_queue(paths)
    urls = [entry.url for entry in fetch_entries(queue, prioritized_count)]
    queue.disable_priority()
    urls += [entry.url for entry in iter(queue.pop, None) if not entry.is_dequeued]
    assert len(urls) == len(set(urls)) == 33


def test_new_template_resets_the_stable_page_count():
    sketch, counts = TemplateSketch(), []
    for template in (1, 1, 1, 1, 2, 1):
        sketch.add_page(build_structure(template))
        counts.append(sketch.stable_page_count)
    assert counts == [0, 0, 1, 2, 0, 1]
