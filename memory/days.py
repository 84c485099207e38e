"""The day on which something was said, where the person is."""

from contextlib import AbstractContextManager
from datetime import date, datetime

from django.utils import timezone

from memory.models import History, Scope


def owners_time(history: History) -> AbstractContextManager[None]:
    """Make the time zone of the history's owner the current one."""
    zone = Scope.objects.filter(pk=history.scope_id).values_list("time_zone", flat=True).first()
    return timezone.override(zone)


def local_day(moment: datetime) -> date:
    """Return the day in the current time zone."""
    try:
        return timezone.localdate(moment)
    except OverflowError:  # The calendar's first or last day, as some exports have it.
        return moment.date()
