"""An event with a date and a venue."""

import math
import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from clustering.schemas import sections
from clustering.schemas.definitions import (
    DerivedAttribute,
    Features,
    ItemSample,
    ItemType,
)
from clustering.schemas.details import (
    define_detail,
    define_name,
    define_sibling,
    list_displayed_sources,
    match_header,
    match_label,
    match_name,
    propose_declared_sources,
    propose_voted_sources,
)
from clustering.schemas.headings import propose_long_description_sources
from clustering.schemas.page import IndexedPage
from clustering.wrappers.item_mapping import Source

SCHEMA_TYPES = (
    "Event",
    "MusicEvent",
    "BusinessEvent",
    "EducationEvent",
    "SportsEvent",
    "TheaterEvent",
    "SocialEvent",
    "Festival",
    "ExhibitionEvent",
    "ComedyEvent",
    "ScreeningEvent",
)

_define = partial(define_detail, SCHEMA_TYPES)
# A line that starts with a date, after a weekday or a month at most. "Book by 3 May" does not.
_DATE_LINE = (
    r"^\W*((?:(?!(?i:posted|published|updated|by|before|until))[^\W\d]+[.,]? ){0,2}\d.{5,70})$"
)
_collect_date = match_label(
    r"(?:event |start )?dates?(?: (?:and|&) time)?|when|starts?|datum|wann|termin|beginn|quand"
    r"|fecha|cuándo|data|quando|wanneer|kiedy|дата|когда|thời gian|tarih|时间|日時|開催日|일시"
)
_collect_venue = match_label(
    r"venue|where|location|place|(?:veranstaltungs)?ort|wo|lieu|où|lugar|dónde|local|luogo|dove"
    r"|locatie|miejsce|место(?: проведения)?|где|địa điểm|地点|会場|場所|장소"
)
_collect_organizer = match_label(
    r"organi[sz]e(?:r|d by)|host(?:ed by)?|veranstalter|organisateur|organiza(?:dor)?|организатор"
    r"|主催"
)
_collect_price = match_label(
    r"price|cost|tickets?|admission|fee|eintritt|preis|tarifs?|prix|precio|entradas?|preço|prezzo"
    r"|цена|стоимость|料金"
)


def _propose_end_sources(sample: ItemSample) -> Iterator[Source]:
    yield from propose_declared_sources(sample, SCHEMA_TYPES, ["endDate"])
    collect_end = match_label(r"end(?:s| date)?|ende|fin|fecha de fin|окончание")
    yield from propose_voted_sources(sample, "date", [collect_end])
    for source in list_displayed_sources(sample, "startDate"):
        yield replace(source, use_range_end=True)


def _compute_event_features(page: IndexedPage) -> Features:
    labels = (_collect_date, _collect_venue, _collect_organizer)
    return {"own_label_count": math.log1p(sum(any(collect(page)) for collect in labels))}


EVENT = ItemType(
    name="event",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:events?|eventos?|veranstaltung\w*|evenements?|concerts?|talks?|meetup|venue|"
        r"speakers?) "
    ),
    label_pattern=re.compile(
        r"venue|when:?$|where:?$|date(?: and time)?:?$|location:?$|tickets?|organi[sz]er|"
        r"add to calendar|rsvp|speakers?|wann|veranstalt|ort:?$|lieu|lugar|entradas|"
        r"место проведения|билет|会場|日時"
    ),
    base_type="article",
    compute_features=_compute_event_features,
    attributes=(
        define_name(SCHEMA_TYPES, "name"),
        _define(
            "startDate",
            "date_range",
            ["startDate"],
            _collect_date,
            match_name("(?:event|start) (?:\\w+ )?(?:date|time)|dtstart"),
            match_header(_DATE_LINE),
            is_core=True,
        ),
        DerivedAttribute("endDate", "date_range", _propose_end_sources),
        _define(
            "location.name",
            "text",
            ["location.name", "location"],
            _collect_venue,
            match_name("venue(?: name)?|event location"),
            is_core=True,
        ),
        _define(
            "location.address",
            "address",
            ["location.address"],
            match_label("address|adresse|dirección|адрес"),
        ),
        _define("organizer.name", "text", ["organizer.name", "organizer"], _collect_organizer),
        _define(
            "performer",
            "authors",
            ["performer.name", "performer"],
            match_label(
                r"speakers?|presenters?|performers?|referent(?:in|en)?|intervenants?|ponentes?"
                r"|спикеры?"
            ),
        ),
        _define("offers.price", "price", ["offers.price"], _collect_price),
        define_sibling(
            SCHEMA_TYPES,
            "offers.priceCurrency",
            "currency",
            ["offers.priceCurrency"],
            "offers.price",
        ),
        DerivedAttribute(
            "eventStatus",
            "text",
            lambda _: [
                Source("json_ld", "", SCHEMA_TYPES, key_path="eventStatus", pattern=r"(\w+)$")
            ],
        ),
        sections.define_main_image(SCHEMA_TYPES),
        DerivedAttribute(
            "description",
            "rich_text",
            partial(propose_long_description_sources, schema_types=SCHEMA_TYPES),
            is_core=False,
        ),
    ),
)
