"""The index: a row for each piece of a message. It points into the turn and copies no text."""

from django.db import models

from memory.models import History, Scope, Turn

#: The shelf of all of a scope's chats. Which of them a search may see is in memory.reach.
SHARED_SHELF = 0
#: The shelf of a scope's files, whose rows are `Excerpt`s.
FILES_SHELF = -1


def shelf_of(history: History) -> int:
    """Return the part of its scope's index that a history is filed in."""
    return SHARED_SHELF if history.kind == History.Kind.CHAT else history.pk


class Passage(models.Model):
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="passages")
    # These repeat what the turn knows, so that a search reads no turn until it has chosen.
    scope = models.ForeignKey(
        Scope, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    history = models.ForeignKey(
        History, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    shelf = models.PositiveBigIntegerField()
    turn_number = models.PositiveBigIntegerField()
    #: The scope's version when the row was last written, by which caches catch up.
    version = models.PositiveBigIntegerField()

    #: The message's position in its turn, and the piece's characters in the message.
    ordinal = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    message_characters = models.PositiveIntegerField()
    from_user = models.BooleanField()
    #: Whether it ends in a question mark.
    asks = models.BooleanField()
    speaker_key = models.PositiveIntegerField()
    #: The ordinal of the date on which it was said.
    day = models.PositiveIntegerField()

    #: The keys of its terms, as little-endian 32-bit integers.
    terms = models.BinaryField()
    #: A signed byte a dimension. Empty if the model couldn't be had, or can't read the script.
    vector = models.BinaryField(default=b"")
    #: The key of the model that has read it, or 0.
    model_key = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [
            # Serves the caches.
            models.Index(fields=["scope", "shelf", "version"], name="passage_by_shelf"),
            # Serves the worker's search for vectors to fill in.
            models.Index(fields=["model_key", "id"], name="passage_by_model"),
        ]

    def __str__(self) -> str:
        return f"Passage {self.pk}"
