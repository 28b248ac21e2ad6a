import os
import signal
import subprocess
import sys

import pytest

# A command that blocks with an open output file, while a worker has a temporary directory.
BLOCKING_COMMAND = """
import sys, tempfile, time
from pathlib import Path
import crawler.cli
from crawler.system.files import open_atomic
from crawler.system.workers import start_workers

def block(*_, **__):
    with start_workers(count=2) as workers, open_atomic(Path("items.jsonl")):
        print(workers.submit(tempfile.mkdtemp, "").result(), flush=True)
        time.sleep(60)

crawler.cli.pagekin.main = block
crawler.cli.main()
"""


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_sigterm_leaves_no_temporary_file(tmp_path, kill):
    with subprocess.Popen(
        [sys.executable, "-c", BLOCKING_COMMAND],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline().startswith(bytes(tmp_path))
        assert len(list(tmp_path.iterdir())) == 2
        kill(process.pid, signal.SIGTERM)
    assert process.returncode == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == []
