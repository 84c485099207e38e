"""The worker's step: lease a history, write some of what is due, and give it back."""

import os
import socket
import time
import uuid
from contextlib import suppress
from datetime import datetime
from threading import Event

from django.utils import timezone

from memory.models import History, Worker
from memory.recall import embedding
from memory.worker import leases
from memory.worker.plan import read_plan
from memory.worker.segments import write_segment

#: After this long with one history, the others get their turn.
_SLICE_SECONDS = 0.5
_WORKERS_REMEMBERED = 50


class Compactor:
    """One worker's identity and leases. Its methods may be called from several threads."""

    def __init__(self) -> None:
        self.id = uuid.uuid4()
        self.stopping = Event()
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._held: list[int] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._held)

    def summarize_next(self, due_by: datetime | None = None) -> bool:
        """Give one history its turn, and say whether there was one to give it to."""
        due_by = due_by or timezone.now()
        history = leases.claim(self.id, due_by)
        if history is None:
            return False
        # If this step breaks, the lease is no longer renewed, and runs out.
        self._held.append(history.pk)
        try:
            with suppress(History.DoesNotExist):
                self._write_slice(history, due_by)
                leases.release(history, self.id, due_by)
        finally:
            self._held.remove(history.pk)
        return True

    def _write_slice(self, history: History, due_by: datetime) -> None:
        plan = read_plan(history)
        held = plan.resting(due_by)
        deadline = time.monotonic() + _SLICE_SECONDS
        for cell in plan.writable(held):
            if not write_segment(history, cell):
                held.add(cell)
            lost = history.lease_holder != self.id
            if lost or self.stopping.is_set() or time.monotonic() > deadline:
                return

    def beat(self) -> None:
        """Say that this worker is alive, and keep the histories that it is working on."""
        leases.renew(self.id, list(self._held))
        Worker.objects.update_or_create(
            pk=self.id,
            defaults={
                "name": self._name,
                "seen_at": timezone.now(),
                "embedding_problem": embedding.problem(),
            },
        )

    def sign_on(self) -> None:
        self.beat()
        # This same process, before it started afresh.
        Worker.objects.filter(name=self._name, stopped=False).exclude(pk=self.id).delete()

    def sign_off(self) -> None:
        leases.abandon(self.id)
        self.beat()
        Worker.objects.filter(pk=self.id).update(stopped=True)
        newest = Worker.objects.order_by("-seen_at")[:_WORKERS_REMEMBERED]
        Worker.objects.exclude(pk__in=list(newest.values_list("pk", flat=True))).delete()
