import pytest

from evita_ros import Settings
from support import straight_road
from towns import COMMONROAD_MAPS, road_at, town


def sizes(road, **given):
    settings = Settings(**given).for_search(road)
    return settings.max_steps, settings.max_route_length


def test_a_slow_road_gets_shorter_routes_and_the_time_to_drive_them():
    steps, length = sizes(straight_road(length=1000.0, speed_limit=4.0))
    assert length == 150
    assert length / 4.0 < steps / 10 < 2 * length / 4.0


def test_a_given_length_stays_and_gets_its_time():
    steps, length = sizes(straight_road(length=1000.0, speed_limit=4.0), max_route_length=300)
    assert length == 300
    assert steps / 10 > 300 / 4.0


def test_longer_phases_of_lights_get_more_time():
    brief, long = (sizes(town(), min_green_steps=n, max_green_steps=n)[0] for n in (20, 150))
    assert brief < long


def test_a_given_time_out_changes_nothing_so_that_a_stored_search_repeats():
    assert sizes(straight_road(length=1000.0, speed_limit=4.0), max_steps=200) == (200, 600)
    stored = Settings().for_search(town()).model_dump()
    assert Settings(**stored).for_search(town()).model_dump() == stored


@pytest.mark.parametrize("name", [name for name in COMMONROAD_MAPS if "paper" in name])
def test_the_papers_maps_keep_the_papers_set_up(request, name):
    assert sizes(road_at(request, name)) == (200, 600)
