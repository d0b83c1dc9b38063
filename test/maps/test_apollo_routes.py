"""Cars drive, and tasks are drawn, only where Apollo's router and planning would go."""

from pathlib import Path

import numpy as np
import pytest

from apollo.builders import MapBuilder
from apollo_bridge import VehicleShape
from apollo_bridge.hdmap.remarks import HdMapRemark
from apollo_bridge.schema.routing_pb import LaneSegment, Passage, RoadSegment, RoutingResponse
from evita_ros.config.settings import Settings
from evita_ros.errors import InputError
from evita_ros.maps.reading import read_map, read_map_file
from evita_ros.search.validity import Rule, Validator
from evita_ros.simulation.apollo.apollo_map import ApolloMap
from peers.apollo_tasks import missions
from support import make_task

INPUTS = Path(__file__).with_name("inputs")


def saved(builder, folder):
    (folder / "base_map.bin").write_bytes(builder.message.SerializeToString())
    return folder / "base_map.bin"


def two_lanes(paint, gap=0.0, is_virtual=False):
    road, widths = MapBuilder(), [{"s": 0, "width": 1.75}]
    beside = {"left_neighbor_forward_lane_id": [{"id": "b"}]}
    line = road.lane("a", [(0, 0), (200, 0)], left_sample=widths, **beside).left_boundary
    road.lane("b", [(0, 3.5), (200, 3.5 + gap)], right_sample=widths)
    line.virtual = is_virtual
    for s, each in enumerate(paint):
        line.boundary_type.add(s=100 * s, types=[each])
    return road


def test_cars_keep_off_shoulders_parking_and_untyped_lanes():
    road = read_map(INPUTS / "shoulder_lanes.txt")
    assert [road.source_ids[i] for i in road.lanes] == ["road"]
    assert [lane.use for lane in road.other_lanes.values()] == ["shoulder", "parking", "unknown"]


def test_a_map_with_no_lane_for_the_router_says_which_type_it_needs(tmp_path):
    road = MapBuilder()
    road.lane("a", [(0, 0), (50, 0)], type="NONE")
    with pytest.raises(InputError, match="CITY_DRIVING"):
        read_map(saved(road, tmp_path))


def test_no_task_lies_beyond_a_lanes_stated_length():
    file = read_map_file(INPUTS / "stated_length.txt")
    assert [(one.code, one.kind) for one in file.remarks] == [
        (HdMapRemark.STATED_SHORTER, "defect")
    ]
    assert 130 < max(mission.goal.s for mission in missions(file.road, 5)) < 150
    validator = Validator(file.road, Settings())
    assert validator.own_fault(make_task(1, 10, 0, goal=(1, 160))) == Rule.REFUSED_BY_APOLLO
    ours, mission = ApolloMap(INPUTS / "stated_length.txt", file.road), next(missions(file.road, 1))
    assert ours.waypoints(mission, VehicleShape())[-1].s < 150


@pytest.mark.parametrize(("radius", "count"), [(4.9, 1), (5.2, 2)])
def test_a_u_turn_must_be_wide_enough_for_apollos_car(tmp_path, radius, count):
    road, angles = MapBuilder(), np.linspace(0, np.pi, 9)
    road.lane("a", [(-50, 0), (0, 0)], ["u"])
    road.lane("u", radius * np.column_stack([np.sin(angles), 1 - np.cos(angles)]), turn="U_TURN")
    assert len(read_map(saved(road, tmp_path)).lanes) == count


def test_a_two_way_lane_is_driven_forwards_only(tmp_path):
    road = MapBuilder()
    road.lane("a", [(0, 0), (50, 0)], direction="BIDIRECTION")
    file = read_map_file(saved(road, tmp_path))
    assert (len(file.road.lanes), [one.code for one in file.remarks]) == (1, [HdMapRemark.TWO_WAY])


@pytest.mark.parametrize(
    ("paint", "is_virtual", "left"),
    [
        (["DOTTED_WHITE"], True, 2),
        (["SOLID_WHITE"], True, None),
        (["DOTTED_WHITE", "SOLID_WHITE"], False, None),
        ([], False, None),
    ],
)
def test_only_a_line_that_is_dotted_throughout_is_crossed(tmp_path, paint, is_virtual, left):
    road = two_lanes(paint, is_virtual=is_virtual)
    assert read_map(saved(road, tmp_path)).lanes[1].left == left


@pytest.mark.parametrize(
    ("gap", "planner", "rule"),
    [(0.25, "apollo", None), (0.4, "apollo", Rule.REFUSED_BY_APOLLO), (0.4, "reference", None)],
)
def test_apollo_gets_no_change_between_lanes_that_are_apart(tmp_path, gap, planner, rule):
    road = read_map(saved(two_lanes(["DOTTED_WHITE"], gap), tmp_path))
    validator = Validator(road, Settings(planner=planner))
    assert validator.own_fault(make_task(1, 10, 0, goal=(2, 150))) == rule


def test_a_neighbour_that_begins_later_is_not_apart(tmp_path):
    road = two_lanes(["DOTTED_WHITE"])
    road.message.lane[1].central_curve.segment[0].line_segment.point[0].x = 20
    assert read_map(saved(road, tmp_path)).lanes[1].apart == ()


def test_a_route_passes_very_short_lanes_and_has_no_waypoint_on_them(tmp_path):
    builder = MapBuilder()
    builder.lane("a", [(0, 0), (60, 0)], ["point"], length=63)  # as measured up a slope
    builder.lane("point", [(60, 0), (60.0001, 0)], ["short"], length=1e-4)
    builder.lane("short", [(60, 0), (60.015, 0)], ["b"])
    builder.lane("b", [(60.015, 0), (120, 0)])
    road = read_map(path := saved(builder, tmp_path))
    mission = next(one for one in missions(road, 20) if one.start_position.lane == 1)
    ours = ApolloMap(path, road)
    waypoints = ours.waypoints(mission, VehicleShape())
    assert [one.lane for one in waypoints] == ["a", "b"]
    ends = {"a": 63, "point": 1e-4, "short": 0.015, "b": 50}
    passage = Passage(segment=[LaneSegment(id=name, end_s=end) for name, end in ends.items()])
    answer = RoutingResponse(road=[RoadSegment(passage=[passage])])
    assert ours.mismatch(answer, waypoints[-1]) is None


def test_heights_are_those_of_the_centre_line(tmp_path):
    road = MapBuilder()
    lane = road.lane("a", [(0, 0), (50, 0), (100, 0)])
    for point, z in zip(lane.central_curve.segment[0].line_segment.point, (0, 2, 8), strict=True):
        point.z = z
    assert read_map(saved(road, tmp_path)).lanes[1].heights.tolist() == [0, 2, 8]


def test_a_signal_across_a_lane_that_it_does_not_overlap_is_a_loss(tmp_path):
    road = MapBuilder()
    road.lane("a", [(0, 0), (50, 0)])
    road.lane("verge", [(0, -3.5), (50, -3.5)], type="SHOULDER")
    road.control("signal", "s", [(40, -6), (40, 2)], {"verge": 40})
    (remark,) = read_map_file(saved(road, tmp_path)).remarks
    assert (remark.code, remark.places) == (HdMapRemark.UNTIED_CONTROL, ((40, 0),))
