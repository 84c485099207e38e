"""The processes that get killed. Each is started again, as systemd would start it."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from django.db import close_old_connections

from memory.models import Worker

_MANAGE = Path(__file__).parents[2] / "manage.py"
_START_SECONDS = 120


class Service:
    """A web process if it has a port, or else a worker."""

    def __init__(self, log: Path, port: int | None = None) -> None:
        self.port = port
        self._log = log
        self._start()

    def wait_until_working(self) -> None:
        """Raise RuntimeError if the process has ended by itself, or never gets to work."""
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            if self._has_started():
                return
            time.sleep(0.1)
        raise RuntimeError(f"A process is not working. The log ends:\n{self._log_tail()}")

    def kill_and_restart(self) -> None:
        self.kill()
        self._start()

    def kill(self) -> None:
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()

    def _start(self) -> None:
        arguments = ["serve", "--no-worker", f"--port={self.port}"] if self.port else ["compact"]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, _MANAGE, *arguments], env=os.environ, stdout=log, stderr=log
            )

    def _has_started(self) -> bool:
        if self.port:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0
        try:
            return Worker.objects.filter(name__endswith=f":{self._process.pid}").exists()
        finally:
            # Or the next restart of PostgreSQL would break it.
            close_old_connections()

    def _log_tail(self) -> str:
        return self._log.read_text(errors="replace")[-4_000:]
