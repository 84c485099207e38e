import pytest

from tests.support.fake_provider import FakeProvider


@pytest.fixture
def provider(settings):
    """A running fake provider, which this process's replies and summaries go to."""
    with FakeProvider() as fake:
        settings.OPENAI_BASE_URL = fake.url
        settings.LONGTHREAD_EMBEDDED = False
        settings.LONGTHREAD_CONTEXT_TOKENS = 16_000
        settings.LONGTHREAD_SUMMARIZER = "model"
        yield fake
