import socket
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest

from tests.server import MockServer


@dataclass
class CrawlResult:
    summary: object
    pages: dict  # bodies, by URL without the site's origin
    skipped: dict  # reasons, likewise


@pytest.fixture
def start_server():
    servers = []

    def start(routes, **options):
        servers.append(MockServer(routes, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def store_path(tmp_path):
    return tmp_path / "pagekin.db"


@pytest.fixture
def run_crawl(store_path):
    """Crawl servers or URLs in this process, by default with no delay and no page limit."""
    from crawler.crawling.options import CrawlOptions
    from crawler.crawling.plans import plan_crawls
    from crawler.crawling.unstored import list_unstored_urls
    from crawler.spiders.site import crawl_site
    from crawler.store.opening import open_store
    from crawler.store.reading import page_rows, read_pages
    from crawler.store.sites import select_site
    from crawler.system.console import Progress
    from crawler.system.workers import Workers

    def run(*targets, db=store_path, settings=None, **options):
        if settings:  # a reactor would stay installed in the process of the tests
            options["scrapy_settings"] = (*settings.items(), ("TWISTED_REACTOR_ENABLED", "0"))
        urls = [getattr(target, "url", target) for target in targets]
        (plan,) = plan_crawls(urls, CrawlOptions((), **{"delay": 0, "max_pages": 0} | options))
        with open_store(db, create=True) as store:
            summary = crawl_site(store, plan, Workers(), Progress(), {})
            site = select_site(store, summary.site)
            pages = read_pages(store, [row.id for row in page_rows(store, site.id)])
            skipped = list_unstored_urls(store, site.id)

        def strip_origin(url):
            return url.removeprefix(f"http://{site.name}").removeprefix(f"https://{site.name}")

        bodies = {strip_origin(page.url): page.body.decode(errors="replace") for page in pages}
        return CrawlResult(summary, bodies, {strip_origin(s.url): s.reason for s in skipped})

    return run


@pytest.fixture
def short_backoff(monkeypatch):
    """Scale the backoff and the outage timeout down about a hundredfold."""
    from crawler.crawling import bans
    from crawler.middlewares import throttle

    monkeypatch.setattr(throttle, "OVERLOAD_BACKOFF", throttle.Backoff(0.005, 2.0, 0.1))
    monkeypatch.setattr(throttle, "ERROR_BACKOFF", throttle.Backoff(0.001, 1.5, 0.02))
    monkeypatch.setattr(bans, "OUTAGE_TIMEOUT_SECONDS", 0.15)


@pytest.fixture
def mock_dns(monkeypatch):
    """Resolve only the host names in the returned dictionary, and loopback, with no DNS query."""
    addresses, system_getaddrinfo = {"127.0.0.1": "127.0.0.1"}, socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        if host not in addresses:
            raise socket.gaierror(socket.EAI_NONAME, "unknown host")
        return system_getaddrinfo(addresses[host], *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return addresses


@pytest.fixture
def tls_context(tmp_path):
    """A server context for 127.0.0.1, whose private CA is in `ca.pem`.

    The certificates have no key identifiers or key usage, as `openssl req` long made them. The
    default context of Python 3.13 rejects such a CA.
    """
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca_name, name = map(x509.Name.from_rfc4514_string, ("CN=ca", "CN=server"))
    validity = datetime.now(UTC) - timedelta(1), datetime.now(UTC) + timedelta(1)
    pem = serialization.Encoding.PEM

    def sign(subject, subject_key, extension):
        builder = x509.CertificateBuilder(ca_name, subject, subject_key.public_key(), 1, *validity)
        return (
            builder.add_extension(extension, False).sign(ca_key, hashes.SHA256()).public_bytes(pem)
        )

    (tmp_path / "ca.pem").write_bytes(sign(ca_name, ca_key, x509.BasicConstraints(True, None)))
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    key_format, no_encryption = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    server_pem = sign(name, key, loopback) + key.private_bytes(pem, key_format, no_encryption)
    (tmp_path / "server.pem").write_bytes(server_pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return context
