"""Extract standard items from lone pages, and from batches of pages whose clusters are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from clustering.dom.parser import parse_page
from clustering.errors import PageError
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.items import extract_standard_item
from clustering.wrappers.extraction import get_canonical_url
from clustering.wrappers.model import to_spec


@dataclass(frozen=True)
class ItemBatch:
    mappings: Sequence[Mapping[str, Any] | None]  # each page's, as a spec; None for a lone page
    type_names: Sequence[str] = ()  # the types to extract from lone pages; empty for all


@dataclass(frozen=True, slots=True)
class ItemResult:
    """A page's item as JSON; or an empty `json`, with the `error` if the page cannot be parsed."""

    url: str
    type: str = ""
    json: bytes = b""
    error: str = ""
    canonical_url: str = ""


def extract_lone_item(document: Document, type_names: Sequence[str] = ()) -> dict[str, Any] | None:
    """Return the item of a page that is in no cluster, if it has one of `type_names` (or any)."""
    # Imported here, because applying stored mappings needs neither the models nor locale data.
    from clustering.schemas.detection import detect_item_type
    from clustering.schemas.mapping import induce_mapping
    from clustering.schemas.page import IndexedPage

    pages = [IndexedPage(document)]
    item_type = detect_item_type(pages)
    if item_type is None or (type_names and item_type.name not in type_names):
        return None
    return extract_standard_item(to_spec(induce_mapping(item_type, pages)[0]), document)


def extract_item_batch(pages: list[Page], batch: ItemBatch) -> list[ItemResult]:
    """Return one result for each of `pages`."""
    results = []
    for page, mapping in zip(pages, batch.mappings, strict=True):
        try:
            document = Document(parse_page(page), page.url)
        except PageError as error:
            results.append(ItemResult(page.url, error=str(error)))
            continue
        if mapping is None:
            item = extract_lone_item(document, batch.type_names)
        else:
            item = extract_standard_item(mapping, document)
        type_name, line = (item["type"], msgspec.json.encode(item)) if item else ("", b"")
        results.append(
            ItemResult(page.url, type_name, line, canonical_url=get_canonical_url(document))
        )
    return results
