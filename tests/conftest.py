import pytest
from hypothesis import settings
from support.server import Server

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_mirror(monkeypatch):
    monkeypatch.delenv("ARISTOTELIAN_MIRROR", raising=False)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("aristotelian.datasets.download.transfer.FIRST_PAUSE", 0)
    with Server() as running:
        yield running
