import subprocess
import sys

import pytest
from django.db import connection

from tests.support.processes import CHECKOUT
from tests.support.servers import find_program


def test_nothing_is_lost_when_processes_are_killed_under_traffic():
    """On PostgreSQL the run also restarts its own database and Redis."""
    command = [sys.executable, "-m", "benchmarks.faults", "--kills=2"]
    if connection.vendor == "sqlite":
        command.append("--sqlite")
    else:
        find_program("initdb", "postgresql")
        find_program("redis-server", "redis-server")
    run = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    if run.returncode:
        pytest.fail(run.stdout + run.stderr)
    figures = dict(line.strip("| ").split(" | ") for line in run.stdout.splitlines())
    assert figures["Web processes killed"] == figures["Workers killed"] == "1"
    assert figures["Acknowledged by the composer"] != "0"
    assert figures["Acknowledged by the API"] != "0"
