import pytest

from chat.environment import Environment
from memory.recall import embedding


@pytest.fixture
def model(settings):
    """The default embedding model, downloaded once to the user's cache folder."""
    settings.LONGTHREAD_EMBEDDING_MODEL = Environment.model_fields[
        "longthread_embedding_model"
    ].default
    if not embedding.fetched_encoder(patience_seconds=None):
        pytest.skip(embedding.problem())
    return settings.LONGTHREAD_EMBEDDING_MODEL


@pytest.fixture(params=["by words", "by words and meaning"])
def either_way(request):
    if request.param != "by words":
        request.getfixturevalue("model")
