"""The named features of a page-level proposal. Their weights are in `field_ranking.json`."""

import re
from statistics import median

from clustering.values.detection import is_phone_number
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.ranking.context import RankingContext, compute_title_overlap
from clustering.wrappers.sample.counting import is_mostly_true
from clustering.wrappers.sample.nodes import COLONS, sum_content_chars
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.vocabulary import BUTTON_WORDS, FIELD_NAMES, split_words

MAX_CONSTANT_BUTTON_TEXTS = 3
_MIN_FREQUENT_COVERAGE = 0.35
_FULL_VARIATION = 0.3  # a larger fraction of distinct values adds nothing
_MIN_LABELLED_PROXIMITY = 0.3  # a key-value table may be anywhere on the page
_MAX_SHORT_LINK_CHARS, _MAX_SHORT_LIST_ITEMS = 30, 10
_URL_OR_EMAIL = re.compile(r"(https?://|www\.)\S+|\S+@\S+\.\w+")
_FILE_URL = re.compile(r"\.(pdf|zip|gz|mp[34]|csv|json|xlsx?|docx?|epub)$")

Features = dict[str, float]


def compute_field_features(proposal: FieldProposal, context: RankingContext) -> Features:
    """Return the features of `proposal` for the "field" model; absent ones are 0."""
    coverage = len(proposal.values) / len(context.sample)
    variation = (proposal.distinct_count - 1) / max(1, len(proposal.values) - 1)
    features = {
        "coverage": coverage,
        "variation": min(1, variation / _FULL_VARIATION),
        "is_constant": proposal.distinct_count == 1 and len(context.sample) > 1,
        "is_rare": coverage < _MIN_FREQUENT_COVERAGE,
    }
    if not proposal.nodes:
        return features | {
            "is_json": True,
            "is_known_json_key": _has_known_label(proposal),
            "is_json_url": proposal.type == "url",
        }
    if is_metadata(proposal):
        return features | {"is_metadata": True}
    is_boilerplate = context.regions.are_boilerplate(proposal.nodes)
    features |= _compute_element_features(proposal, context, is_boilerplate)
    if proposal.attribute:
        return features | _compute_attribute_features(proposal, context.sample, is_boilerplate)
    return features | _compute_text_features(proposal, context, is_boilerplate)


def is_metadata(proposal: FieldProposal) -> bool:
    """Return whether `proposal` is read from a `meta`, `link` or `title` without microdata."""
    node = proposal.nodes[0]
    return node.tag in ("meta", "link", "title") and not node.get("itemprop")


def has_itemprop(proposal: FieldProposal) -> bool:
    return any(node.get("itemprop") for node in proposal.nodes[0].get_ancestors_or_self(2))


def are_external_links(sample: Sample, links: FieldProposal) -> bool:
    """Return whether most URLs of `links` are files or are on another host."""
    host = sample.documents[links.nodes[0].page_index].url.split("/")[2:3]
    return is_mostly_true(
        u.split("/")[2:3] != host or _FILE_URL.search(u) for u in links.first_values
    )


def _has_known_label(proposal: FieldProposal) -> bool:
    return any(
        word in FIELD_NAMES for word in split_words(proposal.declared_name or proposal.label)
    )


def _compute_element_features(
    proposal: FieldProposal, context: RankingContext, is_boilerplate: bool
) -> Features:
    node, regions = proposal.nodes[0], context.regions
    words = [ancestor.name_words for ancestor in node.get_ancestors_or_self(3)]
    proximity = regions.compute_title_proximity(proposal.nodes)
    if proposal.has_explicit_label:
        proximity = _MIN_LABELLED_PROXIMITY + (1 - _MIN_LABELLED_PROXIMITY) * proximity
    may_be_button = bool(proposal.attribute) or proposal.distinct_count <= MAX_CONSTANT_BUTTON_TEXTS
    return {
        "is_element": True,
        "title_proximity": proximity,
        "has_known_name": _has_known_label(proposal) or any(FIELD_NAMES.keys() & w for w in words),
        "has_itemprop": has_itemprop(proposal),
        "is_secondary": regions.is_secondary(node),
        "is_off_page_content": is_boilerplate and regions.is_off_page_content(node),
        "is_button": may_be_button and any(map(BUTTON_WORDS.intersection, words[:2])),
    }


def get_attribute_feature(proposal: FieldProposal) -> str:
    """Return the name of the feature for the type of the attribute that `proposal` reads."""
    return f"is_{proposal.type if proposal.type in ('image', 'url') else 'other'}_attribute"


def _compute_attribute_features(
    proposal: FieldProposal, sample: Sample, is_boilerplate: bool
) -> Features:
    if proposal.type == "url" and proposal.label:
        if are_external_links(sample, proposal):
            names = ["is_url_attribute", "is_labelled_external_url"]
        elif proposal.has_explicit_label:
            names = ["is_url_attribute", "is_explicitly_labelled_url"]
        else:
            names = ["is_url_attribute", "is_implicitly_labelled_url"]
    elif proposal.nodes[0].tag in ("iframe", "video", "audio", "embed"):
        names = ["is_media_attribute"]
    else:
        names = [get_attribute_feature(proposal)]
    return {"is_boilerplate_attribute": is_boilerplate, **dict.fromkeys(names, True)}


def compute_type_features(proposal: FieldProposal) -> Features:
    """Return the features that visible fields and visible columns have in common."""
    return {
        "is_text": True,
        "is_price": proposal.type == "price",
        "is_date": proposal.type == "date",
        "is_rich_text": proposal.type == "rich_text",
        "is_composite": proposal.is_composite,
    }


def _compute_text_features(
    proposal: FieldProposal, context: RankingContext, is_boilerplate: bool
) -> Features:
    node, values, label = proposal.nodes[0], proposal.first_values, proposal.label
    is_contact = is_mostly_true(is_phone_number(v) or _URL_OR_EMAIL.fullmatch(v) for v in values)
    has_price_class = not label and proposal.type == "price" and "price" in node.name_words
    is_link = not label and proposal.type != "rich_text" and (node.is_link or node.starts_with_link)
    is_labelled = label.endswith(COLONS) or is_contact
    features = compute_type_features(proposal) | {
        "is_contact": is_contact,
        "is_title": proposal.is_title,
        "title_overlap": compute_title_overlap(proposal, context.title_keys),
        "is_in_record": proposal.is_in_record,
        "has_explicit_label": bool(label) and proposal.has_explicit_label,
        "has_implicit_label": bool(label) and not proposal.has_explicit_label,
        "has_price_class": has_price_class,
        "has_heading": bool(proposal.heading) and not label and not has_price_class,
        "is_unlabelled_link": is_link,
        "is_long_link": is_link and median(map(len, values)) > _MAX_SHORT_LINK_CHARS,
        "is_labelled_boilerplate": is_boilerplate and is_labelled,
        "is_boilerplate_text": is_boilerplate and not is_labelled,
    }
    if proposal.type == "rich_text":
        page_chars = max(1, sum_content_chars(context.sample.roots))
        features["content_fraction"] = sum_content_chars(proposal.nodes) / page_chars
    if proposal.many:
        features["is_page_number_list"] = proposal.type == "number" and node.starts_with_link
        features["is_long_list"] = (
            median(map(len, proposal.values.values())) > _MAX_SHORT_LIST_ITEMS
        )
    return features
