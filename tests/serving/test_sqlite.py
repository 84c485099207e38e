from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction

from chat.serving.sqlite3 import base

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="This is SQLite's backend."),
    pytest.mark.django_db(transaction=True),
]


def in_new_thread(work):
    """Run `work` as a request would be, and return the connection that it had."""

    def run():
        connection.ensure_connection()
        used = connection.connection
        with suppress(ZeroDivisionError):
            work()
        connection.close()
        return used

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


def commit():
    with transaction.atomic():
        User.objects.create(username="kept")


def roll_back():
    with transaction.atomic():
        User.objects.create(username="lost")
        raise ZeroDivisionError


def close_midway():
    with transaction.atomic():
        User.objects.create(username="lost")
        connection.close()


def test_a_served_process_hands_a_connection_on_to_the_next_thread():
    with base.reusing_connections():
        assert in_new_thread(commit) is in_new_thread(User.objects.count)
    assert in_new_thread(User.objects.count) is not in_new_thread(User.objects.count)


@pytest.mark.parametrize("ending", [roll_back, close_midway])
def test_a_transaction_that_ends_badly_leaves_nothing_to_the_next_writer(ending):
    with base.reusing_connections():
        in_new_thread(ending)
        assert not base._writing.locked()
        in_new_thread(commit)
    assert not base._writing.locked()
    assert [user.username for user in User.objects.all()] == ["kept"]
