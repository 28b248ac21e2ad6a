"""Words that name page types."""

from functools import lru_cache

# Names of listing pages, and of the detail pages that they link to.
LIST_WORDS = frozenset(
    """archive author blog board calendar catalog catalogue category collection forum gallery list
    listing result search tag taxonomy""".split()  # noqa: SIM905
)
ITEM_WORDS = frozenset(
    """album article book company course entry episode event file image issue item job member
    movie news offer person photo post product project property recipe release review story user
    video""".split()  # noqa: SIM905
)
PAGE_TYPE_WORDS = (
    LIST_WORDS
    | ITEM_WORDS
    | frozenset(
        """about answer attachment badge brand cart chapter class commit contact diff directory docs
    download edit enum faq function glossary guide help history home interface lesson log message
    method module package page profile question reference revision shop signal source struct term
    thread ticket topic version""".split()  # noqa: SIM905
    )
)
# From the name of a section to the name of its detail pages.
ITEM_NAME_BY_SECTION = {
    "blog": "blog-post",
    "board": "topic",
    "catalog": "product",
    "catalogue": "product",
    "forum": "forum-topic",
    "gallery": "photo",
    "shop": "product",
}
# For each type of detail item, its usual name and then the other words that may name its cluster.
WORDS_BY_ITEM_TYPE = {
    "product": ("product", "offer", "book"),
    "forum_thread": ("topic", "thread", "question"),
    "job_posting": ("job",),
    "real_estate": ("property",),
    "recipe": ("recipe",),
    "event": ("event",),
    "article": ("article", "chapter", "docs", "guide", "news", "page", "post", "review", "story"),
}
# For each type of listing item, what it lists if it links to no cluster.
ROW_WORD_BY_ITEM_TYPE = {"product_list": "product", "article_list": "article"}
# Pages link to these as their authors, whatever they list.
PERSON_WORDS = frozenset(("author", "member", "person", "profile", "user"))
ABBREVIATIONS = {"img": "image", "msg": "message", "iface": "interface", "pic": "photo"}
STOP_WORDS = frozenset(
    """action and asp aspx block body box cfm cgi child clearfix col column columns com container
    content controller css default detail div entry for full gif has htm html index inner jpeg jpg
    jsp layout left logged main mode not object one outer page paged parent php png right section
    show shtml sidebar single singular site standard template text the theme title two type view
    web website width with wrap wrapper www xhtml""".split()  # noqa: SIM905
)
LOGIN_WORDS = frozenset(
    """login log logon signin sign auth account register anmelden anmeldung connexion acceder
    iniciar accedi entrar inloggen logowanie вход войти авторизация 登录 登入 ログイン
    로그인""".split()  # noqa: SIM905
)

NAME_BY_SCHEMA_TYPE = {
    "BlogPosting": "blog-post",
    "CollectionPage": "listing",
    "DiscussionForumPosting": "forum-topic",
    "JobPosting": "job",
    "QAPage": "question",
    "SearchResultsPage": "search-results",
}
# Structured data types that describe a part of a page or its publisher, rather than the page.
COMPONENT_TYPES = frozenset(
    """AggregateOffer AggregateRating Brand Breadcrumb BreadcrumbList Comment CreativeWork
    ImageObject ItemList ListItem Offer Organization Person PostalAddress Rating Review
    SiteNavigationElement Thing UserComments WPFooter WPHeader WPSideBar""".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def normalize_word(word: str) -> str:
    """Return a known page type in the singular and without a verb prefix, or else `word`.

    >>> normalize_word("viewtopic"), normalize_word("categories"), normalize_word("lilies")
    ('topic', 'category', 'lilies')
    """
    stem = word.removeprefix("view").removeprefix("show")
    forms = (stem, stem.removesuffix("s"), stem.removesuffix("es"), stem.removesuffix("ies") + "y")
    return next((form for form in forms if form in PAGE_TYPE_WORDS), word)
