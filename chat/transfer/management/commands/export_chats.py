import io
import sys
from typing import Any

from django.core.management import BaseCommand, CommandParser

from chat.transfer.exports import account_as_json
from memory.management.users import find_user


class Command(BaseCommand):
    help = "Write all of a user's chats to standard output, as JSON that import_chats reads."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        owner = find_user(username)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        for text in account_as_json(owner):
            self.stdout.write(text, ending="")
