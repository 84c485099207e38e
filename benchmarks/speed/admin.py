"""The admin's pages over a million turns."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from django.contrib.auth.models import User

from benchmarks.speed.figures import Figure, by_turns, seconds_for
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider
from benchmarks.speed.site import Person, serving
from memory.models import Turn

_TURNS = 1_000_000
_MOST_MILLISECONDS = 1_000


def admin_pages(provider: Provider) -> Iterator[Figure]:
    owners = [new_person() for _ in range(200)]
    longest = copied_chat(owners[0], 100_000, bare=True)
    for number in range((_TURNS - Turn.objects.count()) // 1_000 + 1):
        copied_chat(owners[number % len(owners)], 1_000, bare=True)
    catch_up()
    pages = {
        "the overview": "/admin/",
        "segments": "/admin/memory/segment/",
        "histories": "/admin/memory/history/",
        "watermarks": "/admin/memory/scope/",
        "a history of 100,000 turns": f"/admin/memory/history/{longest.history_id}/change/",
    }
    with serving() as site:
        admin = Person(site, User.objects.create_superuser(f"admin-{longest.history_id}"))
        paths = list(pages.values())
        readings = by_turns(paths, 9, lambda path, _: seconds_for(partial(admin.get, path)))
    for name, seconds in zip(pages, readings, strict=True):
        measure = f"The admin with a million turns: {name}"
        yield Figure(measure, "", median(seconds) * 1000, "ms", at_most=_MOST_MILLISECONDS)
