import functools
from collections import defaultdict
from dataclasses import replace

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely.ops import substring

import apollo_bridge
from evita_ros.core.signals import LightTiming, signal_plan
from support import straight_road
from towns import APOLLO_MAPS, BORREGAS, COMMONROAD_MAPS, PEACH, SAN_FRANCISCO, road_at, town

EAST, NORTH, WEST, SOUTH = 64, 65, 66, 67  # the town's lights
timings = st.builds(LightTiming, green_steps=st.integers(1, 300), first_phase=st.integers(0, 99))


def released_centre_lines(road, line):
    """From the stop line, by lane links alone, to where the junction ends."""
    first = road.lanes[line.position.lane]
    yield substring(shapely.LineString(first.centre), line.position.s, first.length)
    ahead = first.length - line.position.s
    waiting = [(i, ahead, first.is_in_junction) for i in first.successors if line.holds(i)]
    seen = set()
    for number, distance, was_inside in waiting:
        lane = road.lanes[number]
        is_approach = not was_inside and distance + lane.length < 30
        if number not in seen and (lane.is_in_junction or is_approach):
            seen.add(number)
            yield shapely.LineString(lane.centre)
            waiting += [(i, distance + lane.length, lane.is_in_junction) for i in lane.successors]


@functools.cache
def rivals(road):
    """Pairs of lights on different lanes, whose traffic would come within a car's width."""
    ways, lanes = defaultdict(list), defaultdict(set)
    for line in road.stop_lines:
        if line.kind == "light":
            ways[line.id] += released_centre_lines(road, line)
            lanes[line.id].add(line.position.lane)
    lights, shapes = list(ways), [shapely.GeometryCollection(parts) for parts in ways.values()]
    near = shapely.STRtree(shapes).query(shapes, "dwithin", 1.8).T if shapes else []
    pairs = ((lights[i], lights[k]) for i, k in near)
    return {(one, other) for one, other in pairs if lanes[one].isdisjoint(lanes[other])}


def clashes(road, colours):
    return [(a, b) for a, b in rivals(road) if "red" not in (colours[a], colours[b])]


@pytest.mark.parametrize("name", ["town", *APOLLO_MAPS, *COMMONROAD_MAPS])
def test_conflicting_lights_never_let_traffic_go_together_and_each_gets_its_turn(request, name):
    road = road_at(request, name)
    plan, lights = signal_plan(road), {line.id for line in road.stop_lines if line.kind == "light"}

    @given(timings, st.integers(0, 36_000))
    def check(timing, step):
        colours = plan.colours(timing, step)
        assert colours.keys() == lights
        assert not clashes(road, colours)

    check()
    turns = [
        plan.colours(LightTiming(first_phase=k), 0) for k in range(plan.first_phases_of(False))
    ]
    assert not [pair for colours in turns for pair in clashes(road, colours)]
    assert {light for shown in turns for light in shown if shown[light] == "green"} == lights


@pytest.mark.parametrize("name", ["town", BORREGAS, PEACH])
def test_the_check_sees_that_all_four_approaches_conflict(request, name):
    road = road_at(request, name)
    group_of = {light: group for group in signal_plan(road).groups for light in group}
    found = clashes(road, dict.fromkeys(group_of, "green"))
    assert len({(group_of[a], group_of[b]) for a, b in found if group_of[a] < group_of[b]}) == 6


def test_borregas_avenue_has_the_four_groups_that_doppeltest_finds(request):
    road = road_at(request, BORREGAS)
    (cycle,) = signal_plan(road).cycles
    numbers = [{int(road.source_ids[i].removeprefix("signal_")) for i in g} for (g,) in cycle]
    assert sorted(numbers, key=min) == [{0, 9, 13, 14}, {1, 10, 11}, {2, 5, 6, 12}, {3, 4, 7, 8}]


@pytest.mark.parametrize("name", APOLLO_MAPS)
def test_the_groups_are_those_of_apollo_bridge(request, real_data, name):
    road, hd_map = road_at(request, name), apollo_bridge.read_map(real_data / name)
    ours = {
        frozenset(frozenset(road.source_ids[i] for i in g) for phase in cycle for g in phase)
        for cycle in signal_plan(road).cycles
    }
    theirs = {frozenset(map(frozenset, groups)) for groups in hd_map.signal_groups}
    assert set().union(*ours) == set().union(*theirs)
    # Two bends of San Francisco are junctions in name only: their two directions never meet.
    apart = {light for cycle in ours - theirs for group in cycle for light in group}
    assert apart == {f"signal_{i}" for i in (129, 130, 155, 156) if name == SAN_FRANCISCO}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (0, {NORTH: "green"}),
        (59, {NORTH: "green"}),
        (60, {NORTH: "yellow"}),
        (89, {NORTH: "yellow"}),
        (90, {}),
        (109, {}),
        (110, {WEST: "green"}),
        (220, {SOUTH: "green"}),
        (419, {EAST: "yellow"}),
        (440, {NORTH: "green"}),
    ],
)
def test_six_seconds_of_green_three_of_yellow_and_two_of_all_red(step, expected):
    colours = signal_plan(town()).colours(LightTiming(green_steps=60, first_phase=1), step)
    assert {light: colour for light, colour in colours.items() if colour != "red"} == expected


def test_a_sequence_by_hand():
    sequences = signal_plan(town()).sequences(LightTiming(green_steps=60, first_phase=1))
    assert sequences[NORTH] == [("green", 60), ("yellow", 30), ("red", 350)]
    assert sequences[SOUTH] == [("red", 220), ("green", 60), ("yellow", 30), ("red", 130)]


@settings(max_examples=30)
@given(timings, st.integers(0, 5000))
def test_a_repeated_sequence_is_what_the_light_shows(timing, step):
    plan = signal_plan(town())
    for light, sequence in plan.sequences(timing).items():
        shown = [colour for colour, steps in sequence for _ in range(steps)]
        assert shown[step % len(shown)] == plan.colours(timing, step)[light]


def test_a_map_without_lights_has_one_timing_and_no_colour():
    plan = signal_plan(straight_road())
    assert (plan.first_phases_of(False), plan.colours(LightTiming(), 7)) == (1, {})


def test_a_permissive_timing_gives_opposite_sides_green_together():
    plan, timing = signal_plan(town()), LightTiming(green_steps=50, is_permissive=True)
    green = [
        {light for light, colour in plan.colours(timing, step).items() if colour == "green"}
        for step in (0, 50, 100, 200)
    ]
    assert green == [{EAST, WEST}, set(), {NORTH, SOUTH}, {EAST, WEST}]
    assert plan.sequences(timing)[WEST] == [("green", 50), ("yellow", 30), ("red", 120)]
    assert plan.has_permissive
    assert not signal_plan(straight_road()).has_permissive


def test_a_turn_with_an_arrow_stays_protected():
    lane = town().lanes[9]
    arrows = tuple(replace(line, exits=frozenset(lane.successors)) for line in lane.stop_lines)
    road = replace(town(), lanes={**town().lanes, 9: replace(lane, stop_lines=arrows)})
    assert signal_plan(road).permissive_cycles == ((((EAST,),), ((NORTH,), (SOUTH,)), ((WEST,),)),)


def test_a_recorded_green_leaves_oncoming_traffic_its_green_only_if_permissive():
    timing = LightTiming(recorded=((WEST, ((0, "green"),)),))
    both = (timing, replace(timing, is_permissive=True))
    assert [signal_plan(town()).colours(one, 0)[EAST] for one in both] == ["red", "green"]


@pytest.mark.parametrize("name", [BORREGAS, PEACH, "autoware/left_hand_lanelet2_map.osm"])
def test_a_real_crossroads_has_two_permissive_phases_for_four(request, name):
    plan = signal_plan(road_at(request, name))
    assert (plan.first_phases_of(False), plan.first_phases_of(True)) == (4, 2)
