from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from chat.data_folder import DATABASE_FILE
from chat.operations.postgresql_move import move_to_postgresql


class Command(BaseCommand):
    help = "Copy a stopped SQLite installation into the empty database that DATABASE_URL names."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "source",
            nargs="?",
            type=Path,
            default=settings.LONGTHREAD_DATA_DIR / DATABASE_FILE,
            help="The SQLite file, if it is not the data folder's.",
        )

    def handle(self, *args: Any, source: Path, **options: Any) -> None:
        move_to_postgresql(source, lambda table, rows: self.stdout.write(f"{rows:>12,}  {table}"))
        self.stdout.write(f"Moved. Once the site works on PostgreSQL, delete {source}.")
