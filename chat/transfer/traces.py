"""What an account remembers of imported things after they are deleted: a digest for each."""

from collections.abc import Collection, Iterable

from django.contrib.auth.models import User

from chat.transfer.models import Trace


def leave(owner: User, origins: Iterable[str]) -> None:
    rows = [Trace(owner=owner, origin=origin) for origin in origins]
    Trace.objects.bulk_create(rows, ignore_conflicts=True)


def exists(owner: User, origin: str) -> bool:
    return Trace.objects.filter(owner=owner, origin=origin).exists()


def everything(owner: User) -> set[str]:
    return set(Trace.objects.filter(owner=owner).values_list("origin", flat=True))


def forget(owner: User, origins: Collection[str]) -> None:
    Trace.objects.filter(owner=owner, origin__in=origins).delete()
