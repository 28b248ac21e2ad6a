"""A cooking recipe."""

import math
import re
from collections.abc import Iterator
from functools import partial

from clustering.schemas import sections
from clustering.schemas.candidates import build_meta_source
from clustering.schemas.definitions import (
    DerivedAttribute,
    Features,
    ItemSample,
    ItemType,
    ValueCandidate,
)
from clustering.schemas.details import (
    define_detail,
    define_name,
    is_own_content,
    match_label,
    match_name,
    propose_declared_sources,
)
from clustering.schemas.headings import discard_constant_sources, propose_section_xpaths
from clustering.schemas.page import IndexedPage, Node, cache_on_page
from clustering.schemas.selectors import get_tag_test, quote_literal
from clustering.wrappers.item_mapping import Source

SCHEMA_TYPES = ("Recipe",)

_define = partial(define_detail, SCHEMA_TYPES)
_INGREDIENT_HEADING = (
    r"ingr[eé]di[eë]nt\w*|zutaten(?: für .*)?|składniki|suroviny|hozzávalók|ингредиенты"
    r"|nguyên liệu|malzemeler|bahan|材料|食材|用料|재료"
)
_INSTRUCTION_HEADING = (
    r"directions|instructions|method|steps|pr[eé]para(?:tion|ción|zione|ção)|zubereitung"
    r"|anleitung|elaboración|instrucciones|modo de preparo|procedimento|bereiding\w*"
    r"|przygotowanie|postup|(?:способ )?приготовлени[ея]|cách làm|yapılışı|作り方|做法|만드는 법"
)
_INGREDIENT_NAME = re.compile(r" ingredients? ")
_INSTRUCTION_NAME = re.compile(r" (?:instructions?|directions?|method|steps) ")
_is_measured = re.compile(
    r"[\d½¼¾⅓][\d/½¼¾⅓.,– -]*(?:[kmcd]?[gl]|oz|lbs?|cups?|tbsp|tsp|el|tl|t(?:able|ea)spoons?|prise"
    r"|c\. à \w|cucharad\w+|гр?|мл)\.? [^\W\d]",
    re.IGNORECASE,
).match
_MAX_INGREDIENT_LENGTH = 120
_MIN_MEASURED_COUNT = 2
# Selects the nodes that hold one step or ingredient each, in a section's blocks.
_LINES = "/descendant-or-self::*[self::li or self::p[not(ancestor::li)]][not(.//li)]"


@cache_on_page
def _find_ingredient_group(page: IndexedPage) -> list[Node]:
    """Return the most numerous elements of one kind that start with an amount and a unit."""
    groups: dict[tuple[str, str], list[Node]] = {}
    for node in page.nodes:
        if 0 < node.text_length <= _MAX_INGREDIENT_LENGTH and _is_measured(page.get_text(node)):
            groups.setdefault((node.tag, node.names), []).append(node)
    own_groups = ([n for n in nodes if is_own_content(page, n)] for nodes in groups.values())
    group = max(own_groups, key=len, default=[])
    return group if len(group) >= _MIN_MEASURED_COUNT else []


def _propose_named_lists(sample: ItemSample, name_pattern: re.Pattern[str]) -> Iterator[str]:
    """Yield the paths of the list items in the outermost element that `name_pattern` names."""

    def find_list(page: IndexedPage) -> Node | None:
        nodes = (n for n in page.find_nodes(name_pattern) if n.element.find(".//li") is not None)
        return next(
            (n for n in nodes if not n.contains(page.title) and is_own_content(page, n)), None
        )

    return (f"{xpath}//li[not(.//li)]" for xpath in sections.locate_section(sample, find_list))


def _propose_ingredient_sources(sample: ItemSample) -> Iterator[Source]:
    yield from propose_declared_sources(sample, SCHEMA_TYPES, ["recipeIngredient", "ingredients"])
    yield from (Source(xpath=xpath) for xpath in _propose_named_lists(sample, _INGREDIENT_NAME))
    for xpath in propose_section_xpaths(sample, _INGREDIENT_HEADING):
        yield Source(xpath=f"{xpath}/descendant-or-self::*[self::li or self::tr[td]]")
    for page in sample.pages:
        for node in _find_ingredient_group(page)[:1]:
            if class_names := node.element.get("class"):
                yield Source(xpath=f"//{get_tag_test(node)}[@class={quote_literal(class_names)}]")
    for xpath in sections.locate_section(sample, _find_ingredient_list):
        yield Source(xpath=f"{xpath}/*")


def _find_ingredient_list(page: IndexedPage) -> Node | None:
    return next((n.parent for n in _find_ingredient_group(page) if n.tag in ("li", "tr")), None)


def _propose_instruction_sources(sample: ItemSample) -> Iterator[Source]:
    yield from propose_declared_sources(sample, SCHEMA_TYPES, ["recipeInstructions"])
    xpaths = (
        x + _LINES
        for x in propose_section_xpaths(sample, _INSTRUCTION_HEADING, may_have_parts=True)
    )
    yield from (
        Source(xpath=x) for x in (*_propose_named_lists(sample, _INSTRUCTION_NAME), *xpaths)
    )


def _define_time(name: str, labels: str) -> DerivedAttribute:
    is_label = re.compile(labels, re.IGNORECASE).fullmatch

    def collect_tooltips(page: IndexedPage) -> Iterator[ValueCandidate]:
        """Yield the elements that show an icon in place of a label, and have it as their title."""
        for node in page.nodes:
            if node.text_length and is_label(title := node.element.get("title", "")):
                xpath = f"//{get_tag_test(node)}[@title={quote_literal(title)}]"
                if is_own_content(page, node):
                    yield ValueCandidate("text", node.element, Source(xpath=xpath), node=node)

    return _define(name, "duration", [name], match_label(labels), collect_tooltips)


def _propose_summary_sources(sample: ItemSample) -> Iterator[Source]:
    yield from propose_declared_sources(sample, SCHEMA_TYPES, ["description"])
    summaries = map(build_meta_source, ("og:description", "description"))
    yield from discard_constant_sources(sample, summaries)


def _compute_recipe_features(page: IndexedPage) -> Features:
    return {"own_ingredient_count": math.log1p(len(_find_ingredient_group(page)))}


RECIPE = ItemType(
    name="recipe",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:recipes?|rezepte?|recettes?|recetas?|receitas?|ricett[ae]|recept\w*|"
        r"ingredients?|instructions?) "
    ),
    label_pattern=re.compile(
        r"ingr[eé]di[eë]nt|zutaten|zubereitung|(?:prep|cook|total) time|servings|serves|"
        r"directions|instructions|pr[eé]para[tcz]|portion|składniki|ингредиенты|"
        r"приготовлени|材料|作り方|食材|[\d/½¼.,]+ ?(?:g|ml|cups?|tbsp|tsp|el|tl|tablespoons?|"
        r"teaspoons?) \w"
    ),
    base_type="article",
    compute_features=_compute_recipe_features,
    attributes=(
        define_name(SCHEMA_TYPES, "name"),
        DerivedAttribute("recipeIngredient[]", "text", _propose_ingredient_sources, is_core=True),
        DerivedAttribute(
            "recipeInstructions[]", "steps", _propose_instruction_sources, is_core=True
        ),
        _define(
            "recipeYield",
            "text",
            ["recipeYield"],
            match_label(
                r"servings|serves|yields?|makes|portion(?:s|en)|porciones|raciones|porções"
                r"|rendimento|porzioni|porcje|порци[ий]|khẩu phần|分量",
                r".*\d.*",
            ),
        ),
        _define_time(
            "prepTime",
            r"prep(?:aration)?(?: time)?|(?:zubereitungs|vorbereitungs|arbeits)zeit"
            r"|(?:temps de )?préparation|(?:tiempo de )?preparación|(?:tempo de )?preparo"
            r"|preparazione|подготовка|准备时间",
        ),
        _define_time(
            "cookTime",
            r"(?:cook(?:ing)?|bak(?:e|ing))(?: time)?|(?:koch|back|gar)zeit|(?:temps de )?cuisson"
            r"|(?:tiempo de )?cocción|cottura|время (?:при)?готов\w+|調理時間",
        ),
        _define_time(
            "totalTime",
            r"total(?: time)?|ready in|gesamtzeit|temps total|t[ie]+mpo totale?|общее время",
        ),
        _define(
            "recipeCategory", "text", ["recipeCategory"], match_label("course|gang|gericht|plato")
        ),
        _define(
            "recipeCuisine",
            "text",
            ["recipeCuisine"],
            match_label("cuisine|küche|cocina|cucina|кухня"),
        ),
        _define(
            "nutrition.calories",
            "text",
            ["nutrition.calories"],
            match_label("calor[ií][ea]s?|kalorien|калорийность", r"\d.{0,20}$"),
        ),
        _define("aggregateRating.ratingValue", "number", ["aggregateRating.ratingValue"]),
        _define(
            "aggregateRating.reviewCount",
            "integer",
            ["aggregateRating.reviewCount", "aggregateRating.ratingCount"],
        ),
        _define(
            "authors",
            "authors",
            ["author.name", "author"],
            match_label("author|(?:recipe )?by|autora?|auteur|автор"),
        ),
        _define(
            "datePublished",
            "date",
            ["datePublished"],
            match_name("published|(?:entry|post(?: \\w+)?) date"),
        ),
        sections.define_main_image(SCHEMA_TYPES),
        DerivedAttribute("description", "rich_text", _propose_summary_sources),
    ),
)
