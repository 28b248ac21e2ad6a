"""Split a text with several values, such as "Ann on 3 May 2024", into a proposal for each."""

import re
from dataclasses import replace

from clustering.values.detection import detect_type, is_relative_date
from clustering.wrappers.proposals.types import FieldProposal, Values
from clustering.wrappers.sample.counting import LARGE_MAJORITY, find_majority_value
from clustering.wrappers.sample.labels import find_constant_prefix

_MAX_MEAN_CHARS, _MAX_SUBSTRINGS = 120, 5
_SEPARATOR = re.compile(r"(\s[·•|]\s)")
# These also occur inside values, so they only separate a date from the rest.
_WEAK_SEPARATOR = re.compile(r"(\s(?:[-–—»]|on|by|am|von|le|par|el|por)\s)")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_AUTHOR_PREPOSITIONS = frozenset({"by", "von", "par", "por"})


def split_proposal(whole: FieldProposal) -> list[FieldProposal]:
    """Return a proposal for each substring of `whole`, or nothing if it is one value."""
    texts = whole.first_values
    if whole.many or whole.type != "text" or sum(map(len, texts)) > _MAX_MEAN_CHARS * len(texts):
        return []
    return _split_at_separators(whole) or _split_around_date(whole)


def _split_at_separators(whole: FieldProposal) -> list[FieldProposal]:
    sequences = (tuple(_SEPARATOR.findall(text)) for text in whole.first_values)
    separators = find_majority_value(sequences, LARGE_MAJORITY)
    if not separators or len(set(separators)) > 1 or len(separators) >= _MAX_SUBSTRINGS:
        return []
    mark = re.escape(separators[0].strip())
    parts = [
        _propose_substring(whole, f"^{f'[^{mark}]*{mark} ' * index}([^{mark}]+)")
        for index in range(len(separators) + 1)
    ]
    is_mixed = any(part.type != "text" or part.label or _is_date(part) for part in parts)
    return _inherit_label(whole, parts) if is_mixed else []


def _split_around_date(whole: FieldProposal) -> list[FieldProposal]:
    texts = whole.first_values
    for separator in dict.fromkeys(_WEAK_SEPARATOR.findall(texts[0])):
        if sum(separator in text for text in texts) < LARGE_MAJORITY * len(texts):
            continue
        left = _propose_substring(whole, f"^(.+?)(?:{separator}|$)")
        right = _propose_substring(whole, f"{separator}(.+?)\\.?$")
        if _is_date(left) != _is_date(right) and not all(
            map(_TIME_OF_DAY.match, right.first_values)
        ):
            if separator.strip() in _AUTHOR_PREPOSITIONS and _is_date(left):
                if all(value[0].isdecimal() for value in right.first_values):
                    continue  # the German "10 bis 18 von 67"
                right = replace(right, declared_name="author")
            return _inherit_label(whole, [left, right])
    return []


def _is_date(proposal: FieldProposal) -> bool:
    return proposal.type == "date" or all(map(is_relative_date, proposal.first_values))


def _propose_substring(whole: FieldProposal, pattern: str) -> FieldProposal:
    values = _match_values(whole, pattern)
    label = find_constant_prefix([value for (value,) in values.values()])
    if label:
        pattern = re.sub(r"\((?!\?)", lambda _: f"{re.escape(label)} ?(", pattern, count=1)
        values = _match_values(whole, pattern)
    return replace(
        whole,
        values=values,
        pattern=pattern,
        type=detect_type([value for (value,) in values.values()]) if values else "text",
        label=label,
        has_explicit_label=bool(label),
        is_composite=False,
    )


def _match_values(whole: FieldProposal, pattern: str) -> Values:
    search = re.compile(pattern).search
    matches = {scope: search(values[0]) for scope, values in whole.values.items()}
    return {scope: (m[1].strip(),) for scope, m in matches.items() if m and m[1].strip()}


def _inherit_label(whole: FieldProposal, parts: list[FieldProposal]) -> list[FieldProposal]:
    """Return `parts` with the label of `whole` as the first one's label and the others' heading."""
    first = parts[0]
    if not first.label:
        first = replace(first, label=whole.label, has_explicit_label=whole.has_explicit_label)
    heading = whole.heading or ("" if whole.prefix else whole.label)
    parts = [first, *(replace(part, heading=heading) for part in parts[1:])]
    return [part for part in parts if part.distinct_count > 1 or (part.values and part.label)]
