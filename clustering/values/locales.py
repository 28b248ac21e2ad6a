"""A locale's separators, currency symbols and month names, from Babel's copy of the CLDR."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from clustering.runtime.dates import find_month, normalize_month_name
from clustering.runtime.value_format import DateOrder, ValueFormat

if TYPE_CHECKING:
    from babel import Locale

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}|\d{3}))?\b", re.I)
# Country-code domains that are sold worldwide, and so name no country.
_GENERIC_DOMAINS = frozenset(re.findall(r"\w+", "ai cc co eu fm gg io ly me nu sh so su to tv ws"))
# Spoken in countries with different currencies, so the language alone names no country.
_MULTINATIONAL_LANGUAGES = frozenset(("ar", "en", "es", "fr", "pt", "ru"))
# Tried in this order for a month name that the page's language lacks.
_COMMON_LANGUAGES = re.findall(
    r"\w+",
    """de es fr ru pt it nl pl tr id uk cs sv ro ca el hu da nb fi sk bg sr sr_Latn hr sl lt lv et
    ar ar_SY ar_DZ fa he hi bn th ms""",
)
_SYMBOL_VARIANTS = {
    "$": "＄", "kr": "Kr", "￥": "¥", "¥": "￥ 元", "₹": "Rs ₨", "Rs": "₨", "₽": "руб р",
    "Br": "руб р", "NT$": "$ 元", "HK$": "$ 元", "R$": "$",
}  # fmt: skip
_NAME_CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")


def get_domain_country(url: str) -> str:
    """Return the ISO 3166 code of the country in the top-level domain of `url`, or ""."""
    try:
        labels = (urlsplit(url).hostname or "").split(".")
    except ValueError:
        return ""
    is_generic = labels[-1] in _GENERIC_DOMAINS and labels[-2:-1] != ["com"]
    if is_generic or not re.fullmatch("[a-z]{2}", labels[-1]):
        return ""
    return "GB" if labels[-1] == "uk" else labels[-1].upper()


@lru_cache(maxsize=256)
def _load_locale(*identifiers: str) -> "Locale | None":
    """Return the first of the locales `identifiers` that Babel has."""
    from babel import Locale, UnknownLocaleError

    for identifier in identifiers:
        try:
            return Locale.parse(identifier)
        except (UnknownLocaleError, ValueError):
            continue
    return None


@lru_cache(maxsize=256)
def get_month_names(language: str) -> dict[str, int]:
    """Return the month number for each full and abbreviated month name of `language`."""
    match = _LANGUAGE_TAG.match(language)
    locale = _load_locale(language.replace("-", "_"), match[1]) if match else None
    if locale is None:
        return {}
    names = {
        normalize_month_name(re.sub(r"^(?:de |d’)", "", name)): number
        for context in _NAME_CONTEXTS
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
    }
    return {name: number for name, number in names.items() if not re.search(r"\d", name)}


@lru_cache(maxsize=4096)
def find_month_languages(name: str) -> tuple[str, ...]:
    """Return the common languages in which `name` is a month."""
    return tuple(
        language for language in _COMMON_LANGUAGES if find_month(name, get_month_names(language))
    )


def _get_date_order(locale: "Locale") -> DateOrder:
    first_field = re.sub("[^dMy]", "", locale.date_formats["short"].pattern)[0]
    return "DMY" if first_field == "d" else "MDY" if first_field == "M" else "YMD"


def _get_magnitudes(locale: "Locale") -> dict[str, int]:
    """Return the power of ten of each suffix of `locale`, such as "Mio." and "Millionen"."""
    magnitudes = {}
    for patterns_by_count in locale.compact_decimal_formats.values():
        for patterns in patterns_by_count.values():
            for threshold, pattern in patterns.items():
                if match := re.fullmatch(r"0\s?([^\s0]{2,})", pattern.pattern.replace("'", "")):
                    magnitudes[match[1]] = magnitudes[match[1].rstrip(".")] = len(threshold) - 1
    return magnitudes


def _get_currency_codes(country: str) -> dict[str, str]:
    """Return the ISO code for each symbol of the currency of `country`."""
    from babel.numbers import get_territory_currencies

    codes = get_territory_currencies(country)
    locale = _load_locale(f"und_{country}")
    if not codes or locale is None:
        return {}
    symbol = locale.currency_symbols.get(codes[0], codes[0]).strip("\u200f.")
    symbols = [codes[0], symbol, *_SYMBOL_VARIANTS.get(symbol, "").split()]
    return dict.fromkeys(symbols, codes[0])


@lru_cache(maxsize=256)
def get_locale_format(language: str, domain_country: str = "") -> ValueFormat:
    """Return the conventions of the language tag `language` on a domain of `domain_country`.

    >>> get_locale_format("es-MX")["decimal_separator"], get_locale_format("en", "GB")["date_order"]
    ('.', 'DMY')
    """
    from babel.core import get_global

    match = _LANGUAGE_TAG.match(language.replace("_", "-"))
    base_language, region = (match[1].lower(), (match[2] or "").upper()) if match else ("", "")
    # Software declares en-US by default, so that region says less than the domain does.
    country = domain_country if region in ("", "US") else region
    identifiers = [f"{base_language}_{country or region}", base_language] if match else []
    locale = _load_locale(*identifiers, *([f"und_{country}"] if country else []))
    if locale is None:
        return {}
    if not country and base_language not in _MULTINATIONAL_LANGUAGES:
        country = get_global("likely_subtags").get(base_language, "").rpartition("_")[2]
    country = domain_country or country
    return {
        "decimal_separator": locale.number_symbols["latn"]["decimal"],
        "currency_codes": _get_currency_codes(country) if country else {},
        "magnitudes": _get_magnitudes(locale),
        "date_order": _get_date_order(locale),
    }
