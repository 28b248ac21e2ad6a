from datetime import UTC, datetime
from random import Random

import pytest

from clustering.pages import Page
from crawler.ingest.writer import import_captures
from crawler.items import Capture
from crawler.store.history import list_runs, read_page_changes
from crawler.store.interstitials import InterstitialError
from crawler.store.opening import open_store
from crawler.store.sites import select_site
from crawler.store.writing import finish_run, write_pages
from tests.crawler.store.test_pages import analyze_capture, read_bodies

PAGE_COUNT = 20
NAVIGATION = "".join(f'<a href="/{word}">{word}</a> ' for word in ("home", "shop", "help", "blog"))
LOGIN_FORM = '<form><input name="user"><input type="password"><button>Go</button></form>'


def render_page(title, content, navigation=NAVIGATION):
    return f"<title>{title}</title><nav>{navigation}</nav><h1>{title}</h1>{content}".encode()


def render_product(index, navigation=NAVIGATION, price=5):
    random = Random(index)
    words = " ".join("".join(random.choices("abcdefgh", k=6)) for _ in range(20))
    return render_page(f"Product {index}", f"<p>{words}</p><b>${price + index}</b>", navigation)


def render_login(index):
    return render_page("Sign in", f"<p>To see /item/{index}</p>{LOGIN_FORM}")


def render_named_login(index):
    return render_page(f"Product {index}", LOGIN_FORM)


def render_maintenance(index):
    return render_page("Wartungsarbeiten", f"<p>Request id 7f{index}a at 10:{index:02}</p>")


def render_bare_notice(index):
    return b"<p>Palaa pian."


def render_unknown_notice(index):
    return render_page("Huolto", "<p>Palaa pian.</p>")


def render_expired_notice(index):
    return render_page("This offer has expired", "<p>See our other offers.</p>")


def build_bodies(render, count=PAGE_COUNT):
    return {
        f"http://a.example/item/{index}": (render if index < count else render_product)(index)
        for index in range(PAGE_COUNT)
    }


def import_bodies(store, bodies, day, **options):
    captured_at = datetime(2026, 1, day, tzinfo=UTC)
    captures = [Capture(Page(url, body, "text/html"), captured_at) for url, body in bodies.items()]
    return import_captures(store, captures, **options)


@pytest.fixture
def sqlite_store(tmp_path):
    with open_store(tmp_path / "store.db", create=True) as store:
        import_bodies(store, build_bodies(render_product), day=1)
        yield store


@pytest.mark.parametrize(
    ("render", "count"),
    [
        (render_login, PAGE_COUNT),
        (render_login, 2),
        (render_named_login, 3),
        (render_maintenance, 3),
        (render_bare_notice, 3),
        (render_unknown_notice, 5),
        (render_expired_notice, PAGE_COUNT),
    ],
)
def test_import_of_interstitial_is_rolled_back(sqlite_store, render, count):
    for _ in range(2):
        with pytest.raises(InterstitialError, match=f"^{count} pages.*--accept-identical"):
            import_bodies(sqlite_store, build_bodies(render, count), day=2)
        assert read_bodies(sqlite_store) == build_bodies(render_product)
    import_bodies(sqlite_store, build_bodies(render, count), day=2, accept_identical=True)
    assert read_bodies(sqlite_store) == build_bodies(render, count)


@pytest.mark.parametrize(
    ("render", "count"),
    [
        (render_login, 1),
        (render_expired_notice, 8),
        (render_unknown_notice, 3),
        (lambda index: render_product(index, price=5000), PAGE_COUNT),
        (lambda index: render_product(index, NAVIGATION + LOGIN_FORM), PAGE_COUNT),
        (lambda index: render_product(index + PAGE_COUNT), PAGE_COUNT),
    ],
    ids=["one private page", "expired", "few notices", "prices", "login in header", "new content"],
)
def test_real_change_is_stored(sqlite_store, render, count):
    import_bodies(sqlite_store, build_bodies(render, count), day=2)
    assert read_bodies(sqlite_store) == build_bodies(render, count)


def test_crawl_is_stopped_early_and_earlier_batches_are_restored(store):
    import_bodies(store, build_bodies(render_product), day=1)
    login_pages = [analyze_capture(*item) for item in build_bodies(render_login).items()]
    write_pages(store, login_pages[:1])
    with pytest.raises(InterstitialError, match='titled "Sign in"'):
        write_pages(store, login_pages[1:2])
    assert read_bodies(store) == build_bodies(render_product)

    site_id = select_site(store).id
    changes = read_page_changes(store, site_id, list_runs(store, site_id)[0])
    assert {change.status for change in changes} == {"not fetched"}


def test_partial_refresh_is_checked_against_its_own_page_count(sqlite_store):
    bodies = list(build_bodies(render_unknown_notice).items())[:2]
    write_pages(sqlite_store, [analyze_capture(*item) for item in bodies])
    with pytest.raises(InterstitialError):
        finish_run(sqlite_store, ["a.example"])
    assert read_bodies(sqlite_store) == build_bodies(render_product)


def test_interstitial_that_a_later_capture_replaces_is_only_history(sqlite_store):
    captures = [
        Capture(Page(url, body, "text/html"), datetime(2026, 1, day, tzinfo=UTC))
        for day, render in ((2, render_login), (3, render_product))
        for url, body in build_bodies(render).items()
    ]
    assert import_captures(sqlite_store, captures).replaced == 2 * PAGE_COUNT
    assert read_bodies(sqlite_store) == build_bodies(render_product)
