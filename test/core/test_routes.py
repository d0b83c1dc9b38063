import math
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core.road import LEFT, RIGHT, LanePosition
from evita_ros.core.routes import Leg, find_route
from support import arc, line, make_lane, make_road, ring_road, straight_road

ROOM = 25.0
CHOPPED = straight_road(lanes=3, length=200.0, sections=20)  # each lane is shorter than ROOM


def route(road, start, goal):
    return find_route(road, LanePosition(*start), LanePosition(*goal), ROOM)


def test_a_route_along_successors():
    found = route(straight_road(sections=3), (1, 20.0), (21, 50.0))
    assert found.legs == (Leg((1, 11, 21), 0, LanePosition(21, 50.0)),)
    assert found.length == pytest.approx(230)


def test_there_is_no_route_backwards_or_over_a_solid_line():
    road = straight_road()
    assert route(road, (1, 50.0), (1, 49.0)) is None
    solid = make_road(replace(road.lanes[1], left=None), road.lanes[2])
    assert route(solid, (1, 0.0), (2, 200.0)) is None
    assert route(solid, (2, 0.0), (1, 200.0)).legs[0].side == RIGHT


def test_each_lane_change_is_due_as_late_as_leaves_room_for_the_next():
    found = route(straight_road(lanes=3), (1, 10.0), (3, 200.0))
    assert [(leg.lanes, leg.side, round(leg.end.s)) for leg in found.legs] == [
        ((1,), LEFT, 175),
        ((2,), LEFT, 200),
        ((3,), 0, 200),
    ]


def test_a_change_is_due_where_the_lane_ends():
    lanes = straight_road(sections=2).lanes
    road = make_road(replace(lanes[1], successors=()), lanes[2], replace(lanes[12], right=None))
    assert route(road, (1, 124.0), (12, 100.0)).legs[0].end == LanePosition(1, 150.0)
    assert route(road, (1, 126.0), (12, 100.0)) is None


@given(st.integers(1, 3), st.integers(0, 60), st.integers(1, 3), st.integers(0, 199))
def test_a_route_exists_exactly_if_each_change_has_room(first, start_x, last, goal_x):
    start = (10 * (start_x // 10) + first, start_x % 10 + 0.25)
    goal = (10 * (goal_x // 10) + last, goal_x % 10 + 0.5)
    found, distance = route(CHOPPED, start, goal), goal_x - start_x + 0.25
    assert (found is not None) == (distance >= ROOM * abs(last - first))
    if found:
        assert found.lane_changes == abs(last - first)
        assert found.length == pytest.approx(distance)
        assert found.legs[0].lanes[0] == start[0]
        for leg in found.legs:
            assert leg.end.lane == leg.lanes[-1]
            assert all(b in CHOPPED.lanes[a].successors for a, b in pairwise(leg.lanes))
        due = [start_x, *(CHOPPED.point_at(leg.end)[0] for leg in found.legs[:-1])]
        assert all(later - earlier >= ROOM - 1e-9 for earlier, later in pairwise(due))


def test_a_goal_behind_the_start_is_reached_round_a_loop():
    found = route(ring_road(50.0), (1, 40.0), (1, 30.0))
    assert found.legs[0].lanes == (1, 2, 3, 4, 1)
    assert found.length == pytest.approx(100 * math.pi - 10, abs=0.05)


def test_a_lane_may_be_its_own_successor():
    road = make_road(make_lane(1, arc((0, 0), 30, 0, math.tau), successors=(1,)))
    assert route(road, (1, 40.0), (1, 30.0)).legs[0].lanes == (1, 1)


def test_the_search_ends_on_a_loop_that_does_not_reach_the_goal():
    road = make_road(*ring_road().lanes.values(), make_lane(9, line((100, 0), (200, 0))))
    assert route(road, (1, 0.0), (9, 50.0)) is None


def test_the_shorter_of_two_ways_is_taken():
    road = make_road(
        make_lane(1, line((0, 0), (50, 0)), successors=(2, 3)),
        make_lane(2, [(50, 0), (75, 30), (100, 0)], successors=(4,)),
        make_lane(3, line((50, 0), (100, 0)), successors=(4,)),
        make_lane(4, line((100, 0), (150, 0))),
    )
    assert route(road, (1, 0.0), (4, 10.0)).legs[0].lanes == (1, 3, 4)
