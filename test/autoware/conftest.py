import pytest

from autoware.drives import junction_map
from cli.conftest import evita  # noqa: F401 - a fixture
from evita_ros.maps.reading import read_map


@pytest.fixture(scope="session")
def map_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("junction") / "lanelet2_map.osm"
    path.write_text(junction_map().text)
    return path


@pytest.fixture(scope="session")
def road(map_file):
    return read_map(map_file)
