"""How a page in no cluster differs from the most similar template, by named blocks."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from clustering.dom.blocks import format_css_step
from clustering.dom.parser import Element, parse_page
from clustering.errors import PageError
from clustering.pages import Page

_MAX_LISTED_NAME_COUNT = 4
_MAX_RARE_FRACTION = 0.25


@dataclass(frozen=True)
class Difference:
    cluster_id: str
    added: tuple[str, ...]  # on the page, and rare on the sampled pages of the cluster
    missing: tuple[str, ...]  # on most sampled pages of the cluster, and not on the page


def collect_block_names(root: Element) -> list[str]:
    """Return the distinct CSS steps in the body of `root`. Steps with page ids are omitted."""
    names = (format_css_step(element) for element in root.iterfind("body//*"))
    return [name for name in dict.fromkeys(names) if not any(map(str.isdigit, name[2:]))]


def read_block_names(pages: list[Page], _: None) -> dict[str, list[str]]:
    """Return the block names of each of `pages` that can be parsed, by URL."""
    names = {}
    for page in pages:
        with suppress(PageError):
            names[page.url] = collect_block_names(parse_page(page))
    return names


def find_difference(
    names: list[str], name_counts: Mapping[str, Counter[str]], nearest_id: str | None
) -> Difference | None:
    """Compare a page's block `names` with the cluster `nearest_id`, or else the most similar one.

    `name_counts` has, by cluster id, the number of sampled pages with each block name.

    >>> counts = {"a": Counter({"h1": 2, "div.price": 2, "div.sale": 1})}
    >>> find_difference(["h1", "form#login"], counts, None)
    Difference(cluster_id='a', added=('form#login',), missing=('div.price',))
    """
    name_set = set(names)

    def compute_similarity(cluster_id: str) -> float:
        other = name_counts[cluster_id].keys()
        return len(other & name_set) / (len(other | name_set) or 1)

    if nearest_id is None or nearest_id not in name_counts:
        nearest_id = max(name_counts, key=compute_similarity, default=None)
    if nearest_id is None:
        return None
    counts = name_counts[nearest_id]
    page_count = max(counts.values(), default=0)
    added = [name for name in names if counts[name] <= _MAX_RARE_FRACTION * page_count]
    common = (n for n in counts if counts[n] >= (1 - _MAX_RARE_FRACTION) * page_count)
    added.sort(key=counts.__getitem__)
    missing = sorted(set(common) - name_set, key=lambda name: (-counts[name], name))
    return Difference(nearest_id, _select_names(added), _select_names(missing))


def _select_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return the first of `names`, with bare tags last because they are the least specific."""
    return tuple(sorted(names, key=str.isalnum)[:_MAX_LISTED_NAME_COUNT])
