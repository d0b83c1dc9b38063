"""Permissive turns and turns at red, by the reference planner and by humans."""

from dataclasses import replace

import pytest

from evita_ros import Settings
from evita_ros.core.junctions import conflict_between, junctions_of
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.core.turns_on_red import lawful_on_red
from evita_ros.maps.reading import find_map, read_map
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.simulation.loop import drive
from humans import among, human, least_gap, order_through, path_of
from planners.turn_survey import faults, lit_ways, trip
from support import make_task
from towns import BORREGAS, road_at, town

LEFT_HAND = "autoware/left_hand_lanelet2_map.osm"
drivers = pytest.mark.parametrize("driver", [make_task, human], ids=["reference", "human"])
maps = pytest.mark.parametrize("name", ["town", BORREGAS, LEFT_HAND])


def way_through(lane):
    return next(way for way in junctions_of(town()).movements if lane in way.lanes)


def meeting(road, turns, is_rival):
    """A turn, and a straight way that it meets."""
    ways = lit_ways(road)
    return next(
        (turn, way)
        for turn in turns
        for way in ways
        if turn in ways
        and abs(way.turn) < 0.4
        and is_rival(turn, way)
        and conflict_between(turn, way)
    )


def green_for(road, way, green_steps=400):
    both = (LightTiming(green_steps=green_steps, first_phase=p, is_permissive=True) for p in (0, 1))
    return next(one for one in both if signal_plan(road).colours(one, 0)[way.lights[0]] == "green")


def driven(road, users, lights, steps=400, rule="forbidden"):
    settings = Settings(max_steps=steps, right_on_red=rule)
    return drive(road, among(*users, lights=lights), ReferencePlanner, settings)


def assert_gives_way(road, turner, other, lights, rule="forbidden"):
    """The other is no later than alone, and the turner gets through after it."""
    trace = driven(road, [turner, other], lights, rule=rule)
    alone = driven(road, [other], lights, rule=rule)
    assert len(path_of(trace, 2)) <= len(path_of(alone, 1)) + 1
    assert len(path_of(trace, 2)) < len(path_of(trace, 1)) < 400
    assert least_gap(trace, 1, 2) > 0.5


@maps
@drivers
@pytest.mark.parametrize("distance", [20, 45])
def test_a_permissive_turn_gives_way_to_oncoming_traffic(request, name, driver, distance):
    road = road_at(request, name)
    turns = (w for w in junctions_of(road).movements if w.lights and w.is_offside_turn(road.side))
    turn, oncoming = meeting(road, turns, lambda one, other: one.faces(other))
    users = driver(*trip(road, turn, 20)), driver(*trip(road, oncoming, distance))
    assert_gives_way(road, *users, green_for(road, turn))


@drivers
@pytest.mark.parametrize("other", [make_task, human])
def test_having_waited_longer_at_red_gives_no_right_to_turn_first(driver, other):
    turn, oncoming = meeting(town(), [way_through(24)], lambda one, two: one.faces(two))
    users = driver(*trip(town(), turn, 10)), other(*trip(town(), oncoming, 40))
    trace = driven(town(), users, green_for(town(), way_through(27), 100))
    assert order_through(trace, 0, 0)[0] == 2


@pytest.mark.parametrize("kinds", [(make_task, make_task), (human, human), (make_task, human)])
@pytest.mark.parametrize("first", [24, 27], ids=["at_green", "from_red"])
def test_two_that_turn_across_each_other_both_get_through_in_one_green(kinds, first):
    users = (
        kind(*trip(town(), way_through(i), 25)) for kind, i in zip(kinds, (24, 18), strict=True)
    )
    scenario = among(*users, lights=green_for(town(), way_through(first), 200))
    found, steps = faults(town(), scenario, "forbidden")
    assert not found
    assert steps < (250 if first == 24 else 500)


@drivers
def test_whenever_green_ends_a_turn_neither_meets_oncoming_traffic_nor_stays_inside(driver):
    turn, oncoming = meeting(town(), [way_through(24)], lambda one, two: one.faces(two))
    users = [
        driver(*trip(town(), turn, 40)),
        *(driver(*trip(town(), oncoming, d)) for d in (25, 55)),
    ]
    for green in range(15, 75, 10):
        scenario = among(*users, lights=green_for(town(), turn, green))
        assert not faults(town(), scenario, "forbidden")[0]


@maps
@drivers
def test_a_turn_at_red_gives_way_to_those_who_have_green(request, name, driver):
    road = road_at(request, name)
    turns = lawful_on_red(road, "unless_signed")
    turn, across = meeting(road, turns, lambda one, other: one.lights != other.lights)
    users = driver(*trip(road, turn, 7)), driver(*trip(road, across, 45))
    assert_gives_way(road, *users, green_for(road, across), "unless_signed")


@drivers
@pytest.mark.parametrize(
    ("lane", "rule", "goes"),
    [
        (25, "unless_signed", True),
        (25, "by_map", True),
        (25, "forbidden", False),
        (25, "after_stop", False),
        (22, "unless_signed", False),
        (24, "unless_signed", False),
    ],
)
def test_only_a_lawful_turn_is_taken_at_red_and_after_a_full_stop(driver, lane, rule, goes):
    scenario = among(
        driver(*trip(town(), way_through(lane), 30)), lights=LightTiming(green_steps=999)
    )
    trace = driven(town(), scenario.agents.values(), scenario.lights, 250, rule)
    assert min(state.speed for state in path_of(trace, 1)) < 0.01
    assert (len(trace.frames) < 250) == goes
    assert not goes or not faults(town(), scenario, rule)[0]


def test_a_planner_is_told_what_is_lawful():
    class Told(ReferencePlanner):
        def reset(self, mission):
            told.append((sorted(mission.turns_on_red), mission.has_permissive_turns))
            super().reset(mission)

    told, scenario = [], among(make_task(9, 10, 5, (7, 40)))
    permissive = replace(scenario, lights=LightTiming(is_permissive=True))
    drive(town(), scenario, Told, Settings(max_steps=1))
    drive(town(), permissive, Told, Settings(max_steps=1, right_on_red="unless_signed"))
    unlit = replace(among(make_task(1, 10, 5, (1, 40))), lights=permissive.lights)
    drive(read_map(find_map("two_way")), unlit, Told, Settings(max_steps=1, right_on_red="by_map"))
    assert told == [([], False), ([(15,), (20,), (25,), (26,)], True), ([], False)]
