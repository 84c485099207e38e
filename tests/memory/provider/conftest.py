import pytest


@pytest.fixture
def provider(transactional_db, provider):
    """A reply stores what it learns from other threads, which a transaction would block."""
    return provider
