"""People who keep sending, by the composer and the API, and a record of what they were told."""

import random
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from threading import Event, Lock
from typing import Any

import httpx2
from django.contrib.auth.models import User
from django.test import Client

from memory.api.models import Token

_CSRF_TOKEN = "c" * 32
_CHATS = 2
_SUBJECTS = 2


@dataclass
class Ledger:
    #: Each acknowledged message, and the name of the history that it was sent to.
    acknowledged: dict[str, str] = field(default_factory=dict)
    #: The offsets that the API's receipts gave.
    offsets: dict[str, int] = field(default_factory=dict)
    #: Requests by HTTP status, with 0 for no answer.
    statuses: Counter[int] = field(default_factory=Counter)
    lock: Lock = field(default_factory=Lock)


class Person:
    """Repeats a request under the same key until it is acknowledged, as a good client does."""

    def __init__(self, name: str, seed: int, urls: list[str], ledger: Ledger, stop: Event) -> None:
        self._name, self._seed, self._urls = name, seed, urls
        self._ledger, self._stop = ledger, stop
        user = User.objects.create_user(name)
        browser = Client()
        browser.force_login(user)
        self._headers = {
            "Accept": "application/json",
            "Authorization": f"Bearer {Token.objects.issue(user, 'faults')}",
            "Cookie": f"sessionid={browser.session.session_key}; csrftoken={_CSRF_TOKEN}",
            "X-CSRFToken": _CSRF_TOKEN,
        }

    def chat(self) -> None:
        paths: dict[int, str] = {}
        for message, key, dice, post in self._messages("typed", pause_seconds=1.2):
            chat = dice.randrange(_CHATS)
            path = f"{paths[chat]}send/" if chat in paths else "/c/start/"
            if answer := post(path, data={"message": message, "key": key}):
                paths[chat] = answer["url"]
                self._ledger.acknowledged[message] = answer["url"].split("/")[2]

    def observe(self) -> None:
        for message, key, dice, post in self._messages("observed", pause_seconds=0.2):
            subject = f"{self._name}-{dice.randrange(_SUBJECTS)}"
            messages = [{"role": "user", "content": message}]
            body = {"data_subject_id": subject, "idempotency_key": key, "messages": messages}
            if answer := post("/v1/observations", json=body):
                self._ledger.acknowledged[message] = subject
                self._ledger.offsets[message] = answer["log_offset"]

    def _messages(
        self, verb: str, pause_seconds: float
    ) -> Iterator[tuple[str, str, random.Random, Callable[..., Any]]]:
        dice = random.Random(f"{self._seed} {self._name} {verb}")
        # Its own dice, so that how often a request is repeated doesn't change what is said.
        balancer = random.Random(dice.random())
        with httpx2.Client(headers=self._headers, timeout=60, trust_env=False) as client:

            def post(path: str, **content: Any) -> Any:
                while not self._stop.is_set():
                    try:
                        response = client.post(balancer.choice(self._urls) + path, **content)
                    except httpx2.TransportError:
                        response = None
                    with self._ledger.lock:
                        self._ledger.statuses[response.status_code if response else 0] += 1
                    if response and response.is_success:
                        return response.json()
                    self._stop.wait(0.2)
                return None

            for number in count():
                key = str(uuid.UUID(int=dice.getrandbits(128)))
                yield f"{self._name} {verb} message {number}", key, dice, post
                if self._stop.wait(dice.uniform(0, 2 * pause_seconds)):
                    return
