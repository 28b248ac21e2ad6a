"""Normalize the parts of a product offer: amounts, availability, GTINs and variants."""

import re
from decimal import Decimal
from typing import Any

_CENT = Decimal("0.01")
_GTIN_TYPES = {8: "gtin8", 12: "upc", 13: "gtin13", 14: "gtin14"}
_MAX_AVAILABILITY_LENGTH = 80

# Negations contain the positive phrase, so this pattern is tested first.
_OUT_OF_STOCK = re.compile(
    r"""out.?of.?stock|sold.?out|discontinued|unavailable|not\ (?:available|in\ stock)|no\ longer
    |^(?:oos|false|0)$|ausverkauft|vergriffen|nicht\ (?:mehr\ )?(?:verfügbar|lieferbar|vorrätig|auf)
    |épuisé|rupture|indisponi|non\ disponibi?le|no\ disponible|agotado|sin\ (?:stock|existencias)
    |esgotado|fora\ de\ estoque|sem\ (?:stock|estoque)|esaurito|uitverkocht
    |niet\ (?:op\ voorraad|leverbaar|beschikbaar)|niedostępn|brak\ (?:w|na|towaru)|wyprzedan
    |vyprodáno|vypredané|není\ skladem|nedostupn|elfogyott|nincs\ (?:rak|kész)|stoc\ epuizat
    |slutsåld|slut\ i\ lager|u[dt]solgt|ikke\ på\ lager|loppuunmyyty|ei\ varastossa|tükendi
    |stokta\ yok|нет\ (?:в\ наличии|на\ складе)|распродан|немає\ в\ наявності|изчерпан|εξαντλ
    |μη\ διαθέσιμ|hết\ hàng|stok\ habis|สินค้าหมด|غير\ متوفر|نفد|ناموجود|אזל|(?:אינו|לא)\ במלאי
    |售罄|缺货|缺貨|无货|售完|在庫切れ|売り切れ|在庫なし|품절""",
    re.VERBOSE,
)
_IN_STOCK = re.compile(
    r"""in.?stock|available|limitedavailability|(?:online|instore)only|pre.?(?:order|sale)
    |back.?order|madetoorder|^true$|auf\ lager|lieferbar|verfügbar|vorrätig|e[nm]\ e?sto(?:ck|que)
    |disponi(?:bi?le|vel)|disponível|hay\ existencias|op\ voorraad|dostępny|w\ magazynie|sklad[eo]m
    |na\ sklade|raktáron|készleten|în\ stoc|(?:i|på)\ lager|varastossa|stokta|в\ наличии
    |в\ наявності|в\ наличност|διαθέσιμο|còn\ hàng|tersedia|มีสินค้า|متوفر|موجود|במלאי
    |有货|有貨|现货|現貨|在庫あり|재고\ ?있음""",
    re.VERBOSE,
)


def format_amount(amount: Decimal) -> str:
    """Return `amount` as a decimal string with at least two fraction digits.

    >>> format_amount(Decimal("9.5")), format_amount(Decimal("1.2500")), format_amount(Decimal(3))
    ('9.50', '1.25', '3.00')
    """
    return f"{amount.normalize():f}" if amount % _CENT else f"{amount:.2f}"


def parse_availability(text: str) -> str | None:
    """Return `InStock` or `OutOfStock` for a schema.org value or a stock message, or None.

    >>> parse_availability("https://schema.org/SoldOut"), parse_availability("Auf Lager")
    ('OutOfStock', 'InStock')
    """
    if len(text) > _MAX_AVAILABILITY_LENGTH:
        return None
    text = text.lower()
    if _OUT_OF_STOCK.search(text):
        return "OutOfStock"
    return "InStock" if _IN_STOCK.search(text) else None


def parse_gtin(text: str) -> list[dict[str, str]] | None:
    """Return the `gtin` attribute for `text`, or None if its length or check digit is invalid.

    >>> parse_gtin("978-0-307-59477-8")
    [{'type': 'isbn13', 'value': '9780307594778'}]
    """
    digits = re.sub(r"[\s-]", "", text)
    if len(digits) not in _GTIN_TYPES or not digits.isdecimal() or not int(digits):
        return None
    if (sum(map(int, digits[::-2])) + 3 * sum(map(int, digits[-2::-2]))) % 10:
        return None
    gtin_type = "isbn13" if re.fullmatch(r"97[89]\d{10}", digits) else _GTIN_TYPES[len(digits)]
    return [{"type": gtin_type, "value": digits}]


def _deduplicate_images(images: list[dict[str, str]]) -> list[dict[str, str]]:
    """Return the first of `images` for each file. A query after the extension only resizes it."""
    unique_images: dict[str, dict[str, str]] = {}
    for image in images:
        unique_images.setdefault(
            re.sub(r"(\.(?:jpe?g|png|webp|avif))\?.*", r"\1", image["url"]), image
        )
    return list(unique_images.values())


def normalize_product(product: dict[str, Any]) -> None:
    """Make the attributes of `product` and of its variants consistent, in place."""
    variants = product.get("variants", [])
    if len({(variant.get("name"), variant.get("sku")) for variant in variants}) == 1:
        del product["variants"]
    elif variants and all("availability" in variant for variant in variants):
        # The page's own status is that of one variant, or a placeholder that a script replaces.
        product["availability"] = min(variant["availability"] for variant in variants)
    if "images" in product:
        product["images"] = _deduplicate_images(product["images"])
    currency = product.get("currency")
    for offer in (product, *variants):
        if "price" not in offer:
            for name in ("regularPrice", "currency", "currencyRaw"):
                offer.pop(name, None)
            continue
        if Decimal(offer.get("regularPrice", 0)) <= Decimal(offer["price"]):
            offer.pop("regularPrice", None)
        if currency:
            offer.setdefault("currency", currency)
    if "ratingValue" not in product.get("aggregateRating", {}):
        product.pop("aggregateRating", None)
