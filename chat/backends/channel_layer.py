"""The channel layer of an installation without Redis."""

import time

from channels.layers import InMemoryChannelLayer

_CLEANING_SECONDS = 1


class LocalLayer(InMemoryChannelLayer):
    """Channels' own looks at every open tab for expired news, twice for each message."""

    _clean_at = 0.0

    def _clean_expired(self) -> None:
        if time.monotonic() >= self._clean_at:
            self._clean_at = time.monotonic() + _CLEANING_SECONDS
            super()._clean_expired()  # type: ignore[misc]
