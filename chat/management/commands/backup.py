from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from chat.operations.backups import back_up


class Command(BaseCommand):
    help = "Copy the SQLite database and the secret key into a new folder, even while serving."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="It must not exist yet.")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        back_up(folder)
        self.stdout.write(f"Backed up to {folder}. To restore it, use it as LONGTHREAD_DATA_DIR.")
