"""Parse numbers and prices in any locale's notation."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from clustering.runtime.value_format import ValueFormat

CURRENCY_CODES = frozenset(
    re.findall(
        r"\w+",
        """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN
        BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP
        GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES
        KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR
        MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB
        RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD
        TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG""",
    )
)
# Also common words ("TOP 10", "PHP 8"): these mark a price only in their own country.
_WORD_CODES = frozenset(("ALL", "AMD", "BOB", "CUP", "ERN", "GEL", "MOP", "PHP", "SOS", "TOP"))
_SYMBOLS_BY_CODE = {
    "AED": "د.إ", "ALL": "Lekë", "AMD": "֏", "AUD": "A$ AU$", "AZN": "₼", "BDT": "৳ Tk",
    "BGN": "лв", "BRL": "R$", "CAD": "C$ CA$ CDN$", "CNY": "CN¥ RMB", "CRC": "₡",
    "CZK": "Kč", "EGP": "E£ ج.م", "EUR": "€ euro euros Euro Euros eur Eur", "GBP": "£",
    "GEL": "₾", "GHS": "GH₵ ₵", "HKD": "HK$", "HUF": "Ft", "IDR": "Rp", "ILS": "₪",
    "INR": "₹", "JPY": "円 JP¥", "KES": "KSh Ksh", "KHR": "៛", "KRW": "₩ ￦ 원", "KZT": "₸ тг",
    "LAK": "₭", "MNT": "₮", "MXN": "MX$", "MYR": "RM", "NGN": "₦", "NZD": "NZ$",
    "PEN": "S/", "PHP": "₱", "PLN": "zł", "PYG": "₲", "RON": "lei Lei", "RSD": "дин",
    "RUB": "₽ рублей", "SAR": "ر.س", "SGD": "S$", "THB": "฿ บาท", "TRY": "₺ TL",
    "TWD": "NT$", "UAH": "₴ грн", "USD": "US$ U$S", "VND": "₫ đ Đ VNĐ vnđ",
}  # fmt: skip
_CODE_BY_SYMBOL = {s: code for code, symbols in _SYMBOLS_BY_CODE.items() for s in symbols.split()}
# Several currencies use each of these, so only a `ValueFormat` gives them a code.
_SHARED_SYMBOLS = re.findall(
    r"\S+",
    "$ ＄ ¥ ￥ 元 kr Kr Rs ₨ Fr Bs DH Dhs din dollars руб р сом сум ريال تومان درهم دينار جنيه",
)
_CENT_SIGNS = ("¢", "￠")
_THREE_DECIMAL_CODES = frozenset(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"))
_MAGNITUDES = {
    "k": 3, "K": 3, "thousand": 3, "千": 3, "万": 4, "萬": 4, "만": 4, "lakh": 5, "Lakh": 5,
    "lakhs": 5, "Lakhs": 5, "Lac": 5, "m": 6, "M": 6, "MM": 6, "mn": 6, "million": 6, "Million": 6,
    "crore": 7, "Crore": 7, "Cr": 7, "億": 8, "亿": 8, "억": 8, "B": 9, "bn": 9, "billion": 9,
    "Billion": 9, "trillion": 12, "Trillion": 12, "тыс": 3, "тыс.": 3, "млн": 6, "млн.": 6,
    "млрд": 9, "Mio": 6, "Mio.": 6, "Mrd.": 9, "mln": 6, "millions": 6, "millones": 6, "triệu": 6,
    "tỷ": 9, "juta": 6,
}  # fmt: skip

NUMBER_PATTERN = (
    r"(?:\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?"  # 12,34,567
    r"|[^\D0]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+(?:,\d+)?|(?:[ ']\d{3})+(?:[.,]\d+)?)"
    r"|\d+(?:[.,]\d+)?|(?<![\w.])\.\d+|^,\d+)(?![.,]?\d)"
)
_SIGNED_NUMBER = re.compile(rf"([-+]?)({NUMBER_PATTERN})")
_AMBIGUOUS_NUMBER = re.compile(r"[^\D0]\d{0,2}[.,]\d{3}")
SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FROM_SUPERSCRIPT = str.maketrans(SUPERSCRIPT_DIGITS, "0123456789")
_NOTATION = str.maketrans("−’٫٬，．\xa0\u202f\u2009", "-'.,,.   ", "\u200b\u200e\u200f\u061c")
# A letter of a script that has spaces between words. A symbol cannot be part of such a word.
_WORD_LETTER = r"[A-Za-zÀ-ɏͰ-ԯḀ-ỿ]"


class Price(NamedTuple):
    amount: Decimal
    currency: str | None  # ISO 4217
    currency_raw: str | None  # the symbol or code in the text


def normalize_notation(text: str) -> str:
    """Return `text` with ASCII signs, separators and spaces, and no direction marks."""
    return text if text.isascii() else text.translate(_NOTATION).strip()


def find_decimal_separator(number_text: str) -> str | None:
    """Return the decimal separator that `number_text` implies, or None if it fits both.

    >>> [find_decimal_separator(text) for text in ("74,90", "1,299,000", "1.299", "12")]
    [',', '.', None, None]
    """
    separators = [character for character in number_text if character in ".,"]
    if not separators or _AMBIGUOUS_NUMBER.fullmatch(number_text):
        return None
    if separators.count(separators[-1]) > 1:
        return "," if separators[-1] == "." else "."
    return separators[-1]


def _convert_number(number_text: str, default_separator: str | None) -> Decimal:
    separator = find_decimal_separator(number_text) or default_separator
    return Decimal(
        "".join(c if c.isdecimal() else "." * (c == separator) for c in number_text),
    )


def parse_number(text: str, value_format: ValueFormat | None = None) -> Decimal | None:
    """Return the number that is all of `text`, or None.

    >>> parse_number("1.688", {"decimal_separator": ","}), parse_number("12 kg")
    (Decimal('1688'), None)
    """
    match = _SIGNED_NUMBER.fullmatch(normalize_notation(text))
    if not match:
        return None
    number = _convert_number(match[2], (value_format or {}).get("decimal_separator", "."))
    return number.copy_negate() if match[1] == "-" else number


def get_currency_code(symbol: str, value_format: ValueFormat | None = None) -> str | None:
    """Return the ISO 4217 code of `symbol`, or None if it is unknown or shared.

    >>> [get_currency_code(symbol) for symbol in ("€", "usd", "$")]
    ['EUR', 'USD', None]
    """
    symbol = symbol.strip().rstrip(".")
    code = (value_format or {}).get("currency_codes", {}).get(symbol) or _CODE_BY_SYMBOL.get(symbol)
    return code or (symbol.upper() if symbol.upper() in CURRENCY_CODES else None)


def _join_alternatives(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word))))


@lru_cache(maxsize=64)
def _compile_price_pattern(
    local_symbols: tuple[str, ...], local_magnitudes: tuple[str, ...]
) -> re.Pattern[str]:
    symbols = (*CURRENCY_CODES - _WORD_CODES, *_CODE_BY_SYMBOL, *_SHARED_SYMBOLS, *local_symbols)
    # The rand's "R" is a common letter, so it needs an amount with cents or grouped digits.
    symbol = rf"(?:{_join_alternatives((*symbols, *_CENT_SIGNS))}|R(?=\ ?\d+[ ,.]\d\d))"
    magnitude = _join_alternatives((*_MAGNITUDES, *local_magnitudes))
    # In "2 $10" the symbol belongs to the second number, but not in "2 $ 10 $".
    not_next_prefix = rf"(?!\ ?(?>{NUMBER_PATTERN})(?!\ ?(?:{symbol}|%)))"
    return re.compile(
        rf"""(?:(?<![\w%)])(?<!\d\ )(?P<sign>-|^–))?
        (?:(?:(?<!{_WORD_LETTER})|(?!{_WORD_LETTER}))
           (?P<prefix>{symbol}(?:(?<=[^\W\d])\.|(?<=/)\.)?)(?:(?<=[A-Z]{{3}})\ ?\$)?\ ?(?P<minus>-)?
          |(?<![\d.,])|(?<=[^\d][.,]))
        (?P<number>(?>{NUMBER_PATTERN}))
        (?:[.,]?\ ?(?P<cents>[{SUPERSCRIPT_DIGITS}]{{2}})(?![{SUPERSCRIPT_DIGITS}])
          |(?P<infix>€)(?P<infix_cents>\d\d)(?![.,]?\d|\ ?€)
          |[.,:][-–—]{{1,2}}
          |(?:\ (?![mB]\b))?(?P<magnitude>{magnitude})(?:(?!{_WORD_LETTER}|[²³])|(?={symbol})))?
        (?!\ ?%)
        (?:\ ?(?P<suffix>{symbol})(?!{_WORD_LETTER})(?:(?<=[^\W\d])\.)?
           (?(prefix)(?!\.?\ ?\d)|{not_next_prefix}))?""",
        re.VERBOSE,
    )


def iter_amount_matches(
    text: str, value_format: ValueFormat | None = None
) -> Iterator[re.Match[str]]:
    """Yield a match for each number in `text`, with its sign, currency and magnitude."""
    value_format = value_format or {}
    pattern = _compile_price_pattern(
        tuple(value_format.get("currency_codes", ())), tuple(value_format.get("magnitudes", ()))
    )
    return pattern.finditer(normalize_notation(text))


def get_currency_symbol(match: re.Match[str]) -> str | None:
    """Return the currency symbol or code of a match from `iter_amount_matches`."""
    suffix = match["suffix"]
    return suffix if suffix in CURRENCY_CODES else match["prefix"] or match["infix"] or suffix


def build_price(match: re.Match[str], value_format: ValueFormat | None = None) -> Price:
    """Return the price of a match from `iter_amount_matches`."""
    value_format = value_format or {}
    symbol = get_currency_symbol(match)
    is_in_cents = symbol in _CENT_SIGNS
    symbol = "$" if is_in_cents else symbol
    code = get_currency_code(symbol, value_format) if symbol else None
    default_separator = "." if code in _THREE_DECIMAL_CODES else None
    separator = value_format.get("decimal_separator", default_separator)
    cents = match["cents"] or match["infix_cents"]
    amount = _convert_number(match["number"], None if cents else separator)
    if cents and amount.as_tuple().exponent == 0:
        amount = Decimal(f"{amount}.{cents.translate(_FROM_SUPERSCRIPT)}")
    if suffix := match["magnitude"]:
        exponent = value_format.get("magnitudes", {}).get(suffix) or _MAGNITUDES[suffix]
        amount = Decimal(f"{amount.scaleb(exponent):f}")
    if is_in_cents:
        amount = amount.scaleb(-2)
    return Price(amount.copy_negate() if match["sign"] or match["minus"] else amount, code, symbol)


def find_prices(text: str, value_format: ValueFormat | None = None) -> list[Price]:
    """Return every amount in `text` that has a currency symbol or code.

    >>> [str(price.amount) for price in find_prices("2 for $19⁹⁵, was 1.299,00 € (-20%)")]
    ['19.95', '1299.00']
    """
    matches = iter_amount_matches(text, value_format)
    return [build_price(match, value_format) for match in matches if get_currency_symbol(match)]


def parse_price(text: str, value_format: ValueFormat | None = None) -> Price | None:
    """Return the first amount in `text` that has a currency, or else its first number.

    The first number of a range takes the range's currency. A percentage is not an amount.

    >>> parse_price("from 10 - 20 zł")
    Price(amount=Decimal('10'), currency='PLN', currency_raw='zł')
    """
    previous = first = None
    for match in iter_amount_matches(text, value_format):
        if get_currency_symbol(match):
            price = build_price(match, value_format)
            gap = match.string[previous.end() : match.start()].strip() if previous else ""
            if previous and gap in ("-", "–", "—", "~") and not match["prefix"]:
                return price._replace(amount=build_price(previous, value_format).amount)
            return price
        previous, first = match, first or match
    return build_price(first, value_format) if first else None
