"""The uploaded files. They hold private text, so none stays longer than its import needs it."""

import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.conf import settings

from chat.transfer.models import Import

#: A file that nothing has written to or worked on for this long is abandoned.
ABANDONED_SECONDS = 60 * 60
_SWEEP_EVERY_SECONDS = 60

_next_sweep_at = 0.0


def folder() -> Path:
    path: Path = settings.LONGTHREAD_DATA_DIR / "imports"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def path_of(import_id: UUID) -> Path:
    return folder() / f"{import_id}.upload"


def has_begun(import_id: UUID) -> bool:
    try:
        return path_of(import_id).stat().st_size > 0
    except FileNotFoundError:
        return False


def remove(import_id: UUID) -> None:
    # Windows can't delete a file that the import still has open. The sweep then will.
    with suppress(FileNotFoundError, PermissionError):
        path_of(import_id).unlink()


def remove_with_import(instance: Import, **signal_arguments: object) -> None:
    remove(instance.id)


def sweep() -> None:
    for path in (settings.LONGTHREAD_DATA_DIR / "imports").glob("*.upload"):
        with suppress(FileNotFoundError, PermissionError):
            if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                path.unlink()


def sweep_now_and_then(**signal_arguments: object) -> None:
    global _next_sweep_at
    if time.monotonic() >= _next_sweep_at:
        _next_sweep_at = time.monotonic() + _SWEEP_EVERY_SECONDS
        sweep()
