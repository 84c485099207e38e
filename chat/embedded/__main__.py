"""The embedded model's process: `python -m chat.embedded SOURCE BUDGET_TOKENS`.

`serve` starts it, and it ends when its standard input closes. It is apart from the site so that
converting slows no page, and a crash in llama.cpp ends no chat.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

import httpx2
from filelock import FileLock
from huggingface_hub.errors import HfHubHTTPError

from chat.embedded.server import model_lock, serving, withdraw
from chat.embedded.status import PROVIDER_ADVICE, State, Status, write_status
from chat.embedded.store import is_at_hand, model_file
from memory.built_in import BuiltIn, first_built_in

_FIRST_RETRY_SECONDS = 5
_LAST_RETRY_SECONDS = 120


class _Host:
    """Gets one model running, and tells the page and the terminal how that goes."""

    def __init__(self, model: BuiltIn) -> None:
        self._model = model
        self._stand_in = ""
        self._last_line = ""
        self._tenths = -1

    def serve_forever(self) -> None:
        if not find_spec("xllamacpp"):
            self._fail("the optional part longthread[built-in] isn’t installed")
            threading.Event().wait()
        first = replace(first_built_in(), budget_tokens=self._model.budget_tokens)
        if is_at_hand(first) and not is_at_hand(self._model):
            # If this one won't run, messages wait for the download instead.
            with suppress(RuntimeError), serving(first, model_file(first)):
                self._stand_in = first.name
                self._report("downloading")
                self._keep_trying(lambda: model_file(self._model, self._progress))
                self._stand_in = ""
                self._report("preparing")
        self._keep_trying(self._serve)

    def _serve(self) -> None:
        path = model_file(self._model, self._progress)
        self._report("preparing")
        with serving(self._model, path):
            self._report("ready")
            self._say(f"The embedded model, {self._model.name}, is ready.")
            threading.Event().wait()

    def _keep_trying(self, step: Callable[[], object]) -> None:
        delay_seconds = _FIRST_RETRY_SECONDS
        while True:
            try:
                step()
                return
            except Exception as error:
                self._fail(_describe(error, self._model))
            time.sleep(delay_seconds)
            delay_seconds = min(2 * delay_seconds, _LAST_RETRY_SECONDS)

    def _progress(self, done_bytes: int, total_bytes: int) -> None:
        if done_bytes >= total_bytes:
            self._report("preparing")
            self._say(f"Preparing {self._model.name}. This happens only once.")
            return
        self._report("downloading", done_bytes, total_bytes)
        if (tenths := 10 * done_bytes // total_bytes) != self._tenths:
            self._tenths = tenths
            megabytes = f"{done_bytes / 1e6:,.0f} of {total_bytes / 1e6:,.0f} MB"
            self._say(f"Downloading {self._model.name}: {megabytes}")

    def _fail(self, cause: str) -> None:
        error = f"The embedded model can't start: {cause.rstrip('.')}. {PROVIDER_ADVICE}"
        self._report("failed", error=error)
        self._say(error)

    def _report(self, state: State, done: int = 0, total: int = 0, error: str = "") -> None:
        write_status(Status(state, self._model.name, done, total, error, self._stand_in))

    def _say(self, line: str) -> None:
        if line != self._last_line:
            self._last_line = line
            print(line, flush=True)


def _describe(error: Exception, model: BuiltIn) -> str:
    if isinstance(error, HfHubHTTPError):
        return f"the Hugging Face Hub answered {error.response.status_code} for {model.source}"
    if isinstance(error, httpx2.HTTPError):
        return "its download from the Hugging Face Hub failed, and will be tried again"
    return str(error).partition("\n")[0] or type(error).__name__


def _exit_when_input_closes(lock: FileLock, model: BuiltIn) -> None:
    sys.stdin.buffer.read()
    try:
        if lock.is_locked:
            withdraw(Status("stopped", model.name))
    finally:
        # Neither a download nor llama.cpp can be interrupted, and neither has anything to save.
        os._exit(0)


if __name__ == "__main__":
    _lock, _model = model_lock(), BuiltIn(sys.argv[1], int(sys.argv[2]))
    threading.Thread(target=_exit_when_input_closes, args=[_lock, _model], daemon=True).start()
    with _lock:
        _Host(_model).serve_forever()
