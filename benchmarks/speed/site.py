"""A real `serve`, and people who use it as the page's scripts do."""

import gzip
import json
import os
import re
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection
from urllib.parse import urlencode

import psutil
from django.contrib.auth.models import User
from django.test import Client
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

from benchmarks.speed.provider import LAST_WORD
from memory.models import History, Turn

_CSRF_TOKEN = "c" * 32
_PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class Site:
    host: str
    process: psutil.Process


@contextmanager
def serving(**settings: str) -> Iterator[Site]:
    """Run the site and its worker."""
    command = [sys.executable, "-m", "chat", "serve", "--port", "0"]
    environment = os.environ | settings
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout
            addresses = (re.search(r"running at http://(.*?)/", line) for line in server.stdout)
            yield Site(next(filter(None, addresses))[1], psutil.Process(server.pid))
        finally:
            server.terminate()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not true: {condition}")
        time.sleep(0.05)


def is_indexed() -> bool:
    return not Turn.objects.filter(indexed=False).exists()


def worker_is_idle() -> bool:
    return is_indexed() and not History.objects.filter(due_at__isnull=False).exists()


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


class Person:
    def __init__(self, site: Site, user: User) -> None:
        client = Client()
        client.force_login(user)
        self.session = client.cookies["sessionid"].value
        self._host = site.host
        self._cookie = {"Cookie": f"sessionid={self.session}; csrftoken={_CSRF_TOKEN}"}

    def get(self, path: str) -> str:
        return self._request("GET", path, None, {})

    def post(self, path: str, **fields: str) -> str:
        headers = {
            "X-CSRFToken": _CSRF_TOKEN,
            "Accept": "application/json",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        return self._request("POST", path, urlencode(fields), headers)

    def listen(self, chat: str) -> ClientConnection:
        return connect(
            f"ws://{self._host}{chat}socket/",
            origin=Origin(f"http://{self._host}"),
            additional_headers=self._cookie,
            proxy=None,
            max_queue=None,
        )

    def _request(self, method: str, path: str, body: str | None, headers: dict[str, str]) -> str:
        with closing(HTTPConnection(self._host, timeout=_PATIENCE_SECONDS)) as connection:
            headers = headers | self._cookie | {"Accept-Encoding": "gzip"}
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            content = response.read()
        if response.status != HTTPStatus.OK:
            raise RuntimeError(f"{method} {path} was answered with {response.status}.")
        zipped = response.headers["Content-Encoding"] == "gzip"
        return (gzip.decompress(content) if zipped else content).decode()


class Tab:
    """A chat that is open, with its socket."""

    def __init__(self, person: Person, chat: str, socket: ClientConnection) -> None:
        self._person, self._chat, self._socket = person, chat, socket
        self._running_seen_at: list[float] = []
        self._last_turn = _last_turn(person.get(f"{chat}turns/"))

    def ask(self, message: str) -> Timing:
        """Send a message and follow its reply. Its news fetches the thread or the sidebar row."""
        drawn_at: list[float] = []
        ended_at: list[float] = []
        self._running_seen_at.clear()
        with ThreadPoolExecutor(1) as thread, ThreadPoolExecutor(2) as others:
            fetches: list[Future[float | None]] = []

            def catch_up_soon() -> None:
                if all(fetch.running() or fetch.done() for fetch in fetches):
                    fetches.append(thread.submit(self._catch_up))

            def send() -> str:
                key = uuid.uuid4().hex
                answer = self._person.post(f"{self._chat}send/", message=message, key=key)
                with suppress(RuntimeError):  # The reply has ended already.
                    catch_up_soon()
                return answer

            sent_at = time.monotonic()
            requests = [others.submit(send)]
            while not any(fetch.done() and fetch.result() for fetch in fetches):
                frame = self._next_frame(sent_at)
                if frame.get("kind") == "changed":
                    catch_up_soon()
                elif frame.get("kind") == "filed":
                    requests.append(others.submit(self._person.get, f"{self._chat}row/"))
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

    def _next_frame(self, sent_at: float) -> dict[str, str]:
        try:
            return dict(json.loads(self._socket.recv(0.2)))
        except TimeoutError:
            if time.monotonic() > sent_at + _PATIENCE_SECONDS:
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
