"""Running whichever built-in model the administrator has chosen, or none."""

import threading
from contextlib import suppress
from functools import partial

from django.db import Error, connection

from chat.embedded.server import withdraw_if_unserved
from chat.embedded.status import PROVIDER_ADVICE, Status
from chat.server.children import Child
from memory.built_in import BuiltIn
from memory.provider.choices import built_in_model

_LOOK_SECONDS = 1
_CRASHED = f"The embedded model crashed, and is being started again. {PROVIDER_ADVICE}"


class BuiltInModel:
    """Started and stopped like a `Child`."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="built-in model", daemon=True)
        self._chosen = built_in_model()
        if self._chosen:
            # Messages that are waiting already must go on waiting.
            withdraw_if_unserved(Status("preparing", self._chosen.name))

    def start(self) -> None:
        self._thread.start()

    def ask_to_stop(self) -> None:
        self._stopping.set()

    def stop(self) -> None:
        self.ask_to_stop()
        if self._thread.is_alive():
            self._thread.join()
        if self._chosen:
            withdraw_if_unserved(Status("stopped", self._chosen.name))

    def _follow(self) -> None:
        while not self._stopping.is_set():
            model = self._chosen
            child = _start(model) if model else None
            while self._chosen == model and not self._stopping.wait(_LOOK_SECONDS):
                self._look()
            if child:
                child.stop()

    def _look(self) -> None:
        with suppress(Error):
            self._chosen = built_in_model()
        connection.close()


def _start(model: BuiltIn) -> Child:
    withdraw_if_unserved(Status("preparing", model.name))
    on_crash = partial(withdraw_if_unserved, Status("failed", model.name, error=_CRASHED))
    arguments = ("chat.embedded", model.source, str(model.budget_tokens))
    child = Child("embedded model", *arguments, on_crash=on_crash)
    child.start()
    return child
