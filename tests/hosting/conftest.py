"""These tests choose their own database and start their own servers, whatever DATABASE_URL says."""

import pytest

from tests.support.fake_provider import FakeProvider
from tests.support.processes import Installation
from tests.support.servers import Postgres, Redis


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def model():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture
def installation(tmp_path, model):
    """On SQLite, until the test changes its `env`."""
    with Installation(
        tmp_path, DATABASE_URL="", OPENAI_BASE_URL=model.url, LONGTHREAD_EMBEDDING_MODEL="none"
    ) as installation:
        yield installation


@pytest.fixture
def shared(postgres, redis, installation):
    """An installation on PostgreSQL and Redis."""
    installation.env.update(DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url)
    return installation
