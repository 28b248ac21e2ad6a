"""Decide whether a selector on today's pages gives the field that a snapshot describes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from clustering.wrappers.model import Field
from clustering.wrappers.repair.snapshots import (
    FieldSnapshot,
    Observation,
    abbreviate_value,
    get_first_value,
)

# Old values alone pass `MIN_MATCH_SCORE`. Without them, several kinds of context must agree.
_VALUE_WEIGHTS = {"agreement": 6.0, "value_overlap": 1.5, "extra_values": -1.0}
_CONTEXT_WEIGHTS = {
    "same_label": 1.2,
    "same_text_before": 1.0,
    "same_text_after": 1.0,
    "same_names": 1.5,
    "same_tag": 0.5,
    "same_heading": 1.0,
    "same_tag_path": 1.0,
    "same_format": 0.8,
    "same_length": 0.5,
    "same_specific_format": 1.0,
}
# A lower threshold repairs more fields whose values changed, and binds more removed ones wrongly.
MIN_MATCH_SCORE = 3.8
# A match with this much context outranks a copy of the old values elsewhere, which may be stale.
STRONG_CONTEXT_SCORE = 4.9
# A field is marked missing if another selector, with other values, scores within this margin.
MIN_SCORE_MARGIN = 0.4
# With this fraction of the old values, a selector needs no evidence from its context.
MIN_AGREEMENT = 0.5
_INTACT_AGREEMENT = 0.95
_MIN_FORMAT_SIMILARITY = 0.3
_MIN_LENGTH_RATIO = 0.2
_ATTRIBUTE_NAME = re.compile(r"@([\w-]+)$")
_SPARSE_COVERAGE = 0.5
_MIN_VARYING_COUNT = 3
_MAX_FORMATTED_LENGTH = 30
# A position counted from a label, as in `th[.="SKU"]/following-sibling::td[1]`, does not shift.
_POSITION = re.compile(r"\[(?:\d+|last\(\)[^]]*)\]")
_LABELLED_POSITION = re.compile(r"""["'][^]]*\]/following[\w-]*::[\w*()]+\[1\]""")


def compute_agreement(old: FieldSnapshot, new: FieldSnapshot) -> float:
    """Return the fraction of the values in `old` that `new` has on the same page."""
    shared_count = len(old.values.keys() & new.observations.keys())
    return len(old.values.items() & new.values.items()) / (shared_count or 1)


def has_same_values(first: FieldSnapshot, second: FieldSnapshot) -> bool:
    """Return whether both snapshots have values, and equal ones on every page that they share."""
    return compute_agreement(first, second) == 1 == compute_agreement(second, first)


def is_constant(snapshot: FieldSnapshot) -> bool:
    """Return whether several pages of `snapshot` have a value, and all the same one."""
    return len(snapshot.distinct_values) == 1 and len(snapshot.present) >= _MIN_VARYING_COUNT


def is_positional(xpath: str) -> bool:
    """Return whether `xpath` selects by a position that an inserted element would shift.

    >>> is_positional("//li[2]"), is_positional('//dt[.="SKU"]/following-sibling::dd[1]')
    (True, False)
    """
    return bool(_POSITION.search(_LABELLED_POSITION.sub("", xpath)))


def is_intact(old: FieldSnapshot, new: FieldSnapshot) -> bool:
    """Return whether the old selector, observed as `new`, still selects the same field."""
    if compute_agreement(old, new) >= _INTACT_AGREEMENT:
        return True
    if is_positional(old.field.xpath):
        return False
    has_lost_values = any(new.observations.get(url, True) is None for url in old.present)
    is_confirmed = not has_lost_values and score_context(old, new) >= MIN_MATCH_SCORE
    return is_confirmed or is_in_same_context(old, new)


def is_in_same_context(old: FieldSnapshot, new: FieldSnapshot) -> bool:
    """Return whether `new` has values under the markup and the label of `old`."""
    is_anchored_by_label = _has_explicit_label(old) and old.label in old.field.xpath
    has_same_markup = old.markup in ("", new.markup) or is_anchored_by_label
    return bool(new.present) and has_same_markup and not _has_other_label(old, new)


def score_match(old: FieldSnapshot, new: FieldSnapshot) -> float:
    """Return the evidence that `new` is the field `old`; 0 if something rules that out."""
    return _compute_score(old, new, _VALUE_WEIGHTS | _CONTEXT_WEIGHTS)


def score_context(old: FieldSnapshot, new: FieldSnapshot) -> float:
    """Return the part of `score_match` that does not depend on equal values."""
    return _compute_score(old, new, _CONTEXT_WEIGHTS)


def _compute_score(old: FieldSnapshot, new: FieldSnapshot, weights: Mapping[str, float]) -> float:
    if not new.present:
        return 0
    is_agreeing = compute_agreement(old, new) >= MIN_AGREEMENT
    if not is_agreeing and _compare_value_formats(old, new) < _MIN_FORMAT_SIMILARITY:
        return 0
    features = _compute_features(old, new)
    if not is_agreeing and _is_excluded(old, new, features):
        return 0
    return sum(weight * features[name] for name, weight in weights.items())


def _compute_features(old: FieldSnapshot, new: FieldSnapshot) -> dict[str, float]:
    old_values = old.distinct_values | set(map(abbreviate_value, old.field.examples))
    shared_urls = [url for url in old.observations if url in new.observations]
    old_names, new_names = _list_names(old), _list_names(new)
    lengths = old.mean_length, new.mean_length
    format_similarity = _compare_value_formats(old, new)
    is_specific = any(get_value_format(value) != "text" for value in _list_first_values(old)[:1])
    return {
        "agreement": compute_agreement(old, new),
        "value_overlap": _compute_mean(value in new.distinct_values for value in old_values),
        "extra_values": _compute_mean(
            url in new.present and url not in old.present for url in shared_urls
        ),
        "same_label": bool(old.label) and _normalize_label(old) == _normalize_label(new),
        "same_text_before": _compare_context(old, new, "text_before"),
        "same_text_after": _compare_context(old, new, "text_after"),
        "same_names": len(old_names & new_names) / (len(old_names | new_names) or 1),
        "same_tag": old.tag == new.tag,
        "same_heading": old.tag == new.tag == "h1",
        "same_tag_path": SequenceMatcher(None, old.tag_path.split(), new.tag_path.split()).ratio(),
        "same_length": min(lengths) / max(lengths) if old.present else 1,
        "same_format": format_similarity,
        "same_specific_format": format_similarity * is_specific,
    }


def _compare_value_formats(old: FieldSnapshot, new: FieldSnapshot) -> float:
    return _compare_formats(_list_first_values(old), _list_first_values(new))


def _list_first_values(snapshot: FieldSnapshot) -> Sequence[str]:
    return list(map(get_first_value, snapshot.present.values())) or snapshot.field.examples


def _is_excluded(old: FieldSnapshot, new: FieldSnapshot, features: dict[str, float]) -> bool:
    """Return whether `new`, which lacks the old values, is evidently another field."""
    neighbor_fraction = _compute_mean(
        _is_neighbor(old.present[url], seen)
        for url, seen in new.present.items()
        if url in old.present
    )
    # Such a field may be absent from the sample by chance, or belong to other pages.
    shared = [seen for url, seen in old.observations.items() if url in new.observations]
    coverage = len(old.present) / len(old.observations) if old.observations else old.field.coverage
    is_sparse = not any(shared) and (bool(shared) or coverage < _SPARSE_COVERAGE)
    is_identified = features["same_label"] or features["value_overlap"]
    return bool(
        neighbor_fraction >= MIN_AGREEMENT
        or (is_constant(new) and len(old.distinct_values) >= _MIN_VARYING_COUNT)
        or (is_sparse and not is_identified)
        or _get_source_kind(old.field) != _get_source_kind(new.field)
        or features["same_length"] < _MIN_LENGTH_RATIO
        or _is_struck(old) != _is_struck(new)
        or _has_other_label(old, new)
    )


def _get_source_kind(field: Field) -> str:
    """Return what `field` reads: a link, JSON, an attribute by its name, or "" for text."""
    if field.type in ("url", "image"):
        return "link"
    attribute = _ATTRIBUTE_NAME.search(field.xpath)
    return "JSON" if field.json_path else attribute[0] if attribute else ""


def _is_neighbor(old: Observation, new: Observation) -> bool:
    """Return whether `new` is what stood before or after the `old` value on the same page."""
    texts = (old.text_before, old.text_after)
    if any(
        text and new.value.startswith(text) and not old.value.startswith(text) for text in texts
    ):
        return True
    return new.text_before == old.text_after != old.text_before


def _has_explicit_label(snapshot: FieldSnapshot) -> bool:
    """Return whether the field's label is one indeed, and not just a constant neighbor."""
    label, field = snapshot.label, snapshot.field
    return bool(label and (field.prefix or label.endswith(":") or label in field.xpath))


def _has_other_label(old: FieldSnapshot, new: FieldSnapshot) -> bool:
    return _has_explicit_label(old) and _normalize_label(old) != _normalize_label(new)


def _normalize_label(snapshot: FieldSnapshot) -> str:
    return re.sub(r"\W+", "", snapshot.label).casefold()


def _is_struck(snapshot: FieldSnapshot) -> bool:
    return _compute_mean(seen.is_struck for seen in snapshot.present.values()) >= MIN_AGREEMENT


def _compare_context(old: FieldSnapshot, new: FieldSnapshot, attribute: str) -> float:
    """Compare the adjacent texts page by page, or by format if no page is in both snapshots."""
    old_texts, new_texts = (
        {url: text for url, seen in side.present.items() if (text := getattr(seen, attribute))}
        for side in (old, new)
    )
    if shared_urls := old_texts.keys() & new_texts.keys():
        return _compute_mean(old_texts[url] == new_texts[url] for url in shared_urls)
    if attribute == "text_after" and old.trailer:
        return old.trailer == new.trailer
    return _compare_formats(old_texts.values(), new_texts.values()) / 2


def _list_names(snapshot: FieldSnapshot) -> set[str]:
    """Return the words of the class names, ids, attribute name and JSON path of a field."""
    names = re.sub(r"(^|>)[^ >]+", " ", snapshot.markup)
    attribute = _ATTRIBUTE_NAME.search(snapshot.field.xpath)
    text = f"{names} {snapshot.field.json_path or ''} {attribute[1] if attribute else ''}"
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", text)}


def _compare_formats(first: Iterable[str], second: Iterable[str]) -> float:
    """Return the overlap of the two distributions of value formats, from 0 to 1."""
    counts, other_counts = (
        Counter(map(get_value_format, first)),
        Counter(map(get_value_format, second)),
    )
    return sum(
        min(count / counts.total(), other_counts[name] / other_counts.total())
        for name, count in counts.items()
        if name in other_counts
    )


@lru_cache(maxsize=4096)
def get_value_format(value: str) -> str:
    """Return the value's format: its punctuation, with `9` for a number and `a` for words.

    >>> get_value_format("£1,250.00"), get_value_format("3 May 2024"), get_value_format("Hi, all!")
    ('£9', '9 a 9', 'text')
    """
    if url := re.match(r"https?://[^/]*/([^/?]*/)?", value):
        return f"url {url[1]}"
    if "…" in value:
        return "long text"
    if len(value) > _MAX_FORMATTED_LENGTH or not any(map(str.isdigit, value)):
        return "text"
    return re.sub(r"\d+(?:[.,]\d+)*", "9", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", value))


def _compute_mean(flags: Iterable[bool]) -> float:
    values = list(flags)
    return sum(values) / (len(values) or 1)
