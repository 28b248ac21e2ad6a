"""The schema.org types, class names and labels that identify the parts of a product page."""

import re

SCHEMA_TYPES = (
    "Product",
    "ProductGroup",
    "IndividualProduct",
    "ProductModel",
    "Book",
    "Vehicle",
    "Car",
)

OFFER_PATHS = ("offers", "offers.offers", "hasVariant.offers")
SHARED_SIGN_CODES = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "COP", "CLP", "ARS", "UYU"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "¥": ("JPY", "CNY"),
    "Rs": ("INR", "PKR", "LKR", "NPR"),
}

# These match the words of class names, attribute names and script keys: " product sale price ".
PRICE_NAME = re.compile(r"price|preis|prix|precio|preco|prezzo|prijs| cena | amount | money ")
SELLING_PRICE_NAME = re.compile(
    r" (?:sale|special|final|current|now|new|offer|discounted|reduced|actual|our|selling|promo) "
)
REGULAR_PRICE_NAME = re.compile(
    r" (?:old|was|compare|original|list|rrp|msrp|uvp|before|previous|prev|strike\w*|crossed"
    r"|through|barred|full price|retail|former|antes|barre) "
)
OTHER_AMOUNT_NAME = re.compile(
    r" (?:shipping|delivery|ship|tax|vat|unit|per|sav(?:e|ing|ings)|install?ments?|monthly|finance"
    r"|total|subtotal|cart|minicart|basket|fee|coupon|warranty|option|bundle|max|filter|conv\w*) "
)
RECOMMENDATION_NAME = re.compile(
    r" (?:related|upsells?|up sells|cross|recommend\w*|similar|carousel|slider|swiper|recently"
    r"|accessor\w+|tile) "
)
SKU_NAME = re.compile(
    r" sku | (?:product|item|article|art|part) (?:code|number|no|nr|ref\w*) | reference "
)
PRODUCT_ID_NAME = re.compile(
    r" (?:products?|item|prod|article|content|ad) ?ids? $|^ (?:pid|prodid|add to cart) $"
)
BRAND_NAME = re.compile(r" (?:brand|manufacturer|vendor|marca|marque|hersteller) (?:name )?")
STOCK_NAME = re.compile(r"stock|availab|sold ?out|inventory")

# These match visible labels.
PRICE_LABEL = re.compile(
    r"\b(?:price|now|preis|prix|precio|preço|prezzo|prijs|cena|pris|hinta|fiyat|цена|ціна|giá)\b"
    r"|价格|價格|価格|가격|מחיר|السعر",
    re.IGNORECASE,
)
REGULAR_PRICE_LABEL = re.compile(
    r"\b(?:was|rrp|m\.?r\.?p|msrp|uvp|statt|antes|avant|(?:list|regular|original|old|retail) price"
    r"|compare at|precio (?:normal|habitual)|старая цена|giá gốc)\b|原价|原價|定価|通常価格",
    re.IGNORECASE,
)
OTHER_AMOUNT_LABEL = re.compile(
    r"\b(?:shipping|delivery|postage|save|saving|off|orders?|over|month|mo|ex(?:cl)?\.? (?:tax|vat)"
    r"|total|approx\w*|versand\w*|sparen|livraison|env[ií]o|frete|ahorr\w+|cuotas|juros|spedizione"
    r"|bez dph|доставк\w+|экономия|скидка)\b|\d ?x |/ ?(?:kg|l|m|100)\b|运费|送料",
    re.IGNORECASE,
)
STOCK_ALERT_LABEL = re.compile(
    r"notify|e-?mail|\bwhen\b|benachrichtig|av[ií]s[ae]|сообщ|options|imag|immag|photo|foto",
    re.IGNORECASE,
)
SKU_LABEL = re.compile(
    r"(?!(?:discount|promo|coupon|voucher|zip|postal|post|qr|security) |c[oó]d\w+ (?:postal|promo))"
    r"(?:\w+ )?(?:(?:product|item|article|catalog(?:ue)?|stock|style|ad) ?(?:code|number|no\b"
    r"|id\b|#)"
    r"|sku\b|upc\b|art(?:ikel)?[.-]* ?(?:nummer|nr\b|no\b)|art\.|bestellnummer"
    r"|r[eé]f(?:[eé]ren[cz]\w+|\b)"
    r"|c[oó]d(?:igo|ice|e)?\b(?: (?:de |del |do )?(?:produ\w+|prodotto|art\w+))?"
    r"|k[oó]d(?: produktu)?\b"
    r"|produkt\w* (?:kod|n)\w+|varenummer|tuotenumero|cikkszám|[uü]r[uü]n kodu|stok kodu|артикул"
    r"|код(?: товар[ау])?\b|κωδικός(?: προϊόντος)?|mã(?: sản phẩm| sp| hàng)?\b|מק\"ט|קוד מוצר"
    r"|货号|貨號|商品(?:编号|編號|番号|コード)|品番|상품코드)",
    re.IGNORECASE,
)
MODEL_LABEL = re.compile(
    r"(?:model(?:l|o|e)?(?: n\w+)?|mpn|part n\w+|модель|ean|isbn)\b|型号|型番", re.IGNORECASE
)
GTIN_LABEL = re.compile(
    r"(?:gtin|ean|upc|isbn|jan)(?:[- ]?1[34]\b)?|barcode|штрих-?код", re.IGNORECASE
)
BRAND_LABEL = re.compile(
    r"(?:brand(?: name)?|manufacturer|vendor|make|marke|hersteller|marque|fabricante?|marca|merk"
    r"|marka"
    r"|producent|značka|výrobce|márka|varumärke|бренд|производитель|виробник|марка|thương hiệu"
    r"|מותג|יצרן|الماركة|品牌|ブランド|メーカー|브랜드)(?=\s*(?:[:：]|$))",
    re.IGNORECASE,
)
