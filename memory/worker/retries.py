"""When failed work is tried again."""

from datetime import timedelta

_EAGER_PERIOD = timedelta(minutes=10)
# A little under a minute, which leaves the worker time to notice.
_LONGEST_EAGER_SECONDS = 55
_LONGEST_DELAY = timedelta(days=1)


def retry_delay(attempts: int, failing_for: timedelta) -> timedelta:
    """Double the wait up to a minute; after ten minutes, wait a quarter of the time so far."""
    if failing_for < _EAGER_PERIOD:
        return timedelta(seconds=min(2**attempts, _LONGEST_EAGER_SECONDS))
    return min(failing_for / 4, _LONGEST_DELAY)
