"""Detect which of the paper's six types a site is. The paper gives no test; this one is ours."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import median_low
from urllib.parse import parse_qsl

from lxml import etree

from clustering.cleaning.metadata import ARTICLE_TYPES, PRODUCT_TYPES
from clustering.cleaning.norms import PAPER_NORMS
from clustering.dom.blocks import Counts
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.dom.structured_data import get_declared_types
from clustering.errors import PageError
from clustering.pages import Page, PageSource
from clustering.runtime.text import normalize_whitespace

_SAMPLE_SIZE = 30
# A gallery has less text than this for each photograph. A front page of news has more.
_MAX_TEXT_PER_PHOTOGRAPH = 80
# With more text than this, a page is an article that a video illustrates.
_MAX_VIDEO_TEXT_LENGTH = 1500
# A signal on fewer pages than this is chance, unless the site has no more.
_MIN_PAGE_COUNT = 3

_SIGNAL_TYPES = {
    "Product": PRODUCT_TYPES,
    "Video": ("VideoObject", "video", "video.other", "video.movie", "video.episode"),
    "Photograph": ("Photograph", "ImageGallery"),
    "SearchResultsPage": ("SearchResultsPage",),
    "Article": ARTICLE_TYPES,
}
_has_price_and_cart = etree.XPath(
    "boolean(//@class[contains(., 'price')]) and boolean((//@class | //form/@action | //a/@href)"
    "[contains(., 'cart') or contains(., 'basket')])"
)
_has_torrent_link = etree.XPath(
    "boolean(//a/@href[starts-with(., 'magnet:') or contains(., '.torrent')])"
)
_has_player = etree.XPath("boolean(//video[@controls] | //iframe[@allowfullscreen])")
_is_blog_post = etree.XPath(
    "boolean(//@class[contains(., 'hentry')] | head/link[@rel='pingback' or @rel='EditURI'])"
)
_select_paragraph_texts = etree.XPath("//p//text()", smart_strings=False)
_count_photographs = etree.XPath(
    "count(//img[@*[contains(., '.jpg') or contains(., '.jpeg') or contains(., '.webp')]])"
)
_select_texts = etree.XPath(
    "body//text()[not(parent::script or parent::style)]", smart_strings=False
)
_select_queries = etree.XPath("//input[@type='search' or @type='text']/@value", smart_strings=False)


@dataclass(frozen=True)
class SiteType:
    name: str
    why: str
    typical: Counts  # the medians over the site's pages


@dataclass(frozen=True)
class _TypeRule:
    site_type: str
    signal: str
    min_fraction: float  # of the pages: a shop has many pages that sell nothing
    description: str


_TYPE_RULES = (
    _TypeRule("torrent", "torrent", 0.3, "link to a torrent"),
    _TypeRule("shop", "Product", 0.15, "declare a product or an offer"),
    _TypeRule("shop", "priced", 0.25, "have markup for a price and a cart"),
    _TypeRule("video", "Video", 0.3, "declare a video"),
    _TypeRule("video", "player", 0.5, "embed a video player"),
    _TypeRule("photo", "Photograph", 0.3, "declare a photograph or a gallery"),
    _TypeRule("photo", "gallery", 0.4, "show many photographs and little text"),
    _TypeRule("search", "SearchResultsPage", 0.5, "declare search results"),
    _TypeRule("search", "query", 0.5, "answer a query"),
)


def detect_site_type(counts: Sequence[Counts], signals: Sequence[Sequence[str]]) -> SiteType:
    """Return a site's type from the `counts` of all its pages and the `signals` of a sample."""
    typical = Counts(
        *(median_low([getattr(c, f.name) for c in counts] or [0]) for f in fields(Counts))
    )
    page_counts = Counter(signal for page in signals for signal in set(page))
    # A signal that markup alone gives must be borne out by the typical page's counts.
    if typical.images < PAPER_NORMS["photo"].min_images:
        del page_counts["gallery"]
    if typical.links < PAPER_NORMS["search"].min_links:
        del page_counts["query"]
    if not typical.objects:
        del page_counts["player"]
    for rule in _TYPE_RULES:
        if signals and page_counts[rule.signal] >= max(
            rule.min_fraction * len(signals), min(_MIN_PAGE_COUNT, len(signals))
        ):
            why = f"{page_counts[rule.signal]} of {len(signals)} sampled pages {rule.description}"
            return SiteType(rule.site_type, why, typical)
    why = "too few pages show products, videos, photographs, torrents or search results"
    return SiteType("ordinary", why, typical)


def sample_site_signals(pages: PageSource) -> list[list[str]]:
    """Return the signals of a sample of `pages`, spread evenly over their sorted URLs."""
    order = sorted(range(len(pages.urls)), key=pages.urls.__getitem__)
    size = min(_SAMPLE_SIZE, len(order))
    sample = [order[(2 * n + 1) * len(order) // (2 * size)] for n in range(size)]
    jobs = ((batch, None) for batch in pages.split_batches(sample))
    return [
        signals
        for batch_signals in pages.run(_extract_batch_signals, jobs)
        for signals in batch_signals
    ]


def _extract_batch_signals(pages: list[Page], _: None) -> list[list[str]]:
    batch_signals = []
    for page in pages:
        try:
            batch_signals.append(extract_site_signals(repair_tree(parse_page(page)), page.url))
        except PageError:
            continue  # counted, with its reason, when it was analyzed
    return batch_signals


def extract_site_signals(root: Element, url: str = "") -> list[str]:
    """Return what the structured data and markup of the repaired tree `root` say of its site."""
    declared = set(get_declared_types(root))
    signals = {signal for signal, names in _SIGNAL_TYPES.items() if not declared.isdisjoint(names)}
    if "Article" in signals:
        signals -= {"Video", "Photograph"}  # these only illustrate it
    elif (
        _has_player(root)
        and not _is_blog_post(root)
        and sum(map(len, _select_paragraph_texts(root))) < _MAX_VIDEO_TEXT_LENGTH
    ):
        signals.add("player")
    if _has_price_and_cart(root):
        signals.add("priced")
    if _has_torrent_link(root):
        signals.add("torrent")
    photographs = _count_photographs(root)
    if photographs >= PAPER_NORMS["photo"].min_images and (
        len(normalize_whitespace("".join(_select_texts(root))))
        < _MAX_TEXT_PER_PHOTOGRAPH * photographs
    ):
        signals.add("gallery")
    query_values = {value for _, value in parse_qsl(url.partition("?")[2])}
    if query_values and not query_values.isdisjoint(_select_queries(root)):
        signals.add("query")
    return sorted(signals)
