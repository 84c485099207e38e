"""Conversations to search, and short ways to index and search them."""

from django.utils import timezone

from memory.log import append_turns, open_history
from memory.models import History
from memory.recall.indexer import index_next
from memory.recall.search import recall
from tests.support.memory_fixtures import exchange

SMALL_TALK = [
    ("How long should rice simmer?", "About eighteen minutes, with the lid on."),
    ("My printer keeps jamming.", "Fan the paper and clean the rollers."),
    ("Suggest a stretch for stiff shoulders.", "Roll them slowly backwards ten times."),
    ("Is Pluto a planet?", "Astronomers class it as a dwarf planet."),
    ("Thanks!", "You're welcome."),
    ("Which glue holds ceramic?", "Two-part epoxy holds ceramic well."),
    ("Give me a word that rhymes with silver.", "Hardly anything does; chilver comes closest."),
    ("Why do onions sting?", "Cutting them releases a sulfur compound."),
]


def index():
    while index_next():
        pass


def chat(user, name, **options):
    return open_history(user, History.Kind.CHAT, name, title=name.title(), **options)


def say(history, *turns, at=None):
    """Append and index turns, each a user's message or a message and its reply."""
    messages = [exchange(turn) if isinstance(turn, str) else exchange(*turn) for turn in turns]
    stored = append_turns(history, [(each, at or timezone.now()) for each in messages])
    index()
    return stored


def length(passage):
    return len(passage.text)


def passages(history, question, **options):
    defaults = {"previous": None, "before_number": 10**6, "room": 4_000, "cost": length}
    return recall(history, question, **defaults | options)


def recalled(history, question, **options):
    return "\n".join(passage.text for passage in passages(history, question, **options))
