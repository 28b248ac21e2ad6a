"""A real PostgreSQL server for the tests, on loopback, in a temporary directory."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

PASSWORD = "s3cret-word"
SEARCH_PATH = os.pathsep.join(
    [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))), os.environ["PATH"]]
)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, pg_ctl):
        self._pg_ctl = pg_ctl
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._directory = Path(tempfile.mkdtemp(prefix="pagekin-postgresql-"))
        self._numbers = count()
        self.port = find_free_port()
        (self._directory / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._directory, self._user)
        options = "-U kin -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        self._control("init", "-o", options)
        self.start()

    def new_database(self):
        name = f"store{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, database):
        return f"postgresql://kin:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        self._control("start", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {self.port} -k ''")

    def stop(self):
        self._control("stop", "-m", "fast")

    def remove(self):
        self.stop()
        shutil.rmtree(self._directory)

    def _control(self, *arguments):
        command = [self._pg_ctl, "-s", "-D", "data", *arguments]
        subprocess.run(command, cwd=self._directory, user=self._user, check=True)
