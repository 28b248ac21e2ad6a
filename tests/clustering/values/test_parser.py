import re
from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, list_currencies
from hypothesis import assume, given
from hypothesis import strategies as st

from clustering.runtime.dates import parse_date
from clustering.runtime.numbers import CURRENCY_CODES, find_prices, parse_price
from clustering.values.detection import detect_type
from clustering.values.formats import infer_format
from clustering.values.parser import parse_value

LOCALES = """en_US en_GB en_IN de_DE de_CH fr_FR es_ES es_MX pt_BR it_IT nl_NL pl_PL ru_RU uk_UA
cs_CZ sv_SE da_DK fi_FI tr_TR el_GR hu_HU ro_RO ca_ES id_ID vi_VN ja_JP ko_KR zh_CN he_IL hi_IN
ar_EG th_TH lt_LT bg_BG""".split()  # noqa: SIM905


def parse_column(texts, language="", url=""):
    field_type = detect_type(texts)
    value_format = infer_format(texts, language, url)
    return [parse_value(text, field_type, value_format) for text in texts]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1,688", "en", 1688),
        ("3.141", "en", 3.141),
        ("1.688", "de", 1688),
        ("1,688", "de_DE", 1.688),
        ("1'688.5", "de-CH", 1688.5),
        ("0,125", "en", 0.125),
        ("−12,5", "sv", -12.5),
        ("12,34,567", "en-IN", 1234567),
        ("١٢٫٥", "ar", 12.5),
        (".5", "en", 0.5),
        ("007", "en", "007"),
        ("1.2.3", "en", "1.2.3"),
    ],
)
def test_number_follows_page_language(text, language, expected):
    assert parse_column([text], language) == [expected]


@pytest.mark.parametrize(
    ("text", "language", "amount", "currency"),
    [
        ("1 234,50 €", "fr", 1234.5, "EUR"),
        ("$1,299.00", "", 1299, "$"),
        ("$1,299", "es", 1299, "$"),
        ("$1,299", "es-MX", 1299, "MXN"),
        ("$1.299", "es-CL", 1299, "CLP"),
        ("1.299 €", "en", 1299, "EUR"),
        ("1,659 €", "de", 1.659, "EUR"),
        ("KWD 1.250", "", 1.25, "KWD"),
        ("Rp 125.000", "en", 125000, "IDR"),
        ("Rs.499", "en-IN", 499, "INR"),
        ("Rs. 1,24,500", "en", 124500, "Rs."),
        ("249 kr", "sv", 249, "SEK"),
        ("1.299,- Kč", "cs", 1299, "CZK"),
        ("1 500 руб.", "ru-RU", 1500, "RUB"),
        ("250.000đ", "vi", 250000, "VND"),
        ("$.79", "en", 0.79, "$"),
        ("85¢", "en", 0.85, "$"),
        ("-$18.25", "en", -18.25, "$"),
        ("$-18.25", "en", -18.25, "$"),
        ("−18,25 €", "fi", -18.25, "EUR"),
        ("$19⁹⁵", "en", 19.95, "$"),
        ("1.299,⁹⁵ €", "de", 1299.95, "EUR"),
        ("19€95", "fr", 19.95, "EUR"),
        ("$1.5M", "en", 1_500_000, "$"),
        ("£640k", "en", 640_000, "GBP"),
        ("€ 1,5 Mio.", "de", 1_500_000, "EUR"),
        ("3,980万円", "ja", 39_800_000, "JPY"),
        ("₹1.2 Cr", "en-IN", 12_000_000, "INR"),
        ("R 1 299,00", "en-ZA", 1299, "ZAR"),
        ("–$18.25", "en", -18.25, "$"),
        (",79 €", "de", 0.79, "EUR"),
        ("1,5 млн ₽", "en", 1_500_000, "RUB"),
        ("$25 CAD", "en", 25, "CAD"),
        ("from $5/month", "en", 5, "$"),
        ("$12.50*", "en", 12.5, "$"),
    ],
)
def test_price_has_amount_and_currency(text, language, amount, currency):
    assert parse_column([text], language) == [{"amount": amount, "currency": currency}]


@pytest.mark.parametrize(
    ("text", "field_type"),
    [
        ("$5 - $9", "price"),
        ("($18.25)", "price"),
        ("$1.5Q", "price"),
        ("- $18.25", "price"),
        ("$2.5 mil", "price"),
        ("85 ct", "price"),
        ("85p", "price"),
        ("1億2000万円", "price"),
        ("498²", "number"),
        ("yesterday", "date"),
        ("03/04/2024", "date"),
        ("31/02/2024", "date"),
        ("3-5 May 2024", "date"),
    ],
)
def test_unsure_value_stays_as_shown(text, field_type):
    assert parse_value(text, field_type) == text


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("03/04/2020", "en-GB", "2020-04-03"),
        ("03/04/2020", "en_US", "2020-03-04"),
        ("24/03/05", "ja", "2024-03-05"),
        ("22.11.2008 - 16:06", "", "2008-11-22T16:06:00"),
        ("June 2010", "", "2010-06"),
        ("Sept. 3, 2021, 4 p.m.", "en", "2021-09-03T16:00:00"),
        ("Tue, 05 Mar 2024 10:00:00 -0500", "", "2024-03-05T10:00:00-05:00"),
        ("Mar 5, 2024 at 12:30 AM EST", "", "2024-03-05T00:30:00-05:00"),
        ("2024-03-05 10:00:00 UTC", "", "2024-03-05T10:00:00+00:00"),
        ("2024-03-05T10:00:00+0100", "", "2024-03-05T10:00:00+01:00"),
        ("2024-03-05T10:00:00Z", "", "2024-03-05T10:00:00Z"),
        ("05 Mar 24, 10:00", "", "2024-03-05T10:00:00"),
        ("3 Tháng Mười Một, 2024", "vi", "2024-11-03"),
        ("05-Mar-24", "", "2024-03-05"),
        ("3. März 2024, 14:05 Uhr", "en", "2024-03-03T14:05:00"),
        ("1er août 2023 à 9h30", "fr", "2023-08-01T09:30:00"),
        ("3 d'abril de 2022", "ca", "2022-04-03"),
        ("7 мая 2019 г.", "", "2019-05-07"),
        ("2021년 6월 3일 오후 2:05", "ko", "2021-06-03T14:05:00"),
        ("3 มีนาคม 2567", "th", "2024-03-03"),
    ],
)
def test_date_is_converted_to_iso(text, language, expected):
    assert parse_column([text], language) == [expected]


def test_column_evidence_overrides_page_language():
    assert parse_column(["849,50", "1.299"], "en") == [849.5, 1299]
    assert parse_column(["25/03/2024", "04/03/2024"], "en-US") == ["2024-03-25", "2024-03-04"]


def test_column_with_both_day_orders_leaves_ambiguous_dates():
    texts = ["25/03/2024", "03/25/2024", "04/03/2024"]
    assert parse_column(texts, "en") == ["2024-03-25", "2024-03-25", "04/03/2024"]


def test_country_domain_decides_for_default_language_tag():
    url = "https://shop.example.au/"
    assert parse_column(["$5"], "en-US", url) == [{"amount": 5, "currency": "AUD"}]
    assert parse_column(["04/03/2024"], "en-US", url) == ["2024-03-04"]


def test_machine_readable_number_has_decimal_point():
    value_format = infer_format(["1.659"], "de", is_machine_readable=True)
    assert parse_value("1.659", "number", value_format) == 1.659


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 for $10, save 20%", ["10"]),
        ("10 € 20 €", ["10", "20"]),
        ("$10 $20", ["10", "20"]),
        ("$5-$9", ["5", "9"]),
        ("Qty 2 $10", ["10"]),
        ("价格¥100起", ["100"]),
        ("TOP 10 of 5 kroner", []),
    ],
)
def test_find_prices_returns_amounts_with_currency(text, expected):
    assert [str(price.amount) for price in find_prices(text)] == expected


def test_currency_codes_are_iso_4217():
    assert list_currencies() >= CURRENCY_CODES


@pytest.mark.parametrize("locale", LOCALES)
@given(cents=st.integers(0, 10**11))
def test_price_round_trips_in_locale(locale, cents):
    amount = Decimal(cents).scaleb(-2)
    text = format_currency(amount, "EUR", locale=locale)
    assume(not re.search(r"\d{4}'", text))  # Babel omits separators in large de_CH amounts
    assert parse_price(text, infer_format([text], locale))[:2] == (amount, "EUR")


@pytest.mark.parametrize("locale", LOCALES)
def test_date_round_trips_in_locale(locale):
    days = [date(2000 + month, month, 2 * month + 1) for month in range(1, 13)]
    for style in ("medium", "long", "full"):
        texts = [format_date(day, style, locale=locale) for day in days]
        value_format = infer_format(texts, locale)
        assert [parse_date(text, value_format) for text in texts] == list(map(str, days)), texts


@given(st.text("0123456789.,-/: $€⁹MayT+Z٣", max_size=30), st.text("enUS-_1", max_size=6))
def test_arbitrary_text_gives_a_typed_value_or_itself(text, language):
    value_format = infer_format([text], language)
    for field_type, result_type in [("number", int | float), ("price", dict), ("date", str)]:
        result = parse_value(text, field_type, value_format)
        assert result == text or isinstance(result, result_type)


@pytest.mark.parametrize("text", ["Artikel 10 bis 18", "Page 1 of 20", "1 of 2000", "64 bis 1999"])
def test_range_of_numbers_is_not_a_date(text):
    assert detect_type([text]) == "text"
