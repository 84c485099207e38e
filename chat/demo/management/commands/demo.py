import time
from typing import Any

from django.core.management import BaseCommand, CommandParser

from chat.conversations.forms import new_key
from chat.demo.player import find_hold, open_demo, play_next
from memory.management.users import find_or_create_user
from memory.models import History, Worker
from memory.recall.indexer import index_next
from memory.worker.plan import read_plan
from memory.worker.segments import write_segment

_POLL_SECONDS = 0.1


class Command(BaseCommand):
    help = "Create the finished demo chat. A user who doesn't exist is created, without a password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        owner = find_or_create_user(username)
        playback = open_demo(owner, new_key())
        history = playback.conversation.history
        while not playback.finished:
            if not Worker.objects.alive().exists():
                _stand_in_for_worker(history)
            if find_hold(playback):
                time.sleep(_POLL_SECONDS)
            else:
                play_next(playback)
        while history.turns.filter(indexed=False).exists() and index_next():
            pass

        self.stdout.write(
            f"Created a scripted chat of {playback.played} turns and {history.segments.count()} "
            f"summaries for {owner.username}, at {playback.conversation.get_absolute_url()}"
        )
        if read_plan(history).due:
            self.stdout.write(
                "Some summaries are not written yet; the admin shows any failure. "
                "Run serve, or compact --once, to try again."
            )
        if not owner.has_usable_password():
            self.stdout.write(f"To sign in, first run: changepassword {owner.username}")


def _stand_in_for_worker(history: History) -> None:
    """Summarize this history alone, so that nobody else's backlog is waited for or paid for."""
    plan = read_plan(history)
    if not plan.failures:
        for cell in plan.due:
            write_segment(history, cell)
