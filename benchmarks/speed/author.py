"""Made-up conversations that wander between subjects, with names, codes, lists and code."""

import random
import re

from memory.values import Message

_SUBJECTS = {
    "garden": "compost, raised bed, seed tray, drip line, pear tree, cold frame, mulch, trellis",
    "move": "lease, deposit, van, piano, storage unit, parking permit, meter reading, wardrobe",
    "release": "migration, cache, load balancer, test suite, feature flag, queue, rollback, index",
    "trip": "night train, visa, hostel, ferry, rail pass, walking tour, insurance, museum ticket",
    "bakery": "starter, rye loaf, deck oven, flour order, proofing basket, price list, stall",
    "thesis": "survey, second chapter, regression, ethics form, bibliography, abstract, sample",
    "race": "long run, knee brace, interval session, rest day, trail shoe, pace chart, entry fee",
    "budget": "pension, tax return, invoice, mortgage, savings account, receipt, standing order",
    "choir": "rehearsal, alto part, sheet music, hall booking, encore, poster, accompanist",
    "kitchen": "worktop, extractor fan, tiling, fuse box, sink, plaster, skylight, floorboard",
}
_WORDS = {
    "who": "my sister, our landlord, the supplier, my manager, a neighbor, the inspector, my coach",
    "day": "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, next week, the end of March",
    "do": "check, replace, postpone, measure, simplify, confirm, document, compare, cancel, repair",
    "is": "late, expensive, unreliable, ready, fragile, too small, noisy, overdue, popular, damp",
    "why": (
        "it saves a second visit, mistakes are cheap at this stage, prices rise in spring, "
        "nobody else will notice in time, the rest depends on it, small faults add up, "
        "you can still change your mind, the weather may turn, it keeps the paperwork short"
    ),
}
_SAYINGS = (
    "I heard from {who} that the {a} is {is}.",
    "We decided to {do} the {a} before {day}.",
    "The reference for the {a} is {code}.",
    "So far the {subject} has cost {number} euros, mostly for the {b}.",
    "I am a little worried, since the {a} was {is} last time too.",
    "Yesterday I spent two hours on the {a} and got nowhere with the {b}.",
)
_QUESTIONS = (
    "Should I {do} the {a} or the {b} first?",
    "What did {who} say about the {a}?",
    "How would you {do} a {a} that is {is}?",
    "Remind me, what was the reference for the {a}?",
    "Can the {b} wait until {day}, given how the {subject} is going?",
)
_ADVICE = (
    "I would {do} the {a} first, because {why}.",
    "If the {a} turns out to be {is}, {do} the {b} instead and tell {who} by {day}.",
    "Most people {do} the **{a}** too late, when {why}.",
    "A {a} that is {is} usually points to the {b}, so allow about {number} minutes to {do} it.",
    "There is no need to {do} the {b} yet: {why}, and the {subject} can go ahead without it.",
    "Keep the {a} and the {b} apart in your notes, so that {who} can {do} either one.",
    "On balance the {b} matters more than the {a}, even though it looks {is} now.",
)


class Author:
    """The same seed gives the same text."""

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed)
        self._subject = self._random.choice(list(_SUBJECTS))

    def turn(self) -> list[Message]:
        tokens = min(int(self._random.lognormvariate(5, 0.6)), 800)
        return [Message("user", self.message()), Message("assistant", "".join(self.reply(tokens)))]

    def message(self) -> str:
        if self._random.random() < 0.2:
            self._subject = self._random.choice(list(_SUBJECTS))
        return f"{self._sentences(_SAYINGS, 0, 3)} {self._sentences(_QUESTIONS, 1, 1)}".strip()

    def reply(self, tokens: int) -> list[str]:
        """Return Markdown in so many pieces, each a word with the space before it."""
        pieces: list[str] = []
        while len(pieces) < tokens:
            pieces += re.findall(r"\s*\S+", ("\n\n" if pieces else "") + self._block())
        return pieces[:tokens]

    def _block(self) -> str:
        kind = self._random.random()
        if kind < 0.7:
            return self._sentences(_ADVICE, 2, 5)
        if kind < 0.92:
            return "\n".join(f"- {self._sentences(_ADVICE, 1, 1)}" for _ in range(4))
        lines = (self._fill('plan.add("{do} the {a}", minutes={number})') for _ in range(5))
        return "\n".join(["```python", *lines, "```"])

    def _sentences(self, patterns: tuple[str, ...], least: int, most: int) -> str:
        chosen = self._random.sample(patterns, self._random.randint(least, most))
        return " ".join(map(self._fill, chosen))

    def _fill(self, pattern: str) -> str:
        a, b = self._random.sample(_SUBJECTS[self._subject].split(", "), 2)
        return pattern.format(
            a=a,
            b=b,
            subject=self._subject,
            number=self._random.randint(5, 900),
            code=f"{a[:2].upper()}-{self._random.randint(1000, 99999)}",
            **{name: self._random.choice(words.split(", ")) for name, words in _WORDS.items()},
        )
