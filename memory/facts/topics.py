"""What a statement is about, by rule, and when a later one replaces an earlier."""

from memory.facts.wordings import cue, topics
from memory.text.cues import content_words

#: Of these a person has many. One replaces another only if it tells of a change to the same thing.
#: Of any other topic they have one at a time, so the later statement is the true one.
MANY = ("health", "family", "pet", "language", "preference", "other")

#: They say how a thing is held, and not which thing it is.
_FRAME_WORDS = """
allergic allergy allergies alergia alérgico alérgica allergisch allergique prefer hate eat drink use
speak name called named longer never anymore now turns tengo sou tenho bin
"""
_FRAME = frozenset(_FRAME_WORDS.split())


def topic_of(statement: str) -> str | None:
    if favorite := cue("favorite").search(statement):
        return f"favorite {favorite[1].lower()}"
    if cue("without_subject").match(statement):
        statement = f"I {statement}"
    return next((topic for topic, pattern in topics().items() if pattern.search(statement)), None)


def subject_of(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in content_words(text) if word not in _FRAME)


def tells_of_a_change(text: str) -> bool:
    return bool(cue("change").search(text))
