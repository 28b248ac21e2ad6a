"""Merge proposals that have the same values, such as a visible price and its JSON-LD copy."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from clustering.runtime.numbers import parse_number, parse_price
from clustering.wrappers.model import slugify_label
from clustering.wrappers.proposals.types import FieldProposal, ScoredProposal
from clustering.wrappers.sample.counting import is_mostly_true, take_sample
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.texts import build_text_key

# The fraction of equal values that makes a duplicate. A hidden copy may be truncated or escaped.
_MIN_VISIBLE_AGREEMENT, _MIN_HIDDEN_AGREEMENT = 0.95, 0.7
# A `title` element with fewer extra characters only adds a section name or a page number.
_MAX_TITLE_PADDING = 45
# Texts are equal if this many leading characters are, since one may be truncated.
_MIN_COMPARED_CHARS, _MAX_COMPARED_CHARS = 4, 80
_MINOR_UNITS = 100
_DUPLICATE_BONUS = 0.3  # a value that the site repeats is important


def build_label_key(proposal: FieldProposal) -> str:
    """Return the label of `proposal` without case, punctuation and plural ending."""
    label = proposal.label.casefold().replace("(s)", "")
    return "".join(filter(str.isalnum, label)).removesuffix("s")


def merge_duplicates(items: Sequence[ScoredProposal]) -> list[ScoredProposal]:
    """Return one of each set of duplicates in `items`, with the best score and label of the set."""
    kept: list[ScoredProposal] = []
    indices_by_value: dict[tuple[Node, str], list[int]] = {}
    rewarded: set[int] = set()
    for item in sorted(items, key=_get_precedence):
        proposal = item.proposal
        keys = [(scope, values[0]) for scope, values in proposal.values.items()]
        indices = (index for key in (keys[0], keys[-1]) for index in indices_by_value.get(key, ()))
        index = next((i for i in indices if _is_duplicate(proposal, kept[i].proposal)), None)
        if index is None:
            if proposal.type == "rich_text" and any(
                _is_excerpt(proposal, k.proposal) for k in kept
            ):
                continue
            index = _find_restated(proposal, kept)
            if index is not None and kept[index].proposal.type == "rich_text":
                continue
        if index is None:
            for key in keys:
                indices_by_value.setdefault(key, []).append(len(kept))
            kept.append(item)
            continue
        original = kept[index]
        score = max(original.score, item.score)
        if index not in rewarded and original.proposal.nodes[:1] != proposal.nodes[:1]:
            score += _DUPLICATE_BONUS
            rewarded.add(index)
        kept[index] = replace(
            original, proposal=_inherit_names(original.proposal, proposal), score=score
        )
    return kept


def _get_precedence(item: ScoredProposal) -> tuple[float, ...]:
    p = item.proposal
    return not p.is_visible, -len(p.values), len(p.alternatives), not p.many, -item.score


def _inherit_names(original: FieldProposal, duplicate: FieldProposal) -> FieldProposal:
    is_better = not original.label or duplicate.has_explicit_label > original.has_explicit_label
    is_frequent = len(duplicate.values) > len(original.values) / 2
    labelled = duplicate if duplicate.label and is_frequent and is_better else original
    return replace(
        original,
        is_title=original.is_title or duplicate.is_title,
        declared_name=original.declared_name or duplicate.declared_name,
        label=labelled.label,
        has_explicit_label=labelled.has_explicit_label,
    )


def _is_duplicate(proposal: FieldProposal, other: FieldProposal) -> bool:
    # Two labels mean two fields even if the values agree: a price with and without tax.
    are_labelled = proposal.is_visible and proposal.has_explicit_label and other.has_explicit_label
    if are_labelled and build_label_key(proposal) != build_label_key(other):
        return False
    if _is_qualified_price(proposal, other) or _is_qualified_price(other, proposal):
        return False
    if proposal.many and not other.many and any(len(v) > 1 for v in proposal.values.values()):
        return False
    is_first_item = (
        not proposal.many
        and not proposal.is_title
        and _get_first_text(proposal) is _get_first_text(other)
    )
    length = 1 if is_first_item or not other.many else None
    count = sum(other.values.get(scope, ())[:length] == v for scope, v in proposal.values.items())
    min_agreement = _MIN_VISIBLE_AGREEMENT if proposal.is_visible else _MIN_HIDDEN_AGREEMENT
    return count >= min_agreement * len(proposal.values)


def _is_qualified_price(price: FieldProposal, other: FieldProposal) -> bool:
    """Return whether `price` is the main price and `other` is one such as "Price (incl. tax)"."""
    is_unlabelled = price.type == "price" and price.is_visible and not price.label
    return (
        is_unlabelled and "price" in price.nodes[0].name_words and "_" in slugify_label(other.label)
    )


def _get_first_text(proposal: FieldProposal) -> Node | None:
    return (proposal.nodes[0].first_text or proposal.nodes[0]) if proposal.nodes else None


def _is_excerpt(proposal: FieldProposal, other: FieldProposal) -> bool:
    """Return whether `proposal` is the rich text of `other`, or its first paragraphs."""
    if other.type != "rich_text" or not proposal.nodes:
        return False
    if proposal.nodes == other.nodes:
        return True
    if not other.inner_step or proposal.inner_step or proposal.nodes[0].parent not in other.nodes:
        return False
    return is_mostly_true(
        _is_same_text(values[0], other.values.get(scope, ("",))[0])
        for scope, values in proposal.values.items()
    )


def _find_restated(proposal: FieldProposal, kept: list[ScoredProposal]) -> int | None:
    """Return the index in `kept` of the value that the hidden `proposal` has in another format."""
    if proposal.is_visible or proposal.is_title or proposal.type in ("url", "image", "date"):
        return None
    pairs = take_sample(list(proposal.values.items()))
    max_errors = (1 - _MIN_HIDDEN_AGREEMENT) * len(pairs)
    for index, item in enumerate(kept):
        other, errors = item.proposal, 0
        if is_same := _choose_comparison(proposal, other):
            for scope, values in pairs:
                other_values = other.values.get(scope)
                errors += not other_values or not is_same("".join(values), "".join(other_values))
                if errors > max_errors:
                    break
            else:
                return index
    return None


def _choose_comparison(
    hidden: FieldProposal, other: FieldProposal
) -> Callable[[str, str], bool] | None:
    if other.type == "price" and hidden.type == "number":
        return _is_same_amount
    if other.is_title and hidden.nodes and hidden.nodes[0].tag in ("title", "meta"):
        return _is_padded_title
    if hidden.attribute.startswith("data-") and other.attribute.startswith("data-"):
        return _has_same_id
    return _is_same_text if other.type in ("text", "rich_text") and not other.is_title else None


def _is_same_amount(number: str, price: str) -> bool:
    """Return whether `number` is the amount of `price`, in major or minor currency units."""
    value, parsed = parse_number(number), parse_price(price)
    return parsed is not None and value in (parsed.amount, parsed.amount * _MINOR_UNITS)


def _is_padded_title(text: str, title: str) -> bool:
    is_short = len(text) < len(title) + _MAX_TITLE_PADDING
    return is_short and build_text_key(title) in build_text_key(text)


def _has_same_id(text: str, identifier: str) -> bool:
    return identifier.isdecimal() and re.findall(r"\d+", text) == [identifier]


def _is_same_text(text: str, other: str) -> bool:
    key = build_text_key(text)[:_MAX_COMPARED_CHARS]
    return len(key) >= _MIN_COMPARED_CHARS and key == build_text_key(other)[:_MAX_COMPARED_CHARS]
