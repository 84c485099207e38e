import uuid

from django.db import models

from memory.models import Scope, Turn
from memory.values import FactRecord


class Fact(models.Model):
    """It goes with its turn. Nothing records a replacement, so deleting the later one undoes it."""

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="facts")
    uuid = models.UUIDField(default=uuid.uuid4)
    #: None for one that the person typed into the list.
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="facts", null=True)
    #: Its message in the turn, and its place among that message's statements.
    ordinal = models.PositiveIntegerField(default=0)
    position = models.PositiveIntegerField(default=0)
    stated_at = models.DateTimeField()

    text = models.TextField()
    #: The sentence that it is a part of.
    quote = models.TextField(blank=True)
    #: See memory.facts.topics.
    topic = models.TextField(blank=True)

    edited = models.BooleanField(default=False)
    switched_off = models.BooleanField(default=False)
    #: Emptied, and kept only so that it isn't found again.
    removed = models.BooleanField(default=False)

    def __str__(self) -> str:
        # Not its text: the admin shows and logs this name.
        return f"Fact {self.pk}"

    def record(self) -> FactRecord:
        place = (self.turn.history_id, self.turn.number) if self.turn else (None, None)
        return FactRecord(str(self.uuid), self.text, self.stated_at, *place)
