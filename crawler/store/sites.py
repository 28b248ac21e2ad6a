"""The sites in a store, and their settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select

from clustering.errors import PagekinError
from clustering.runtime.urls import get_site_directory_name, get_site_name
from clustering.settings import Settings
from crawler.store.database import Database, iter_chunks, upsert_rows
from crawler.store.schema import pages, sites

SettingChanges = Mapping[str, Any]  # new values for attributes of Settings
MIN_MAIN_SITE_PAGES = 3  # a host with this many pages is never third-party
_MAX_LISTED_NAMES = 5

_decode_settings = msgspec.json.Decoder(Settings).decode


@dataclass(frozen=True)
class Site:
    id: int
    name: str
    settings: Settings
    is_third_party: bool  # a page or two of an advertiser or a CDN, in another site's archive
    revision: int
    page_count: int


def list_sites(store: Database, name: str | None = None) -> list[Site]:
    """Return every site, largest first, or only the one called `name`."""
    is_current = (pages.c.site_id == sites.c.id) & ~pages.c.gone
    query = select(sites, select(func.count()).where(is_current).scalar_subquery())
    rows = store.fetch_rows(query if name is None else query.where(sites.c.name == name))
    matches = [
        Site(
            id_,
            site,
            _decode_settings(settings),
            is_third_party and count < MIN_MAIN_SITE_PAGES,
            revision,
            count,
        )
        for id_, site, settings, is_third_party, revision, count in rows
    ]
    return sorted(matches, key=lambda site: (-site.page_count, site.name))


def find_site(store: Database, name: str) -> Site | None:
    return next(iter(list_sites(store, name)), None)


def select_sites(store: Database, name: str | None = None) -> list[Site]:
    """Return the sites that have pages, or the one whose host, URL or directory is `name`."""
    available = [site for site in list_sites(store) if site.page_count]
    if not available:
        raise PagekinError(f"{store.name} holds no pages: run `pagekin crawl` or `import` first")
    if name is None:
        return available
    names = {name, get_site_name(name if "//" in name else f"//{name}")}
    if matches := [
        site for site in available if names & {site.name, get_site_directory_name(site.name)}
    ]:
        return matches[:1]
    raise PagekinError(f"no site {name} in {store.name}, which has {_format_names(available)}")


def filter_main_sites(sites: list[Site]) -> list[Site]:
    """Return the `sites` that are not third-party, or all of them if there is no other."""
    return [site for site in sites if not site.is_third_party] or sites


def select_site(store: Database, name: str | None = None) -> Site:
    """Return the site that `name` selects, or the store's only main site."""
    available = filter_main_sites(select_sites(store, name))
    if len(available) > 1:
        raise PagekinError(
            f"{store.name} has several sites: give --site ({_format_names(available)})"
        )
    return available[0]


def ensure_site_ids(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """Return the id for each of `names`, after inserting the sites that are new."""
    default = msgspec.json.encode(Settings()).decode()
    ids: dict[str, int] = {}
    for chunk in iter_chunks(sorted(set(names))):
        query = select(sites.c.name, sites.c.id).where(sites.c.name.in_(chunk))
        ids.update(map(tuple, connection.execute(query)))
        if new := [name for name in chunk if name not in ids]:
            rows = [{"name": n, "settings": default, "stray": False, "revision": 0} for n in new]
            upsert_rows(connection, sites, rows, ["name"], replace=False)
            ids.update(map(tuple, connection.execute(query)))
    return ids


def resolve_settings(store: Database, name: str, changes: SettingChanges) -> Settings:
    """Return the settings of the site `name`, which may be new, with `changes` applied."""
    rows = store.fetch_rows(select(sites.c.settings).where(sites.c.name == name))
    stored = _decode_settings(rows[0][0]) if rows else Settings()
    changed = replace(stored, **changes)
    if "weight" in changes and changed.basis is None:
        raise PagekinError("--weight weighs the paper's features: also give --k, --l or --attr")
    return changed


def update_settings(store: Database, name: str, changes: SettingChanges) -> None:
    """Store `changes` for every later job on the site `name`."""
    if changes:
        settings = msgspec.json.encode(resolve_settings(store, name, changes)).decode()
        update = sites.update().where(sites.c.name == name).values(settings=settings)
        store.write(lambda connection: connection.execute(update))


def set_third_party(store: Database, names: Iterable[str], is_third_party: bool) -> None:
    sorted_names = sorted(names)

    def update_sites(connection: Connection) -> None:
        for chunk in iter_chunks(sorted_names):
            connection.execute(
                sites.update().where(sites.c.name.in_(chunk)).values(stray=is_third_party)
            )

    if sorted_names:
        store.write(update_sites)


def _format_names(listed: list[Site]) -> str:
    return ", ".join(
        [site.name for site in listed[:_MAX_LISTED_NAMES]]
        + ["..."] * (len(listed) > _MAX_LISTED_NAMES)
    )
