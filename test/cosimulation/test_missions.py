import math
from itertools import pairwise

import numpy as np
import pytest
import shapely

from apollo_bridge import VehicleShape
from evita_ros import Settings
from evita_ros.formats.maps import find_map, read_map
from evita_ros.model.road import LanePosition
from evita_ros.model.scenario import Task
from evita_ros.search.placement import Placer
from evita_ros.simulation.apollo.missions import Atlas

SETTINGS, MKZ = Settings(backend="apollo"), VehicleShape()


def atlas_of(name):
    return Atlas(find_map(name), read_map(find_map(name)))


def lanes_of(atlas, start, goal):
    task = Task(start=LanePosition(*start), speed=0, goal=LanePosition(*goal))
    ids = {name: i for i, name in atlas.road.source_ids.items() if i in atlas.road.lanes}
    return [ids[each.lane] for each in atlas.mission(1, task, SETTINGS, MKZ).waypoints]


def test_the_ends_may_lie_beyond_the_lanes_of_the_cars_centre():
    atlas = atlas_of("town")
    assert lanes_of(atlas, (46, 10), (46, 50)) == [46, 46]
    assert lanes_of(atlas, (46, 0.5), (46, 50)) in ([51, 46], [53, 46])
    assert lanes_of(atlas, (4, 10), (4, atlas.road.lanes[4].length - 1)) == [4, 53]


def test_apollo_chooses_where_to_change_lanes():
    assert lanes_of(atlas_of("town"), (10, 5), (2, 50)) == [10, 24, 2]


@pytest.mark.parametrize("name", ["borregas_ave_doppeltest", "cube_town"])
def test_every_route_takes_only_links_that_apollos_router_has(real_data, name):
    atlas = atlas_of(real_data / "apollo/maps" / name)
    placer, rng = Placer(atlas.road, SETTINGS), np.random.default_rng(0)
    for _ in range(60):
        mission = atlas.mission(1, placer.new_task((), rng), SETTINGS, MKZ)
        links = set(pairwise(atlas.road.source_ids[lane] for lane in mission.lanes))
        assert links.isdisjoint(atlas.hd_map.undeclared_links)
        first, last = mission.waypoints[0], mission.waypoints[-1]
        assert (first.x, first.y, first.heading) == mission.pose
        assert math.dist((last.x, last.y), mission.goal[:2]) == pytest.approx(3.57, abs=0.6)


def test_a_car_starts_on_apollos_centre_line_where_that_is_off_the_middle(real_data):
    atlas = atlas_of(real_data / "apollo/maps/apollo_kml")
    placer, rng, off_middle = Placer(atlas.road, SETTINGS), np.random.default_rng(0), []
    for task in (placer.new_task((), rng) for _ in range(100)):
        line = shapely.LineString(atlas.hd_map.centre_lines[atlas.road.source_ids[task.start.lane]])
        start = atlas.mission(1, task, SETTINGS, MKZ).start
        assert line.distance(shapely.Point(start.x, start.y)) < 0.01
        assert atlas.road.on_road([start.box])[0]
        off_middle.append(line.distance(shapely.Point(atlas.road.point_at(task.start))))
    assert max(off_middle) > 0.05
