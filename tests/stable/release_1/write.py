"""How the dumps and the export beside this were made. No test runs it.

It runs on release 1's code, and so imports modules by the names that they had then:

    git worktree add --detach ../release-1 e06ac5b
    cd ../release-1
    PYTHONPATH=. python PATH/TO/write.py
    PYTHONPATH=. python -m tests.support.servers python PATH/TO/write.py

The clock is scripted, so that both engines hold the same times and write the same export.
"""

import os
import re
import sqlite3
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from unittest import mock
from uuid import UUID

import django
import story
from asgiref.sync import async_to_sync
from django.core.management import call_command
from django.db import connection
from django.test import Client, override_settings
from django.utils import timezone

from tests.support.fake_provider import Answer, FakeProvider
from tests.support.servers import find_program

HERE = Path(__file__).parent
clock = mock.Mock(return_value=datetime(2026, 3, 2, 9, 0, 0, 123456, UTC))


def summarize(sources):
    from memory.values import NoteDraft, Summary, TurnRecord

    if not isinstance(sources[0], TurnRecord):
        return story.TOP_SUMMARY
    if sources[0].number:
        return f"Beds {sources[0].number} to {sources[-1].number} were dug."
    notes = (
        NoteDraft("value", "fence tree", story.NOTE_BEFORE_EDIT, "quince leans over the fence", 3),
        NoteDraft("value", "warden day", story.ASSISTANTS_NOTE, "warden is in on Tuesdays", 4),
    )
    return Summary("First questions about a new plot.", notes)


def live_the_story(provider):
    from django.contrib.auth.models import User  # noqa: I001

    from chat.conversations.starting import open_conversation
    from chat.models import Conversation
    from chat.replies import claims
    from chat.replies.attempt import Attempt
    from memory.correcting import correct_segment
    from memory.forgetting import delete_turns
    from memory.log import append_turn
    from memory.notes.editing import edit_note, pin_message, pin_text
    from memory.values import Message
    from tests.support.memory_fixtures import work

    owner = User.objects.create_user(story.OWNER, password=story.PASSWORD)
    User.objects.create_user(story.NEWCOMER, password=story.PASSWORD)
    client = Client(SERVER_NAME="localhost")
    client.force_login(owner)

    def post(path, fields, **options):
        clock.return_value += timedelta(minutes=1)
        response = client.post(path, fields, **options)
        assert response.status_code < 400, response.content

    def append(chat, message, reply):
        clock.return_value += timedelta(minutes=1)
        append_turn(chat.history, [Message("user", message), Message("assistant", reply)])

    async def answer(exchange):
        await Attempt(exchange, lambda: 0).run()

    def send(chat, message, reply):
        provider.queue(Answer(reply, usage=(640, 5)))
        post(f"/c/{chat.id}/send/", {"message": message})
        async_to_sync(answer)(claims.claim_next(chat.id))

    def open_chat(title, digit):
        return open_conversation(owner, title, conversation_id=UUID(digit * 32, version=4))

    post("/accounts/preferences/", {"instructions": story.INSTRUCTIONS})

    garden = open_chat(story.GARDEN, "1")
    history = garden.history
    for turn in story.GARDEN_TURNS[:-1]:
        append(garden, *turn)
    delete_turns(history, [story.DELETED_NUMBER])
    work()
    correct_segment(history.segments.get(level=1, index=1), story.CORRECTION)
    edit_note(history.notes.get(text=story.NOTE_BEFORE_EDIT), story.EDITED_NOTE)
    for number, ordinal in story.PINNED_MESSAGES:
        pin_message(history.turns.get(number=number), ordinal)
    pin_text(history, story.OWN_PIN)
    work()
    send(garden, *story.GARDEN_TURNS[-1])
    post(f"/c/{garden.id}/pin/", {})

    seeds = open_chat(story.SEEDS, "2")
    append(seeds, *story.SEEDS_TURNS[0])
    with override_settings(LONGTHREAD_CONTEXT_TOKENS=700):
        send(seeds, *story.SEEDS_TURNS[1])

    post("/demo/", {"key": "demo"})
    demo = Conversation.objects.get(playback__isnull=False)
    for played in range(story.DEMO_TURNS):
        post(f"/c/{demo.id}/demo/step/", {"played": played})

    with mock.patch("secrets.token_hex", return_value=story.TOKEN.removeprefix("lt_")):
        call_command("token", story.OWNER, name="Greenhouse", stdout=StringIO())
    headers = {"Authorization": f"Bearer {story.TOKEN}"}
    post("/v1/observations", story.OBSERVATION, content_type="application/json", headers=headers)
    work()
    client.logout()


def dump():
    if connection.vendor == "sqlite":
        return "\n".join(sqlite3.connect(connection.settings_dict["NAME"]).iterdump()) + "\n"
    options = ["--rows-per-insert=1000", "--no-owner", "--no-privileges"]
    command = [find_program("pg_dump", "postgresql"), *options, os.environ["DATABASE_URL"]]
    text = subprocess.check_output(command, encoding="utf-8")
    # Only psql understands the lines that begin with a backslash.
    return re.sub(r"(?m)^(--.*|\\(un)?restrict .*)\n+", "", text).replace(";\n\n\n", ";\n\n")


def main():
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as provider:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="chat.settings",
            LONGTHREAD_DATA_DIR=folder,
            LONGTHREAD_ENV_FILE=os.devnull,
            LONGTHREAD_EMBEDDING_MODEL="none",
            LONGTHREAD_SUMMARIZER="__main__.summarize",
            OPENAI_BASE_URL=provider.url,
        )
        # Before the models are loaded, since their defaults keep the function itself.
        timezone.now = lambda: clock()
        django.setup()
        call_command("migrate", verbosity=0)
        live_the_story(provider)
        with (HERE / "export.json").open("w", encoding="utf-8") as export:
            call_command("export_chats", story.OWNER, stdout=export)
        (HERE / f"{connection.vendor}.sql").write_text(dump().rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
