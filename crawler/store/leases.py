"""Leases: mutual exclusion between processes, also on different machines.

The owner increments a heartbeat counter every few seconds. A lease whose counter stops is taken
over, so the machines' clocks need not agree.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from sqlalchemy import Connection, select

from clustering.errors import PagekinError
from crawler.store.database import Database, StoreError, upsert_rows
from crawler.store.schema import leases

_HEARTBEAT_INTERVAL_SECONDS = 2.0
# Longer tolerates a slow owner; shorter resumes a failed machine's work sooner.
_LEASE_TIMEOUT_SECONDS = 20.0
_POLL_INTERVAL_SECONDS = 0.2


class LeaseHeldError(PagekinError):
    """A running process owns the lease."""


class _LeaseState(NamedTuple):
    owner: str  # "HOST PID TOKEN"
    heartbeat: int


@contextmanager
def hold_lease(store: Database, name: str, *, wait: bool = False) -> Iterator[threading.Event]:
    """Hold the lease `name`, such as "crawling shop.example", and yield an event set on its loss.

    If a running process owns it, this raises `LeaseHeldError`, or with `wait` blocks.
    """
    owner = f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"
    _acquire_lease(store, name, owner, wait)
    is_owned = (leases.c.name == name) & (leases.c.holder == owner)
    lost, released = threading.Event(), threading.Event()

    def send_heartbeats() -> None:
        renewal = leases.update().where(is_owned).values(beat=leases.c.beat + 1)
        while not released.wait(_HEARTBEAT_INTERVAL_SECONDS):
            with suppress(StoreError):  # the owner's other writes report it
                if not store.write(lambda connection: connection.execute(renewal).rowcount):
                    lost.set()
                    return

    heartbeat_thread = threading.Thread(target=send_heartbeats, daemon=True)
    heartbeat_thread.start()
    try:
        yield lost
    finally:
        released.set()
        heartbeat_thread.join()
        with suppress(StoreError):
            store.write(lambda connection: connection.execute(leases.delete().where(is_owned)))


def _acquire_lease(store: Database, name: str, owner: str, wait: bool) -> None:
    previous: _LeaseState | None = None
    unchanged_since = time.monotonic()

    def claim_lease(connection: Connection) -> _LeaseState | None:
        is_expired = time.monotonic() - unchanged_since > _LEASE_TIMEOUT_SECONDS
        if previous and (is_expired or _has_exited(previous.owner)):
            is_same = (leases.c.holder == previous.owner) & (leases.c.beat == previous.heartbeat)
            connection.execute(leases.delete().where(leases.c.name == name, is_same))
        row = {"name": name, "holder": owner, "beat": 0}
        upsert_rows(connection, leases, [row], ["name"], replace=False)
        query = select(leases.c.holder, leases.c.beat).where(leases.c.name == name)
        state = connection.execute(query).first()  # None if it was released just now
        return _LeaseState(*state) if state else None

    while not (current := store.write(claim_lease)) or current.owner != owner:
        if previous and current and current != previous and not wait:
            host, process_id, _ = current.owner.split(" ")
            raise LeaseHeldError(f"another pagekin is {name} (process {process_id} on {host})")
        if previous:
            time.sleep(_POLL_INTERVAL_SECONDS)
        if current != previous:
            previous, unchanged_since = current, time.monotonic()


def _has_exited(owner: str) -> bool:
    host, process_id, _ = owner.split(" ")
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(process_id), 0)  # signal 0 only tests whether the process exists
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
