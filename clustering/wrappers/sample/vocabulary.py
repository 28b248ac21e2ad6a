"""Site-independent meanings of the words in ids, class names and link texts."""

import re
from functools import lru_cache


def build_word_set(words: str) -> frozenset[str]:
    """Return the whitespace-separated `words` as a set."""
    return frozenset(words.split())


# Words that denote a field, each with the field name that it yields.
FIELD_NAMES = {
    word: word
    for word in build_word_set(
        """address author availability bio body brand breadcrumbs category city company
        content country cuisine currency date description director discount duration email excerpt
        genre height isbn language location manufacturer model msrp name phone position price
        publisher quantity rank rating region salary score size sku status stock street subject
        subtitle summary tags team time title username version views votes website weight year"""
    )
} | {
    "adr": "address", "avatar": "avatar", "breadcrumb": "breadcrumbs", "byline": "author",
    "cat": "category", "categories": "category", "cats": "category", "crumbs": "breadcrumbs",
    "desc": "description", "descr": "description",
    "headline": "title", "locality": "city", "published": "date",
    "tag": "tags", "tel": "phone", "telephone": "phone", "updated": "updated",
    "user": "author", "poster": "author",
}  # fmt: skip

# Fields that users expect even if a whole shop is in stock, or a whole blog has one author.
_CORE_NAMES = build_word_set("author availability brand currency price sku stock")

# Presentational words, which make poor field names and selectors.
_LAYOUT_WORDS = build_word_set(
    """a active align alignwide alt auto b bd bg big black block blue body bold border bottom box
    btn button cell center centered clear clearfix col cols column container control ctl d dark
    data default detail details display div el element elementor even fa field first fl flex float
    fluid font fr full gap gen gray green grey grid group h has hd hidden holder hover i icon img
    info inline inner is item items justify js label large last layout lbl leading left lg light
    line link links list m main margin max mb md medium middle min ml mod module mr ms mt muted mx
    my no node normal nowrap odd offset outer p pad padding panel pb pl pr primary pt pull px py
    red relative responsive right rounded row secondary section semibold shadow sm small space span
    strong style table td text tiny top tr txt u ui uppercase val value view w white wide widget
    emphasis four internal invisible part second three toggle two visually
    none nobr screen reader color width wp wrap wrappable wrapper x xl xs y"""
)

# Words that mark a region as recommendations, other off-page content, comments or boilerplate.
RELATED_WORDS = build_word_set(
    "also crosssell recommendations recommended related similar upsell upsells"
)
OFF_PAGE_WORDS = RELATED_WORDS | build_word_set(
    """ad ads advert advertisement facet facets filter filters logo nearby next popular
    prev previous recent recently respond share sharing sims sponsor sponsored toc trending"""
)
COMMENT_WORDS = build_word_set("comment comments review reviews")
BUTTON_WORDS = build_word_set("btn button reply cta")
BOILERPLATE_WORDS = build_word_set(
    """banner basket cart cookie cookies dropdown flyout footer login menu modal nav navbar
    navigation newsletter popup promo sidebar social subnav subscribe toolbar tooltip topbar"""
)

PAGE_WORDS = "page|seite|p[aá]gina|strona|strana|sida|side|sayfa|страница|стр\\.|第"
is_next_link_text = re.compile(
    r"\W*((go to (the )?)?next|older|weiter|nächste|ältere|suivante?"
    r"|page suivante|siguiente|próxim[ao]|seguinte"
    r"|successiv[ao]|avanti|volgende|nästa|neste|næste|następna|další|sledeća|sonraki|далее"
    r"|след(ующая|\.)?|впер[её]д|下一?页|下一頁|次へ|次のページ|다음|التالي)"
    r"( (page|posts|entries|results|seite|beiträge|página|страница|\d+))?\W*|[>›»→⟩❯▶▸►〉]|>>",
    re.IGNORECASE,
).fullmatch
is_previous_link_text = re.compile(
    r"\W*(prev(ious)?|newer|first|last|zurück|vorherige|précédente?|anterior|precedente|vorige"
    r"|назад|пред(ыдущая|\.)?|上一?页|前へ|이전)( \w+)?\W*",
    re.IGNORECASE,
).fullmatch

_STATE = re.compile(
    r"(^|[-_])(odd|even|first|last|alt|active|selected|current|open|sticky|hover)($|[-_\d])"
    r"|^(js-)?(no-?|skip-)?lazy|^eager$"
    r"|^(row|bg|alt|windowbg|post|item|depth|views-row)[-_]?\d+$|^(is|has|category|tag)-|\d{3}",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
# A theme's prefix, as in `mw-title`: two letters, or three consonants.
_is_namespace = re.compile(r"(?!id$|fn$)[a-z]{1,2}|[^\Waeiouy]{3}", re.ASCII).fullmatch
_GENERATED = re.compile(
    r"^(css|sc|jsx|svelte|emotion)-|\d{3}|\d[a-zA-Z]+\d|[a-z]\d[a-zA-Z]{2}|[^\w-]"
    r"|(^|[-_])(?=[a-zA-Z]{5,7}$)[a-z]*([A-Z][a-z]?){3}"
)


@lru_cache(maxsize=16384)
def split_words(name: str) -> tuple[str, ...]:
    """Return the lowercase words of the identifier `name`.

    >>> split_words("productTitle__main-2")
    ('product', 'title', 'main')
    """
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=16384)
def is_state_class(name: str) -> bool:
    """Return whether the class `name` varies between instances, as `odd` and `post-17` do."""
    return bool(_STATE.search(name)) and name not in ("tag-list", "tag-link", "category-list")


def is_core_name(name: str) -> bool:
    """Return whether the last word of `name` denotes a core field, as in "priceCurrency"."""
    return any(FIELD_NAMES.get(word) in _CORE_NAMES for word in split_words(name)[-1:])


def is_generated_name(name: str) -> bool:
    """Return whether a build tool or a database generated `name`, which makes it unstable."""
    return bool(_GENERATED.search(name))


@lru_cache(maxsize=16384)
def get_semantic_words(name: str) -> tuple[str, ...]:
    """Return the words of the id or class `name` that describe content rather than layout."""
    if is_generated_name(name):
        # CSS modules keep the source name before the hash: Product_price__3xK9a
        stem = name.rpartition("__")[0]
        return get_semantic_words(stem) if stem else ()
    words = split_words(name)
    return tuple(word for word in words if word not in _LAYOUT_WORDS and not _is_namespace(word))
