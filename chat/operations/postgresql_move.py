"""Copying every table of a SQLite installation into an empty PostgreSQL database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.core.management import CommandError
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import JSONField, Model, TextField
from django.db.models.functions import Cast

from memory.database.schema import migrate
from memory.files.models import Picture, Slice
from memory.models import ScrubRequest, Worker

_SOURCE = "moving"
_ROWS_AT_A_TIME = 200
_LARGE_ROWS_AT_A_TIME = 4
#: Migrating fills these, or starting once with no users. The source's rows replace theirs.
_FILLED_BY_A_START = {
    "accounts.SetupLink",
    "auth.Permission",
    "contenttypes.ContentType",
    "memory.Worker",
    "operations.SharedKey",
}


def move_to_postgresql(source: Path, report: Callable[[str, int], None]) -> None:
    """Copy all of `source` or none of it, and leave it as it is. Reports each table's rows."""
    if connection.vendor != "postgresql":
        raise CommandError("Set DATABASE_URL to the empty PostgreSQL database to move into.")
    try:
        with _reading(source):
            _check_source(source)
            _check_target()
            migrate()
            with transaction.atomic():
                _fill_target(report)
    except DatabaseError as error:
        raise CommandError(f"Nothing was moved: {_first_line(error)}") from None


@contextmanager
def _reading(source: Path) -> Iterator[None]:
    if not (source.is_file() and source.stat().st_size):
        raise CommandError(f"There is no installation in {source}. Check LONGTHREAD_DATA_DIR.")
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": source,
        # The write lock, so that every table is read as of one moment.
        "OPTIONS": {"transaction_mode": "IMMEDIATE"},
    }
    connections.settings[_SOURCE] = connections.configure_settings({"default": database})["default"]
    with transaction.atomic(_SOURCE):
        yield


def _check_source(source: Path) -> None:
    migrations = MigrationLoader(connections[_SOURCE])
    if set(migrations.applied_migrations) != set(migrations.disk_migrations):
        raise CommandError(
            f"{source} is from another version of Longthread. Upgrade, run `migrate` without "
            "DATABASE_URL, and then move it."
        )
    if Worker.objects.alive().using(_SOURCE).exists():
        raise CommandError(
            f"Longthread is running on {source}. Stop it first, or what it writes from now on "
            "would be left behind."
        )


def _check_target() -> None:
    import psycopg

    # Outside the pool, which would hide the cause of a failed connection behind a long wait.
    with connection.wrap_database_errors:
        psycopg.connect(**connection.get_connection_params()).close()
    replaceable = {apps.get_model(label)._meta.db_table for label in _FILLED_BY_A_START}
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - replaceable:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone() and table != "django_migrations":
                raise CommandError(
                    f"The PostgreSQL database is not empty: {table} has rows. "
                    "Create a new database, and set DATABASE_URL to that."
                )


def _fill_target(report: Callable[[str, int], None]) -> None:
    models = [
        model
        for model in apps.get_models(include_auto_created=True)
        # A request to scrub is about the SQLite file itself.
        if model._meta.managed and not model._meta.proxy and model is not ScrubRequest
    ]
    tables = ", ".join(map(_table, models))
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {tables}")
        _check_target()
        cursor.execute(f"TRUNCATE {tables}")
        # In any order: foreign keys are checked at the commit.
        for model in models:
            _copy_rows(model)
            _continue_ids(model)
            report(model._meta.db_table, _verified_count(model))
        cursor.execute(f"ANALYZE {tables}")


def _copy_rows(model: type[Model]) -> None:
    fields = model._meta.local_concrete_fields
    # JSON goes as text, or its null could not be told from SQL's.
    selected = [
        Cast(field.attname, TextField()) if isinstance(field, JSONField) else field.attname
        for field in fields
    ]
    rows = model._base_manager.using(_SOURCE).order_by("pk").values_list(*selected)
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    target = connections["default"]
    try:
        with (
            target.wrap_database_errors,
            target.cursor() as cursor,
            cursor.copy(f"COPY {_table(model)} ({columns}) FROM STDIN") as copy,
        ):
            for row in rows.iterator(
                _LARGE_ROWS_AT_A_TIME if model in (Slice, Picture) else _ROWS_AT_A_TIME
            ):
                copy.write_row(
                    [
                        each
                        if isinstance(field, JSONField)
                        else field.get_db_prep_save(each, target)
                        for field, each in zip(fields, row, strict=True)
                    ]
                )
    except DatabaseError as error:
        raise DatabaseError(f"in {model._meta.db_table}, {_first_line(error)}") from None


def _continue_ids(model: type[Model]) -> None:
    """Go on from the last id ever given, which may be above the last that still exists."""
    with connections[_SOURCE].cursor() as source, connection.cursor() as target:
        source.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        (last_id,) = source.fetchone() or [0]
        if last_id:
            target.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                [_table(model), model._meta.pk.column, last_id],
            )


def _verified_count(model: type[Model]) -> int:
    expected, copied = model._base_manager.using(_SOURCE).count(), model._base_manager.count()
    if copied != expected:
        raise DatabaseError(f"{model._meta.db_table} has {expected:,} rows, but {copied:,} arrived")
    return copied


def _table(model: type[Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def _first_line(error: Exception) -> str:
    # PostgreSQL's further lines can quote a row.
    return str(error).partition("\n")[0]
