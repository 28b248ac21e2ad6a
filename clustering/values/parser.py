"""Convert extracted text to numbers, amounts and ISO dates."""

import re
from decimal import Decimal
from typing import Any

from clustering.runtime.dates import format_date_match, iter_date_matches, parse_iso_date
from clustering.runtime.numbers import build_price, iter_amount_matches, parse_number
from clustering.runtime.value_format import ValueFormat
from clustering.values.formats import MAX_VALUE_LENGTH

_FOOTNOTE_MARKER = re.compile(r"(?:\s?\[\w{1,3}\]|[*†‡])+$")
_HAS_DIGIT = re.compile(r"\d").search
# An unknown suffix may be a magnitude or a minor unit. Parentheses or a dash may mean a debit.
_CHANGES_AMOUNT = re.compile(r"[^\W_]|-(?!\S)| (?i:mil|bil|tril|[bmt]\b)").match
_DEBIT_MARKS = re.compile(r"\(\)|[-–] ?").fullmatch


def parse_value(value: Any, field_type: str, value_format: ValueFormat | None = None) -> Any:
    """Return `value` as its `field_type`, or unchanged if `value_format` leaves it unsure.

    >>> parse_value("1.234,50 €", "price"), parse_value("3 May 2024", "date")
    ({'amount': 1234.5, 'currency': 'EUR'}, '2024-05-03')
    >>> parse_value("$5 - $9", "price")
    '$5 - $9'
    """
    if isinstance(value, list):
        return [parse_value(item, field_type, value_format) for item in value]
    parser = _PARSERS.get(field_type)
    if not parser or not isinstance(value, str) or len(value) > MAX_VALUE_LENGTH:
        return value
    parsed_value = parser(_FOOTNOTE_MARKER.sub("", value), value_format)
    return value if parsed_value is None else parsed_value


def _convert_decimal(number: Decimal) -> int | float:
    return int(number) if number.as_tuple().exponent == 0 else float(number)


def _parse_plain_number(text: str, value_format: ValueFormat | None) -> int | float | None:
    number = parse_number(text, value_format)
    return None if number is None else _convert_decimal(number)


def _parse_single_price(text: str, value_format: ValueFormat | None) -> dict[str, Any] | None:
    match = next(iter_amount_matches(text, value_format), None)
    if match is None:
        return None
    text_before, text_after = match.string[: match.start()], match.string[match.end() :]
    price, other_text = build_price(match, value_format), text_before + text_after
    suffix = text_after if price.currency_raw else text_after.lstrip()
    has_unknown_suffix = not match["suffix"] and _CHANGES_AMOUNT(suffix)
    if has_unknown_suffix or _DEBIT_MARKS(other_text) or _HAS_DIGIT(other_text):
        return None
    currency = price.currency or price.currency_raw
    return {"amount": _convert_decimal(price.amount), "currency": currency}


def _parse_single_date(text: str, value_format: ValueFormat | None) -> str | None:
    dates = (
        format_date_match(match, value_format)
        for match in iter_date_matches(text)
        if not _HAS_DIGIT(match.text_before + match.text_after)
    )
    return parse_iso_date(text) or next(filter(None, dates), None)


_PARSERS = {"number": _parse_plain_number, "price": _parse_single_price, "date": _parse_single_date}
