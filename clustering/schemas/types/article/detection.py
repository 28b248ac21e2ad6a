"""The features that tell an article from other pages with a heading and paragraphs."""

from clustering.runtime.bylines import BYLINE_LABEL
from clustering.schemas.definitions import Features
from clustering.schemas.page import IndexedPage
from clustering.schemas.types.article.authors import is_author_link
from clustering.schemas.types.article.context import iter_header_runs
from clustering.values.detection import contains_full_date

_MAX_HEADER_RUN_LENGTH = 120


def compute_article_features(page: IndexedPage) -> Features:
    """Return whether a date and a byline stand beside the title of `page`, outside any teaser."""
    runs = [
        run
        for run in iter_header_runs(page)
        if len(run.text) <= _MAX_HEADER_RUN_LENGTH and not page.is_in_record(run.parent)
    ]
    has_date = any(run.parent.tag == "time" or contains_full_date(run.text) for run in runs)
    has_byline = any(
        BYLINE_LABEL.match(run.text) or any(map(is_author_link, run.parent.iter_ancestors(2)))
        for run in runs
    )
    return {
        "header_has_date": has_date,
        "header_has_byline": has_byline,
        "header_has_date_and_byline": has_date and has_byline,
    }
