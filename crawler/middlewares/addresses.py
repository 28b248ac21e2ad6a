"""Keep a site from directing requests to a network that is more private than its own."""

import asyncio
import ipaddress
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest


class PrivateAddressError(IgnoreRequest):
    """The request's host is on a private network that the site is not on."""


class PrivateAddressMiddleware:
    """Checks each hop of the requests that have `meta["site_url"]`.

    Such a request was named by that site and may leave it: robots.txt, a sitemap or a script's.
    """

    def __init__(self) -> None:
        self._network_types: dict[str, frozenset[str]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls()

    async def process_request(self, request: Request) -> None:
        if not (site_url := request.meta.get("site_url")):
            return
        host, site_host = urlsplit(request.url).hostname or "", urlsplit(site_url).hostname or ""
        if host == site_host:
            return
        if site_host not in self._network_types:
            self._network_types[site_host] = await resolve_network_types(site_host)
        if await resolve_network_types(host) - self._network_types[site_host] - {"public"}:
            raise PrivateAddressError("on a private address")


async def resolve_network_types(host: str) -> frozenset[str]:
    """Return the network types of the addresses of `host`; none if only a proxy can resolve it."""
    if f".{host}".rstrip(".").endswith(".localhost"):
        return frozenset({"loopback"})
    try:
        records = await asyncio.get_running_loop().getaddrinfo(host, None)
    except (OSError, ValueError):
        return frozenset()
    return frozenset(classify_address(str(record[4][0])) for record in records)


def classify_address(text: str) -> str:
    """Return the network type of the IP address `text`.

    >>> [classify_address(text) for text in ("::ffff:127.0.0.1", "10.0.0.1", "fe80::1")]
    ['loopback', 'private', 'link-local']
    """
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback or address.is_unspecified:
        return "loopback"
    if address.is_link_local:
        return "link-local"
    return "public" if address.is_global else "private"
