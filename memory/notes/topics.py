"""Deciding, from a note alone, which earlier notes it replaces.

In doubt it replaces none: two values with their turns are better than the wrong one alone.
"""

import hashlib
import re
from enum import StrEnum
from typing import NamedTuple

from memory.text import cues
from memory.text.identifiers import find_identifiers, squash
from memory.text.words import all_words
from memory.values import NoteDraft, Role

#: The topic of a change that doesn't say what changed: "It moved to Friday."
UNNAMED_CHANGE = "unnamed change"


class Effect(StrEnum):
    """What a note does to earlier ones on its topic."""

    NONE = ""
    ANSWERS = "answers"
    REPLACES = "replaces"


class Facet(StrEnum):
    """Which side of its topic a note is about: a meeting has a day, and also a time."""

    ANY = ""
    DAY = "day"
    TIME = "time"
    MONEY = "money"
    NUMBER = "number"
    OTHER = "other"


class Placing(NamedTuple):
    #: A digest of the topic's words, whatever their order.
    topic: str
    facet: Facet
    effect: Effect


_FILLER = re.compile(
    r"\Aan? |['’]s\b|\b(?:the|my|our|your|user|of|for|to|new|current|updated|number|now"
    r"|meu|minha|mi|el|la|de|da|do|del|nov[oa]|nuev[oa]|neue[rs]?|nouveau|nouvelle"
    r"|currently|ahora|actual|actualmente|agora|atual|atualmente|jetzt|maintenant)\b"
    r"|我的|新的|的|[现現]在|目前|[当當]前|已[经經]?|\A新",
    re.IGNORECASE,
)
_ONE_OF_MANY = re.compile(
    r"\b(?:invoice|order|ticket|booking|reservation|confirmation|tracking|reference|receipt|bill"
    r"|payment|parcel|issue|error|link|url|pedido|factura|fatura)s?\b|订单|发票",
    re.IGNORECASE,
)
_ANOTHER = re.compile(r"\b(?:another|additional|second|also|too|outr[oa]|otr[oa])\b|另", re.I)
_CORRECTION = re.compile(r"\b(?:actually|instead|sorry|I meant)\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"\b(?:code|pin|password|name|address|email|phone|date|day|deadline|time|budget|price)\W*\Z",
    re.IGNORECASE,
)
_FACETS = (
    (Facet.DAY, cues.DAY),
    (Facet.DAY, re.compile(r"\b\d{4}-\d\d-\d\d\b|\b\d\d?/\d\d?\b|\b\d\d?(?:st|nd|rd|th)\b")),
    (Facet.TIME, re.compile(r"\d ?[ap]\.?m\b|\d:\d\d|\bat \d", re.IGNORECASE)),
    (Facet.MONEY, re.compile(r"[$€£¥]|\b(?:dollars|euros|pounds)\b")),
    (Facet.NUMBER, re.compile(r"\d")),
)


def is_verbatim(draft: NoteDraft) -> bool:
    """Whether the note is a bare sentence of the turn, as rules make them."""
    return squash(draft.text) == squash(draft.quote)


def place(draft: NoteDraft, speaker: Role) -> Placing:
    words = set(all_words(_FILLER.sub(" ", draft.topic)))
    changes = bool(cues.CHANGE.search(draft.quote) or _CORRECTION.search(draft.quote))
    if not words:
        return Placing(UNNAMED_CHANGE if changes else "", Facet.ANY, Effect.NONE)

    countable = bool(_ONE_OF_MANY.search(draft.topic)) and not re.search(r"\d", draft.topic)
    if countable and draft.kind != "identifier":
        # The total of one invoice is not the total of the next: its number says which is meant.
        named = {squash(identifier.text) for identifier in find_identifiers(draft.text)}
        words |= named
        countable = not named
    topic = hashlib.sha256(" ".join(sorted(words)).encode()).hexdigest()[:32]

    if draft.kind == "question" or (speaker == "assistant" and is_verbatim(draft)):
        # An assistant's echo of an old value is no change.
        return Placing(topic, _facet(draft), Effect.NONE)
    if speaker == "assistant":
        # It can settle a question, but its guess mustn't put the person's own word out of date.
        return Placing(topic, _facet(draft), Effect.ANSWERS)
    one_choice_of_many = draft.kind == "decision" and is_verbatim(draft)
    adds = countable or one_choice_of_many or _ANOTHER.search(draft.quote)
    return Placing(
        topic, _facet(draft), Effect.ANSWERS if adds and not changes else Effect.REPLACES
    )


def _facet(draft: NoteDraft) -> Facet:
    # A model's topic says which side it means; a sentence's bare subject often doesn't.
    if not is_verbatim(draft) or _ATTRIBUTE.search(draft.topic):
        return Facet.ANY
    value = draft.text.replace(draft.topic, "")
    return next((facet for facet, pattern in _FACETS if pattern.search(value)), Facet.OTHER)
