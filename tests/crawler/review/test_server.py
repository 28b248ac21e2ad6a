import signal
import subprocess
import sys
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

import pytest

from clustering.decisions import RenameField
from crawler.review import open_listener
from crawler.review.server import create_review_app
from crawler.services.decisions.clusters import build_cluster_rename
from crawler.store.decisions import add_decision
from crawler.store.notes import read_note
from crawler.store.saved import list_results
from tests.crawler.review.conftest import SAME_ORIGIN, SITE

PAGE = {
    "url": "https://new.example/a",
    "html": "<h1>Hello</h1><p onclick=go()>Some words of a page.<script>go()</script>",
}


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=sécret"])
def test_without_the_token_nothing_is_read_or_changed(demo, load_result, query):
    anonymous = create_review_app(demo, "secret").test_client()
    responses = [
        *(anonymous.get(path + query) for path in ("/", f"{SITE}/", "/saved", "/window/clean")),
        anonymous.post(
            f"{SITE}/decide/site-type{query}", data={"type": "photo"}, headers=SAME_ORIGIN
        ),
        anonymous.post(f"/window/save{query}", json=PAGE, headers=SAME_ORIGIN),
    ]
    assert {response.status_code for response in responses} == {403}
    assert not any("Set-Cookie" in a.headers or "seeds.example" in a.text for a in responses)
    assert not load_result().decisions
    assert not list_results(demo, 1)


def start_session(store):
    """Return the path and the cookie value of a session that an earlier server process started."""
    response = create_review_app(store, "first").test_client().get("/?token=first")
    [cookie] = SimpleCookie(response.headers["Set-Cookie"]).values()
    return cookie["path"], cookie.value


def get_status(store, path, session_id):
    client = create_review_app(store, "second").test_client(use_cookies=False)
    return client.get(path, headers={"Cookie": f"pagekin-session={session_id}"}).status_code


def test_a_session_outlives_the_process_but_the_token_does_not(demo):
    path, session_id = start_session(demo)
    [stored_hash] = read_note(demo, "review passes", dict)
    assert get_status(demo, path, session_id) == 200
    assert get_status(demo, path, stored_hash) == 403
    assert get_status(demo, "/?token=first", "") == 403


def test_the_cookie_is_scoped_to_a_secret_path_and_is_valid_only_there(demo):
    path, session_id = start_session(demo)
    other_path, _ = start_session(demo)
    assert path != other_path
    assert not any(path[3:-1] in key for key in read_note(demo, "review passes", dict))
    assert get_status(demo, "/", session_id) == get_status(demo, other_path, session_id) == 403
    assert get_status(demo, path, "") == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "https://other.example"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_page_cannot_read(client, headers):
    for path in ("/", f"{SITE}/search-index"):
        assert client.get(path).status_code == 200
        assert client.get(path, headers=headers).status_code == 403


@pytest.mark.parametrize("origin", [None, "null", "https://other.example", "http://localhost:81"])
def test_another_page_cannot_write(client, demo, load_result, origin):
    headers = {"Origin": origin} if origin else {}
    responses = [
        client.post(f"{SITE}/decide/site-type", data={"type": "photo"}, headers=headers),
        client.post("/window/save", json=PAGE, headers=headers),
    ]
    assert [response.status_code for response in responses] == [403, 403]
    assert not load_result().decisions
    assert not list_results(demo, 1)


def test_no_page_can_be_framed(client):
    for path in ("/", f"{SITE}/", "/window/clean", "/missing"):
        assert "frame-ancestors 'none'" in client.get(path).headers["Content-Security-Policy"]


def test_what_is_saved_is_what_the_clean_command_gives(client, pagekin, tmp_path):
    url = client.post("/window/save", json=PAGE, headers=SAME_ORIGIN).json["url"]
    (tmp_path / "page.html").write_text(PAGE["html"])
    cleaned = pagekin("clean", "page.html", "--format", "text").stdout
    assert client.get(f"{url}.txt").text.strip() == cleaned.strip()
    assert "go()" not in client.get(f"{url}.html").text


@pytest.mark.parametrize(
    ("path", "payload"),
    [
        ("/window/clean", {"json": {"url": 1}}),
        ("/window/clean", {"json": PAGE | {"html": "<div>" * 3000}}),
        ("/window/save", {"json": PAGE | {"marks": {"block": "burn"}}}),
        ("/window/measure", {"data": "junk"}),
        (f"{SITE}/undo", {"data": {"decision": "9" * 30}}),
        (f"{SITE}/undo", {"data": {"decision": "7"}}),
        (f"{SITE}/decide/rename", {"data": {"cluster": "product"}}),
        (f"{SITE}/decide/rename", {"data": {"cluster": "product", "name": " "}}),
        (f"{SITE}/decide/merge", {"data": {"cluster": "product", "other": "product"}}),
        (f"{SITE}/decide/drop-field", {"data": {"cluster": "product", "field": "nothing"}}),
        (
            f"{SITE}/decide/rename-field",
            {"data": {"cluster": "product", "field": "sku", "name": "title"}},
        ),
        (f"{SITE}/decide/mark", {"data": {"cluster": "product", "block": "b", "mark": "burn"}}),
        (f"{SITE}/decide/site-type", {"data": {"type": "castle"}}),
        ("/site/other.example/decide/split", {"data": {"cluster": "product"}}),
    ],
)
def test_a_bad_request_gets_a_reason_and_changes_nothing(client, load_result, path, payload):
    response = client.post(path, headers=SAME_ORIGIN, **payload)
    assert 400 <= response.status_code < 500
    assert response.json["error"]
    assert not load_result().decisions


def test_a_decision_made_elsewhere_shows_at_once(client, demo, load_result):
    assert "packets-of-seed" not in client.get(f"{SITE}/").text
    add_decision(
        demo, "seeds.example", build_cluster_rename(load_result(), "product", "packets-of-seed")
    )
    assert "packets-of-seed" in client.get(f"{SITE}/").text


def test_the_command_serves_a_new_store_on_loopback_until_it_is_interrupted(tmp_path):
    command = [sys.executable, "-m", "crawler", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = urlsplit(server.stdout.readline().strip())
            assert url.hostname == "127.0.0.1"
            connection = HTTPConnection(url.netloc)
            connection.request("GET", f"/?{url.query}")
            assert b'href="javascript:' in connection.getresponse().read()
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


def test_a_port_in_use_is_one_line_and_leaves_no_store(pagekin, tmp_path):
    with open_listener(0) as listener:
        process = pagekin("serve", "--port", listener.getsockname()[1], fails=True)
    assert "is in use" in process.stderr
    assert not list(tmp_path.iterdir())


def test_decisions_page_shows_a_decision_that_cannot_apply(client, demo, load_result):
    product = load_result().find_cluster("product")
    add_decision(demo, "seeds.example", RenameField(product.id, "no_such_field", "other"))
    assert "Cannot apply: no page of its cluster has" in client.get(f"{SITE}/decisions").text
