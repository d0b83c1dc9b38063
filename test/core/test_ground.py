import numpy as np
import pytest
import shapely

from evita_ros.core.geometry import corners
from evita_ros.maps.reading import find_map, read_map
from support import line, make_lane, make_road


@pytest.mark.parametrize("name", ["town", "two_way", "merge"])
def test_tiles_agree_with_shapely_on_boxes_and_lanes(name):
    road, rng = read_map(find_map(name)), np.random.default_rng(0)
    lanes, verdicts = list(road.lanes.values()), []
    for _ in range(600):
        lane = lanes[rng.integers(len(lanes))]
        s = rng.uniform(0, lane.length)
        x, y = lane.point_at(s) + rng.normal(0, rng.choice([1, 8]), 2)
        heading = lane.heading_at(s) + rng.normal(0, 0.3)
        box = (x, y, heading, rng.uniform(2, 8), rng.uniform(1, 2.6))
        verdicts += road.on_road([box])
        assert verdicts[-1] == road.drivable_area.covers(shapely.Polygon(corners(box)))
        under = {lane.id for lane in lanes if lane.outline.dwithin(shapely.Point(x, y), 0.1)}
        assert {position.lane for position in road.locate(x, y)} == under
    assert 50 < sum(verdicts) < 550


@pytest.mark.parametrize(("neighbours", "is_road"), [({"left": 2}, True), ({}, False)])
def test_the_paint_between_neighbours_is_road_but_a_median_is_not(neighbours, is_road):
    road = make_road(
        make_lane(1, line((0, 0), (50, 0)), **neighbours), make_lane(2, line((0, 3.8), (50, 3.8)))
    )
    assert road.on_road([(25.0, 1.9, 0.0, 4.0, 2.0)]) == [is_road]
