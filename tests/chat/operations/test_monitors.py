"""Health and metrics."""

import re
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from chat.operations.metrics import observe_reply
from chat.replies import exchanges
from memory.models import DailyUsage, Failure, Worker
from memory.worker.compactor import Compactor
from tests.support.memory_fixtures import fill, work
from tests.support.processes import CHECKOUT

pytestmark = pytest.mark.django_db

TOKEN = "m" * 32


def health(client):
    everything, site = (client.get(path) for path in ("/health/", "/health/site/"))
    assert everything.json() == site.json()
    return everything.status_code, site.status_code, site.json()


def test_dead_worker_raises_the_alarm_but_keeps_the_site_in_service(client):
    Compactor().beat()
    assert health(client)[:2] == (200, 200)
    Worker.objects.update(seen_at=timezone.now() - timedelta(seconds=13))
    everything, site, parts = health(client)
    assert (everything, site, parts["status"], parts["worker"]) == (503, 200, "degraded", "down")


def test_nearly_full_disk_raises_the_alarm(client, monkeypatch):
    Compactor().beat()
    nearly_full = shutil.disk_usage(".")._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: nearly_full)
    everything, site, parts = health(client)
    assert (everything, site, parts["disk"]) == (503, 200, "full")


def test_load_balancer_needs_neither_the_host_name_nor_tls(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    response = client.get("/health/site", headers={"Host": "10.0.0.7:8000"})
    assert response.status_code == 200
    assert "no-store" in response["Cache-Control"]


@pytest.fixture
def scrape(client, settings):
    settings.LONGTHREAD_METRICS_TOKEN = TOKEN

    def scrape():
        text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        return {
            " ".join([sample.name.removeprefix("longthread_"), *sample.labels.values()]): (
                sample.value
            )
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name.startswith("longthread_")
        }

    return scrape


def test_metrics_do_not_exist_without_a_token(client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


@pytest.mark.parametrize("header", ["", "Bearer ", "Bearer wrong", "Bearer é", f"Basic {TOKEN}"])
def test_metrics_need_the_token_even_from_an_administrator(admin_client, settings, header):
    settings.LONGTHREAD_METRICS_TOKEN = TOKEN
    assert admin_client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_lag_rises_with_new_turns_and_falls_as_the_worker_catches_up(scrape, conversation):
    fill(conversation.history, 20)
    behind = scrape()
    assert (behind["lag_turns"], behind["due_histories"], behind["stored_turns"]) == (20, 1, 20)
    assert behind["lag_seconds"] > 0
    work()
    level = scrape()
    assert (level["lag_turns"], level["due_histories"], level["lag_seconds"]) == (0, 0, 0)


def test_parked_work_waiting_messages_and_summary_tokens_are_reported(scrape, conversation):
    for index, attempts in enumerate([1, 3]):
        Failure.objects.create(
            history=conversation.history, level=1, index=index, attempts=attempts
        )
    exchanges.send(conversation, "key", "Hello")
    DailyUsage.add(saved_tokens=900, spent_tokens=70)
    found = scrape()
    assert (found["parked"], found["messages waiting"], found["messages running"]) == (1, 1, 0)
    assert (found["saved_tokens_total"], found["summary_tokens_total"]) == (900, 70)


def test_replies_are_timed_and_their_tokens_counted(scrape):
    before = scrape()
    observe_reply(0.5, 2, "finished", 100, 20)
    observe_reply(None, 1, "failed")
    grown = {name: value - before.get(name, 0) for name, value in scrape().items()}
    assert grown["first_token_seconds_count"] == grown["reply_seconds_count failed"] == 1
    assert grown["reply_seconds_sum finished"] == pytest.approx(2)
    assert (grown["reply_tokens_total prompt"], grown["reply_tokens_total completion"]) == (100, 20)


def test_requests_are_timed_by_route_and_never_by_address(scrape, owner_client, conversation):
    series = "request_seconds_count /c/<uuid:conversation_id>/ 2xx"
    before = scrape().get(series, 0)
    owner_client.get(conversation.get_absolute_url())
    owner_client.get("/CANARY")
    found = scrape()
    assert found[series] == before + 1
    assert not [name for name in found if "CANARY" in name or str(conversation.id) in name]


def test_manual_names_every_metric_and_no_other(scrape, client):
    client.get("/")
    observe_reply(0.5, 2, "finished")
    names = {name.split()[0] for name in scrape()}
    names = {re.sub("_(bucket|count|sum)$", "", n) for n in names if not n.endswith("_created")}
    manual = (CHECKOUT / "docs/deploying.md").read_text()
    assert set(re.findall(r"`longthread_(\w+)`", manual)) == names
