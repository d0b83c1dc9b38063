import pytest

from campaign import drivers


@pytest.fixture(autouse=True)
def test_planners(monkeypatch):
    drivers.register(monkeypatch)
