import re
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def server(finished_run):
    """`sequela serve` on a free loopback port."""
    pytest.importorskip("fastapi")
    command = [sys.executable, "-m", "sequela", "serve", finished_run, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
        finally:
            process.terminate()
        assert process.stderr.read() == "", "the server logs nothing about any request"
