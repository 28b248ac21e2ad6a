import threading
from contextlib import contextmanager

import pytest
from flask.testing import FlaskClient

from crawler.job import load_site_result
from crawler.review import create_review_server, open_listener
from crawler.review.server import create_review_app
from crawler.store.opening import open_store
from crawler.store.sites import select_site

TOKEN = "the-secret"
SAME_ORIGIN = {"Origin": "http://localhost"}
SITE = "/site/seeds.example"


@pytest.fixture(scope="session")
def run_server():
    @contextmanager
    def run(server):
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()

    return run


@pytest.fixture
def demo(demo_store):
    with open_store(demo_store) as store:
        yield store


@pytest.fixture
def load_result(demo):
    """Reads the demo site as any command would now."""
    return lambda: load_site_result(demo, select_site(demo))


@pytest.fixture
def server_url(demo, run_server):
    """The address of a review page over the demo's store."""
    with (
        open_listener(0) as listener,
        run_server(create_review_server(demo, listener, TOKEN)) as server,
    ):
        yield f"http://127.0.0.1:{server.port}"


class SessionClient(FlaskClient):
    root = ""

    def open(self, path, **options):
        return super().open(self.root + path.removeprefix(self.root), **options)


@pytest.fixture
def client(demo):
    """An authenticated client. It adds the session's path to each request."""
    app = create_review_app(demo, "secret")
    app.test_client_class = SessionClient
    client = app.test_client()
    client.root = client.get("/?token=secret", headers={"Sec-Fetch-Dest": "document"}).location[:-1]
    return client
