"""The limit on one user's requests, shared by the API and the composer."""

import time

from django.conf import settings
from django.core.cache import cache

_PERIOD_SECONDS = 60


def count_request(user_id: int) -> int:
    """Count one request. Return 0 if it may go ahead, or else the seconds to wait."""
    limit = settings.LONGTHREAD_RATE_LIMIT
    if not limit:
        return 0
    now = time.time()
    # A user's minute begins with their first request, so a burst never straddles two of them.
    began = cache.get_or_set(f"rate:{user_id}", now, _PERIOD_SECONDS) or now
    counter = f"rate:{user_id}:{began}"
    cache.add(counter, 0, 2 * _PERIOD_SECONDS)
    try:
        count = cache.incr(counter)
    except ValueError:  # Redis went down, or came back empty, between the two calls.
        count = 1
    if count <= limit:
        return 0
    return min(_PERIOD_SECONDS, max(1, int(began + _PERIOD_SECONDS - now) + 1))
