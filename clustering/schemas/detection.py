"""Decide the item type of a page or a cluster with a fitted multinomial model."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import tee
from typing import NamedTuple

from clustering.dom.structured_data import get_declared_types
from clustering.models.loader import LinearModel
from clustering.runtime.json_ld import get_types
from clustering.schemas.candidates import compute_proximity_features
from clustering.schemas.definitions import Features, ItemType
from clustering.schemas.page import IndexedPage, Node, cache_on_page, split_name
from clustering.schemas.registry import ITEM_TYPES
from clustering.schemas.scoring import load_item_model

MODEL_NAME, MODEL_KEY = "item_types", "page"
# Added to the log odds of a detail page: a missed item costs more than a spurious one.
_RECALL_BONUS = 1.0
_DECISIVE_LEAD = 1.5  # in summed probability, so at least two pages are read
_MAX_LABEL_LENGTH = 50
_MIN_PROSE_LENGTH = 80
_TITLE_WINDOW = 1500  # characters after the title that show what kind of page it introduces
_DATE_NAME = re.compile(r" (?:date|time|published|posted|timestamp) ")
_AUTHOR_NAME = re.compile(r" (?:author|byline|username|user|poster|avatar) ")
_PAGINATION_NAME = re.compile(r" (?:pagination|pager|paging|page numbers|pagenav) ")
_QUANTITY_NAME = re.compile(r" (?:qty|quantity|sku|variants?|swatch) ")
_COMMENT_NAME = re.compile(r" (?:comments?|disqus) ")
_DATE_TEXT = re.compile(r"\b(?:19|20)\d\d\b|\d\d:\d\d").search


def detect_item_type(pages: Iterable[IndexedPage]) -> ItemType | None:
    """Return the item type of `pages`, which are one lone page or a sample of one cluster."""
    model = load_item_model(MODEL_NAME, MODEL_KEY)
    pages, read_pages = tee(pages)
    name = select_type_name(map(compute_type_features, pages), model)
    return ITEM_TYPES.get(name) or next(map(_find_declared_subtype, read_pages), None)


def _find_declared_subtype(page: IndexedPage) -> ItemType | None:
    """Return the type of the one job, recipe, event or property in the JSON-LD of `page`.

    The model needs visible evidence too, which a page that a script renders does not have.
    """
    matches = [
        item_type
        for node in page.document.json_ld
        for item_type in ITEM_TYPES.values()
        if item_type.base_type in ITEM_TYPES and set(get_types(node)) & set(item_type.schema_types)
    ]
    return matches[0] if len(matches) == 1 else None


def select_type_name(page_features: Iterable[Mapping[str, Features]], model: LinearModel) -> str:
    """Return the type name with the highest total probability over the pages; "" for no item.

    It stops reading `page_features` as soon as one type has a decisive lead.
    """
    totals = dict.fromkeys(["", *ITEM_TYPES], 0.0)
    for features in page_features:
        scores = {"": 0.0} | {
            name: model.compute_score(features[name])
            + _RECALL_BONUS * (item_type.base_type != "list")
            for name, item_type in ITEM_TYPES.items()
        }
        weights = {name: math.exp(score - max(scores.values())) for name, score in scores.items()}
        for name, weight in weights.items():
            totals[name] += weight / sum(weights.values())
        runner_up, leader = sorted(totals.values())[-2:]
        if leader - runner_up >= _DECISIVE_LEAD:
            break
    return max(totals, key=totals.__getitem__)


def compute_type_features(page: IndexedPage) -> dict[str, Features]:
    """Return the features of `page` for each type name.

    A feature named `type:feature` has a weight for that type alone. The others have one weight
    for all types, so that a type with few training sites learns from the rest.
    """
    layout = _compute_layout_features(page) | _compute_listing_features(page)
    features: dict[str, Features] = {}
    # A base type precedes its subtypes in the registry.
    for name, item_type in ITEM_TYPES.items():
        vocabulary = _compute_vocabulary_features(page, item_type)
        specific = {"bias": 1.0, **item_type.compute_features(page)}
        if item_type.base_type in features:
            shared = {
                **features[item_type.base_type],
                **_add_prefix("subtype", {"bias": 1.0, **vocabulary}),
            }
        else:
            shared = vocabulary | _add_prefix(
                item_type.base_type, layout if item_type.base_type else {}
            )
            specific |= layout
        features[name] = shared | _add_prefix(name, specific)
    return features


def _add_prefix(prefix: str, features: Features) -> dict[str, float]:
    return {f"{prefix}:{name}": value for name, value in features.items()}


def _compute_vocabulary_features(page: IndexedPage, item_type: ItemType) -> dict[str, float]:
    """Return where `page` has the schema.org types, names and labels of `item_type`."""
    context, search_name = _collect_context(page), item_type.name_pattern.search
    labels = [node for text, node in context.short_texts if item_type.label_pattern.match(text)]
    return {
        "is_declared": not context.declared_types.isdisjoint(item_type.schema_types),
        **{location: bool(search_name(names)) for location, names in context.names.items()},
        "name_count": _scale_count(sum(1 for names in page.nodes_by_names if search_name(names))),
        "label_count": _scale_count(sum(not node.in_link for node in labels)),
        "label_near_title": _compute_proximity(page, labels),
    }


class _Context(NamedTuple):
    declared_types: set[str]
    short_texts: list[tuple[str, Node]]
    names: dict[str, str]  # the words at each location, by feature name


@cache_on_page
def _collect_context(page: IndexedPage) -> _Context:
    body = next((node for node in page.nodes if node.tag == "body"), page.nodes[0])
    title_ancestors = (node for node in page.title.iter_ancestors() if node.depth > body.depth)
    return _Context(
        set(get_declared_types(page.document.root)),
        [(run.text.lower(), run.parent) for run in page.runs if len(run.text) <= _MAX_LABEL_LENGTH],
        {
            "in_og_type": split_name(page.get_meta_content("og:type")),
            "in_url": split_name(_get_url_path(page)),
            "in_body_class": body.names,
            "in_title_ancestors": "".join(node.names for node in title_ancestors),
        },
    )


def _get_url_path(page: IndexedPage) -> str:
    """Return the page's URL from the slash after its host. It may not be a valid URL."""
    return "/" + page.document.url.partition("//")[2].partition("/")[2]


def _scale_count(count: float) -> float:
    return math.log1p(count) / 2


def _compute_proximity(page: IndexedPage, nodes: Sequence[Node]) -> float:
    """Return the text proximity to the title of the nearest of `nodes` in the content."""
    title = page.title
    for node in sorted(nodes, key=lambda node: abs(node.start - title.end))[:10]:
        if not (page.find_card(node) or page.is_in_record(node) or page.is_boilerplate(node)):
            return compute_proximity_features(node, title, "title")["text_near_title"]
    return 0.0


def _compute_layout_features(page: IndexedPage) -> dict[str, float]:
    title = page.title
    path, _, query = _get_url_path(page).partition("?")
    slug = re.sub(r"(?:/index)?\.\w+$|/$", "", path).rpartition("/")[2]
    prose = [
        run for run in page.runs if len(run.text) >= _MIN_PROSE_LENGTH and not run.parent.in_link
    ]
    prose_by_container = Counter[Node | None]()
    for run in prose:
        prose_by_container[run.parent.parent] += len(run.text)
    prose_length = prose_by_container.total()
    main_length = max(prose_by_container.values(), default=0)
    dates = [node for node in page.nodes if node.tag == "time"] + page.find_nodes(_DATE_NAME)
    authors = page.find_nodes(_AUTHOR_NAME)
    timestamps = [r for r in page.runs if len(r.text) <= _MAX_LABEL_LENGTH and _DATE_TEXT(r.text)]
    return {
        "is_home_url": bool(page.document.url) and not slug and not query,
        "slug_word_count": _scale_count(len(re.findall(r"[-_]", slug))),
        "has_date_in_url": bool(re.search(r"/20\d\d[/-]?\d\d.*[a-z]{3}", path)),
        "has_published_time": bool(page.get_meta_content("article:published_time")),
        "title_is_h1": title.tag == "h1",
        "title_length": _scale_count(min(title.text_length, 150) / 10),
        "title_is_link": title.has_teaser or title.in_link,
        "prose_length": _scale_count(prose_length / 500),
        "main_prose_length": _scale_count(main_length / 500),
        "main_prose_fraction": main_length / (prose_length + 200),
        "date_near_title": _compute_proximity(page, dates),
        "timestamp_near_title": _compute_proximity(page, [run.parent for run in timestamps]),
        "author_near_title": _compute_proximity(page, authors),
        "timestamp_count": _scale_count(len(timestamps)),
        "author_count": _scale_count(len(authors)),
        "has_comments": bool(page.find_nodes(_COMMENT_NAME)),
        "price_near_title": _compute_proximity(page, page.price_nodes),
        "has_main_cart_button": page.main_cart_button is not None,
        "cart_near_title": _compute_proximity(page, page.cart_buttons),
        "quantity_near_title": _compute_proximity(page, page.find_nodes(_QUANTITY_NAME)),
        "has_password_input": bool(page.document.select('//input[@type="password"]')),
        "has_code": _scale_count(len(page.document.select("//code"))),
    }


def _compute_record_fraction(page: IndexedPage, records: Sequence[Node]) -> float:
    """Return the fraction of the text just after the title that is in `records`."""
    start = page.title.end
    end = min(len(page.text), start + _TITLE_WINDOW // 2)
    offsets = {offset for node in records for offset in range(node.start, min(node.end, end))}
    return len(offsets) / (end - start + 1)


def _compute_listing_features(page: IndexedPage) -> dict[str, float]:
    title = page.title
    records = [node for node in page.records if not page.is_boilerplate(node)]
    following = [node for node in records if 0 <= node.start - title.end <= _TITLE_WINDOW]
    record_prices = [node for node in page.price_nodes if page.is_in_record(node)]
    link_length = sum(len(run.text) for run in page.runs if run.parent.in_link)
    linked_headings = [node for node in page.title_nodes if node.has_teaser]
    return {
        "record_count": _scale_count(len(records)),
        "records_after_title": _scale_count(len(following)),
        "record_near_title": math.exp(
            -min((n.start - title.end for n in following), default=9e9) / 300
        ),
        "record_price_count": _scale_count(len(record_prices)),
        "record_text_fraction": _compute_record_fraction(page, following),
        "has_price": bool(page.price_nodes),
        "cart_button_count": _scale_count(len(page.cart_buttons)),
        "linked_heading_count": _scale_count(len(linked_headings)),
        "link_text_fraction": link_length / (len(page.text) + 1),
        "has_pagination": bool(page.find_nodes(_PAGINATION_NAME)),
        "article_tag_count": _scale_count(len(page.document.select("//article"))),
    }
