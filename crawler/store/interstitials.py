"""Detect a run in which distinct pages were replaced by one interstitial, and roll that back.

An interstitial is a page that is served with status 200 instead of the content: a login form, a
maintenance notice, a bot challenge. Each changed page gets a text key when it is stored. Pages
of one run that share a key are compared with their previous versions.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sqlalchemy import Connection, Executable, bindparam, func, select
from xxhash import xxh3_64_intdigest

from clustering.dom.parser import get_page_title, parse_page, repair_tree
from clustering.errors import PageError, PagekinError
from clustering.features.page_signals import Signal, read_page_signals
from clustering.pages import Page
from clustering.runtime.text import get_visible_text, normalize_whitespace
from crawler.store.database import iter_chunks
from crawler.store.frontier import UrlState, frontier
from crawler.store.history import read_versions
from crawler.store.packs import reclaim_packs
from crawler.store.schema import VERSION_COLUMN_NAMES, observations, page_versions, pages
from crawler.store.versions import prune_history

# Identical pages are an interstitial if they have a login or maintenance signal, or are more than
# this fraction of the fetched pages.
_MIN_GROUP_SIZE = 2
_MAJORITY_FRACTION = 0.5
# Otherwise the group must be larger, because sites replace a few expired pages by one notice.
_MIN_UNSIGNALLED_GROUP_SIZE = 3
_MIN_UNSIGNALLED_FRACTION = 0.2
_MAX_RETAINED_WORD_FRACTION = 0.5  # of the words that distinguished the previous versions
_MAX_RETAINED_LINK_FRACTION = 0.25  # below it, a page has lost the site's navigation
_SAMPLE_SIZE = 6

_NEW_LOGIN_FORM_KEY = 0
# Request ids, times and the echoed URL vary between the copies of an interstitial.
_VARIABLE_WORD = re.compile(r"[\d/]")
_VARIABLE_HEADING_WORD = re.compile(r"/|%2F|\d:\d", re.IGNORECASE)
_MAINTENANCE_HEADING = re.compile(
    r"maint[ea]nance|be (right )?back|back (soon|shortly)|temporarily|service unavailable|offline"
    r"|access denied|just a moment|too many requests|wartung|mantenimiento|manutenzione|manutenção"
    r"|onderhoud|przerwa techniczna|bakım|технически|обслуживани|メンテナンス|维护|維護|점검",
    re.IGNORECASE,
)
_REMOVED_HEADING = re.compile(
    r"expired|removed|deleted|discontinued|sold|filled|has ended|closed|no longer|no results"
    r"|abgelaufen|nicht mehr|expirée?|plus disponible|caducad|ya no|scadut|verlopen|снят|終了|下架",
    re.IGNORECASE,
)


class InterstitialError(PagekinError):
    """Distinct pages were replaced by one page. Their previous versions have been restored."""


@dataclass(frozen=True)
class _PageText:
    title: str
    heading: str
    words: tuple[str, ...]
    link_count: int
    signals: int

    @classmethod
    def from_page(cls, page: Page) -> Self:
        try:
            root = repair_tree(parse_page(page))
        except PageError:
            return cls("", "", (), 0, 0)
        body, heading = next(root.iter("body")), next(root.iter("h1"), None)
        return cls(
            get_page_title(root),
            "" if heading is None else normalize_whitespace(get_visible_text(heading)),
            tuple(get_visible_text(body).split()),
            sum(1 for _ in body.iter("a")),
            read_page_signals(root)[0],
        )

    @property
    def has_password_input(self) -> bool:
        return bool(self.signals & Signal.PASSWORD)

    def compute_hash(self) -> int:
        words = [word for word in self.heading.split() if not _VARIABLE_HEADING_WORD.search(word)]
        words += [word for word in self.words if not _VARIABLE_WORD.search(word)]
        return xxh3_64_intdigest(" ".join(words).encode(errors="replace")) >> 1


class _Replacement(NamedTuple):
    page_id: int
    url: str
    title: str
    digest: int
    pack_id: int
    previous_digest: int


def compute_text_key(connection: Connection, page: Page, page_id: int, stored_digest: int) -> int:
    """Return a key that is equal for the copies of one interstitial.

    `page` is about to replace the version `stored_digest` of the page `page_id`. All pages that
    gain a password input share one key, because a login form may name the page that it hides.
    """
    text = _PageText.from_page(page)
    if text.has_password_input:
        [stored_page] = read_versions(connection, [(page_id, stored_digest)]).values()
        if not _PageText.from_page(stored_page).has_password_input:
            return _NEW_LOGIN_FORM_KEY
    return text.compute_hash()


def roll_back_interstitials(
    connection: Connection,
    run_id: int,
    page_count_query: Executable,
    text_keys: Collection[int] | None = None,
) -> InterstitialError | None:
    """Restore the pages that an interstitial replaced in the run, and return the error to raise.

    `page_count_query` counts the pages that fractions refer to. `text_keys` limits the search.
    """
    query = select(observations.c.text_key).where(observations.c.run_id == run_id)
    query = query.where(
        observations.c.text_key.is_not(None)
        if text_keys is None
        else observations.c.text_key.in_(text_keys)
    )
    query = query.group_by(observations.c.text_key).having(func.count() >= _MIN_GROUP_SIZE)
    restored: list[_Replacement] = []
    page_count = 0
    for text_key in connection.scalars(query).all():
        page_count = page_count or connection.execute(page_count_query).scalar_one()
        replacements = _find_replacements(connection, run_id, text_key)
        if _is_interstitial(connection, replacements, page_count):
            _restore_versions(connection, run_id, text_key, replacements)
            restored += replacements
    if not restored:
        return None
    return InterstitialError(
        f"{len(restored):,} pages, such as {restored[0].url}, were replaced by one and the same"
        f' page, titled "{restored[0].title}": probably a login or maintenance page. Their'
        " previous content is kept. Renew the session or try again later; if the change is real,"
        " give --accept-identical"
    )


def _find_replacements(connection: Connection, run_id: int, text_key: int) -> list[_Replacement]:
    """Return the pages whose current version got `text_key` in the run."""
    has_key = (observations.c.run_id == run_id) & (observations.c.text_key == text_key)
    earlier, keyed = observations.alias(), observations.alias()
    keyed_digests = select(keyed.c.digest).where(
        keyed.c.page_id == earlier.c.page_id, keyed.c.run_id == run_id, keyed.c.text_key == text_key
    )
    previous_digest = (
        select(earlier.c.digest)
        .where(earlier.c.page_id == pages.c.id, earlier.c.digest.not_in(keyed_digests))
        .order_by(earlier.c.observed_at.desc(), earlier.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    columns = (pages.c[name] for name in ("id", "url", "title", "digest", "pack_id"))
    query = select(*columns, previous_digest).select_from(pages.join(observations)).distinct()
    rows = connection.execute(query.where(has_key, observations.c.digest == pages.c.digest))
    return sorted(_Replacement._make(row) for row in rows if row[-1] is not None)


def _is_interstitial(
    connection: Connection, replacements: Sequence[_Replacement], page_count: int
) -> bool:
    count = len(replacements)
    if count < _MIN_GROUP_SIZE:
        return False
    sample = replacements[:: max(count // _SAMPLE_SIZE, 1)]
    old_texts = _read_texts(connection, [(item.page_id, item.previous_digest) for item in sample])
    new_texts = _read_texts(connection, [(item.page_id, item.digest) for item in sample])
    if not _has_lost_content(old_texts, new_texts):
        return False
    if count > _MAJORITY_FRACTION * page_count:
        return True
    old, new = old_texts[0], new_texts[0]
    headings = f"{new.title} {new.heading}"
    if new.has_password_input > old.has_password_input or _MAINTENANCE_HEADING.search(headings):
        return True
    is_removal_notice = new.signals & Signal.NOT_FOUND or _REMOVED_HEADING.search(headings)
    if is_removal_notice or count < _MIN_UNSIGNALLED_GROUP_SIZE:
        return False
    has_lost_navigation = new.link_count < _MAX_RETAINED_LINK_FRACTION * old.link_count
    return has_lost_navigation or count >= _MIN_UNSIGNALLED_FRACTION * page_count


def _read_texts(connection: Connection, keys: Sequence[tuple[int, int]]) -> list[_PageText]:
    versions = read_versions(connection, keys)
    return [_PageText.from_page(versions[key]) for key in keys]


def _has_lost_content(old_texts: Sequence[_PageText], new_texts: Sequence[_PageText]) -> bool:
    """Return whether the old versions were distinct and most of what distinguished them is gone."""
    pairs = list(zip(old_texts, new_texts, strict=True))
    if len({(old.title, old.compute_hash()) for old in old_texts}) == 1:
        return False
    if all(old.compute_hash() == new.compute_hash() for old, new in pairs):
        return False  # only numbers changed
    page_frequency = Counter(word for old in old_texts for word in set(old.words))
    is_retained = []
    for old, new in pairs:
        new_words = set(new.words)
        is_retained += [
            word in new_words for word in old.words if page_frequency[word] < len(pairs)
        ]
    return sum(is_retained) < _MAX_RETAINED_WORD_FRACTION * len(is_retained)


def _restore_versions(
    connection: Connection, run_id: int, text_key: int, replacements: Sequence[_Replacement]
) -> None:
    columns = (page_versions.c[name] for name in VERSION_COLUMN_NAMES)
    is_page = page_versions.c.page_id == bindparam("page_id")
    select_version = select(*columns).where(is_page, page_versions.c.digest == bindparam("digest"))
    for item in replacements:
        key = {"page_id": item.page_id, "digest": item.previous_digest}
        version = connection.execute(select_version, key).one()
        connection.execute(pages.update().where(pages.c.id == item.page_id), version._asdict())
        connection.execute(
            observations.delete().where(
                observations.c.page_id == item.page_id,
                observations.c.run_id == run_id,
                (observations.c.text_key == text_key) | (observations.c.digest == item.digest),
            )
        )
    prune_history(connection, [item.page_id for item in replacements])
    reclaim_packs(connection, [item.pack_id for item in replacements])
    # The next refresh resumes this one, and must request these pages again.
    site_id = select(pages.c.site_id).where(pages.c.id == replacements[0].page_id).scalar_subquery()
    for urls in iter_chunks(item.url for item in replacements):
        is_stored = frontier.c.url.in_(urls) & (frontier.c.state == int(UrlState.STORED))
        statement = frontier.update().where(frontier.c.site_id == site_id, is_stored)
        connection.execute(statement.values(state=int(UrlState.STALE)))
