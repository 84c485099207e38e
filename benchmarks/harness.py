"""What benchmarks share: a scratch installation, the real worker, and a table to print."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

import django
from django.core.management import call_command
from django.db import connection, connections

_MANAGE = Path(__file__).parents[1] / "manage.py"


@contextmanager
def scratch_installation(**environment: str) -> Iterator[Path]:
    """Start Django on an empty data folder, with these variables set, and yield the folder.

    Import models only inside it. With DATABASE_URL set, it makes a database of its own on that
    server and drops it afterwards. Child processes inherit the same installation.
    """
    with tempfile.TemporaryDirectory(prefix="longthread-benchmark-") as folder:
        os.environ.update(
            environment,
            DJANGO_SETTINGS_MODULE="chat.settings",
            LONGTHREAD_DATA_DIR=folder,
            LONGTHREAD_ENV_FILE=os.devnull,
        )
        django.setup()
        with _scratch_database():
            yield Path(folder)


@contextmanager
def _scratch_database() -> Iterator[None]:
    if connection.vendor == "sqlite":
        call_command("migrate", verbosity=0)
        yield
        connections.close_all()
        return
    configured = connection.settings_dict["NAME"]
    connection.settings_dict["TEST"]["NAME"] = f"longthread_benchmark_{os.getpid()}"
    name = connection.creation.create_test_db(verbosity=0, serialize=False)
    url = os.environ["DATABASE_URL"]
    os.environ["DATABASE_URL"] = urlsplit(url)._replace(path=f"/{name}").geturl()
    try:
        yield
    finally:
        os.environ["DATABASE_URL"] = url
        connection.creation.destroy_test_db(configured, verbosity=0)


def run_worker() -> None:
    """Do all that is due, in a worker process."""
    subprocess.run([sys.executable, _MANAGE, "compact", "--once"], check=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, ready for the docs, each row as soon as it comes."""
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
