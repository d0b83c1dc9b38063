"""The waypoints of a routing request."""

import math
from itertools import pairwise

import numpy as np
import pytest

from apollo_bridge import VehicleShape
from apollo_bridge import read_map as read_hd_map
from apollo_bridge.live.messages import rear_axle
from evita_ros import Settings
from evita_ros.maps.reading import find_map
from evita_ros.search.placement import Placer
from evita_ros.simulation.apollo.apollo_map import ApolloMap
from evita_ros.simulation.loop import drive
from support import Scripted, make_scenario, make_task, straight_plan
from towns import APOLLO_TOWN, map_file, town

SETTINGS, MKZ = Settings(apollo="127.0.0.1:1,127.0.0.1:2", max_steps=1), VehicleShape()


def mission_of(road, task):
    planner = Scripted(lambda seen: straight_plan(seen.ego))
    drive(road, make_scenario(task), lambda: planner, SETTINGS)
    return planner.mission


def waypoints(start, goal):
    """On the town, each as our lane and the metres along it."""
    road = town()
    ids = {name: i for i, name in road.source_ids.items() if i in road.lanes}
    mission = mission_of(road, make_task(*start, speed=0, goal=goal))
    found = ApolloMap(APOLLO_TOWN, road).waypoints(mission, MKZ)
    return [(ids[each.lane], round(each.s)) for each in found]


def test_the_rear_axle_may_lie_before_the_lane_of_the_cars_centre():
    assert waypoints((46, 10), (46, 50))[0] == (46, 9)
    assert waypoints((46, 0.5), (46, 50))[0][0] in (51, 53)


def test_the_destination_lies_beyond_the_goal_but_in_a_junction_only_if_it_must():
    assert waypoints((46, 10), (46, 30))[1:] == [(46, 80)]
    assert waypoints((4, 10), (4, 50))[1:] == [(4, 90)]
    assert waypoints((4, 10), (4, 89))[1:] == [(4, 89), (53, 2)]


def test_apollo_chooses_where_to_change_lanes_up_to_the_goal():
    (first, _), (via, _), last = waypoints((10, 5), (2, 50))
    assert (first, via, last) == (10, 24, (2, 54))


@pytest.mark.parametrize("name", ["borregas_ave_doppeltest", "cube_town"])
def test_every_route_takes_only_links_that_apollos_router_has(real_data, name):
    path = find_map(real_data / "apollo/maps" / name)
    road, undeclared = map_file(path).road, read_hd_map(path).undeclared_links
    placer, rng, theirs = Placer(road, SETTINGS), np.random.default_rng(0), ApolloMap(path, road)
    for _ in range(60):
        mission = mission_of(road, placer.new_av((), rng))
        (first, *_, last), car = theirs.waypoints(mission, MKZ), mission.start
        lanes = [first.lane, *(road.source_ids[lane] for lane in mission.route.lanes), last.lane]
        assert set(pairwise(lanes)).isdisjoint(undeclared)
        assert (first.x, first.y) == rear_axle(car.x, car.y, car.heading, MKZ)
        assert math.dist((last.x, last.y), road.point_at(mission.goal)) > 3
