"""Copying a live SQLite installation."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connection

from chat.data_folder import DATABASE_FILE, KEY_FILE, write_private


def back_up(folder: Path) -> None:
    """Make `folder`, a data folder that holds one moment of this one. No writer has to wait."""
    if connection.vendor != "sqlite":
        raise CommandError(
            "This installation is on PostgreSQL, and `backup` copies only SQLite. "
            "Use: pg_dump --format=custom --file=FILE DATABASE"
        )
    try:
        if not connection.introspection.table_names():
            raise CommandError(
                f"{connection.settings_dict['NAME']} is empty. Run this as the user, and with "
                "the settings, that Longthread runs with."
            )
        _make_folder(folder)
        try:
            _fill(folder)
        except BaseException:
            shutil.rmtree(folder)
            raise
    except (OSError, DatabaseError, sqlite3.Error) as error:
        raise CommandError(f"No backup was made in {folder}: {error}") from None


def _make_folder(folder: Path) -> None:
    if os.path.lexists(folder):
        raise CommandError(f"{folder} already exists. Name a new folder for each backup.")
    folder.mkdir(mode=0o700, parents=True)


def _fill(folder: Path) -> None:
    write_private(folder / KEY_FILE, settings.SECRET_KEY)
    # It gets its real name last, so that a killed backup can't be taken for a whole one.
    draft = folder / f"{DATABASE_FILE}.unfinished"
    draft.touch(mode=0o600)
    with connection.cursor() as cursor:
        # Unlike a copy of the pages, this carries over no remains of erased text.
        cursor.execute("VACUUM INTO %s", [str(draft.absolute())])
    with closing(sqlite3.connect(draft)) as copy:
        (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(f"the copy is damaged: {verdict}")
    for path in folder.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    draft.rename(folder / DATABASE_FILE)
