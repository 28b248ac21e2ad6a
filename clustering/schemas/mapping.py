"""Induce the item mapping of a cluster or a lone page, one attribute at a time."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from clustering.models.loader import LinearModel
from clustering.runtime.item_sources import select_source
from clustering.runtime.items import get_match_text, read_attribute, read_source
from clustering.schemas.definitions import (
    DerivedAttribute,
    ItemSample,
    ItemType,
    ScoredAttribute,
    ScoredCandidate,
)
from clustering.schemas.page import IndexedPage
from clustering.schemas.scoring import (
    build_attribute,
    compute_value_key,
    infer_value_format,
    load_item_model,
    parse_candidates,
    score_candidates,
)
from clustering.schemas.voting import vote_sources
from clustering.wrappers.item_mapping import Attribute, ItemMapping, Source
from clustering.wrappers.model import Wrapper, to_spec

ModelLoader = Callable[[str, str], LinearModel]  # from the names of an item type and an attribute


def induce_mapping(
    item_type: ItemType,
    pages: Sequence[IndexedPage],
    wrapper: Wrapper | None = None,
    load_attribute_model: ModelLoader = load_item_model,
) -> tuple[ItemMapping, ItemSample]:
    """Return the mapping of `pages` to `item_type`, and the candidates selected on each page."""
    attributes: dict[str, Attribute] = {}
    selections: list[dict[str, ScoredCandidate]] = [{} for _ in pages]
    sample = ItemSample(pages, selections, attributes, wrapper)
    for definition in item_type.attributes:
        if isinstance(definition, DerivedAttribute):
            attribute = _map_derived_attribute(definition, sample)
        else:
            model = load_attribute_model(item_type.name, definition.name)
            attribute, selected = _map_scored_attribute(definition, sample, model)
            for page_selections, candidate in zip(selections, selected, strict=True):
                page_selections.update({definition.name: candidate} if candidate else {})
        if attribute.sources or attribute.required:
            attributes[definition.name] = attribute
    mapped_names = {name for name, attribute in attributes.items() if attribute.sources}
    missing = (d.name for d in item_type.attributes if d.is_core and d.name not in mapped_names)
    return ItemMapping(item_type.name, tuple(attributes.values()), tuple(missing)), sample


def _map_scored_attribute(
    definition: ScoredAttribute, sample: ItemSample, model: LinearModel
) -> tuple[Attribute, list[ScoredCandidate | None]]:
    """Return the attribute, and each page's best candidate that has the attribute's value."""
    pages = sample.pages
    collected = [
        list(definition.collect_candidates(page, selections))
        for page, selections in zip(pages, sample.selections, strict=True)
    ]
    attribute = build_attribute(definition, pages[0], [c for page in collected for c in page])
    parsed = [parse_candidates(attribute, *pair) for pair in zip(pages, collected, strict=True)]
    title_count = len({page.get_text(page.title) for page in pages})
    scored = score_candidates(model, parsed, definition, title_count)
    attribute = replace(
        attribute, sources=vote_sources(attribute, pages, scored, definition.prefers_visible)
    )
    spec = to_spec(attribute)
    keys = [compute_value_key(read_attribute(spec, page.document)) for page in pages]
    return attribute, [
        next((c for c in candidates if compute_value_key(c.value) == key), None)
        for key, candidates in zip(keys, scored, strict=True)
    ]


def _map_derived_attribute(definition: DerivedAttribute, sample: ItemSample) -> Attribute:
    sources = list(dict.fromkeys(definition.propose_sources(sample)))
    documents = [page.document for page in sample.pages]
    texts = (
        get_match_text(match, source.pattern)
        for source in sources
        if not source.is_machine_readable
        for document in documents
        for match in select_source(to_spec(source), document)
    )
    value_format = infer_value_format(definition.type, texts, sample.pages[0])
    attribute = Attribute(definition.name, definition.type, (), definition.required, value_format)
    selected: list[Source] = []
    for source in sources:
        spec = to_spec(source)
        unresolved = [d for d in documents if read_source(to_spec(attribute), spec, d) is None]
        # JSON-LD is the fallback for a page whose displayed markup was not sampled.
        is_fallback = (
            source.kind == "json_ld" and not documents and selected and selected[-1].kind == "html"
        )
        if is_fallback and read_source(to_spec(attribute), spec, sample.pages[0].document):
            selected.append(source)
        elif len(unresolved) < len(documents):
            selected.append(source)
            documents = unresolved
    return replace(attribute, sources=tuple(selected))
