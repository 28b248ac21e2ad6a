import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

# Or tldextract, which Scrapy and web-poet use, would download the public suffix list.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
# A background shell job ignores SIGINT, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def pagekin(tmp_path):
    """A function that runs the command in `tmp_path`. It must succeed unless `fails` is set."""

    def run(*arguments, fails=False, **options):
        command = [sys.executable, "-m", "crawler", *map(str, arguments)]
        options = {"cwd": tmp_path, "timeout": 240, "encoding": "utf-8"} | options
        process = subprocess.run(command, capture_output=True, **options)
        assert "Traceback" not in process.stderr, process.stderr
        assert bool(process.returncode) == fails, process.stderr
        return process

    return run


@pytest.fixture(scope="session")
def _clustered_demo(tmp_path_factory):
    from crawler.demo import demo_pages
    from crawler.ingest.writer import import_captures
    from crawler.items import Capture
    from crawler.job import load_site_result
    from crawler.store.opening import open_store
    from crawler.store.sites import select_site

    path = tmp_path_factory.mktemp("demo") / "demo.db"
    with open_store(path, create=True) as store:
        import_captures(store, [Capture(item.page) for item in demo_pages()])
        load_site_result(store, select_site(store))
    return path


@pytest.fixture
def demo_store(_clustered_demo, tmp_path):
    """The path of a store of the demo site, clustered. It is the command's default store."""
    return shutil.copyfile(_clustered_demo, tmp_path / "pagekin.db")


@pytest.fixture(scope="session")
def needs():
    """Gives a program's path. Without the program the test is skipped, or in CI fails."""

    def find(program, path=None):
        if found := shutil.which(program, path=path):
            return found
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")

    return find


@pytest.fixture(scope="session")
def postgresql(needs):
    from tests.postgresql import SEARCH_PATH, Server

    server = Server(needs("pg_ctl", SEARCH_PATH))
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request, tmp_path):
    """The location of a new store, on each kind of database in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    return request.getfixturevalue("postgresql").new_database()


@pytest.fixture
def store(address):
    """An empty store, on each kind of database in turn."""
    from crawler.store.opening import open_store

    with open_store(address, create=True) as opened:
        yield opened
