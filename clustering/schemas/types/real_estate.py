"""A property that is for sale or for rent."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from clustering.runtime.numbers import NUMBER_PATTERN
from clustering.runtime.quantities import AREA_UNITS
from clustering.schemas import sections
from clustering.schemas.definitions import (
    DerivedAttribute,
    ItemSample,
    ItemType,
    ValueCandidate,
)
from clustering.schemas.details import (
    build_candidate,
    define_detail,
    define_name,
    define_sibling,
    is_own_content,
    list_header_runs,
    match_header,
    match_label,
    match_name,
    match_unit,
)
from clustering.schemas.headings import propose_long_description_sources
from clustering.schemas.page import IndexedPage
from clustering.schemas.selectors import quote_literal
from clustering.wrappers.item_mapping import Source

SCHEMA_TYPES = (
    "RealEstateListing",
    "Residence",
    "SingleFamilyResidence",
    "Apartment",
    "House",
    "Accommodation",
)

_define = partial(define_detail, SCHEMA_TYPES)
_COUNT = r"\d{1,3}(?![\d.,]?\d)"
_BEDROOMS = (
    r"bed(?:room)?s?|bds?|schlafzimmer|chambres?|dormitorios?|habitaci(?:ón|ones)|recámaras?"
    r"|quartos?|camere(?: da letto)?|slaapkamers?|sypialnie|спал[ье]\w+|phòng ngủ|卧室"
)
_BATHROOMS = (
    r"bath(?:room)?s?|ba|bäder|badezimmer|salles? de bains?|baños?|banheiros?|bagni|badkamers?"
    r"|łazienki|сануз\w+|phòng tắm|卫生间"
)
_ROOMS = r"rooms|zimmer|pièces|ambientes|locali|kamers|liczba pokoi|pokoje|комнат\w*"
_TRADE_TYPE = (
    r"(?i)^\W*(?:(?:for|to|zu[rm]?|à|en|se|para|in|te|cho|rao) )?"
    r"(sale|rent|let|kauf|miete|ver(?:kauf|miet)en|vendre|louer|venta|alquiler|venda|alugar"
    r"|vendita|affitto|koop|huur|продажа|аренда|bán|thuê)\W*$"
)
_LONE_COUNT = r"^\D{0,25}(\d{1,2})\D{0,25}$"
_LABELED_ITEM = 'li[contains(., ":")]'
_MAX_NAMED_NODE_COUNT = 3
_MAX_PRICE_DISTANCE = 400  # characters from the title
_is_secondary_price = re.compile(r" (?:sub|old|unit|fee|tax|deposit|mortgage) ").search
_is_unit_price = re.compile(rf"(?i)(?:/|per|pro) ?(?:{'|'.join(AREA_UNITS.values())})").search


def _list_key_paths(*keys: str) -> list[str]:
    """Return `keys` on the page's node, and on the accommodation that a listing is about."""
    prefixes = ("", "mainEntity.", "about.", "itemOffered.", "offers.itemOffered.")
    return [prefix + key for key in keys for prefix in prefixes]


def _collect_prices(page: IndexedPage) -> Iterator[ValueCandidate]:
    for node in sorted(page.price_nodes, key=lambda node: abs(node.start - page.title.end)):
        if (
            abs(node.start - page.title.end) <= _MAX_PRICE_DISTANCE
            and not any(a.tag in ("del", "s") for a in node.iter_ancestors(3))
            and not _is_secondary_price(node.names)
            and not _is_unit_price(page.get_text(node))
            and is_own_content(page, node)
        ):
            yield build_candidate(node)


def _define_count(name: str, words: str, class_names: str) -> DerivedAttribute:
    name_pattern = re.compile(f" (?:{class_names}) ")

    def collect_named_counts(page: IndexedPage) -> Iterator[ValueCandidate]:
        """Yield a number beside an icon or a label whose class is in English."""
        for node in page.find_nodes(name_pattern)[:_MAX_NAMED_NODE_COUNT]:
            for level, outer in enumerate(node.iter_ancestors(2)):
                if re.search(_LONE_COUNT, page.get_text(outer)) and is_own_content(page, node):
                    source = Source(xpath="/.." * level, pattern=_LONE_COUNT)
                    yield ValueCandidate("text", outer.element, source, node=node, is_relative=True)

    collectors = (match_unit(words), match_label(words, _COUNT), collect_named_counts)
    return _define(name, "integer", _list_key_paths(name, f"{name}.value"), *collectors)


def _propose_property_sources(sample: ItemSample) -> Iterator[Source]:
    """Yield the rows of all lists of the class that has the most "name: value" items."""
    counts = Counter[str]()
    for page in sample.pages:
        for node in page.nodes:
            if node.tag == "ul" and node.element.get("class") and is_own_content(page, node):
                counts[node.element.get("class")] += len(node.element.xpath(_LABELED_ITEM))
    yield from sections.propose_property_sources(sample, SCHEMA_TYPES)
    columns = (
        sections.build_html_column("name", "text", ".", r"^([^:]{1,40}):+ ?\S", required=True),
        sections.build_html_column("value", "text", ".", r":+ ?(.+)", required=True),
    )
    for class_names, count in counts.most_common(1):
        if count > 2 * len(sample.pages):
            xpath = f"//ul[@class={quote_literal(class_names)}]/{_LABELED_ITEM}"
            yield Source(xpath=xpath, columns=columns)


def _define_address_part(name: str, key: str, labels: str) -> DerivedAttribute:
    key_paths = _list_key_paths(f"address.{key}", f"address.{key}.name")
    return _define(f"address.{name}", "text", key_paths, match_label(labels))


def _collect_address_elements(page: IndexedPage) -> Iterator[ValueCandidate]:
    for run in list_header_runs(page):
        yield from (build_candidate(n) for n in run.parent.iter_ancestors(2) if n.tag == "address")


REAL_ESTATE = ItemType(
    name="real_estate",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:property|estate|immobili\w+|expose|inmuebles?|imovel|apartments?|bedrooms?|"
        r"bathrooms?|amenities) "
    ),
    label_pattern=re.compile(
        r"(?:\d+ )?(?:bed(?:room)?s?|bath(?:room)?s?)\b|[\d,. ]*(?:m²|m2|sq\.? ?ft)|"
        r"for (?:sale|rent)|property (?:type|size|id)|year built|wohnfläche|zimmer|"
        r"baujahr|chambres|dormitorios|habitaciones|baños|quartos|площадь|этаж|phòng|"
        r"diện tích|面积|間取り"
    ),
    base_type="product",
    attributes=(
        define_name(SCHEMA_TYPES, "name"),
        _define(
            "price",
            "price",
            _list_key_paths("offers.price", "offers.priceSpecification.price"),
            match_label(
                r"(?:asking |sale )?price|rent|(?:kauf)?preis|kaltmiete|prix|loyer|precio|preço"
                r"|prezzo|(?:vraag|huur)?prijs|cena|цена|giá|fiyat|价格|価格|賃料"
            ),
            _collect_prices,
            is_core=True,
        ),
        define_sibling(
            SCHEMA_TYPES, "currency", "currency", _list_key_paths("offers.priceCurrency"), "price"
        ),
        define_sibling(SCHEMA_TYPES, "currencyRaw", "currency_raw", [], "price"),
        define_sibling(
            SCHEMA_TYPES, "rentalPeriod", "period", ["offers.priceSpecification.unitText"], "price"
        ),
        _define(
            "tradeType",
            "trade_type",
            [],
            match_label(
                r"(?:property |listing )?status|(?:offer|listing) type|vermarktungsart|operación"
            ),
            match_header(_TRADE_TYPE),
        ),
        _define(
            "propertyType",
            "text",
            _list_key_paths("accommodationCategory"),
            match_label(
                r"(?:property|home) type|type(?: de bien)?|objektart|(?:immobilien|wohnungs"
                r"|haus)?typ|tipo(?: de (?:inmueble|propiedad|imóvel))?|tipologia"
                r"|тип (?:недвижимости|жилья)|loại (?:hình|bất động sản)",
                r"\D+$",
            ),
        ),
        _define(
            "address.addressRaw",
            "address",
            _list_key_paths("address"),
            _collect_address_elements,
            match_label(
                r"address|location|adresse|dirección|ubicación|endereço|indirizzo|adres|адрес"
                r"|địa chỉ|地址|所在地"
            ),
            match_name("address"),
            is_core=True,
        ),
        _define(
            "address.streetAddress",
            "text",
            _list_key_paths("address.streetAddress"),
            match_label("street|straße|rue|calle|улица"),
        ),
        _define_address_part(
            "addressCity",
            "addressLocality",
            "city|town|stadt|ville|ciudad|cidade|città|miasto|город|thành phố",
        ),
        _define_address_part(
            "addressRegion",
            "addressRegion",
            "state(?:/county)?|province|r[eé]gi[oó]n|bundesland|provincia|область",
        ),
        _define_address_part(
            "postalCode",
            "postalCode",
            "(?:zip/)?post(?:al)? ?code|zip(?: code)?|plz|code postal|código postal",
        ),
        _define("address.latitude", "number", _list_key_paths("geo.latitude")),
        _define("address.longitude", "number", _list_key_paths("geo.longitude")),
        _define(
            "area",
            "area",
            _list_key_paths("floorSize"),
            match_label(
                r"(?:property |living |floor |total )?(?:size|area)|(?:wohn)?fläche(?: ca\.)?"
                r"|surface(?: habitable)?|superficie|[aá]rea(?: útil)?|woonoppervlakte"
                r"|powierzchnia|(?:общая )?площадь|diện tích|面积|専有面積"
            ),
            match_unit("|".join(AREA_UNITS.values()), NUMBER_PATTERN, keeps_unit=True),
        ),
        _define_count("numberOfRooms", _ROOMS, "rooms"),
        _define_count("numberOfBedrooms", _BEDROOMS, "beds?|bedrooms?"),
        _define_count("numberOfBathroomsTotal", _BATHROOMS, "baths?|bathrooms?"),
        _define(
            "yearBuilt",
            "integer",
            _list_key_paths("yearBuilt"),
            match_label(
                r"year built|built(?: in)?|baujahr|année de construction|año de construcción"
                r"|ano de construção|anno di costruzione|bouwjaar|rok budowy|год постройки"
                r"|năm xây dựng",
                r"\d{4}$",
            ),
        ),
        _define(
            "realEstateId",
            "identifier",
            ["identifier.value", "identifier", "sku"],
            match_label(
                r"(?:property|listing|objekt)[ -](?:id|ref\w*|nr\.?)|mls ?#?|r[eé]f(?:\."
                r"|[eé]rence|erencia)?|objektnummer|código|mã (?:tin|bất động sản)",
                r"\S+$",
            ),
        ),
        _define(
            "datePublished",
            "date",
            ["datePosted"],
            match_label(
                r"(?:date )?(?:listed|posted|published|added)(?: on)?|online seit|publiée? le"
                r"|publicado"
            ),
        ),
        DerivedAttribute("breadcrumbs", "rows", sections.propose_breadcrumb_sources),
        sections.define_main_image(SCHEMA_TYPES),
        sections.define_images(SCHEMA_TYPES),
        DerivedAttribute(
            "description",
            "rich_text",
            partial(propose_long_description_sources, schema_types=SCHEMA_TYPES),
            is_core=True,
        ),
        DerivedAttribute(
            "additionalProperties",
            "rows",
            _propose_property_sources,
        ),
    ),
)
