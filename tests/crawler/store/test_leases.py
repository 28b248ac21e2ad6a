import subprocess
import sys
import threading

import pytest

from crawler.store import leases
from crawler.store.leases import LeaseHeldError, hold_lease

OWNER_SCRIPT = """
import sys, time
from crawler.store.leases import hold_lease
from crawler.store.opening import open_store
with open_store(sys.argv[1]) as store, hold_lease(store, "crawling a"):
    print("held", flush=True)
    time.sleep(60)
"""


@pytest.fixture(autouse=True)
def _shorten_heartbeat_interval(monkeypatch):
    monkeypatch.setattr(leases, "_HEARTBEAT_INTERVAL_SECONDS", 0.05)


def test_running_owner_excludes_others(store):
    with (
        hold_lease(store, "crawling a"),
        hold_lease(store, "crawling b"),
        pytest.raises(LeaseHeldError, match="another pagekin is crawling a"),
        hold_lease(store, "crawling a"),
    ):
        pass


def test_waiter_acquires_lease_after_release(store):
    order = []

    def acquire_second():
        with hold_lease(store, "crawling a", wait=True):
            order.append("second")

    waiter = threading.Thread(target=acquire_second)
    with hold_lease(store, "crawling a"):
        waiter.start()
        waiter.join(0.5)
        order.append("first")
    waiter.join()
    assert order == ["first", "second"]


def test_lease_of_killed_owner_is_taken_over(store):
    command = [sys.executable, "-c", OWNER_SCRIPT, store.location]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as owner:
        assert owner.stdout.readline() == b"held\n"
        owner.kill()
    with hold_lease(store, "crawling a") as lost:
        assert not lost.is_set()


def test_expired_owner_is_notified_of_loss(store, monkeypatch):
    monkeypatch.setattr(leases, "_HEARTBEAT_INTERVAL_SECONDS", 1.5)
    monkeypatch.setattr(leases, "_LEASE_TIMEOUT_SECONDS", 0.1)
    with hold_lease(store, "crawling a") as lost, hold_lease(store, "crawling a", wait=True):
        assert lost.wait(10)
