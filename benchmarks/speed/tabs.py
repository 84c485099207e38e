"""A browser's tab, which sends, listens and fetches when the page's scripts would."""

import json
import re
import time
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from websockets.sync.client import ClientConnection

from benchmarks.speed.site import PATIENCE_SECONDS, Person


@dataclass(frozen=True)
class Timing:
    """Moments of one exchange, by `time.monotonic()`."""

    sent_at: float
    first_token_at: float
    #: The most seconds between two pieces of the reply.
    longest_pause: float


class Tab:
    """A chat that is open, with its socket."""

    def __init__(self, person: Person, chat: str, socket: ClientConnection) -> None:
        self._person, self._chat, self._socket = person, chat, socket
        self._last_turn = _last_turn(person.get(f"{chat}turns/"))

    def ask(self, message: str) -> Timing:
        """Send a message and follow its reply to its end, fetching the thread as it changes."""
        sent_at = time.monotonic()
        drawn_at: list[float] = []
        with ThreadPoolExecutor(1) as thread, ThreadPoolExecutor(2) as others:
            fetches: list[Future[float | None]] = []

            def catch_up_soon() -> None:
                if all(fetch.running() or fetch.done() for fetch in fetches):
                    fetches.append(thread.submit(self._catch_up))

            def send() -> None:
                self._person.post(f"{self._chat}send/", message=message, key=uuid.uuid4().hex)
                with suppress(RuntimeError):  # The reply has ended already.
                    catch_up_soon()

            requests = [others.submit(send)]
            while not any(fetch.done() and fetch.result() for fetch in fetches):
                frame = self._next_frame(sent_at)
                if frame.get("kind") == "changed":
                    catch_up_soon()
                elif frame.get("kind") == "filed":
                    requests.append(others.submit(self._fetch_row))
                elif frame.get("settled") or frame.get("open"):
                    drawn_at.append(time.monotonic())
        for request in requests:
            request.result()
        whole_at = next(filter(None, (fetch.result() for fetch in fetches)))
        pauses = (later - earlier for earlier, later in pairwise(drawn_at))
        return Timing(sent_at, min([*drawn_at, whole_at]), max(pauses, default=0))

    def _fetch_row(self) -> None:
        self._person.get(f"{self._chat}row/")

    def _next_frame(self, sent_at: float) -> dict[str, str]:
        try:
            return dict(json.loads(self._socket.recv(0.2)))
        except TimeoutError:
            if time.monotonic() > sent_at + PATIENCE_SECONDS:
                raise
            return {}

    def _catch_up(self) -> float | None:
        """Return the time, if there is a new turn."""
        place = f"?after={self._last_turn}&first={max(self._last_turn - 19, 0)}"
        html = self._person.get(f"{self._chat}turns/{place if self._last_turn >= 0 else ''}")
        before, self._last_turn = self._last_turn, max(self._last_turn, _last_turn(html))
        return time.monotonic() if self._last_turn > before else None


def _last_turn(html: str) -> int:
    return max(map(int, re.findall(r'data-number="(\d+)"', html)), default=-1)
