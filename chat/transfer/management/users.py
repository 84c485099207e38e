from django.contrib.auth.models import User
from django.core.management import CommandError

from memory.migrating import migrate


def find_user(username: str) -> User:
    """Return the user, on a database that is up to date. A slip of the hand makes no account."""
    migrate()
    if user := User.objects.filter(username=User.normalize_username(username)).first():
        return user
    raise CommandError(
        f"There is no user named {username!r}. Check the spelling, or make the account first: "
        "on the site, or with the `createsuperuser` or `token` command."
    )
