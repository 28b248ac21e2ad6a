"""A job board in a store, for tests of what stays stable between analyses."""

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.extractor import Extractor
from clustering.wrappers.model import to_spec
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.job import load_site_result
from crawler.store.opening import open_store
from crawler.store.sites import select_site
from crawler.store.writing import mark_pages_gone
from tests.clustering.wrappers.shop import ORIGIN, build_page, make_text


def get_salary(number):
    return f"£{900 + 7 * number}.00"


def get_phone(number):
    return f"0113 {4960000 + number}"


def get_venue(number):
    return make_text((number, "venue"))


def build_job(number, extra="", directory="job"):
    return build_page(
        f"/{directory}/{number}",
        f"""<div class="job"><h1>{make_text(number)}</h1>
        <span class="pay">{get_salary(number)}</span>
        <div class="description"><p>{make_text((number, 1), 20)}</p>
        <p>{make_text((number, 2), 20)}</p></div>
        <span class="phone">{get_phone(number)}</span>{extra}</div>""",
        title=make_text(number),
    )


def build_event(number):
    return Page.from_document(
        f"""<body id="events"><section class="event">
        <h2 class="name">{make_text((number, "e"))}</h2>
        <table class="facts"><tr><th>Venue<td>{get_venue(number)}
        <tr><th>Phone<td>{get_phone(number + 500)}
        </table><blockquote class="summary">{make_text((number, 3), 30)}</blockquote></section>""",
        f"{ORIGIN}/event/{number}",
    )


def replace_text(pages, *replacements):
    """Return `pages` after each `(old, new)` pair of `replacements`."""
    texts = [page.body.decode() for page in pages]
    for old, new in replacements:
        texts = [text.replace(old, new) for text in texts]
    return [Page.from_document(text, page.url) for text, page in zip(texts, pages, strict=True)]


class StoredSite:
    """A site in the store at `db`, whose pages a test replaces."""

    def __init__(self, db):
        self.db, self.pages, self.result = str(db), {}, None

    def serve(self, pages):
        """Make `pages` the site's only pages, and analyze them."""
        previous_urls, self.pages = self.pages.keys(), {page.url: page for page in pages}
        with open_store(self.db, create=True) as store:
            import_captures(store, map(Capture, self.pages.values()))
            site_id, gone_urls = select_site(store).id, previous_urls - self.pages.keys()
            store.write(lambda connection: mark_pages_gone(connection, site_id, gone_urls))
        return self.load_result()

    def load_result(self):
        with open_store(self.db) as store:
            return load_site_result(store, select_site(store))

    def get_cluster(self, page):
        result = self.load_result()
        index = [row.url for row in result.rows].index(page.url)
        return result.find_cluster(result.placements[index].cluster)

    def get_wrapper(self, page):
        return self.load_result().analysis.wrappers[self.get_cluster(page).id]

    def extract_item(self, page):
        """Return the item of the stored page at the URL of `page`."""
        document = Document(parse_page(self.pages[page.url]), page.url)
        return Extractor(to_spec(self.get_wrapper(page))).extract_item(document, "")

    def extract_fields(self, page):
        return self.extract_item(page)["fields"]

    def find_field_name(self, page, value):
        return next(name for name, own in self.extract_fields(page).items() if own == value)
