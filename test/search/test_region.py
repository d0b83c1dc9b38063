import math
from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from evita_ros.core.road import LanePosition
from evita_ros.errors import InputError
from evita_ros.search.breeding import Breeder
from evita_ros.search.evita import EvitaSearch
from evita_ros.search.placement import Placer
from evita_ros.search.region import EVERYWHERE, Region, find_region
from evita_ros.search.settings import SearchSettings
from support import line, make_lane, make_road, straight_road
from towns import BORREGAS, SAN_FRANCISCO, road_at, town


def region(text):
    return find_region(town(), SearchSettings(region=text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("all", EVERYWHERE),
        (None, EVERYWHERE),
        ("-3.5, 120, 80", (-3.5, 120, 80)),
        ([1, 2, 30], (1, 2, 30)),
        ("junction:stops,70", (0, 120, 70)),
        ("junction: 74, 70", (0, 120, 70)),
        ("lane:lights_south_to_north_1,50", (1.8, 0, 50)),
        ("lane:27,50", (1.8, 0, 50)),
    ],
)
def test_ways_to_give_a_region_and_its_text_gives_it_again(text, expected):
    assert region(text) == expected == region(str(region(text)))


def test_without_a_radius_it_holds_a_kilometre_of_lane():
    found = find_region(straight_road(lanes=2, length=3000.0), SearchSettings(region="1500,0"))
    assert found == (1500, 0, pytest.approx(250, abs=10))


@pytest.mark.parametrize(
    "text",
    ["", "5", "1,2,0", "1,2,3,4", "1,nan,3", "1,2,inf", "lane:", "lane:3,x", "road:3", "a,b"],
)
def test_a_malformed_region_is_refused(text):
    with pytest.raises(ValidationError, match=r"expected all.*X,Y.*junction:ID"):
        SearchSettings(region=text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lane:99", r"around lane 99, but the map's lanes are 1 \(lights_north_in_1\), "),
        ("junction:1", r"the map's junctions are 73 \(lights\), 74 \(stops\), 75 \(tee\)"),
        ("900,0,50", "holds no lane: .* lies from x = -95 to 215 and from y = -98 to 215"),
    ],
)
def test_a_region_that_the_map_lacks_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        region(text)


def test_a_region_too_small_to_drive_in_is_named():
    with pytest.raises(InputError, match="region 0,0,5: no drivable route"):
        EvitaSearch(town(), SearchSettings(region="0,0,5"))


def test_goals_lie_where_the_roads_leave_the_region_and_never_in_a_junction():
    start = LanePosition(13, 50.0)
    for radius, northern in ((60, 41.7), (115, 77)):  # the second ends in the next junction
        goals = Placer(town(), SearchSettings(region=f"0,0,{radius}")).goals_from(start)
        assert {goal.lane for goal in goals} == {2, 7, 8, 11, 12}
        assert goals[0].s == pytest.approx(northern, abs=1)


def test_on_a_long_highway_the_near_exit_is_not_the_only_goal():
    road = make_road(
        make_lane(1, line((0, 0), (100, 0)), successors=(2, 3)),
        make_lane(2, line((100, 0), (2000, 0))),
        make_lane(3, line((100, 0), (200, -20))),
    )
    far, near = Placer(road, SearchSettings()).goals_from(LanePosition(1, 20.0))
    assert (far, near.lane) == (LanePosition(2, 520.0), 3)


def test_where_no_road_ends_every_street_has_a_goal(request):
    road = road_at(request, "apollo/maps/cube_town")
    goals = Placer(road, SearchSettings()).goals_from(LanePosition(13, 20.0))
    assert [goal.lane for goal in goals] == [14, 15, 16, 17, 18]


def test_starts_and_goals_stay_in_the_region_through_the_generations():
    breeder, rng = Breeder(town(), SearchSettings(region="0,120,60")), np.random.default_rng(0)
    genome, places = breeder.new(rng), []
    for _ in range(60):
        genome = breeder.repaired(breeder.mutated(genome, rng), rng)
        places += [place for av in genome.avs for place in (av.start, av.goal)]
    assert 55 < max(math.dist(town().point_at(place), (0, 120)) for place in places) <= 60.01


def test_a_metre_of_the_way_out_of_town_gets_a_fifth_of_the_starts():
    placer, rng = Placer(town(), SearchSettings()), np.random.default_rng(0)
    lanes = Counter(placer.random_position(rng).lane for _ in range(20_000))
    assert lanes[14] / lanes[13] == pytest.approx(0.2, abs=0.03)  # both are 80 m long
    assert not any(town().lanes[lane].is_in_junction for lane in lanes)


def test_a_long_highway_gets_a_region_from_the_seed():
    road = straight_road(lanes=3, length=3000.0)
    first, again, other = (find_region(road, SearchSettings(seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert first.radius >= 200


def test_the_papers_town_is_searched_whole(request):
    assert find_region(road_at(request, BORREGAS), SearchSettings()) == EVERYWHERE


@pytest.mark.slow
def test_in_a_city_the_seed_picks_a_junction_with_lights_or_signs_and_room(request):
    road = road_at(request, SAN_FRANCISCO)
    regions = {find_region(road, SearchSettings(seed=seed)) for seed in range(6)}
    assert len(regions) > 3
    for found in regions:
        middle = Region(found.x, found.y, 40.0)
        assert any(middle.holds(*road.point_at(stop.position)) for stop in road.stop_lines)
        placer = Placer(road, SearchSettings(region=str(found)))
        assert len(placer.filled((), 8, np.random.default_rng(0))) == 8
