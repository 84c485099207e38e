"""Counting in Django's cache how often something happens, and the limit on a user's requests."""

import hashlib
import time
from dataclasses import dataclass

from django.conf import settings
from django.core.cache import cache

_REQUEST_SECONDS = 60


@dataclass(frozen=True)
class Rate:
    """At most `limit` in a period that begins with the first, so a burst never straddles two."""

    name: str
    limit: int
    period_seconds: int

    def spend(self) -> int:
        """Count one and return 0, or count nothing and return the seconds to wait."""
        now = time.time()
        began = cache.get_or_set(self._key, now, self.period_seconds) or now
        if self._add(began, 1) <= self.limit:
            return 0
        self._add(began, -1)
        return min(self.period_seconds, max(1, int(began + self.period_seconds - now) + 1))

    def refund(self) -> None:
        if (began := cache.get(self._key)) and self._add(began, -1) <= 0:
            cache.delete_many([self._key, f"{self._key}:{began}"])

    @property
    def _key(self) -> str:
        # Hashed, because people sometimes type their password as their username.
        return f"rate:{hashlib.sha256(self.name.encode()).hexdigest()}"

    def _add(self, began: float, amount: int) -> int:
        counter = f"{self._key}:{began}"
        cache.add(counter, 0, 2 * self.period_seconds)
        try:
            return cache.incr(counter, amount)
        except ValueError:  # Redis went down, or came back empty, between the two calls.
            return amount


def count_request(user_id: int) -> int:
    """Count one request, by the API or the composer. Return 0, or else the seconds to wait."""
    limit = settings.LONGTHREAD_RATE_LIMIT
    return Rate(f"requests {user_id}", limit, _REQUEST_SECONDS).spend() if limit else 0
