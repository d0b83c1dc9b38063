"""Polygons and cylinders, which are judged as boxes."""

import math

import numpy as np
import pytest
import shapely

from autoware import writing as say
from autoware.test_watching import judged_live
from evita_ros.core.geometry import corners
from evita_ros.topics.autoware.footprints import boxes_of
from logs.recording import analysed, found, times

HEDGE = [(14, 3.25), (26, 3.25), (26, 3.75), (14, 3.75)]
SHAPES = {
    "hedge": HEDGE,
    "corner": [(14, 2), (50, 2), (50, -8), (50.5, -8), (50.5, 2.5), (14, 2.5)],
    "bay": [(14, 2), (50, 2), (50, -2), (14, -2), (14, -3), (51, -3), (51, 3), (14, 3)],
    "wedge": [(14, 2), (30, 2), (22, 14)],
    "bend": [(20 + x, 1.8 + x * x / 30) for x in range(-12, 13, 2)]
    + [(20 + x, 2.3 + x * x / 30) for x in range(12, -13, -2)],
}


def turned(points, heading):
    cos, sin = math.cos(heading), math.sin(heading)
    return (np.array(points) @ [[cos, sin], [-sin, cos]]).tolist()


def passing(shape, heading, metres, noise=0.0):
    """At 10 m/s. The cluster's frame is the map's, and it is perceived between the steps."""
    random, messages = np.random.default_rng(1), []
    for time in times(0, metres / 10):
        points = turned(shape + random.normal(0, noise, np.shape(shape)), heading)
        points = np.roll(points, random.integers(len(points)), axis=0).tolist()
        footprint = {"points": [{"x": x, "y": y} for x, y in points]}
        cluster = say.thing(7, 0.0, label=0, size=(0, 0), type=2, footprint=footprint)
        pose = say.odometry(time, *turned((10 * time, 0), heading), heading, 10.0)
        messages += [pose, say.objects(time + 0.03, cluster)]
    return messages


@pytest.fixture
def findings(tmp_path):
    def both(messages):
        result = analysed(say.write_bag(tmp_path / "car", messages), road=None)
        assert not [one for one in result.left_out if one.reason == "doubtful_contact"]
        live = [(one.kind, one.step) for one in judged_live(None, messages).findings]
        assert found(result) == live
        return live

    return both


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("degrees", [45, 200])
def test_the_road_beside_a_polygon_or_within_its_bend_is_free(findings, shape, degrees):
    assert findings(passing(SHAPES[shape], math.radians(degrees), 44, noise=0.03)) == []


@pytest.mark.parametrize("shape", ["corner", "bay"])
def test_the_arm_that_crosses_the_road_is_hit_where_it_is(findings, shape):
    assert findings(passing(SHAPES[shape], 1.0, 50, noise=0.01))[0] == ("collision", 47)


def test_a_hedge_is_one_box_along_it():
    ((x, y, heading, length, width),) = boxes_of(np.array(turned(HEDGE, 0.7)))
    expected = (*turned((20, 3.5), 0.7), 0.7, 12, 0.5)
    assert (x, y, heading % math.pi, length, width) == pytest.approx(expected)


def test_no_box_sticks_out_of_any_polygon_and_none_of_its_outline_is_far_from_one():
    random = np.random.default_rng(2)
    for _ in range(100):
        angles = np.sort(random.uniform(0, math.tau, random.integers(3, 20)))
        radii = random.uniform(0.5, 1, (len(angles), 1)) * random.uniform(0.2, 6, 2)
        points = radii * np.column_stack([np.cos(angles), np.sin(angles)])
        boxes = shapely.union_all([shapely.Polygon(corners(box)) for box in boxes_of(points)])
        polygon = shapely.make_valid(shapely.Polygon(points))
        assert polygon.buffer(0.11).covers(boxes)
        assert boxes.buffer(0.44).covers(shapely.LinearRing(points))


@pytest.mark.parametrize("points", [[(1, 2)], [(1, 2)] * 4, [(0, 2), (1, 2), (2, 2)]])
def test_a_point_or_a_line_is_one_thin_box(points):
    ((x, y, _, _, width),) = boxes_of(np.array(points))
    assert (x, y, width) == (1, 2, 0.1)


def test_a_wide_cylinder_has_no_corners(findings):
    island = say.thing(7, 20.0, 5.6, math.pi / 4, label=0, size=(8, 8), type=1)
    poses = ((say.odometry(t, 10 * t, speed=10.0), say.objects(t, island)) for t in times(0, 3))
    assert findings([one for pair in poses for one in pair]) == []


def test_a_cluster_that_changes_sides_does_not_cross_the_road(findings):
    left, right = (passing(np.multiply(HEDGE, (1, side)), 0.5, 30) for side in (1, -1))
    assert findings([*left[:36], *right[36:]]) == []


def test_a_short_side_does_not_take_the_length_of_the_one_before_it(findings):
    stub = [(19.8, 2.5), (20.2, 2.5), (20.2, 4), (19.8, 4)]
    first, then = (passing(shape, 0.5, 30) for shape in ([(8, 3), (32, 3), (20, 14)], stub))
    assert findings([*first[:34], *then[34:]]) == []
