"""The user that a command names."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from memory.database.schema import migrate


def find_user(username: str) -> User:
    """Return the user, on a database that is up to date. A slip of the hand makes no account."""
    migrate()
    if user := User.objects.filter(username=User.normalize_username(username)).first():
        return user
    raise CommandError(
        f"There is no user named {username!r}. Check the spelling, or make the account first: "
        "on the site, or with the `createsuperuser` or `token` command."
    )


def find_or_create_user(username: str) -> User:
    """Return the user, on a database that is up to date. A new one has no password."""
    newcomer = User(username=User.normalize_username(username), password=make_password(None))
    try:
        newcomer.clean_fields()
    except ValidationError as error:
        raise CommandError(f"That username can't be used. {' '.join(error.messages)}") from None
    migrate()
    defaults = {"password": newcomer.password}
    return User.objects.get_or_create(username=newcomer.username, defaults=defaults)[0]
