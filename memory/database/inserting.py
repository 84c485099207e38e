from collections.abc import Iterable
from typing import Any

from django.db.models import Model


def insert_rows(model: type[Model], rows: Iterable[Any]) -> None:
    """Insert many rows whose keys aren't needed, and which can't conflict.

    Without `ignore_conflicts` the keys are read back, and SQLite's driver gives up the interpreter
    for each. Beside a busy thread that costs milliseconds a row, all under the write lock.
    """
    model._default_manager.bulk_create(rows, ignore_conflicts=True)
