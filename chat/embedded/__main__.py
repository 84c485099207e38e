"""The embedded model's process, which `serve` starts. It ends when its standard input closes.

It is apart from the site so that converting slows no page, and a crash in llama.cpp ends no chat.
"""

import os
import sys
import threading
import time
from importlib.util import find_spec

import httpx2
from django.conf import settings
from filelock import FileLock
from huggingface_hub.errors import HfHubHTTPError

from chat.embedded.server import model_lock, serving, withdraw
from chat.embedded.status import PROVIDER_ADVICE, model_name, write_status
from chat.embedded.store import model_file

_FIRST_RETRY_SECONDS = 5
_LAST_RETRY_SECONDS = 120


class _Reporter:
    """Tells the page and the terminal the same things."""

    def __init__(self) -> None:
        self._last_line = ""
        self._tenths = -1

    def progress(self, done_bytes: int, total_bytes: int) -> None:
        if done_bytes >= total_bytes:
            write_status("preparing")
            self.say(f"Preparing {model_name()}. This happens only once.")
            return
        write_status("downloading", done_bytes=done_bytes, total_bytes=total_bytes)
        if (tenths := 10 * done_bytes // total_bytes) != self._tenths:
            self._tenths = tenths
            megabytes = f"{done_bytes / 1e6:,.0f} of {total_bytes / 1e6:,.0f} MB"
            self.say(f"Downloading {model_name()}: {megabytes}")

    def failure(self, cause: str) -> None:
        error = f"The embedded model can't start: {cause.rstrip('.')}. {PROVIDER_ADVICE}"
        withdraw("failed", error)
        self.say(error)

    def say(self, line: str) -> None:
        if line != self._last_line:
            self._last_line = line
            print(line, flush=True)


def _serve_forever() -> None:
    reporter = _Reporter()
    if not find_spec("xllamacpp"):
        reporter.failure("there is no build of it for this platform")
        threading.Event().wait()
    delay_seconds = _FIRST_RETRY_SECONDS
    while True:
        try:
            path = model_file(reporter.progress)
            write_status("preparing")
            with serving(path):
                reporter.say(f"The embedded model, {model_name()}, is ready.")
                threading.Event().wait()
        except Exception as error:
            reporter.failure(_describe(error))
        time.sleep(delay_seconds)
        delay_seconds = min(2 * delay_seconds, _LAST_RETRY_SECONDS)


def _describe(error: Exception) -> str:
    if isinstance(error, HfHubHTTPError):
        return (
            f"the Hugging Face Hub answered {error.response.status_code} "
            f"for {settings.LONGTHREAD_EMBEDDED_MODEL}"
        )
    if isinstance(error, httpx2.HTTPError):
        return "its download from the Hugging Face Hub failed, and will be tried again"
    return str(error).partition("\n")[0] or type(error).__name__


def _exit_when_input_closes(lock: FileLock) -> None:
    sys.stdin.buffer.read()
    try:
        if lock.is_locked:
            withdraw("stopped")
    finally:
        # Neither a download nor llama.cpp can be interrupted, and neither has anything to save.
        os._exit(0)


if __name__ == "__main__":
    _lock = model_lock()
    threading.Thread(target=_exit_when_input_closes, args=[_lock], daemon=True).start()
    with _lock:
        _serve_forever()
