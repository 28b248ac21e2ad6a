"""Detect the type of a value or of a column, in any language."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from clustering.runtime.dates import ENGLISH_MONTHS, DateMatch, find_month, iter_date_matches
from clustering.runtime.numbers import get_currency_symbol, iter_amount_matches, parse_number
from clustering.values.types import FieldType

_SAMPLE_SIZE = 12
_MIN_TYPE_FRACTION = 0.75
_MAX_TYPED_LENGTH = 60
_MAX_DAY = 31
_MIN_MONTH_NAME_LENGTH = 3

# What may stand around the amounts of a price: "from $5 - $9 per night". An amount is a NUL.
_PRICE_CONTEXT = re.compile(r"[^\d\0]{0,12}\0(?: ?[-–] ?\0)?[^\d\0]{0,16}").fullmatch
# What may stand around a date: a weekday before it, and "at", "г." or a zone after it.
_TEXT_BEFORE_DATE = re.compile(r"\W*(?:[^\s\d]{2,13} ?)?").fullmatch
_TEXT_AFTER_DATE = re.compile(r"\W*(?:[^\W\d]\W*){0,4}|, (?:noon|midnight) ?").fullmatch
_URL = re.compile(r"(?:https?:)?//\S+|/[\w-]+/\S*").fullmatch
# An identifier, not a quantity: an ISBN, or digits with a leading zero.
_NUMERIC_CODE = re.compile(r"\d{10,}|0\d+").fullmatch
_HAS_DIGIT = re.compile(r"\d").search
# Two decimals beside a short unit are a price even if the unit is no known currency.
_PRICE_HINT = re.compile(
    r"[$¢-¥\u20a0-\u20bf] ?\d|\d ?[$¢-¥\u20a0-\u20bf円元]"
    r"|^\d[\d ]{0,9}[.,]\d\d ?[^\W\d]{1,3}\.?$|^[^\W\d]{1,3}\.? ?\d[\d,' ]{0,9}[.,]\d\d$"
).search
_DATE_HINT = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d:\d\d|\d[./]\d\d?[./]\d\d").search

is_image_url = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)(?:$|\?)", re.IGNORECASE).search
is_relative_date = re.compile(
    r"(\w+ ){0,2}\w+ [\w ,]{0,24} ?(ago|назад)|(vor|hace|il y a|há) \w+ [\w ,]{2,24}", re.IGNORECASE
).fullmatch
is_phone_number = re.compile(
    r"\+?\(?\d{1,4}\)?[ ./-]{1,2}\(?\d{2,4}\)?[ ./-]{1,2}\d{3,4}([ -]\d{2,4})?"
).fullmatch


def contains_price(text: str) -> bool:
    """Return whether `text` seems to contain a price. It is fast enough for every text run."""
    return _PRICE_HINT(text) is not None


def contains_date(text: str) -> bool:
    """Return whether `text` contains a year, a time or a numeric date."""
    return _DATE_HINT(text) is not None


def contains_full_date(text: str) -> bool:
    """Return whether `text` contains something with the shape of a day, a month and a year."""
    matches = filter(_is_plausible_date, iter_date_matches(text))
    return any("day" in match.parts or "first" in match.parts for match in matches)


def detect_type(values: Sequence[str], is_shown: bool = True) -> FieldType:
    """Return the type of most of `values`. With `is_shown`, text that spells a URL is text.

    >>> detect_type(["Rp 125.000", "Rp 99.500"]), detect_type(["2021년 6월 3일"])
    ('price', 'date')
    """
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    type_counts = Counter(_detect_value_type(value, is_shown) for value in sample)
    field_type, count = type_counts.most_common(1)[0]
    return field_type if count >= _MIN_TYPE_FRACTION * len(sample) else "text"


def _detect_value_type(value: str, is_shown: bool) -> FieldType:
    if not is_shown and _URL(value):
        return "image" if is_image_url(value) else "url"
    if len(value) > _MAX_TYPED_LENGTH or not _HAS_DIGIT(value):
        return "text"
    return _detect_numeric_type(value)


@lru_cache(maxsize=8192)
def _detect_numeric_type(value: str) -> FieldType:
    if parse_number(value) is not None:
        return "text" if _NUMERIC_CODE(value) else "number"
    if any(map(_is_whole_date, iter_date_matches(value))):
        return "date"
    return "price" if _is_price(value) else "text"


def _is_price(value: str) -> bool:
    context, position, text = "", 0, ""
    for match in iter_amount_matches(value):
        if not get_currency_symbol(match):
            return False
        text = match.string
        context += text[position : match.start()] + "\0"
        position = match.end()
    return _PRICE_CONTEXT(context + text[position:]) is not None


def _is_plausible_date(match: DateMatch) -> bool:
    """Return whether `match` is a date although its month name may be of an unknown language."""
    name, parts = match.parts.get("name"), match.parts
    if not name or find_month(name, ENGLISH_MONTHS):
        return True
    # Any word fits between two numbers ("10 bis 18") or before a year.
    has_valid_day = 0 < int(parts.get("day") or 0) <= _MAX_DAY
    return has_valid_day and bool(parts["year"]) and len(name) >= _MIN_MONTH_NAME_LENGTH


def _is_whole_date(match: DateMatch) -> bool:
    if not _is_plausible_date(match):
        return False
    return bool(_TEXT_BEFORE_DATE(match.text_before) and _TEXT_AFTER_DATE(match.text_after))
