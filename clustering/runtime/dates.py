"""Parse absolute dates and times in any language.

A relative date ("yesterday") is never parsed: it would be counted from now, not from the crawl.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from typing import NamedTuple

from clustering.runtime.value_format import ValueFormat

ENGLISH_MONTHS = {
    "january": 1, "february": 2, "march": 3, "april": 4, "may": 5, "june": 6, "july": 7,
    "august": 8, "september": 9, "october": 10, "november": 11, "december": 12,
}  # fmt: skip
MONTH_COUNT = 12
_MIN_MONTH_PREFIX_LENGTH = 3
_HALF_DAY_HOURS = 12
# As in `strptime`: 69 is 1969 and 68 is 2068.
_CENTURY_PIVOT = 69
_CENTURY = 100
_MIN_BUDDHIST_YEAR, _BUDDHIST_ERA_OFFSET = 2500, 543
# Hours from UTC. An abbreviation that several zones share (CST, IST) gives no offset.
_ZONE_OFFSETS = {
    "Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2,
    "EEST": 3, "MSK": 3, "WIB": 7, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EDT": -4,
    "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d(?::?\d\d)?)?)?")
_AM = r"a\.?\ ?m\b\.?|上午|凌晨|午前|오전|дп\b|π\.?μ\.?|ص\b|sáng\b"
_PM = r"p\.?\ ?m\b\.?|下午|晚上|午後|오후|пп\b|μ\.?μ\.?|م\b|chiều\b"
_TIME = re.compile(
    rf"""(?:(?P<am_before>上午|凌晨|午前|오전)\ ?|(?P<pm_before>下午|晚上|午後|오후)\ ?
      |(?<=\d)T|(?<![\d:]))
    (?P<hour>[012]?\d)
    (?:(?:[:h時时]|시\ ?|\.(?=\d\d\ ?(?:[ap]\.?m\b|uhr|uur))|(?<=\ \d\d)\.(?=\d\d$))
       (?P<minute>[0-5]\d)[分분]?(?::(?P<second>[0-5]\d)(?:\.\d+)?)?(?!\d)
      |(?=\ ?[ap]\.?m\b))
    (?:\ ?(?:(?P<am>{_AM})|(?P<pm>{_PM})|uhr\b|uur\b))?
    (?:\ ?\(?(?P<zone>(?-i:Z|UTC|ME?S?Z|MSK|WIB|[A-Z]{{1,3}}T))\b)?
    (?:(?(zone)\ ?|(?(second)\ ?|\ (?=\+)))
       (?P<offset>[-+](?:[01]\d:?[0-5]\d|(?(zone)[01]?\d|(?!))))(?!\d))?\)?""",
    re.VERBOSE | re.IGNORECASE,
)
_YEAR = r"(?P<year>(?:1[5-9]|20)\d\d|(?<=[ก-๛.]\ )25\d\d|[٢۲२২]\d{3})(?!\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°|-?го)?"
_NAME = r"(?P<name>[^\W\d_][^\s\d,/()|:'’-]{1,14}?)"
_DATE_PATTERNS = [
    re.compile(pattern, re.VERBOSE | re.IGNORECASE)
    for pattern in (
        rf"(?<!\d){_YEAR}\ ?[-/.年년]\ ?(?P<month>\d\d?)\ ?[-/.月월]\ ?{_DAY}(?!\d)(?:\ ?[日일])?",
        rf"""(?<!\d)(?<!\d[-/.])(?P<first>\d\d?)(?P<separator>[-/]|\.\ ?)(?P<second>\d\d?)
            (?P=separator)(?:{_YEAR}|(?P<short_year>\d\d)(?![-/.]?\d))""",
        rf"(?<!\d){_DAY},?\ (?:tháng|thg|th)\ ?(?P<month>\d\d?),?\ (?:năm\ )?{_YEAR}",
        rf"""(?<!\d){_DAY}[\ ./-]{{0,2}}(?:de\ |d['’]|of\ |di\ )?{_NAME}
            (?:[\ ,./-]{{1,3}}(?:del?\ |[คพ]\.ศ\.\ )?{_YEAR}
              |(?:-|\.?\ ['’]|\.?\ (?=\d\d\W*$))(?P<short_year>\d\d)(?!\d))""",
        rf"(?<![^\W\d]){_NAME}[\ ./-]{{1,2}}{_DAY}(?:[\ ,./-]{{1,4}}){_YEAR}",
        rf"(?<!\d){_YEAR}[\ .-]{{1,2}}(?:m\.\ )?{_NAME}[\ .-]{{1,2}}{_DAY}(?!\d)",
        rf"(?<!\d){_YEAR}\ ?[年년]\ ?(?P<month>\d\d?)\ ?[月월]",
        rf"(?<![^\W\d]){_NAME}[\ ,.]{{1,3}}(?:de\ )?{_YEAR}",
    )
]
# Blog software spells these month numbers out, which the CLDR does not list.
_VIETNAMESE_NUMERALS = (
    "một", "hai", "ba", "tư", "năm", "sáu", "bảy", "tám", "chín", "mười", "mười một", "mười hai",
)  # fmt: skip
_VIETNAMESE_MONTH = re.compile(rf"[Tt]háng ((?i:{'|'.join(reversed(_VIETNAMESE_NUMERALS))}))\b")
_HAS_YEAR = re.compile(r"\d{4}|\d[-/.]\d\d?[-/.]\d\d|\w(?:-| ['’])\d\d|\d \w+\.? \d\d").search


class DateMatch(NamedTuple):
    """Text that has the shape of a date. Its month name and its day order are still unchecked."""

    parts: dict[str, str | None]
    time_match: re.Match[str] | None
    text_before: str  # without the time
    text_after: str


def _translate_vietnamese_month(match: re.Match[str]) -> str:
    return list(ENGLISH_MONTHS)[_VIETNAMESE_NUMERALS.index(match[1].lower())]


def iter_date_matches(text: str) -> Iterator[DateMatch]:
    """Yield each possible date in `text`, the most specific notations first."""
    if not _HAS_YEAR(text):
        return
    text = " ".join(text.replace("\u200f", "").replace("\u200e", "").split())
    text = _VIETNAMESE_MONTH.sub(_translate_vietnamese_month, text)
    if time_match := _TIME.search(text):
        text = f"{text[: time_match.start()].rstrip()} {text[time_match.end() :].lstrip()}"
    for pattern in _DATE_PATTERNS:
        for match in pattern.finditer(text):
            yield DateMatch(
                match.groupdict(), time_match, text[: match.start()], text[match.end() :]
            )


def normalize_month_name(name: str) -> str:
    """Return `name` as a key of `ValueFormat.months`. Hebrew attaches "in" to the name."""
    return name.replace("İ", "i").casefold().replace(".", "").removeprefix("ב")


def find_month(name: str, months: Mapping[str, int]) -> int | None:
    """Return the number of the one month in `months` that `name` spells or abbreviates."""
    name = normalize_month_name(name)
    if name in months or len(name) < _MIN_MONTH_PREFIX_LENGTH:
        return months.get(name)
    numbers = {number for full_name, number in months.items() if full_name.startswith(name)}
    return numbers.pop() if len(numbers) == 1 else None


def _expand_year(year: int) -> int:
    if year < _CENTURY:
        return year + (1900 if year >= _CENTURY_PIVOT else 2000)
    return year - _BUDDHIST_ERA_OFFSET if year >= _MIN_BUDDHIST_YEAR else year


def _order_numeric_date(parts: Mapping[str, str | None], order: str | None) -> tuple[int, int, int]:
    """Return the year, month and day of a date such as 03/04/24. The month is 0 if it is unsure."""
    first, second = int(parts["first"] or 0), int(parts["second"] or 0)
    year = int(parts["year"] or parts["short_year"] or 0)
    if order == "YMD" and parts["short_year"]:
        return first, second, year
    if second > MONTH_COUNT:
        return year, first, second
    is_dotted = "." in (parts["separator"] or "")
    if first > MONTH_COUNT or first == second or order == "DMY" or is_dotted:
        return year, second, first
    return year, first if order == "MDY" else 0, second


def _build_time(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["pm"] or match["pm_before"]:
        hour = hour % _HALF_DAY_HOURS + _HALF_DAY_HOURS
    elif (match["am"] or match["am_before"]) and hour == _HALF_DAY_HOURS:
        hour = 0
    offset = None
    if offset_text := match["offset"]:
        digits = offset_text[1:].replace(":", "")
        offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
        offset = -offset if offset_text[0] == "-" else offset
    elif match["zone"] in _ZONE_OFFSETS:
        offset = timedelta(hours=_ZONE_OFFSETS[match["zone"]])
    zone = None if offset is None else timezone(offset)
    return time(hour, int(match["minute"] or 0), int(match["second"] or 0), tzinfo=zone)


def format_date_match(match: DateMatch, value_format: ValueFormat | None = None) -> str | None:
    """Return `match` in ISO 8601, or None if it is invalid or `value_format` cannot decide it."""
    parts, value_format = match.parts, value_format or {}
    if "first" in parts:
        year, month, day = _order_numeric_date(parts, value_format.get("date_order"))
    else:
        year, day = int(parts["year"] or parts["short_year"] or 0), int(parts.get("day") or 1)
        month = int(parts.get("month") or 0)
        if name := parts.get("name"):
            local_month = find_month(name, value_format.get("months", {}))
            month = local_month or find_month(name, ENGLISH_MONTHS) or 0
    try:
        calendar_date = date(_expand_year(year), month, day)
        if "first" not in parts and "day" not in parts:
            return calendar_date.isoformat()[:7]
        if match.time_match:
            return datetime.combine(calendar_date, _build_time(match.time_match)).isoformat()
    except ValueError:
        return None
    return calendar_date.isoformat()


def parse_iso_date(text: str) -> str | None:
    """Return `text` in the extended ISO 8601 notation if all of it is such a date, or None."""
    if _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            parsed = datetime.fromisoformat(text)
            is_extended = not re.search(r":.*[-+]\d\d(\d\d)?$", text)
            return text.replace(" ", "T") if is_extended else parsed.isoformat()
    return None


def parse_date(text: str, value_format: ValueFormat | None = None) -> str | None:
    """Return a date in `text` in ISO 8601, with its time if it has one, or None.

    >>> parse_date("Posted on May 3rd, 2024 at 4:05 pm by Ann"), parse_date("2021년 6월 3일")
    ('2024-05-03T16:05:00', '2021-06-03')
    >>> parse_date("03/04/2024"), parse_date("03/04/2024", {"date_order": "DMY"})
    (None, '2024-04-03')
    """
    dates = (format_date_match(match, value_format) for match in iter_date_matches(text))
    return parse_iso_date(text) or next(filter(None, dates), None)
