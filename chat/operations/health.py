"""Whether each part of the installation works. Anyone may ask, so it gives no details."""

import shutil
from http import HTTPStatus

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import JsonResponse

from chat.operations.shared_storage import redis_problem
from memory.models import Worker

_LEAST_FREE_BYTES = 64 * 1024 * 1024
_WELL = ("ok", "unused")


def report_health(*, site_only: bool) -> JsonResponse:
    """Answer 503 if any part is unwell or, with `site_only`, if no page could be served."""
    parts = _check_parts()
    if parts["database"] != "ok":
        status = "down"
    else:
        status = "ok" if all(state in _WELL for state in parts.values()) else "degraded"
    passes = status == "ok" or (site_only and status == "degraded")
    return JsonResponse(
        {"status": status, **parts},
        status=HTTPStatus.OK if passes else HTTPStatus.SERVICE_UNAVAILABLE,
    )


def _check_parts() -> dict[str, str]:
    try:
        database, worker = "ok", "ok" if Worker.objects.alive().exists() else "down"
    except (DatabaseError, InterfaceError):
        database, worker = "down", "unknown"
    redis = "unused"
    if settings.REDIS_URL:
        redis = "down" if redis_problem() else "ok"
    has_room = shutil.disk_usage(settings.LONGTHREAD_DATA_DIR).free >= _LEAST_FREE_BYTES
    disk = "ok" if has_room else "full"
    return {"database": database, "worker": worker, "redis": redis, "disk": disk}
