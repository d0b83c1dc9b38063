import math

import numpy as np
import pytest
import shapely
import shapely.affinity
from hypothesis import assume, given
from hypothesis import strategies as st

from evita_ros.core.geometry import (
    arc_lengths,
    box_distance,
    boxes_overlap,
    corners,
    interp,
    nearest_on_polyline,
    thinned,
    to_local,
    wrap_angle,
)
from evita_ros.core.trace import touching_pairs
from support import make_frame, make_state


def hundredths(least, most):
    return st.integers(round(least * 100), round(most * 100)).map(lambda value: value / 100)


places = hundredths(-6, 6)
boxes = st.tuples(places, places, hundredths(-7, 7), hundredths(3, 8), hundredths(1, 2.6))
polylines = st.lists(st.tuples(places, places), min_size=2, max_size=8).map(np.array)


def outline(box):
    x, y, heading, length, width = box
    upright = shapely.box(x - length / 2, y - width / 2, x + length / 2, y + width / 2)
    return shapely.affinity.rotate(upright, heading, use_radians=True)


@given(st.floats(-100, 100))
def test_wrapping_keeps_the_direction(angle):
    wrapped = wrap_angle(angle)
    assert abs(wrapped) <= math.pi
    assert math.remainder(wrapped - angle, math.tau) == pytest.approx(0, abs=1e-12)


def test_facing_north_west_is_to_the_left():
    assert to_local(-2.0, 3.0, math.pi / 2) == pytest.approx((3, 2))


def test_corners_go_round_from_the_front_left():
    found = corners((10.0, 20.0, math.pi / 2, 4.0, 2.0))
    np.testing.assert_allclose(found, [(9, 22), (9, 18), (11, 18), (11, 22)])


@given(boxes, boxes)
def test_overlap_agrees_with_shapely(first, second):
    one, other = outline(first), outline(second)
    expected = one.buffer(1e-6).intersects(other)
    assume(expected == one.buffer(-1e-6).intersects(other))
    assert boxes_overlap(first, second) == boxes_overlap(second, first) == expected
    frame = make_frame(
        0,
        *(
            make_state(i, *box[:3], length=box[3], width=box[4])
            for i, box in ((7, first), (3, second))
        ),
    )
    assert list(touching_pairs(frame.vehicles)) == ([(3, 7)] if expected else [])


@given(boxes, boxes, st.sampled_from([0.0, 4_141_000.0]))
def test_distance_agrees_with_shapely_also_in_utm(first, second, north):
    expected = outline(first).distance(outline(second))
    first, second = ((x, y + north, *rest) for x, y, *rest in (first, second))
    assert box_distance(first, second) == pytest.approx(expected, abs=1e-7)


def test_boxes_that_cross_with_no_corner_inside_overlap():
    assert boxes_overlap((0.0, 0.0, 0.0, 8.0, 1.0), (0.0, 0.0, math.pi / 2, 8.0, 1.0))


def test_touching_is_overlap():
    assert boxes_overlap((0.0, 0.0, 0.0, 4.0, 2.0), (4.0, 0.0, 0.0, 4.0, 2.0))
    assert not boxes_overlap((0.0, 0.0, 0.0, 4.0, 2.0), (4.001, 0.0, 0.0, 4.0, 2.0))


@given(polylines, places, places)
def test_the_nearest_point_of_a_polyline_agrees_with_shapely(points, x, y):
    s, _, offset = nearest_on_polyline(points, x, y)
    polyline, point = shapely.LineString(points), shapely.Point(x, y)
    assert abs(offset) == pytest.approx(polyline.distance(point), abs=1e-9)
    assert polyline.interpolate(s).distance(point) == pytest.approx(abs(offset), abs=1e-9)


def test_left_of_a_polyline_is_positive():
    points = np.array([(0.0, 0.0), (3.0, 0.0), (3.0, 0.0), (3.0, 4.0)])
    assert arc_lengths(points).tolist() == [0, 3, 3, 7]
    assert nearest_on_polyline(points, 2.0, 3.0) == pytest.approx((6, math.pi / 2, 1))
    assert nearest_on_polyline(points, 1.0, -2.0) == pytest.approx((1, 0, -2))


@given(polylines)
def test_thinning_keeps_the_ends_and_leaves_no_short_piece(points):
    kept = thinned(points, 2.0)
    np.testing.assert_array_equal(kept[[0, -1]], points[[0, -1]])
    assert len(kept) == 2 or np.diff(arc_lengths(kept)).min() >= 2.0 - 1e-9


@given(st.lists(st.floats(0, 5), min_size=1, max_size=6), st.floats(-2, 32))
def test_interp_gives_what_numpy_gives(steps, x):
    xs = np.cumsum(np.round(steps, 1))  # some are equal
    ys = np.sin(np.arange(len(xs)))
    for at in (x, *xs):
        assert interp(at, xs, ys) == pytest.approx(np.interp(at, xs, ys), abs=1e-12)
