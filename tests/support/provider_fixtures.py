import pytest

from memory.models import Connection, Defaults
from memory.provider.keys import seal
from tests.support.fake_provider import FakeProvider


@pytest.fixture
def provider(settings, db):
    """A running fake provider, which this process's replies and summaries go to."""
    with FakeProvider() as fake:
        settings.OPENAI_BASE_URL = fake.url
        settings.LONGTHREAD_EMBEDDED = False
        settings.LONGTHREAD_CONTEXT_TOKENS = 16_000
        settings.LONGTHREAD_SUMMARIZER = "model"
        yield fake


def connect(fake, preset="other", *, name="Mine", key="", model="", **fields):
    """Add `fake` as a provider, as Settings would. With `model`, make that the default."""
    connection = Connection.objects.create(
        preset=preset, name=name, base_url=fake.url, sealed_key=seal(key), **fields
    )
    if model:
        Defaults.choose(reply_model=f"@{connection.code}/{model}")
    return connection


@pytest.fixture
def second_provider():
    """A running fake provider that nothing goes to until it is connected."""
    with FakeProvider(lambda body: "From the second.") as fake:
        fake.models = ["second-model"]
        yield fake
