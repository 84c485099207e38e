"""What workers record about themselves and about work that went wrong."""

import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from memory.grid import Cell, cell_of
from memory.models.log import History

PARK_AFTER_ATTEMPTS = 3
STAND_IN_AFTER_ATTEMPTS = 5
#: How long a worker's claims, and its standing as alive, last without a heartbeat.
LEASE = timedelta(seconds=12)


class FailureQuerySet(models.QuerySet["Failure"]):
    def parked(self) -> "FailureQuerySet":
        return self.filter(attempts__gte=PARK_AFTER_ATTEMPTS)


class Failure(models.Model):
    """A segment that could not be written. The row goes when it has been."""

    history = models.ForeignKey(History, models.CASCADE, related_name="failures", db_index=False)
    level = models.PositiveSmallIntegerField()
    index = models.PositiveBigIntegerField()
    attempts = models.PositiveIntegerField(default=0)
    #: The exception's class, and its text, which can quote the conversation.
    kind = models.TextField(default="")
    error = models.TextField()
    first_failed_at = models.DateTimeField(default=timezone.now)
    retry_at = models.DateTimeField("next try", default=timezone.now)

    objects = FailureQuerySet.as_manager()

    class Meta:
        verbose_name = "failed summary"
        verbose_name_plural = "failed and parked work"
        constraints = [
            models.UniqueConstraint(fields=["history", "level", "index"], name="failure_cell_once")
        ]

    def __str__(self) -> str:
        return f"Level {self.level}, turns {self.cell.turn_range}"

    @property
    def cell(self) -> Cell:
        return cell_of(self)

    @property
    def parked(self) -> bool:
        return self.attempts >= PARK_AFTER_ATTEMPTS


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(stopped=False, seen_at__gt=timezone.now() - LEASE)


class Worker(models.Model):
    """One run of `compact`, as its heartbeat last described it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.TextField()
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField("last seen", default=timezone.now)
    stopped = models.BooleanField(default=False)
    #: Why recall has only words to go on, if it has.
    embedding_problem = models.TextField(blank=True)

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def alive(self) -> bool:
        return not self.stopped and self.seen_at > timezone.now() - LEASE


class ScrubRequest(models.Model):
    """Says that something was erased since the SQLite file was last written afresh."""

    def __str__(self) -> str:
        return "Scrub request"
