"""Extract batches of pages whose clusters are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from clustering.dom.parser import Element, parse_page
from clustering.errors import PageError
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor, Spec


@dataclass(frozen=True)
class ExtractionBatch:
    wrappers: Mapping[str, Spec]  # by cluster id
    cluster_ids: Sequence[str]  # aligned with the pages
    extra_keys: Sequence[Mapping[str, str]]  # added to each page's item
    markdown: bool = False


@dataclass(frozen=True, slots=True)
class ExtractedPage:
    url: str
    canonical_url: str
    line: bytes = b""  # the item as JSON
    error: str = ""
    language: str = ""


def extract_batch(pages: list[Page], batch: ExtractionBatch) -> list[ExtractedPage]:
    """Return the item of each of `pages`, or the error that prevented it."""
    rich_text = _render_markdown if batch.markdown else None
    extractors = {i: Extractor(spec, rich_text) for i, spec in batch.wrappers.items()}
    results = []
    for page, cluster_id, extra_keys in zip(
        pages, batch.cluster_ids, batch.extra_keys, strict=True
    ):
        try:
            document = Document(parse_page(page), page.url)
        except PageError as error:
            results.append(ExtractedPage(page.url, page.url, error=str(error)))
            continue
        item = extractors[cluster_id].extract_item(document, cluster_id) | dict(extra_keys)
        line, canonical_url = msgspec.json.encode(item), get_canonical_url(document)
        results.append(ExtractedPage(page.url, canonical_url, line, language=document.language))
    return results


def _render_markdown(element: Element, page: Document) -> str:
    from clustering.dom.markdown import to_markdown

    return to_markdown(element, page.base_url)


def get_canonical_url(page: Document) -> str:
    """Return the URL that `page` declares as canonical, or else its own."""
    links = (link.strip() for link in page.select('//link[@rel="canonical"]/@href'))
    return next(filter(None, map(page.resolve_url, filter(None, links))), page.url)
