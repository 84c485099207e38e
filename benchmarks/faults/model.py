"""A provider that fails, stalls and breaks off."""

import random
from collections import Counter
from typing import Any

from tests.support.fake_provider import Answer, Failure, Script, html_page, stall

_ODDS = {"answered": 85, "failed": 6, "stalled": 3, "broke off": 6}


def reply_to(message: str) -> str:
    return f"About “{message}”: water early, mulch well, and write down what you planted where."


class UnreliableModel:
    """A `FakeProvider`'s responder. The seed, the question and the try decide what happens."""

    def __init__(self, seed: int) -> None:
        self.mended = False
        self.outcomes: Counter[str] = Counter()
        self._seed = seed
        self._tries: Counter[str] = Counter()

    def __call__(self, body: dict[str, Any]) -> Script:
        question = body["messages"][-1]["content"]
        self._tries[question] += 1
        dice = random.Random(f"{self._seed} {self._tries[question]} {question}")
        [outcome] = ["answered"] if self.mended else dice.choices([*_ODDS], [*_ODDS.values()])
        self.outcomes[outcome] += 1
        # Only replies are streamed, and this other text will do for a summary or a title.
        text = reply_to(question) if body.get("stream") else "Notes on the garden"
        words = [f"{word} " for word in text.split()]
        words[-1] = words[-1].rstrip()
        match outcome:
            case "failed":
                return dice.choice([Failure(429), Failure(500), Failure(503), html_page()])
            case "stalled":
                return stall()
            case "broke off":
                return Answer(words[: dice.randrange(len(words))], delay_seconds=0.02, broken=True)
        return Answer(words, delay_seconds=0.6 / len(words))
