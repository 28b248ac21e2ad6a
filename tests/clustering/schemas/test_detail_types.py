"""Jobs, properties, recipes, events and listings: from labels, from JSON-LD, and their validity."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from itemadapter import ItemAdapter

from clustering.runtime.items import extract_standard_item
from clustering.runtime.quantities import parse_area, parse_date_range, parse_duration, parse_salary
from clustering.schemas.mapping import induce_mapping
from clustering.schemas.mixtures import induce_mixed_mapping
from clustering.schemas.page import IndexedPage
from clustering.schemas.registry import ITEM_TYPES
from clustering.wrappers.candidates import parse_document
from clustering.wrappers.model import Wrapper, to_spec
from crawler.demo import demo_pages
from crawler.exports.item_tables import flatten_attributes, list_item_columns

ORIGIN = "https://site.example"
TEXT = (
    "is a long first paragraph, which tells a visitor all that there is to know about the matter."
)


def build_page(number, body, node=None, language="en", directory="item"):
    script = f'<script type="application/ld+json">{json.dumps(node)}</script>' if node else ""
    html = f"""<html lang={language}><head><title>Title {number} | Site</title>{script}</head><body>
        <nav><a href=/>Home</a></nav><main><h1>Title {number}</h1>{body}</main>
        <footer><p>Location: Head office</p><p>Address: 1 Footer Road</p></footer>"""
    return IndexedPage(parse_document(html, f"{ORIGIN}/{directory}/{number}"))


def extract_items(type_name, pages):
    mapping = to_spec(induce_mapping(ITEM_TYPES[type_name], pages)[0])
    return [extract_standard_item(mapping, page.document) for page in pages]


def build_job(n):
    return build_page(
        n,
        f"""<dl><dt>Company</dt><dd>Acme {n}</dd><dt>Location</dt><dd>Leeds</dd></dl>
        <p><b>Salary:</b> £{n}0-{n}5k per year</p><p>Job type: Full-time</p>
        <p>Posted: 3 May 2024</p><h2>Job description</h2><p>Job {n} {TEXT}</p><p>Apply soon.</p>
        <h2>Similar jobs</h2><p>Salary: £1</p>""",
        directory="jobs",
    )


def build_property(n):
    return build_page(
        n,
        f"""<form class=search><label>Zimmer</label><span>9</span></form>
        <table><tr><th>Kaufpreis:</th><td>{n}49.000 €</td></tr>
        <tr><th>Wohnfläche:</th><td>{n}2,5 m²</td></tr><tr><th>Baujahr:</th><td>199{n}</td></tr>
        </table><ul><li><b>{n}</b> <i>Zimmer</i></li><li><b>1</b> <i>Badezimmer</i></li></ul>
        <p>Adresse: Ringweg {n}, Ulm</p>
        <div><h2>Beschreibung</h2></div><div><p>Haus {n}</p></div>""",
        language="de",
    )


def build_recipe(n):
    return build_page(
        n,
        f"""<p>Préparation : 1 h {n}0</p><p>Portions : {n}</p><h2>Ingrédients</h2>
        <ul><li>{n}00 g farine</li><li>50 g sucre</li><li>Glaçage:</li><li>50 g sucre</li></ul>
        <h2>Instructions</h2><ol><li>1. Mélanger.</li><li>2. Cuire {n} fois.</li></ol>
        <h2>Notes</h2><p>Se garde.</p>""",
        language="fr",
    )


def build_event(n):
    return build_page(
        n,
        f"""<ul><li>Fecha: {n} - 12 de enero de 2025</li><li>Lugar: Sala {n}</li>
        <li>Precio: {n},50 €</li></ul><div class=description><p>Evento {n} {TEXT}</p></div>""",
        language="es",
    )


def build_product_list(n):
    prices = ["<span class=amount>€5.00</span>"] * 3
    prices[n % 3] = "<del><span class=amount>€9.00</span></del><ins><b class=amount>€7.00</b></ins>"
    rows = "".join(
        f"""<li class="product post-{n}{i}"><a href=/brand>Brand</a>
        <a href=/p/{n}{i}><img src=/{i}.jpg><h2>Mug {i}</h2></a><p class=price>{price}</p></li>"""
        for i, price in enumerate(prices)
    )
    return build_page(n, f"<ul class=grid>{rows}</ul><a rel=next href=/item/{n}?page=2>Next</a>")


def build_article_list(n):
    rows = "".join(
        f"""<article><h2><a href=/post/{i}>Post {i}</a></h2><time datetime=2024-05-0{i}>Today</time>
        <a rel=author href=/author/ann>Ann Lee</a></article>"""
        for i in (1, 2)
    )
    teasers = "".join(f"<h3><a href=/old/{i}>Old {i}</a></h3>" for i in range(5))
    return build_page(n, f"{rows}<aside>{teasers}</aside>")


def build_row(index, price):
    image = {"url": f"{ORIGIN}/{index}.jpg"}
    offer = {"price": price, "currency": "EUR", "currencyRaw": "€"}
    return {"url": f"{ORIGIN}/p/3{index}", "name": f"Mug {index}", **offer, "mainImage": image}


DISPLAYED = {
    "job_posting": (
        build_job,
        {
            "jobTitle": "Title 3",
            "hiringOrganization.name": "Acme 3",
            "jobLocation.raw": "Leeds",
            "baseSalary.raw": "£30-35k per year",
            "baseSalary.valueMin": "30000.00",
            "baseSalary.valueMax": "35000.00",
            "baseSalary.currency": "GBP",
            "baseSalary.currencyRaw": "£",
            "baseSalary.rateType": "yearly",
            "employmentType": "Full-time",
            "datePublished": "2024-05-03",
            "description": f"Job 3 {TEXT}\nApply soon.",
        },
    ),
    "real_estate": (
        build_property,
        {
            "name": "Title 3",
            "price": "349000.00",
            "currency": "EUR",
            "currencyRaw": "€",
            "address.addressRaw": "Ringweg 3, Ulm",
            "area.value": 32.5,
            "area.unitCode": "SQMT",
            "area.raw": "32,5 m²",
            "numberOfRooms": 3,
            "numberOfBathroomsTotal": 1,
            "yearBuilt": 1993,
            "description": "Haus 3",
            "additionalProperties": [
                {"name": "Kaufpreis", "value": "349.000 €"},
                {"name": "Wohnfläche", "value": "32,5 m²"},
                {"name": "Baujahr", "value": "1993"},
            ],
        },
    ),
    "recipe": (
        build_recipe,
        {
            "name": "Title 3",
            "recipeIngredient": ["300 g farine", "50 g sucre", "50 g sucre"],
            "recipeInstructions": ["Mélanger.", "Cuire 3 fois."],
            "recipeYield": "3",
            "prepTime": "PT1H30M",
        },
    ),
    "event": (
        build_event,
        {
            "name": "Title 3",
            "startDate": "2025-01-03",
            "endDate": "2025-01-12",
            "location.name": "Sala 3",
            "offers.price": "3.50",
            "offers.priceCurrency": "EUR",
            "description": f"Evento 3 {TEXT}",
        },
    ),
    "product_list": (
        build_product_list,
        {
            "categoryName": "Title 3",
            "products": [
                build_row(0, "7.00") | {"regularPrice": "9.00"},
                build_row(1, "5.00"),
                build_row(2, "5.00"),
            ],
            "paginationNext.url": f"{ORIGIN}/item/3?page=2",
        },
    ),
    "article_list": (
        build_article_list,
        {
            "name": "Title 3",
            "articles": [
                {
                    "url": f"{ORIGIN}/post/{i}",
                    "headline": f"Post {i}",
                    "authors": [{"name": "Ann Lee"}],
                    "datePublished": f"2024-05-0{i}",
                }
                for i in (1, 2)
            ],
        },
    ),
}
ADDRESS = {"streetAddress": "1 Main St", "addressLocality": "Ely", "addressCountry": {"name": "GB"}}
DECLARED = {
    "job_posting": (
        {
            "@type": "JobPosting",
            "title": "Baker",
            "description": "&lt;p&gt;Bake.&lt;/p&gt;&lt;p&gt;Sell.&lt;/p&gt;",
            "hiringOrganization": {"name": "Acme"},
            "jobLocation": [{"address": ADDRESS}],
            "baseSalary": {"currency": "GBP", "value": {"value": 12.5, "unitText": "HOUR"}},
        },
        {
            "jobTitle": "Baker",
            "hiringOrganization.name": "Acme",
            "jobLocation.raw": "1 Main St, Ely, GB",
            "baseSalary.valueMin": "12.50",
            "baseSalary.valueMax": "12.50",
            "baseSalary.currency": "GBP",
            "baseSalary.rateType": "hourly",
            "description": "Bake.\nSell.",
        },
    ),
    "recipe": (
        {
            "@type": "Recipe",
            "name": "Toast",
            "totalTime": "PT90M",
            "recipeIngredient": ["Bread"],
            "recipeInstructions": [
                {"text": "Slice."},
                {"name": "Heat", "itemListElement": [{"text": "Toast."}, {"text": "Turn."}]},
                "Eat.",
            ],
        },
        {
            "name": "Toast",
            "recipeIngredient": ["Bread"],
            "recipeInstructions": ["Slice.", "Toast.", "Turn.", "Eat."],
            "totalTime": "PT1H30M",
        },
    ),
    "event": (
        {
            "@type": "MusicEvent",
            "name": "Gig",
            "startDate": "2025-01-03T20:00:00+01:00",
            "endDate": "2025-01-04",
            "location": {"name": "Hall", "address": ADDRESS},
        },
        {
            "name": "Gig",
            "startDate": "2025-01-03T20:00:00+01:00",
            "endDate": "2025-01-04",
            "location.name": "Hall",
            "location.address": "1 Main St, Ely, GB",
        },
    ),
}


def get_attributes(item):
    return {k: v for k, v in flatten_attributes(item).items() if k not in ("url", "type")}


@pytest.mark.parametrize("numbers", [(3,), (3, 4, 5, 6)], ids=["lone", "clustered"])
@pytest.mark.parametrize("type_name", DISPLAYED)
def test_displayed_attributes_are_read_and_no_others(type_name, numbers):
    build, expected = DISPLAYED[type_name]
    assert get_attributes(extract_items(type_name, list(map(build, numbers)))[0]) == expected


@pytest.mark.parametrize("type_name", DECLARED)
def test_json_ld_attributes_are_read(type_name):
    node, expected = DECLARED[type_name]
    assert get_attributes(extract_items(type_name, [build_page(1, "", node)])[0]) == expected


def test_post_without_ingredients_among_recipes_is_an_article():
    node = {"@type": "Recipe", "name": "Toast", "recipeIngredient": ["Bread"]}
    pages = [build_page(n, f"<p>{n} {TEXT}</p>", node if n else None) for n in range(4)]
    mapping = to_spec(induce_mixed_mapping(ITEM_TYPES["recipe"], pages, Wrapper()))
    type_names = [extract_standard_item(mapping, page.document)["type"] for page in pages]
    assert type_names == ["article", "recipe", "recipe", "recipe"]


def find_unknown_names(zyte_item, prefix=""):
    """Return the dotted names of the attributes that the class of `zyte_item` does not define."""
    names = {prefix + name for name in zyte_item._unknown_fields_dict}
    for field in zyte_item.__attrs_attrs__:
        value = getattr(zyte_item, field.name)
        for child in value if isinstance(value, list) else [value]:
            if hasattr(child, "_unknown_fields_dict"):
                names |= find_unknown_names(child, f"{prefix}{field.name}.")
    return names


@pytest.mark.parametrize(
    ("type_name", "demo_path", "additional_names"),
    [
        ("product", "/seeds/", set()),
        ("article", "/journal/", set()),
        ("forum_thread", "/forum/t", {"posts.author.name"}),
        ("job_posting", None, set()),
        ("real_estate", None, set()),
        ("product_list", None, set()),
        ("article_list", None, {"name"}),
    ],
)
def test_items_load_as_zyte_common_items(type_name, demo_path, additional_names, monkeypatch):
    monkeypatch.setitem(os.environ, "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")
    import zyte_common_items

    if demo_path:
        stored = [item.page for item in demo_pages() if demo_path in item.page.url][-4:]
        pages = [IndexedPage(parse_document(page, "")) for page in stored]
    else:
        pages = list(map(DISPLAYED[type_name][0], (3, 4, 5)))
    item = extract_items(type_name, pages)[0]
    assert flatten_attributes(item).keys() <= list_item_columns([type_name]).keys()
    zyte_class = getattr(zyte_common_items, item.pop("type").title().replace("_", ""))
    zyte_item = zyte_class.from_dict(item)
    assert find_unknown_names(zyte_item) == additional_names
    monkeypatch.setattr(ItemAdapter, "ADAPTER_CLASSES", [zyte_common_items.ZyteItemAdapter])
    assert ItemAdapter(zyte_item).asdict() == item


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$36K – $240K", ("36000.00", "240000.00")),
        ("45.000 bis 52.000 € pro Jahr", ("45000.00", "52000.00")),
        ("$20/hr - $25/hr", ("20.00", "25.00")),
        ("Up to £40,000", (None, "40000.00")),
        ("From £40,000 + 25 days of holiday", ("40000.00", None)),
        ("£40,000 a year", ("40000.00", "40000.00")),
        ("Competitive", (None, None)),
    ],
)
def test_salary_bounds(text, expected):
    salary = parse_salary(text)
    assert (salary.get("valueMin"), salary.get("valueMax")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("22 -27 August 2015", ("2015-08-22", "2015-08-27")),
        ("22-27 August 2015", ("2015-08-22", "2015-08-27")),
        ("30 December – 2 January 2025", ("2024-12-30", "2025-01-02")),
        ("30.05.–02.06.2024", ("2024-05-30", "2024-06-02")),
        ("2024-05-03 to 2024-05-04", ("2024-05-03", "2024-05-04")),
        ("3 May 2024, 7pm - 9pm", ("2024-05-03T19:00:00", None)),
        ("25-12-2024", ("2024-12-25", None)),
        ("5 - 6 September", (None, None)),
    ],
)
def test_date_range_bounds(text, expected):
    assert parse_date_range(text) == expected


@given(st.lists(st.sampled_from([*"0159 -–/.,:k$€hPTM½", "May", "2024", "m²", "min", " to "])))
def test_quantity_parsers_return_well_formed_values_for_any_text(parts):
    text = "".join(parts)
    start, end = parse_date_range(text)
    assert end is None or start[:10] <= end[:10]
    assert (parse_duration(text) or "PT").startswith("PT")
    assert (parse_area(text) or {"value": 1})["value"] > 0
    assert parse_salary(text).get("raw", "") == text


def test_dated_rows_among_product_lists_are_articles():
    pages = [*map(build_product_list, (3, 4, 5)), build_article_list(6)]
    mapping = to_spec(induce_mixed_mapping(ITEM_TYPES["product_list"], pages, Wrapper()))
    type_names = [extract_standard_item(mapping, page.document)["type"] for page in pages]
    assert type_names == [*["product_list"] * 3, "article_list"]
