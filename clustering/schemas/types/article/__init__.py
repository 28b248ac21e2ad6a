"""A news article or a blog post."""

import re
from collections.abc import Iterator
from functools import partial

from clustering.schemas.candidates import build_json_ld_source, build_meta_source
from clustering.schemas.definitions import DerivedAttribute, ItemSample, ItemType, ScoredAttribute
from clustering.schemas.sections import propose_breadcrumb_sources, propose_main_image_sources
from clustering.schemas.types.article.authors import collect_author_candidates
from clustering.schemas.types.article.body import propose_body_sources
from clustering.schemas.types.article.context import SCHEMA_TYPES
from clustering.schemas.types.article.dates import (
    collect_date_candidates,
    propose_modification_sources,
)
from clustering.schemas.types.article.detection import compute_article_features
from clustering.schemas.types.article.headlines import collect_headline_candidates
from clustering.wrappers.item_mapping import Source

# Log odds lost by a value on every page: the site's name, or the day of the crawl in its header.
_CONSTANT_PENALTY = 4.0


def _propose_language_sources(_: ItemSample) -> Iterator[Source]:
    """Yield the sources of the ISO 639 code, without a region."""
    for xpath in ("/html/@lang", '//meta[@property="og:locale"]/@content'):
        yield Source(xpath=xpath, pattern=r"^([a-z]{2,3})(?![A-Za-z])")


def _propose_summary_sources(sample: ItemSample) -> Iterator[Source]:
    yield build_json_ld_source(SCHEMA_TYPES, "description")
    for name in ("og:description", "description"):
        # One text on every page describes the site.
        if len({page.get_meta_content(name) for page in sample.pages}) > len(sample.pages) / 2:
            yield build_meta_source(name)


ARTICLE = ItemType(
    name="article",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:articles?|post|story|news|blog|entry|byline|author|artikel|noticias?) "
    ),
    label_pattern=re.compile(
        r"by |written by|posted|published|updated|\d+ min(?:utes?)? read|share this|"
        r"related (?:posts|articles)|leave a (?:comment|reply)|von |par |por |"
        r"veröffentlicht|publié|publicado|опубликовано|автор|作者|发表于|記事"
    ),
    compute_features=compute_article_features,
    attributes=(
        ScoredAttribute(
            "headline",
            "text",
            collect_headline_candidates,
            is_always_present=True,
            prefers_visible=True,
            is_core=True,
            constant_penalty=_CONSTANT_PENALTY,
        ),
        ScoredAttribute(
            "datePublished",
            "date",
            collect_date_candidates,
            is_core=True,
            constant_penalty=_CONSTANT_PENALTY,
        ),
        DerivedAttribute("dateModified", "date", propose_modification_sources),
        ScoredAttribute("authors", "authors", collect_author_candidates, is_core=True),
        DerivedAttribute("inLanguage", "text", _propose_language_sources),
        DerivedAttribute("breadcrumbs", "rows", propose_breadcrumb_sources),
        DerivedAttribute(
            "mainImage.url", "url", partial(propose_main_image_sources, schema_types=SCHEMA_TYPES)
        ),
        DerivedAttribute("description", "text", _propose_summary_sources),
        DerivedAttribute("articleBody", "rich_text", propose_body_sources, is_core=True),
        DerivedAttribute(
            "canonicalUrl", "url", lambda _: [Source(xpath='//link[@rel="canonical"]/@href')]
        ),
    ),
)
