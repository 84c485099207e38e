"""Getting erased text out of SQLite's files. PostgreSQL leaves that to its own vacuum.

`secure_delete` zeroes a row as it is deleted, but copies can survive in two places: the
write-ahead log, and the unused parts of pages that SQLite has rearranged.
"""

from django.db import connection, transaction

from memory.models import ScrubRequest

_PATIENCE_MILLISECONDS = 100


def request_scrub(**signal_arguments: object) -> None:
    if connection.vendor == "sqlite":
        ScrubRequest.objects.get_or_create(pk=1)


def empty_write_ahead_log() -> None:
    """Empty the log after an erasure, unless that would keep a writer waiting."""
    if not ScrubRequest.objects.exists():
        return
    with connection.cursor() as cursor:
        (usual_milliseconds,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={_PATIENCE_MILLISECONDS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual_milliseconds}")


def rewrite_file() -> None:
    """Write the file afresh after an erasure. It holds up writers, so it is for a worker's exit."""
    with transaction.atomic():
        if not ScrubRequest.objects.all().delete()[0]:
            return
        # This row outlasts a kill or a full disk, and leaves the usual one free for a new request.
        under_way = ScrubRequest.objects.create()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    under_way.delete()
