"""Small sources to summarize."""

from datetime import UTC, datetime
from uuid import uuid4

from memory.values import Message, SegmentRecord, TurnRecord

MARCH = datetime(2023, 3, 14, 9, tzinfo=UTC)


def turn(number, user, assistant="Noted.", at=MARCH):
    return TurnRecord(number, number, at, (Message("user", user), Message("assistant", assistant)))


def turns(*said):
    return [turn(number, user) for number, user in enumerate(said)]


def segment(text, *, corrected=False, at=MARCH):
    return SegmentRecord(uuid4(), 1, 0, 0, 7, 8, at, at, text, corrected)
