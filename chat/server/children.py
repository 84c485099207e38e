"""Processes that live exactly as long as `serve` does."""

import logging
import subprocess
import threading
import time
from collections.abc import Callable

from memory.runtime.children import start_module

logger = logging.getLogger(__name__)

_STOP_SECONDS = 5
_FIRST_RESTART_SECONDS = 1
_LAST_RESTART_SECONDS = 60


class Child:
    """Runs `python -m ARGUMENTS`, and runs it again whenever it ends.

    The program must end when its standard input closes. The system closes it however this
    process ends, so even SIGKILL leaves no orphan.
    """

    def __init__(
        self, name: str, *arguments: str, on_crash: Callable[[], None] | None = None
    ) -> None:
        self._name, self._arguments, self._on_crash = name, arguments, on_crash
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()
        self._starting = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._keep_running, name=self._name, daemon=True).start()

    def ask_to_stop(self) -> None:
        with self._starting:
            self._stopping.set()
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def stop(self) -> None:
        """Return once the process is gone, killing it if it takes more than a few seconds."""
        self.ask_to_stop()
        if self._process:
            try:
                self._process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def _keep_running(self) -> None:
        delay_seconds = _FIRST_RESTART_SECONDS
        while True:
            began = time.monotonic()
            with self._starting:
                if self._stopping.is_set():
                    return
                self._process = start_module(*self._arguments)
            status = self._process.wait()
            if self._stopping.is_set():
                return
            if time.monotonic() - began > _LAST_RESTART_SECONDS:
                delay_seconds = _FIRST_RESTART_SECONDS
            logger.error(
                "The %s ended with status %s. Restarting in %s s.",
                self._name,
                status,
                delay_seconds,
            )
            if self._on_crash:
                self._on_crash()
            self._stopping.wait(delay_seconds)
            delay_seconds = min(2 * delay_seconds, _LAST_RESTART_SECONDS)
