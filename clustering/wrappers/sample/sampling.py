"""Choose the pages of a cluster that its wrapper is induced from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from zlib import crc32

from clustering.dom.parser import parse_page
from clustering.errors import PageError
from clustering.pages import Page
from clustering.runtime.document import Document, compile_xpath
from clustering.wrappers.sample.pages import Sample

# More pages reveal rarer fields, but each costs as much as validating twenty pages.
SAMPLE_SIZE = 20
# Large pages reduce the sample to about this many elements, but not below this many pages.
MAX_SAMPLE_ELEMENTS, MIN_SAMPLE_SIZE = 16_000, 10
# The sample is the most diverse subset of a pool, whose other pages cost only their parse.
POOL_SIZE = 40
_MAX_POOL_ELEMENTS, _MIN_POOL_SIZE = 40_000, 3
_RANDOM_FRACTION = 2 / 3  # the rest of the sample is chosen for diversity
_MIN_FEATURE_PAGES = 2  # a field is induced only from two or more pages
# A listing may mostly have one entry, so a repeated feature counts, but less than a new one.
# A power of two, so that sums do not depend on their order.
_REPETITION_WEIGHT = 1 / 8


def draw_pool(indices: Iterable[int], urls: Sequence[str], size: int = POOL_SIZE) -> list[int]:
    """Return `size` of `indices`, drawn by URL hash so that the draw is stable as pages arrive."""
    return sorted(indices, key=lambda i: (crc32(urls[i].encode(errors="replace")), urls[i]))[:size]


def parse_documents(pages: Iterable[Page]) -> list[Document]:
    """Return a document for each of `pages` that can be parsed."""
    documents = []
    for page in pages:
        with suppress(PageError):
            documents.append(Document(parse_page(page), page.url))
    return documents


def sample_pages(pool: Sequence[Page]) -> Sample:
    """Return the first pages of `pool`, plus those with blocks or labels that the first lack."""
    documents: list[Document] = []
    element_count = 0
    for page in {page.body: page for page in pool}.values():
        if element_count > _MAX_POOL_ELEMENTS and len(documents) >= _MIN_POOL_SIZE:
            break
        for document in parse_documents([page]):
            documents.append(document)
            element_count += int(compile_xpath("count(//*)")(document.root))
    size = MAX_SAMPLE_ELEMENTS * len(documents) // max(1, element_count)
    size = max(MIN_SAMPLE_SIZE, min(SAMPLE_SIZE, size))
    return Sample(documents if len(documents) <= size else _select_diverse(documents, size))


def _select_diverse(documents: list[Document], size: int) -> list[Document]:
    features = {document: _extract_features(document) for document in documents}
    pool_counts = Counter(feature for document in documents for feature in features[document])
    selected = documents[: int(size * _RANDOM_FRACTION)]
    counts = Counter(feature for document in selected for feature in features[document])

    def compute_gain(document: Document) -> float:
        return sum(
            feature[1]
            for feature in features[document]
            if counts[feature] < _MIN_FEATURE_PAGES <= pool_counts[feature]
        )

    remaining = documents[len(selected) :]
    while len(selected) < size:
        best = max(remaining, key=compute_gain)
        remaining.remove(best)
        selected.append(best)
        counts.update(features[best])
    return selected


def _extract_features(document: Document) -> set[tuple[str, float]]:
    """Return the classes and labels of `document` with their weights; repeated ones twice."""
    counts = Counter(compile_xpath("//@class | //th/text() | //dt/text()")(document.root))
    repeated = {(name, _REPETITION_WEIGHT) for name, count in counts.items() if count > 1}
    return repeated | {(name, 1) for name in counts}
