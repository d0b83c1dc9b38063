import pytest

from maps.carla_comparison import compare
from maps.opendrive_samples import Read

pytest.importorskip("carla")

OBJECTS = "it takes an object named Speed_30 for a sign"
ORIENTATION = "without <validity>, it takes orientation the wrong way round"


@pytest.mark.parametrize(
    ("name", "departures", "holding"),
    [
        ("Town01", {OBJECTS}, 36),
        pytest.param("Town04", {OBJECTS}, 43, marks=pytest.mark.slow),
        ("opendrive-1", {ORIENTATION}, 8),
        ("straight_with_speed_limit", set(), 0),
    ],
)
def test_a_real_map_is_read_as_carla_reads_it(real_data, tmp_path, name, departures, holding):
    path = real_data / "opendrive" / f"{name}.xodr"
    assert compare(path, tmp_path).keys() == departures
    found = Read(path)
    assert (len({signal for signal, _ in found.held}), found.losses) == (holding, {})
