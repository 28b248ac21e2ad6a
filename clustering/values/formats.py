"""Infer a column's `ValueFormat`: from its own values first, and then from the page's locale."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from clustering.runtime.dates import (
    ENGLISH_MONTHS,
    MONTH_COUNT,
    find_month,
    iter_date_matches,
    parse_iso_date,
)
from clustering.runtime.numbers import find_decimal_separator, iter_amount_matches
from clustering.runtime.value_format import DateOrder, ValueFormat
from clustering.values.locales import (
    find_month_languages,
    get_domain_country,
    get_locale_format,
    get_month_names,
)

MAX_VALUE_LENGTH = 120
_MAX_MONTH_NAME_COUNT = 200
_MAX_DAY = 31
_DATE_KEYS = ("date_order", "months")
# Prices rarely have three decimals, so these notations group thousands in any page language.
_COMMA_GROUPING = re.compile(r"(?<!R)[$£¥￥₹₩₱] ?\d{1,3},\d{3}|\d,\d{3} ?[円元원]").search
_POINT_GROUPING = re.compile(r"(?:Rp\.?|R\$|₺) ?\d{1,3}\.\d{3}|\d\.\d{3} ?(?:[€₫đ₺]|kr|TL)").search
_MACHINE_NUMBER = re.compile(r"-?\d+\.\d+").fullmatch


@dataclass
class FormatEvidence:
    """What the values of one column imply about their format. Its size is bounded."""

    is_machine_readable: bool = False  # the values come from JSON or from an attribute
    separators: Counter[str] = field(default_factory=Counter)
    likely_separators: Counter[str] = field(default_factory=Counter)
    date_orders: set[DateOrder] = field(default_factory=set)
    month_names: set[str] = field(default_factory=set)
    has_short_year: bool = False

    def add_number(self, text: str) -> None:
        """Record the decimal separator that the numbers in `text` imply."""
        if "." not in text and "," not in text:
            return
        for match in iter_amount_matches(text):
            if separator := find_decimal_separator(match["number"]):
                self.separators[separator] += 1
        if _COMMA_GROUPING(text) or (self.is_machine_readable and _MACHINE_NUMBER(text)):
            self.likely_separators["."] += 1
        elif _POINT_GROUPING(text):
            self.likely_separators[","] += 1

    def add_date(self, text: str) -> bool:
        """Record the day order or month name of the date in `text`. Return whether it has one."""
        if parse_iso_date(text):
            return True
        has_day = False
        for match in iter_date_matches(text):
            parts = match.parts
            if has_day and "day" not in parts:
                break
            has_day |= "day" in parts or "first" in parts
            if (name := parts.get("name")) and len(self.month_names) < _MAX_MONTH_NAME_COUNT:
                self.month_names.add(name)
            self.has_short_year |= bool(parts.get("short_year"))
            first, second = int(parts.get("first") or 0), int(parts.get("second") or 0)
            if first > _MAX_DAY:
                self.date_orders.add("YMD")
            elif max(first, second) > MONTH_COUNT:
                self.date_orders.add("DMY" if first > second else "MDY")
        return has_day

    def build_format(self, language: str = "", url: str = "") -> ValueFormat:
        """Return the column's format on a page with the language tag `language` at `url`."""
        value_format = get_locale_format(language, get_domain_country(url)).copy()
        if votes := self.separators or self.likely_separators:
            value_format["decimal_separator"] = max(sorted(votes), key=votes.__getitem__)
        # 24/03/05 fits both DMY and YMD, so it is no evidence against a year-first locale.
        is_year_first = value_format.get("date_order") == "YMD" and self.has_short_year
        if self.date_orders and not is_year_first:
            value_format.pop("date_order", None)
            if len(self.date_orders) == 1:
                (value_format["date_order"],) = self.date_orders
        months = self._select_months(language)
        if any(find_month(name, ENGLISH_MONTHS) != number for name, number in months.items()):
            value_format["months"] = months
        return value_format

    def _select_months(self, language: str) -> dict[str, int]:
        """Return the month names of the language that knows most of `month_names`."""
        if not self.month_names:
            return {}
        page_months = get_month_names(language)
        unknown_names = [name for name in self.month_names if not find_month(name, page_months)]
        if all(find_month(name, ENGLISH_MONTHS) for name in unknown_names):
            return page_months if len(unknown_names) < len(self.month_names) else {}
        votes = Counter(
            language for name in sorted(unknown_names) for language in find_month_languages(name)
        )
        return (get_month_names(votes.most_common(1)[0][0]) if votes else {}) | page_months


def infer_format(
    texts: Iterable[str], language: str = "", url: str = "", is_machine_readable: bool = False
) -> ValueFormat:
    """Return the format of the column `texts`, on pages in `language` of the site at `url`.

    With `is_machine_readable`, a plain number has a decimal point in any language.

    >>> infer_format(["849,50 €", "1.299 €"]), infer_format(["25/03/2024", "04/03/2024"])
    ({'decimal_separator': ','}, {'date_order': 'DMY'})
    """
    evidence = FormatEvidence(is_machine_readable)
    for text in texts:
        if len(text) <= MAX_VALUE_LENGTH and not evidence.add_date(text):
            evidence.add_number(text)
    return evidence.build_format(language, url)


def select_format_keys(value_format: ValueFormat, is_date: bool) -> dict[str, Any]:
    """Return the non-empty part of `value_format` that applies to dates, or else to numbers."""
    return {k: v for k, v in value_format.items() if v and (k in _DATE_KEYS) == is_date}
