"""A browser's tab, which sends, listens and fetches when the page's scripts would."""

import json
import re
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from websockets.sync.client import ClientConnection

from benchmarks.speed.provider import LAST_WORD
from benchmarks.speed.site import PATIENCE_SECONDS, Person


@dataclass(frozen=True)
class Timing:
    """Moments of one exchange, by `time.monotonic()`."""

    sent_at: float
    first_token_at: float
    #: A tab shows tokens only once it has also fetched the exchange that they belong to.
    first_shown_at: float
    last_token_at: float
    #: When the tab had fetched the finished turn.
    whole_at: float
    redraws: int


def start_chat(person: Person, message: str) -> Timing:
    """Send a first message, and follow its reply on the page that the tab then fetches."""
    sent_at = time.monotonic()
    chat = json.loads(person.post("/c/start/", message=message, key=uuid.uuid4().hex))["url"]
    person.get(chat)
    with person.listen(chat) as socket:
        return Tab(person, chat, socket, is_new=True).follow(sent_at)


class Tab:
    """A chat that is open, with its socket."""

    def __init__(
        self, person: Person, chat: str, socket: ClientConnection, *, is_new: bool = False
    ) -> None:
        self._person, self._chat, self._socket = person, chat, socket
        self._is_new = is_new
        self._running_seen_at: list[float] = []
        self._last_turn = -1 if is_new else _last_turn(person.get(f"{chat}turns/"))

    def ask(self, message: str) -> Timing:
        """Send a message and follow its reply."""
        fields = {"message": message, "key": uuid.uuid4().hex}
        return self.follow(
            time.monotonic(), partial(self._person.post, f"{self._chat}send/", **fields)
        )

    def follow(self, sent_at: float, send: Callable[[], object] = lambda: None) -> Timing:
        """Follow a reply to its end. Its news fetches the thread or the sidebar row."""
        drawn_at: list[float] = []
        ended_at: list[float] = []
        self._running_seen_at.clear()
        with ThreadPoolExecutor(1) as thread, ThreadPoolExecutor(2) as others:
            fetches: list[Future[float | None]] = []

            def catch_up_soon() -> None:
                if all(fetch.running() or fetch.done() for fetch in fetches):
                    fetches.append(thread.submit(self._catch_up))

            def begin() -> None:
                send()
                with suppress(RuntimeError):  # The reply has ended already.
                    catch_up_soon()

            requests = [others.submit(begin)]
            if self._is_new:
                requests.append(others.submit(self._fetch_row))
            while not any(fetch.done() and fetch.result() for fetch in fetches):
                frame = self._next_frame(sent_at)
                if frame.get("kind") == "changed":
                    catch_up_soon()
                elif frame.get("kind") == "filed":
                    requests.append(others.submit(self._fetch_row))
                elif html := frame.get("settled", "") + frame.get("open", ""):
                    (ended_at if LAST_WORD in html else drawn_at).append(time.monotonic())
        for request in requests:
            request.result()
        whole_at = next(filter(None, (fetch.result() for fetch in fetches)))
        last_token_at = min([*ended_at, whole_at])
        first_token_at = min([*drawn_at, last_token_at])
        first_shown_at = max(first_token_at, min([*self._running_seen_at, whole_at]))
        return Timing(
            sent_at, first_token_at, first_shown_at, last_token_at, whole_at, len(drawn_at)
        )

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
        if "data-claim=" in html:
            self._running_seen_at.append(time.monotonic())
        before, self._last_turn = self._last_turn, max(self._last_turn, _last_turn(html))
        return time.monotonic() if self._last_turn > before else None


def _last_turn(html: str) -> int:
    return max(map(int, re.findall(r'data-number="(\d+)"', html)), default=-1)
