"""The conventions in which a column writes its numbers, prices and dates."""

from typing import Literal, TypedDict

DateOrder = Literal["DMY", "MDY", "YMD"]


class ValueFormat(TypedDict, total=False):
    """Plain JSON data from `clustering.values.formats`. A missing key means "unknown"."""

    decimal_separator: str  # decides "1,299" and "1.299"
    currency_codes: dict[str, str]  # local or shared symbol to ISO 4217 code: {"kr": "SEK"}
    magnitudes: dict[str, int]  # local suffix to power of ten: {"Mio.": 6}
    date_order: DateOrder  # decides "03/04/2024"
    months: dict[str, int]  # lower-case month name without dots to month number
