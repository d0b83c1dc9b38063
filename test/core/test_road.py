import math
from dataclasses import replace

import numpy as np
import pytest

from evita_ros.core.road import LanePosition, is_on_road
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import goal_area, has_arrived, start_state
from evita_ros.core.settings import DrivingSettings
from support import (
    crossing_road,
    line,
    make_lane,
    make_road,
    make_state,
    make_task,
    ring_road,
    straight_road,
)


@pytest.mark.parametrize(("gap", "is_road"), [(0.0, True), (0.09, True), (0.11, False)])
def test_a_sliver_between_lanes_is_road_but_a_wider_gap_is_not(gap, is_road):
    road = make_road(
        make_lane(1, line((0, 0), (50, 0))), make_lane(2, line((0, 3.5 + gap), (50, 3.5 + gap)))
    )
    assert road.on_road([make_state(x=25, y=1.75).box]) == [is_road]


def test_closing_slivers_does_not_widen_the_road():
    boxes = [make_state(x=25, y=y).box for y in (-0.74, -0.76)]
    assert straight_road().on_road(boxes) == [True, False]


def test_an_overhang_of_centimetres_is_no_departure():
    boxes = [make_state(x=25, y=y).box for y in (-0.94, -0.96)]
    assert [is_on_road(straight_road(), box, 0.0) for box in boxes] == [True, False]


def test_a_junctions_area_is_road_but_no_lane_to_plan_in():
    square = np.array([(-9.0, -9.0), (9.0, -9.0), (9.0, 9.0), (-9.0, 9.0)])
    road = replace(crossing_road(), junction_outlines=(square,))
    corner, beyond = make_state(x=5, y=5).box, make_state(x=8, y=5).box
    assert (is_on_road(road, corner, 0.0), is_on_road(road, beyond, 0.0)) == (True, False)
    assert not is_on_road(crossing_road(), corner, 0.0)
    assert road.on_road([corner]) == [False]


def test_a_lane_whose_bounds_cross_is_still_road():
    lane = make_lane(1, line((0, 0), (50, 0)))
    left, right = lane.left_bound.copy(), lane.right_bound.copy()
    left[-1, 1], right[-1, 1] = -0.2, 0.2
    lane = replace(lane, left_bound=left, right_bound=right)
    assert make_road(lane).on_road([make_state(x=20).box]) == [True]


def test_the_heading_tells_crossing_lanes_apart():
    road = crossing_road()
    assert [found.lane for found in road.locate(0.0, 0.5, 0.1)] == [1, 2]
    assert road.locate(0.0, 0.5, 1.5)[0] == LanePosition(2, 100.5)
    assert road.locate(10.0, 20.0) == []
    assert road.nearest_lane(10.0, 20.0) == 2


def test_a_vehicle_starts_headed_and_steered_as_the_road_goes():
    road, task = ring_road(50.0), make_task(s=25 * math.pi / 2, goal=(2, 50.0), offset=0.5)
    route = find_route(road, task.start, task.goal, 25.0)
    state = start_state(road, 4, task, route, DrivingSettings())
    assert (state.x, state.y) == pytest.approx((49.5 / math.sqrt(2),) * 2, abs=0.01)
    assert (state.heading, state.curvature) == pytest.approx((3 * math.pi / 4, 0.02), abs=1e-3)
    assert (state.id, state.speed) == (4, 10)


@pytest.mark.parametrize(
    ("x", "y", "expected"), [(97.1, 1.7, True), (96.9, 0, False), (100, 1.8, False)]
)
def test_a_goal_is_as_wide_as_its_lane(x, y, expected):
    area = goal_area(straight_road(), LanePosition(1, 100.0))
    assert has_arrived(make_state(x=x, y=y), area) == expected
