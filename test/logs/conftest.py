import pytest

from cli.conftest import evita  # noqa: F401 - a fixture
from evita_ros.maps.reading import read_map
from logs.recording import TOWN


@pytest.fixture(scope="session")
def town():
    return read_map(TOWN)
