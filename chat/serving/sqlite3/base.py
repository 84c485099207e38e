import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Full, LifoQueue
from threading import Lock
from typing import Any

from django.db.backends.sqlite3 import base

_KEPT_CONNECTIONS = 8

_kept: LifoQueue[sqlite3.Connection] | None = None
_writing = Lock()


@contextmanager
def reusing_connections() -> Iterator[None]:
    """Keep closed connections for the next thread, as PostgreSQL's pool does.

    Under ASGI each request has a new thread, and a new connection has to read the whole schema.
    """
    global _kept
    kept: LifoQueue[sqlite3.Connection] = LifoQueue(_KEPT_CONNECTIONS)
    _kept = kept
    try:
        yield
    finally:
        _kept = None
        with suppress(Empty):
            while True:
                kept.get_nowait().close()


class DatabaseWrapper(base.DatabaseWrapper):
    """Django's own, but a process's writers stand in line.

    Left to SQLite they poll, sleeping up to 100 ms between tries while the database stands idle.
    """

    _is_writing = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if kept := _kept:
            with suppress(Empty):
                return kept.get_nowait()
        return super().get_new_connection(conn_params)

    def _start_transaction_under_autocommit(self) -> None:
        # The line only saves time. SQLite's own lock still decides, and reports a timeout.
        self._is_writing = _writing.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"] / 4)
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._leave_line()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        # Django turns it back on after every transaction, however that ended.
        self._leave_line()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> None:
        self._leave_line()
        if (kept := _kept) and not (self.errors_occurred or self.connection.in_transaction):
            with suppress(Full):
                return kept.put_nowait(self.connection)
        return super()._close()  # type: ignore[misc, no-any-return]

    def _leave_line(self) -> None:
        if self._is_writing:
            self._is_writing = False
            _writing.release()
