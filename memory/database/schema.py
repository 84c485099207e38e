"""Bringing the database up to date, so that any command works on a fresh data folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from filelock import FileLock

# Any number that no other program on the same database would choose.
_ADVISORY_LOCK = int.from_bytes(b"longthr")


def migrate() -> None:
    """Bring the database up to date. Of several processes that call this, one does the work."""
    try:
        with _one_at_a_time():
            call_command("migrate", interactive=False, verbosity=0)
    except DatabaseError as error:
        setting = "LONGTHREAD_DATA_DIR" if connection.vendor == "sqlite" else "DATABASE_URL"
        cause = str(error).partition("\n")[0]
        raise CommandError(f"The database is not usable. Check {setting}: {cause}") from None
    finally:
        connection.close()


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.LONGTHREAD_DATA_DIR / "migrate.lock", mode=0o600):
            yield
        return

    import psycopg

    # Outside the pool, which would hide the cause of a failed connection behind a long wait.
    with (
        connection.wrap_database_errors,
        psycopg.connect(**connection.get_connection_params(), autocommit=True) as holder,
    ):
        holder.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        yield
