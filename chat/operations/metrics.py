"""Prometheus metrics: what this process has timed, and what the database says of them all."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, get_args

from django.db import DatabaseError, InterfaceError
from django.db.models import Count, Min, Sum
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from chat.models import Exchange
from memory.admin.overview import lagging_scopes
from memory.models import DailyUsage, Failure, Scope, Worker
from memory.worker.leases import due_histories

Outcome = Literal["finished", "cut_short", "stopped", "failed"]

registry = CollectorRegistry()

_MODEL_BUCKETS_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)

_request_seconds = Histogram(
    "longthread_request_seconds",
    "Time from a request to the start of its response.",
    ["route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=registry,
)
_first_token_seconds = Histogram(
    "longthread_first_token_seconds",
    "Time from the start of a reply to its first token.",
    buckets=_MODEL_BUCKETS_SECONDS,
    registry=registry,
)
_reply_seconds = Histogram(
    "longthread_reply_seconds",
    "Time from the start of a reply to its end.",
    ["outcome"],
    buckets=_MODEL_BUCKETS_SECONDS,
    registry=registry,
)
_reply_tokens = Counter(
    "longthread_reply_tokens",
    "Tokens of replies, as the provider counted them.",
    ["part"],
    registry=registry,
)
# A series that began at 1 would hide the first failure from `rate()`.
for _outcome in get_args(Outcome):
    _reply_seconds.labels(_outcome)


def observe_request(route: str, status: int, seconds: float) -> None:
    _request_seconds.labels(route, f"{status // 100}xx").observe(seconds)


def observe_reply(
    first_token_seconds: float | None,
    total_seconds: float,
    outcome: Outcome,
    prompt_tokens: int | None = None,
    completion_tokens: int | None = None,
) -> None:
    """Count a reply that has ended. Touches no database, so it is safe on the event loop."""
    if first_token_seconds is not None:
        _first_token_seconds.observe(first_token_seconds)
    _reply_seconds.labels(outcome).observe(total_seconds)
    _reply_tokens.labels("prompt").inc(prompt_tokens or 0)
    _reply_tokens.labels("completion").inc(completion_tokens or 0)


class _StoredFigures(Collector):
    def collect(self) -> Iterator[Metric]:
        figures = []
        # This process's own timings matter most during an outage.
        with suppress(DatabaseError, InterfaceError):
            figures = [*_backlog(), *_totals()]
        yield _gauge("database_up", "Whether the database answered this scrape.", bool(figures))
        yield from figures


def _backlog() -> Iterator[Metric]:
    now = timezone.now()
    lag = sum(watermark.lag for _, watermark in lagging_scopes())
    due = due_histories(now).aggregate(count=Count("*"), oldest=Min("due_at", default=now))
    yield _gauge("workers", "Workers that are alive.", Worker.objects.alive().count())
    yield _gauge("lag_turns", "How far `formed` is behind `stored`, over all users.", lag)
    yield _gauge("due_histories", "Histories with summaries to write.", due["count"])
    yield _gauge(
        "lag_seconds",
        "How long the longest of those has been due.",
        (now - due["oldest"]).total_seconds(),
    )
    yield _gauge("parked", "Summaries that keep failing.", Failure.objects.parked().count())
    messages = GaugeMetricFamily(
        "longthread_messages", "Messages whose reply has not ended.", labels=["state"]
    )
    for state in (Exchange.State.WAITING, Exchange.State.RUNNING):
        messages.add_metric([state.value], Exchange.objects.filter(state=state).count())
    yield messages


def _totals() -> Iterator[Metric]:
    turns = Scope.objects.aggregate(turns=Sum("next_offset", default=0))["turns"]
    tokens = DailyUsage.objects.aggregate(
        saved=Sum("saved_tokens", default=0), spent=Sum("spent_tokens", default=0)
    )
    yield _gauge("stored_turns", "Turns that present users have ever stored.", turns)
    yield CounterMetricFamily(
        "longthread_summary_tokens", "Tokens spent on summaries.", tokens["spent"]
    )
    yield CounterMetricFamily(
        "longthread_saved_tokens", "Tokens that compaction kept out of prompts.", tokens["saved"]
    )


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"longthread_{name}", meaning, value)


registry.register(_StoredFigures())
ProcessCollector(registry=registry)
