import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core import frenet, paths
from evita_ros.core.landmarks import landmarks_on
from evita_ros.core.paths import path_along
from evita_ros.core.road import LEFT, RIGHT, Crosswalk, LanePosition
from evita_ros.core.smoothing import smooth_curve
from evita_ros.core.vehicle import MAX_CURVATURE
from support import (
    arc,
    curved_road,
    line,
    make_lane,
    make_road,
    make_state,
    ring_road,
    straight_road,
)

BENDS = [curved_road(radius, approach=30.0) for radius in (8.0, 40.0)]


@given(st.sampled_from(BENDS), st.floats(-20, 140), st.floats(-4, 4), st.floats(-5, 5))
def test_frenet_round_trip_also_past_the_ends(road, s, d, error):
    path = path_along(road, (1, 2, 3))
    x, y, _, _ = frenet.to_world(path.line, s, d, 0.0)
    assert path.project(x, y, s + error) == pytest.approx((s, d), abs=0.005)


def test_frenet_on_a_circle_by_hand():
    path = path_along(ring_road(50.0), (1, 2))
    s = path.s_of(LanePosition(1, 25 * math.pi / 2))
    x, y, heading, scale = frenet.to_world(path.line, s, 5.0, 0.0)
    assert (x, y) == pytest.approx((45 / math.sqrt(2),) * 2, abs=0.02)
    assert heading == pytest.approx(3 * math.pi / 4, abs=1e-3)
    assert scale == pytest.approx(0.9, abs=1e-3)
    assert frenet.sample(path.line, s)[3] == pytest.approx(1 / 50, rel=0.01)


def test_a_path_round_a_loop_tells_its_two_passes_apart():
    path = path_along(ring_road(50.0), (1, 2, 3, 4, 1))
    place = LanePosition(1, 40.0)
    first, second = path.s_of(place), path.s_of_end(place)
    assert second - first == pytest.approx(100 * math.pi, abs=0.1)
    x, y, _, _ = frenet.sample(path.line, first)
    assert path.project(x, y, second - 3)[0] == pytest.approx(second, abs=0.01)


def test_a_point_is_projected_with_no_hint_even_beyond_a_u_turn():
    path = path_along(ring_road(50.0), (1, 2, 3))
    s = path.s_of_end(LanePosition(3, 25 * math.pi / 2))
    assert path.project(-48 / math.sqrt(2), -48 / math.sqrt(2)) == pytest.approx((s, 2), abs=0.05)


def test_poses_take_arrays_or_single_numbers():
    path = path_along(straight_road(), (1,))
    expected = [[10, 20], [1, 1], [0, math.pi / 4]]
    np.testing.assert_allclose(path.poses([10, 20], 1, slope=[0, 1]), expected, atol=1e-3)
    np.testing.assert_allclose(path.poses(10), [[10], [0], [0]], atol=1e-3)


def test_steering_leaves_a_state_smoothly_and_joins_the_path_after_the_true_distances():
    path = path_along(ring_road(50.0), (1, 2))
    state = make_state(x=46.5, heading=math.pi / 2 + 0.1, curvature=0.03)
    distances = np.arange(0, 40, 0.1)
    x, y, heading = path.steer(state, distances, within=30)
    assert (x[0], y[0], heading[0]) == pytest.approx((state.x, state.y, state.heading), abs=1e-3)
    assert (heading[1] - heading[0]) / 0.1 == pytest.approx(0.03, abs=0.003)
    np.testing.assert_allclose(np.hypot(np.diff(x), np.diff(y)), 0.1, rtol=0.005)
    np.testing.assert_allclose(np.hypot(x, y)[distances > 30], 50, atol=0.02)
    with pytest.raises(ValueError, match="within is 0"):
        path.steer(state, distances, within=0)


def test_the_allowed_speed_looks_ahead_and_takes_the_default_where_none_is_posted():
    road = make_road(
        make_lane(1, line((0, 0), (200, 0)), successors=(2,)),
        make_lane(2, line((200, 0), (300, 0)), speed_limit=10.0),
    )
    path = path_along(road, (1, 2))
    found = [path.allowed_speed(s, limit) for s, limit in ((0, 25), (0, 15), (125, 25), (999, 25))]
    assert found == pytest.approx([25, 15, 20, 10], abs=0.1)  # 20² = 10² + 2 * 2 * 75


@given(st.floats(0.1, 62))
def test_lane_positions_round_trip(s):
    path = path_along(BENDS[1], (2,))
    found = path.position_at(path.s_of(LanePosition(2, s)))
    assert (found.lane, found.s) == (2, pytest.approx(s, abs=0.01))


def test_a_path_goes_on_through_the_straightest_branch():
    road = make_road(
        make_lane(1, line((0, 0), (50, 0)), successors=(2, 3)),
        make_lane(2, arc((50, 20), 20, -math.pi / 2, 0)),
        make_lane(3, line((50, 0), (100, 0))),
    )
    assert path_along(road, (1,)).lanes == (1, 3)
    assert path_along(road, (2,)).lanes == (1, 2)


def test_room_and_neighbours_by_hand():
    path = path_along(straight_road(lanes=2), (1,))
    np.testing.assert_allclose(path.room, np.tile((5.25, 1.75), (len(path.s), 1)), atol=1e-4)
    np.testing.assert_allclose(path.neighbour_offsets[LEFT], 3.5, atol=1e-4)
    assert np.isnan(path.neighbour_offsets[RIGHT]).all()


def test_safe_speeds_brake_for_a_lower_limit_and_for_a_stop():
    road = make_road(
        make_lane(1, line((0, 0), (200, 0)), successors=(2,)),
        make_lane(2, line((200, 0), (300, 0)), speed_limit=10.0),
    )
    speeds = path_along(road, (1, 2)).safe_speeds(25.0, 3.0, 280.0)
    found = [speeds[frenet.row_at(speeds, s)] for s in (0.0, 150.0, 250.0, 274.0, 290.0)]
    assert found == pytest.approx([25, 20, 10, 6, 0], abs=0.1)  # v² = v_end² + 2 * 3 * distance


def test_safe_speed_in_a_bend():
    path = path_along(curved_road(radius=40.0), (2,))
    speeds = path.safe_speeds(25.0, 3.0, math.inf)
    middle = path.s_of(LanePosition(2, 31.0))
    assert speeds[frenet.row_at(speeds, middle)] == pytest.approx(math.sqrt(2.5 * 40), rel=0.03)


def repeated_points():
    lane = make_lane(1, line((0, 0), (100, 0)))
    bounds = {side: np.repeat(getattr(lane, side), 3, 0) for side in ("left_bound", "right_bound")}
    return [replace(lane, **bounds)]


def noise():
    x = np.arange(0, 100, 0.4)
    return [make_lane(1, np.column_stack([x, np.random.default_rng(0).normal(0, 0.03, len(x))]))]


def kink():
    return [
        make_lane(1, line((0, 0), (50, 0)), successors=(2,)),
        make_lane(2, line((50, 0), (90, 20))),
    ]


def joint(start):
    return [
        make_lane(1, line((0, 0), (50, 0)), successors=(2,)),
        make_lane(2, line(start, (100, start[1]))),
    ]


def lane_of_no_length():
    first, last = joint((50, 0))
    stub = replace(
        last,
        left_bound=last.left_bound[[0, 0]],
        right_bound=last.right_bound[[0, 0]],
        successors=(3,),
    )
    return [first, stub, replace(last, id=3)]


def utm():
    return [make_lane(1, arc((587_000, 4_141_000), 60, 0, 1.5))]


UNTIDY = {
    "repeated points": repeated_points(),
    "noise": noise(),
    "kink": kink(),
    "gap at a joint": joint((50.5, 0)),
    "step at a joint": joint((50, 0.25)),
    "overlap at a joint": joint((49.5, 0)),
    "lane of no length": lane_of_no_length(),
    "utm": utm(),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_road_gives_a_path_that_a_car_can_drive(name):
    road = make_road(*UNTIDY[name])
    path = path_along(road, tuple(road.lanes))
    surveyed = shapely.LineString(np.concatenate([lane.centre for lane in road.lanes.values()]))
    points = path.line[:, [frenet.X, frenet.Y]]
    assert shapely.distance(shapely.points(points), surveyed).max() < 0.35
    assert np.abs(path.line[:, frenet.CURVATURE]).max() < MAX_CURVATURE / 2
    np.testing.assert_allclose(np.hypot(*np.diff(points, axis=0).T), frenet.SPACING, atol=0.005)
    assert path.room.min() > 1.2
    assert all(road.on_road([(x, y, turn, 4.5, 1.6) for x, y, turn in path.line[6:-6, :3]]))


@pytest.mark.parametrize("error", [-1e-9, 0.0, 1e-9])
def test_the_last_digits_of_another_cpu_move_no_limit_or_crosswalk_by_a_row(monkeypatch, error):
    def smoothed_elsewhere(points):
        curve = smooth_curve(points)
        curve.c *= 1 + error
        return curve

    monkeypatch.setattr(paths, "smooth_curve", smoothed_elsewhere)
    road = make_road(
        make_lane(1, line((0, 0), (50, 0)), speed_limit=20.0, successors=(2,)),
        make_lane(2, line((50, 0), (100, 0)), speed_limit=5.0),
    )
    zebra = Crosswalk(
        id=7, ends=np.array([[72.0, -3], [72, 3]]), outline=shapely.box(70, -3, 74, 3)
    )
    road = replace(road, crosswalks={7: zebra})
    path = path_along(road, (1, 2))
    assert path.s[-1] == 100.0
    assert path.s[path.speed_limits(25.0) == 5.0][0] == 50.0
    assert path.s[path.safe_speeds(25.0, 3.0, path.s_on(1, 10.0)) == 0.0][0] == 60.0
    assert landmarks_on(road, path).crossings == ((70.0, 73.5, zebra),)
