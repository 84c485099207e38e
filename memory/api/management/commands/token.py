from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import models

from memory.api.models import Token
from memory.migrating import migrate


class Command(BaseCommand):
    help = "Print a new API token. A user who doesn't exist is created, without a password."
    # The checks import every view, which this has no use for.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Command line", help="Shown on the settings page.")

    def handle(self, *args: Any, username: str, name: str, **options: Any) -> None:
        username = _checked(User, "username", User.normalize_username(username))
        name = _checked(Token, "name", name.strip())
        migrate()
        user, _ = User.objects.get_or_create(
            username=username, defaults={"password": make_password(None)}
        )
        if not user.is_active:
            raise CommandError(f"{username} is deactivated. Make them active in the admin first.")
        self.stdout.write(Token.objects.issue(user, name))


def _checked(model: type[models.Model], field_name: str, value: str) -> str:
    field = model._meta.get_field(field_name)
    assert isinstance(field, models.CharField)
    try:
        return str(field.clean(value, None))
    except ValidationError as error:
        raise CommandError(f"That {field_name} can't be used. {' '.join(error.messages)}") from None
