"""Saying plainly that storage has failed, where Django would give a bare 500."""

import errno
import logging
import sqlite3
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)

_FULL = (
    "The server can’t write to its disk, which may be full. "
    "Try again once an administrator has made room."
)
_UNREACHABLE = "The server’s database is busy or out of reach. Try again in a moment."

_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: _FULL,
    sqlite3.SQLITE_READONLY: _FULL,
    sqlite3.SQLITE_BUSY: _UNREACHABLE,
    sqlite3.SQLITE_CANTOPEN: _UNREACHABLE,
}
_POSTGRESQL_DISK_FULL = "53100"


class ExplainOutages(MiddlewareMixin):
    """The API has its own answer to these errors, in `memory.api.refusals`."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        reason = explain(error)
        if not reason:
            return None
        # The first line only: PostgreSQL's further lines can quote a row.
        logger.error("Storage failed: %s", str(error).partition("\n")[0])
        response: HttpResponse
        if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
            response = JsonResponse({"error": reason})
        else:
            # Without the request, whose user and messages are in the database.
            response = HttpResponse(render_to_string("operations/outage.html", {"reason": reason}))
        response.status_code = HTTPStatus.SERVICE_UNAVAILABLE
        response["Retry-After"] = 5
        return response


def explain(error: Exception) -> str:
    """Return a sentence for the person, or nothing if `error` is a fault of the program."""
    if isinstance(error, OSError):
        return _FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    if not isinstance(error, OperationalError | InterfaceError):
        return ""
    if isinstance(error.__cause__, sqlite3.Error):
        # SQLite calls bad SQL operational too. The low byte is the kind of error.
        return _SQLITE_CAUSES.get(getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF, "")
    full = getattr(error.__cause__, "sqlstate", "") == _POSTGRESQL_DISK_FULL
    return _FULL if full else _UNREACHABLE
