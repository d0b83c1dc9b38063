import math
from dataclasses import replace

import pytest

from evita_ros.core.junctions import conflict_between, junctions_of, with_junctions
from evita_ros.core.road import RIGHT, LanePosition, StopLine
from evita_ros.maps.facts import map_facts
from evita_ros.maps.reading import MapFile, bundled_maps, read_map
from support import line, make_lane, make_road
from towns import AACHEN, PEACH, road_at, town


def way(name):
    (found,) = (m for m in junctions_of(town()).movements if town().source_ids[m.lanes[0]] == name)
    return found


def held(road):
    return {(stop.kind, stop.position.lane): stop.position.s for stop in road.stop_lines}


def crossing(length, angle=math.pi / 2):
    x, y = length / 2 * math.cos(angle), length / 2 * math.sin(angle)
    east = line((-length / 2, 0), (length / 2, 0))
    return {1: make_lane(1, east), 2: make_lane(2, line((-x, -y), (x, y)))}


@pytest.mark.parametrize(
    ("lanes", "expected"),
    [(crossing(30), True), (crossing(200), False), (crossing(30, angle=0.3), False)],
    ids=["junction", "bridge", "weave"],
)
def test_short_lanes_that_cross_steeply_are_a_junction_though_undeclared(lanes, expected):
    assert [lane.is_in_junction for lane in with_junctions(lanes, []).values()] == [expected] * 2


@pytest.mark.parametrize(
    ("declared", "junctions", "unheld"),
    [({10: {2, 6}, 11: {4}}, {10: [2, 6], 11: [4]}, []), ({10: {2, 4, 6}}, {10: [2, 4, 6]}, [[3]])],
)
def test_a_map_lists_its_junctions_as_declared_whichever_ways_touch(declared, junctions, unheld):
    """Only a metre of street, lane 3, parts the lit way 2 from 4. Way 6 touches neither."""
    light = StopLine(kind="light", id=9, position=LanePosition(1, 20.0))
    lanes = [
        make_lane(1, line((0, 0), (20, 0)), successors=(2,), stop_lines=(light,)),
        make_lane(2, line((20, 0), (40, 0)), successors=(3,), is_in_junction=True),
        make_lane(3, line((40, 0), (41, 0)), successors=(4,)),
        make_lane(4, line((41, 0), (60, 0)), is_in_junction=True),
        make_lane(6, line((40, 8), (20, 8)), is_in_junction=True),
    ]
    road = replace(make_road(*lanes), declared_junctions=declared)
    facts = map_facts(MapFile(road=road, remarks=()), "")
    assert {one["id"]: one["lanes"] for one in facts["junctions"]} == junctions
    assert [one["lanes"] for one in facts["defects"]] == unheld


def test_a_conflict_by_hand():
    one, other = junctions_of(make_road(*with_junctions(crossing(30), []).values())).movements
    assert conflict_between(one, other) == pytest.approx((12.5, 17.5, 12.5, 17.5), abs=0.51)


@pytest.mark.parametrize("name", ["highway", "merge", "two_way"])
def test_ramps_and_merges_are_no_junctions(name):
    assert junctions_of(read_map(bundled_maps()[name])).movements == ()


def test_the_towns_junctions_hold_just_its_turning_lanes():
    road, members = town(), {}
    for movement in junctions_of(road).movements:
        members.setdefault(movement.junction, set()).update(movement.lanes)
    turning = {i: road.source_ids[i] for i in road.lanes if "_to_" in road.source_ids[i]}
    expected = [
        {i for i, name in turning.items() if name.startswith(junction)}
        for junction in ("lights", "stops", "tee")
    ]
    assert list(members.values()) == expected
    assert {i for i, lane in road.lanes.items() if lane.is_in_junction} == turning.keys()
    assert not any(road.lanes[i].left or road.lanes[i].right for i in turning)


@pytest.mark.parametrize(
    ("name", "controls", "is_left_turn"),
    [
        ("lights_west_to_north_1", ["signal_west"], True),
        ("lights_west_to_south_1", ["signal_west"], False),
        ("stops_south_to_north_1", ["stop_sign_south"], False),
        ("tee_north_to_east_1", ["yield_sign_north"], True),
        ("tee_west_to_north_1", [], True),
    ],
)
def test_each_way_through_the_town_knows_what_holds_it(name, controls, is_left_turn):
    movement = way(name)
    assert [town().source_ids[stop.id] for _, stop in movement.stop_lines] == controls
    assert movement.waiting_line == pytest.approx(0, abs=1e-6)
    assert movement.is_offside_turn(RIGHT) == is_left_turn


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("stops_west_to_east_1", True),  # crosses
        ("stops_east_to_north_1", True),  # merges
        ("stops_north_to_east_1", True),  # turns left across it
        ("stops_north_to_south_1", False),  # oncoming
        ("stops_south_to_west_1", False),  # from the same lane
        ("lights_west_to_east_1", False),  # another junction
    ],
)
def test_conflicts_of_going_straight(other, expected):
    own = way("stops_south_to_north_1")
    found = conflict_between(own, way(other)), conflict_between(way(other), own)
    assert [conflict is not None for conflict in found] == [expected] * 2


def test_peach_has_ways_of_several_lanelets_and_a_light_at_the_end_of_each_approach(request):
    road = road_at(request, PEACH)
    movements = junctions_of(road).movements
    assert len({movement.junction for movement in movements}) == 1
    assert (43590, 43652, 43600) in [m.lanes for m in movements if m.is_offside_turn(RIGHT)]
    assert sum(movement.is_offside_turn(RIGHT) for movement in movements) == 4
    ends = {("light", m.approach): road.lanes[m.approach].length for m in movements}
    assert held(road) == pytest.approx(ends, abs=0.1)
    assert len(ends) == 13


def test_aachen_has_stop_lines_inside_its_junction_and_a_priority_road(request):
    road = road_at(request, AACHEN)
    movements = junctions_of(road).movements
    assert sorted(movement.lanes for movement in movements) == [(i,) for i in range(12)]
    lines = {("stop_sign", 0): 7.9, ("stop_sign", 4): 6.0, ("stop_sign", 8): 6.1}
    assert held(road) == pytest.approx(lines, abs=0.1)
    assert {m.approach for m in movements if m.has_priority} == {12, 13, 17, 18}
