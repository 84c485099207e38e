"""What a request costs the database, counted and not timed."""

import uuid
from collections import Counter

from django.db import connection

from memory.log import open_history
from memory.models import History
from tests.support.memory_fixtures import fill, work


def cost_of(request):
    """Count queries and rows returned, and on SQLite the steps taken to find those rows."""
    cost = Counter()

    def count(execute, sql, parameters, many, context):
        cost["queries"] += 1
        cursor = context["cursor"]

        def fetchmany(size):
            rows = cursor.cursor.fetchmany(size)
            cost["rows"] += len(rows)
            return rows

        cursor.fetchmany = fetchmany
        return execute(sql, parameters, many, context)

    watch_steps = getattr(connection.connection, "set_progress_handler", lambda *arguments: None)
    watch_steps(lambda: cost.update(["steps"]), 1)
    with connection.execute_wrapper(count):
        request()
    watch_steps(None, 1)
    assert cost["rows"]
    return cost


def subject(user):
    return open_history(user, History.Kind.SUBJECT, "sam")


def test_thousand_turns_take_140_calls_and_cost_no_more_than_their_levels(api, owner, summarizer):
    def costs():
        work()
        context = cost_of(api.context)
        return context, cost_of(lambda: api.observe("More.", idempotency_key=str(uuid.uuid4())))

    fill(subject(owner), 104)
    young_context, young_observation = costs()
    fill(subject(owner), 895)
    work()
    context = api.context()
    assert len(summarizer.calls) == 140
    assert [segment["level"] for segment in context["segments"]] == [3] + [2] * 7 + [1] * 4
    assert len(context["turns"]) == 8

    old_context, old_observation = costs()
    assert old_context["queries"] <= young_context["queries"] + 1  # One more level.
    assert old_context["rows"] == young_context["rows"] + 12 - 5  # The segments that it gives.
    assert old_context["steps"] <= young_context["steps"] * 1.5
    assert old_observation.pop("steps", 0) <= young_observation.pop("steps", 0) * 1.1
    assert old_observation == young_observation


def test_small_context_reads_little_of_a_long_backlog(api, owner):
    fill(subject(owner), 200)
    young = cost_of(lambda: api.context(max_characters=300))
    fill(subject(owner), 2000)
    old = cost_of(lambda: api.context(max_characters=300))
    assert old["rows"] == young["rows"]
    assert old["queries"] <= young["queries"] + 2
    assert old["steps"] <= young["steps"] * 1.5
