"""Parse salaries, areas, durations, date ranges and addresses, from text or from JSON-LD."""

import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Any

from clustering.runtime.dates import parse_date, parse_iso_date
from clustering.runtime.numbers import (
    NUMBER_PATTERN,
    Price,
    build_price,
    get_currency_code,
    iter_amount_matches,
    parse_number,
)
from clustering.runtime.offers import format_amount
from clustering.runtime.value_format import ValueFormat

_PERIOD_WORDS = {
    "hourly": r"hour\w*|hrs?|h|stunde\w*|std|heure|hora|ora|uur|час|giờ|時給|小时",
    "daily": r"day|daily|night|tag|jour|nuit|d[ií]a|noche|giorno|день|сутки|ngày|日給",
    "weekly": r"week\w*|wk|pw|woche|semaine|semana|settimana|неделю|tuần",
    "monthly": r"month\w*|mo|mth|pcm|monat\w*|mtl|mois|mensuel|m[eê]s|mensu?al|mese|maand"
    r"|miesi\w+|мес\w*|tháng|bulan|月給|月",
    "yearly": r"year\w*|yr|annual\w*|annum|p\.a|jahr|jährlich|annuel\w*|(?<=par )an|(?<=/)an|año"
    r"|ano|anual\w*|anno|jaar|rok|год|năm|年収|年",
}
_PERIOD = re.compile(
    "|".join(
        rf"(?<![^\W\d])(?P<{name}>{words})(?![^\W\d])" for name, words in _PERIOD_WORDS.items()
    )
)
_RENT = re.compile(
    r"\b(?:rent\w*|to let|lease|miete\w*|vermieten|louer|location|alquil\w+|alug\w+|affitto|huur"
    r"|wynaj\w+|аренда|thuê|kiralık)\b|出租|賃貸"
).search
_SALE = re.compile(
    r"\b(?:sale|buy|kauf\w*|verkauf\w*|vendre|ven(?:te|ta|da|dita)|koop|sprzedaż|продажа|bán"
    r"|satılık)\b|出售|売買"
).search
_RANGE_WORDS = r"to|and|until|bis|à|au?|al|até|tot|do|до|по|đến"
_is_range_gap = re.compile(rf"(?:/ ?\w+ ?)?(?:[-–—~～]|{_RANGE_WORDS})", re.IGNORECASE).fullmatch
_is_minimum = re.compile(r"(?i)\b(?:from|starting|min\w*|ab|partir|desde|vanaf|от|từ)\b").search
_is_maximum = re.compile(r"(?i)\b(?:up to|max\w*|bis|jusqu\S+|hasta|até|до)\b").search

AREA_UNITS = {
    "SQMT": r"m ?[²2]|㎡|м ?[²2]|qm|mq|sq\.? ?m(?:et\w+)?|square met\w+|кв\.? ?м|平方?米|MTK",
    "SQFT": r"sq\.? ?f(?:ee)?t|square f[eo]+t|ft ?[²2]|FTK",
    "ACRE": r"acres?|ACR",
}
_AREA = re.compile(
    rf"(?<![\d.,])({NUMBER_PATTERN}) ?(?:"
    + "|".join(f"(?P<{code}>{units})" for code, units in AREA_UNITS.items())
    + r")(?![a-z])",
    re.IGNORECASE,
)

_ISO_DURATION = re.compile(r"P(?:0Y)?(?:0M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:[\d.]+S)?)?")
_DURATION_PART = re.compile(
    r"""(\d+(?:[.,]\d+)?)?\ ?(½|1/2)?(?<=[\d½ ])\ ?(?:(days?|tage?n?|jours?|d[ií]as?)\b
    |(h(?![a-z])|hrs?|hours?|std|stunden?|heures?|horas?|or[ae]|uur|godz|ч|giờ|小时|時間|시간)
    |(m(?![a-z])|min|мин|phút|dk|分|분))""",
    re.VERBOSE | re.IGNORECASE,
)
_MINUTES_PER_UNIT = (24 * 60, 60, 1)
_NUMBER_RANGE = re.compile(rf"\d ?(?:[-–—]| (?:{_RANGE_WORDS}) ) ?\d|\d/[3-9]").search

_DATE_SEPARATOR = re.compile(rf" ?[–—~～] ?| - ?|- | (?:{_RANGE_WORDS}) |(?<![-\d]\d\d)-(?!\d+-)")
_MONTH_FIRST_RANGE = re.compile(
    r"(?<!\d )\b([^\W\d]{3,}\.? )(\d\d?)(?:st|nd|rd|th)? ?[-–—] ?(\d\d?(?:st|nd|rd|th)?,? \d{4})"
)
_LONE_DAY = re.compile(r"(?<![\d:.])(\d\d?)(?:\.|st|nd|rd|th|er)?$").search
_DAY_LENGTH = len("2000-01-31")
_ADDRESS_KEYS = (
    "streetAddress",
    "addressLocality",
    "addressRegion",
    "postalCode",
    "addressCountry",
)


def parse_period(text: str) -> str | None:
    """Return the period that a rate in `text` applies to.

    >>> parse_period("$1,200/mo"), parse_period("45.000 € pro Jahr"), parse_period("$5")
    ('monthly', 'yearly', None)
    """
    match = _PERIOD.search(text.lower())
    return match.lastgroup if match else None


def parse_trade_type(text: str) -> str | None:
    """Return `RentAction` or `BuyAction`, or None if `text` names neither or both."""
    is_rent, is_sale = bool(_RENT(text.lower())), bool(_SALE(text.lower()))
    return None if is_rent == is_sale else "RentAction" if is_rent else "BuyAction"


def parse_salary(text: str, value_format: ValueFormat | None = None) -> dict[str, str] | None:
    """Return the `baseSalary` attribute for `text`. It has only `raw` if no amount has a currency.

    >>> salary = parse_salary("£50-60k per year")
    >>> salary["valueMin"], salary["valueMax"], salary["currency"], salary["rateType"]
    ('50000.00', '60000.00', 'GBP', 'yearly')
    """
    matches = list(iter_amount_matches(text, value_format))
    prices = [build_price(match, value_format) for match in matches]
    index = next((index for index, price in enumerate(prices) if price.currency_raw), None)
    if index is None:
        return {"raw": text}
    price = prices[index]
    lead = matches[index].string[: matches[index].start()]
    bounds = (
        None if _is_maximum(lead) else price.amount,
        None if _is_minimum(lead) or text.endswith("+") else price.amount,
    )
    for low, high in pairwise(range(max(0, index - 1), min(len(prices), index + 2))):
        gap = matches[low].string[matches[low].end() : matches[high].start("number")]
        if _is_range_gap(gap.replace(matches[high]["prefix"] or "\0", "").strip()):
            bounds = _scale_minimum(matches[low], prices[low], matches[high], prices[high])
    amounts = (format_amount(abs(amount)) if amount else None for amount in bounds)
    values = dict(zip(("valueMin", "valueMax"), amounts, strict=True))
    values |= {"currency": price.currency, "currencyRaw": price.currency_raw}
    return _drop_empty({"raw": text, **values, "rateType": parse_period(text)})


def _scale_minimum(
    low_match: re.Match[str], low: Price, high_match: re.Match[str], high: Price
) -> tuple[Decimal, Decimal]:
    """Return the bounds of a range. In "50-60k" the magnitude applies to both."""
    minimum, maximum = low.amount, abs(high.amount)
    if minimum > 0 and high_match["magnitude"] and not low_match["magnitude"]:
        while minimum * 1000 <= maximum:
            minimum *= 1000
    return minimum, maximum


def read_salary_node(node: Mapping[str, Any]) -> dict[str, str] | None:
    """Return the `baseSalary` attribute for a schema.org `MonetaryAmount`."""
    quantity = node["value"] if isinstance(node.get("value"), dict) else node
    minimum, maximum = (
        parse_number(str(quantity.get(key) or quantity.get("value"))[:20])
        for key in ("minValue", "maxValue")
    )
    if not minimum and not maximum:
        return None
    return _drop_empty(
        {
            "valueMin": minimum and format_amount(minimum),
            "valueMax": maximum and format_amount(maximum),
            "currency": get_currency_code(str(node.get("currency"))),
            "rateType": parse_period(str(quantity.get("unitText") or node.get("unitText"))),
        }
    )


def _drop_empty(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}


def parse_area(text: str, value_format: ValueFormat | None = None) -> dict[str, Any] | None:
    """Return the `area` attribute for the first number in `text` that has a unit of area.

    >>> parse_area("ca. 82,5 m² Wohnfläche")
    {'value': 82.5, 'unitCode': 'SQMT', 'raw': '82,5 m²'}
    """
    match = _AREA.search(text)
    number = parse_number(match[1], value_format) if match else None
    if not match or not number:
        return None
    return {"value": float(number), "unitCode": match.lastgroup, "raw": match[0]}


def read_area_node(node: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the `area` attribute for a schema.org `QuantitativeValue`."""
    return parse_area(f"{node.get('value')} {node.get('unitText') or node.get('unitCode')}"[:60])


def read_address_node(node: Mapping[str, Any]) -> str | None:
    """Return a schema.org `PostalAddress` as one line."""
    values = (node.get(key) for key in _ADDRESS_KEYS)
    parts = (value.get("name") if isinstance(value, dict) else value for value in values)
    texts = (" ".join(str(part).split()) for part in parts if isinstance(part, str | int))
    return ", ".join(dict.fromkeys(filter(None, texts))) or None


def parse_duration(text: str) -> str | None:
    """Return `text` as an ISO 8601 duration, or None if it is none, zero or a range.

    >>> [parse_duration(text) for text in ("1 hr 5 mins", "2,5 Std.", "PT90M", "20-25 min")]
    ['PT1H5M', 'PT2H30M', 'PT1H30M', None]
    """
    minutes = 0.0
    if iso_match := _ISO_DURATION.fullmatch(text):
        counts = (int((count or "0")[:6]) for count in iso_match.groups())
        minutes = sum(n * unit for n, unit in zip(counts, _MINUTES_PER_UNIT, strict=True))
    elif not _NUMBER_RANGE(text):
        text = re.sub(r"(?<=\d)( ?h ?\d\d)$", r"\1 min", text)  # 1h30
        text = re.sub(r"(?<![\d.,])1/2", "½", text)
        previous_unit = float("inf")
        for whole, half, *units in _DURATION_PART.findall(text):
            unit = next(size for size, name in zip(_MINUTES_PER_UNIT, units, strict=True) if name)
            if unit >= previous_unit:  # a second duration, as in "10 min, plus 2 h to cool"
                break
            minutes += (float(whole[:6].replace(",", ".") or 0) + bool(half) / 2) * unit
            previous_unit = unit
    hours, remainder = divmod(round(minutes), 60)
    if not hours and not remainder:
        return None
    return "PT" + (f"{hours}H" if hours else "") + (f"{remainder}M" if remainder else "")


def parse_date_range(
    text: str, value_format: ValueFormat | None = None
) -> tuple[str | None, str | None]:
    """Return the start and the end of the date or range in `text`. A date needs a day and a year.

    >>> parse_date_range("24 August - 4 September 2015"), parse_date_range("May 3-5, 2024")
    (('2015-08-24', '2015-09-04'), ('2024-05-03', '2024-05-05'))
    """

    def parse_day(part: str) -> str | None:
        date = parse_date(part, value_format)
        return date if date and len(date) >= _DAY_LENGTH else None

    if date := parse_iso_date(text):
        return date, None
    text = _MONTH_FIRST_RANGE.sub(r"\1\2 – \1\3", text)
    for separator in _DATE_SEPARATOR.finditer(text):
        before, end = text[: separator.start()], parse_day(text[separator.end() :])
        if not end or not re.search(r"\d", before):
            continue
        year = int(end[:4])
        starts = [parse_day(before), *(parse_day(f"{before} {y}") for y in (year, year - 1))]
        starts.append(parse_day(f"{before}{year}"))  # 30.05.–02.06.2024
        if day := _LONE_DAY(before):
            starts.append(parse_day(f"{end[:8]}{int(day[1]):02}"))
        if start := next((s for s in starts if s and s[:_DAY_LENGTH] <= end[:_DAY_LENGTH]), None):
            return start, end
    return parse_day(text), None
