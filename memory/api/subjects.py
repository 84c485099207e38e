"""The part of a user's memory that a token opens. Looking creates nothing."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from memory.models import History


def subjects_of(user: User) -> QuerySet[History]:
    return History.objects.filter(scope__user=user, kind=History.Kind.SUBJECT)


def find_subject(user: User, name: str) -> History | None:
    return subjects_of(user).filter(name=name).first()
