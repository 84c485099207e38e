"""The one lock on a user's memory. Every write takes it first, so writes can't deadlock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import QuerySet

from memory.models import History, Scope
from memory.queries import Composed


@contextmanager
def changing_scope(scope_id: int) -> Iterator[None]:
    """Open a transaction that has the scope to itself. Never call a model inside it."""
    with transaction.atomic():
        # An UPDATE locks on both databases; SQLite ignores select_for_update().
        _raise_version(Scope, scope_id)
        yield


@contextmanager
def changing(history: History) -> Iterator[None]:
    """Lock the history's scope, and bring `history` up to date.

    Raises History.DoesNotExist if it has been deleted.
    """
    with changing_scope(history.scope_id):
        _raise_version(History, history.pk)
        if (stored := _history.first(history.pk)) is None:
            raise History.DoesNotExist
        vars(history).update(vars(stored))
        yield


@Composed
def _history(pk: int) -> QuerySet[History]:
    return History.objects.filter(pk=pk)


def _raise_version(model: type[Scope | History], pk: int) -> None:
    # Plain SQL, because every write waits while the ORM would compose it under the lock.
    with connection.cursor() as cursor:
        table = model._meta.db_table
        cursor.execute(f"UPDATE {table} SET version = version + 1 WHERE id = %s", [pk])
