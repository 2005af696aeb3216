import pytest

from app_client import client_of


@pytest.fixture
def app(tmp_path):
    """Its only bot is `greedy`."""
    with client_of(tmp_path, "greedy") as client:
        yield client
