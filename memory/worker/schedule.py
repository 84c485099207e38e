"""Telling the worker where to look."""

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from memory.locking import changing
from memory.models import Failure, History


def mark_due(history: History) -> None:
    """Have the worker look at a history that the caller holds with `changing()`."""
    now = timezone.now()
    if not history.deferred and (history.due_at is None or history.due_at > now):
        history.due_at = now
        history.save(update_fields=["due_at"])


def mark_due_under_new_window() -> None:
    """Have the worker look again at histories that it last saw under another window."""
    History.objects.filter(deferred=False, due_at=None).exclude(
        planned_window=settings.LONGTHREAD_KEEP_TURNS
    ).update(due_at=timezone.now())


def retry_now(failures: QuerySet[Failure]) -> int:
    """Bring the next try of this work forward, and return how many pieces it is."""
    count = 0
    for history in History.objects.filter(pk__in=failures.values("history")):
        with changing(history):
            count += failures.filter(history=history).update(retry_at=timezone.now())
            mark_due(history)
    return count
