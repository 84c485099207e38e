"""Notes and pins. Forgetting reaches them by cascade, from their turn and from their segment."""

from typing import cast

from django.db import models
from django.db.models import Exists, OuterRef, Q

from memory.models import History, Segment, Turn
from memory.notes.topics import Effect, Facet
from memory.values import NoteKind, NoteRecord

TERM_CHARACTERS = 64


class NoteQuerySet(models.QuerySet["Note"]):
    def pins(self) -> "NoteQuerySet":
        return self.filter(pinned=True).order_by("pk")

    def current(self, before_number: int | None = None) -> "NoteQuerySet":
        """Leave out pins, wishes, removed notes, and what a later turn replaced or answered.

        Nothing records a replacement, so deleting the later turn is all it takes to undo one.
        """
        known = Q() if before_number is None else Q(turn_number__lt=before_number)
        alike = Note.objects.filter(known, history=OuterRef("history"), topic=OuterRef("topic"))
        later = alike.filter(effect=Effect.REPLACES, turn_number__gt=OuterRef("turn_number"))
        # Every facet is spelled out so that each test is a few seeks in the index, at any age.
        since = alike.filter(facet__in=list(Facet), turn_number__gte=OuterRef("turn_number"))
        # Given both effects at once, PostgreSQL may read every note on the topic.
        answered = Exists(since.filter(effect=Effect.ANSWERS)) | Exists(
            since.filter(effect=Effect.REPLACES)
        )
        notes = self.filter(known, pinned=False, removed=False).exclude(kind__in=Note.WISH_KINDS)
        return notes.exclude(
            Q(Exists(later.filter(facet=Facet.ANY)))
            | Q(Exists(later.filter(facet=OuterRef("facet"))))
            # It also tests in the order given, so the cheap half comes first.
            | (Q(facet=Facet.ANY) & Q(Exists(later.filter(facet__in=list(Facet)))))
            | (Q(kind=Note.Kind.QUESTION) & Q(answered))
        )


class Note(models.Model):
    """A note, a pin or a wish. Only a note that no person has touched belongs to a segment."""

    class Kind(models.TextChoices):
        IDENTIFIER = "identifier"
        VALUE = "value"
        DECISION = "decision"
        QUESTION = "question", "Open question"
        PIN = "pin"
        WISH = "wish"
        WITHDRAWAL = "withdrawal", "Taken back"

    #: Rules find these as a turn is stored. See memory.notes.standing.
    WISH_KINDS = (Kind.WISH, Kind.WITHDRAWAL)

    history = models.ForeignKey(History, models.CASCADE, related_name="notes", db_index=False)
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="notes", null=True)
    segment = models.ForeignKey(
        Segment, models.CASCADE, related_name="notes", null=True, db_index=False
    )
    #: Copies of the turn's, which never change, so that reading a note loads no turn.
    turn_number = models.PositiveBigIntegerField(null=True)
    offset = models.PositiveBigIntegerField(null=True)

    kind = models.CharField(max_length=10, choices=Kind)
    text = models.TextField()
    #: The words that it rests on, their message, and where they lie once that is normalized.
    quote = models.TextField(blank=True)
    ordinal = models.PositiveIntegerField(null=True)
    quote_start = models.PositiveIntegerField(default=0)
    quote_end = models.PositiveIntegerField(default=0)
    from_assistant = models.BooleanField(default=False)

    #: See memory.notes.topics for these three.
    topic = models.CharField(max_length=32, blank=True)
    facet = models.CharField(max_length=10, blank=True)
    effect = models.CharField(max_length=10, blank=True)

    pinned = models.BooleanField(default=False)
    edited = models.BooleanField(default=False)
    #: Emptied, and kept only so that writing its segment again doesn't bring it back.
    removed = models.BooleanField(default=False)

    objects = NoteQuerySet.as_manager()

    class Meta:
        indexes = [
            # Serves the search for the newest notes.
            models.Index(fields=["history", "turn_number", "id"], name="note_newest"),
            # Serves the test of whether a note is current.
            models.Index(
                fields=["history", "topic", "effect", "facet", "turn_number"], name="note_topic"
            ),
            models.Index(fields=["history"], condition=Q(pinned=True), name="note_pinned"),
            # Serves the search for wishes and corrections.
            models.Index(fields=["segment", "history", "turn_number", "id"], name="note_loose"),
        ]

    def __str__(self) -> str:
        # Not its text: the admin shows and logs this name.
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def noun(self) -> str:
        """What a person calls it."""
        return "pin" if self.pinned else "wish" if self.kind in self.WISH_KINDS else "note"

    def record(self) -> NoteRecord:
        kind = self.kind if self.noun == "note" else self.noun
        guessed = self.from_assistant and not self.edited
        return NoteRecord(cast(NoteKind, kind), self.text, self.turn_number, self.offset, guessed)


class NoteTerm(models.Model):
    """A word, or two in a row, that a note is found by."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="terms")
    # Copies of the note's, for the index. The row goes when its note does.
    history_key = models.BigIntegerField()
    turn_number = models.PositiveBigIntegerField()
    term = models.CharField(max_length=TERM_CHARACTERS)

    class Meta:
        indexes = [
            # Serves the search for the newest notes that hold a term.
            models.Index(fields=["history_key", "term", "turn_number"], name="note_term")
        ]

    def __str__(self) -> str:
        return f"Term {self.pk}"
