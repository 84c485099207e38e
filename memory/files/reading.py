"""Having an uploaded file read by a child process, and storing what that finds."""

import json
import subprocess
import time
from base64 import b64decode
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from datetime import timedelta
from threading import BoundedSemaphore, Timer
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.database.inserting import insert_rows
from memory.files import uploads
from memory.files.attachments import delete_if_unsent
from memory.files.limits import MAX_READING_SECONDS, BadFile
from memory.files.models import Excerpt, File, Picture, Slice
from memory.locking import changing_scope, note_erased
from memory.recall.indexer import stamp
from memory.runtime.children import start_module

_BATCH_ROWS = 100
#: After each batch, so that this process's replies and SQLite's other writers get their turn.
_REST_FOR_EACH_SECOND = 3
_PAST_LIMITS = "This file takes more time or memory to read than the limit allows."

_readers = BoundedSemaphore(2)


def store(scope_id: int, name: str, data: bytes, id: UUID | None = None) -> File:
    """Return an unsent file that is ready, or raise BadFile and keep nothing. Hold no lock."""
    file = uploads.begin(scope_id, name, len(data), id)
    for position in range(uploads.slice_count(file)):
        start = position * uploads.SLICE_BYTES
        uploads.receive(file, position, data[start : start + uploads.SLICE_BYTES])
    read(file, wait=True)
    if file.state != File.State.READY:
        delete_if_unsent(file)
        raise BadFile(file.problem)
    return file


def read(file: File, *, wait: bool = False) -> None:
    """Read the file unless it is being read, or too many others are. Bring `file` up to date."""
    if _readers.acquire(blocking=wait):
        try:
            if claimed := _claim(file):
                with suppress(Slice.DoesNotExist), closing(_parse(file)) as rows:
                    _keep(file, claimed, rows)
        finally:
            _readers.release()
    file.refresh_from_db()


def _claim(file: File) -> QuerySet[File] | None:
    """Return the file's row for as long as this claim holds."""
    now = timezone.now()
    until = now + timedelta(seconds=MAX_READING_SECONDS + 10)
    row = File.objects.filter(pk=file.pk, state=File.State.UPLOADING)
    with changing_scope(file.scope_id):
        free = row.filter(Q(claimed_until=None) | Q(claimed_until__lt=now))
        if not free.exists():
            return None
        if file.slices.count() < uploads.slice_count(file):
            raise BadFile("A part of this file didn’t arrive, so attach it again.")
        free.update(claimed_until=until)
        # A process may have died in the middle of it.
        file.excerpts.all().delete()
        file.pictures.all().delete()
    return row.filter(claimed_until=until)


def _parse(file: File) -> Generator[tuple[str, dict[str, Any]], None, None]:
    with start_module("memory.files.parsing", stdout=subprocess.PIPE) as child:
        assert child.stdin
        assert child.stdout
        deadline = Timer(MAX_READING_SECONDS, child.kill)
        deadline.daemon = True
        deadline.start()
        try:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(f"{json.dumps(file.name)}\n".encode())
                child.stdin.writelines(uploads.read_slices(file))
            yield from (json.loads(line) for line in child.stdout if line.endswith(b"\n"))
        finally:
            deadline.cancel()
            child.kill()


def _keep(file: File, claimed: QuerySet[File], rows: Iterator[tuple[str, dict[str, Any]]]) -> None:
    excerpts: list[Excerpt] = []
    outcome: dict[str, Any] = {"state": File.State.REFUSED, "problem": _PAST_LIMITS}
    for kind, fields in rows:
        pictures = []
        match kind:
            case "excerpt":
                fields["terms"] = b64decode(fields["terms"])
                excerpts.append(Excerpt(file_id=file.pk, scope_id=file.scope_id, **fields))
                if len(excerpts) < _BATCH_ROWS:
                    continue
            case "picture":
                pictures = [Picture(file=file, **fields | {"data": b64decode(fields["data"])})]
            case "file":
                outcome = {"state": File.State.READY, **fields}
            case "problem":
                outcome |= fields
        began = time.monotonic()
        with changing_scope(file.scope_id):
            if not claimed.exists():
                return
            stamp(excerpts, file.scope_id)
            insert_rows(Excerpt, excerpts)
            Picture.objects.bulk_create(pictures)
        excerpts.clear()
        time.sleep(min(_REST_FOR_EACH_SECOND * (time.monotonic() - began), 0.1))
    with changing_scope(file.scope_id):
        if claimed.update(**outcome) and outcome["state"] == File.State.REFUSED:
            for rest in (file.slices, file.excerpts, file.pictures):
                rest.all().delete()
            note_erased(file.scope_id)
