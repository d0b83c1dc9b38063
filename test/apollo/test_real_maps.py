import functools
import itertools

import numpy as np
import pytest
import shapely
from apollo_modules.modules.common_msgs.map_msgs.map_pb2 import Map
from commonroad.common.common_lanelet import LaneletType
from commonroad.scenario.traffic_light import TrafficLightState
from google.protobuf import text_format

from apollo_bridge import read_map, to_commonroad

MAPS = [
    "apollo_hdmap_test/base_map.bin",
    "apollo_kml/base_map.bin",
    "borregas_ave/base_map.bin",
    "borregas_ave/base_map.txt",
    "borregas_ave_doppeltest/base_map.bin",
    "cube_town/base_map.bin",
    "demo/base_map.txt",
    "san_francisco/base_map.bin",
    "single_lane_road/base_map.bin",
]
TOLERANCE = 0.05


@pytest.fixture(scope="module")
def convert(apollo_data, through_xml):
    """Gives the map as Apollo's schema reads it, as we do, and as it comes back from our XML."""

    @functools.cache
    def convert(name):
        path = apollo_data / "maps" / name
        if path.suffix == ".bin":
            original = Map.FromString(path.read_bytes())
        else:
            original = text_format.Parse(path.read_text(), Map())
        hd_map = read_map(path)
        return original, hd_map, through_xml(to_commonroad(hd_map))[0].lanelet_network

    return convert


def line_of(curve):
    segments = (segment.line_segment for segment in curve.segment)
    return shapely.LineString([(point.x, point.y) for part in segments for point in part.point])


def gap(line, vertices):
    return shapely.hausdorff_distance(line, shapely.LineString(vertices), densify=0.5)


def test_these_are_all_the_maps(apollo_data):
    maps = apollo_data / "maps"
    assert sorted(str(path.relative_to(maps)) for path in maps.glob("*/*")) == MAPS


@pytest.mark.parametrize("name", MAPS)
def test_each_lane_keeps_its_shape_links_and_limit(convert, name):
    original, hd_map, network = convert(name)
    assert len(network.lanelets) == len(original.lane) + len(original.crosswalk)

    def apollo_ids(lanelets):
        return {hd_map.apollo_ids[id_][1] for id_ in lanelets if id_}

    for lane in original.lane:
        lanelet = network.find_lanelet_by_id(hd_map.commonroad_ids["lane", lane.id.id])
        assert len(lanelet.left_vertices) == len(lanelet.right_vertices)
        assert gap(line_of(lane.left_boundary.curve), lanelet.left_vertices) < TOLERANCE
        assert gap(line_of(lane.right_boundary.curve), lanelet.right_vertices) < TOLERANCE
        assert gap(line_of(lane.central_curve), hd_map.centre_lines[lane.id.id]) < 0.002
        assert apollo_ids(lanelet.successor) == {other.id for other in lane.successor_id}
        assert apollo_ids(lanelet.predecessor) == {other.id for other in lane.predecessor_id}
        for side in ("left", "right"):
            forward = {other.id for other in getattr(lane, f"{side}_neighbor_forward_lane_id")}
            reverse = {other.id for other in getattr(lane, f"{side}_neighbor_reverse_lane_id")}
            kept = apollo_ids([getattr(lanelet, f"adj_{side}")])
            assert kept <= (forward or reverse)
            assert bool(kept) == bool(forward or reverse)
            assert bool(getattr(lanelet, f"adj_{side}_same_direction")) == bool(forward)
        limits = [
            float(value)
            for sign in map(network.find_traffic_sign_by_id, lanelet.traffic_signs)
            for value in sign.traffic_sign_elements[0].additional_values
        ]
        assert limits == ([lane.speed_limit] if lane.speed_limit else [])


@pytest.mark.parametrize("name", [name for name in MAPS if "single_lane" not in name])
def test_signals_and_signs_stop_traffic_on_apollos_line(convert, name):
    original, hd_map, network = convert(name)
    kinds = {"signal": "signal", "stop_sign": "stop_sign", "yield_sign": "yield"}
    controls = [(kind, one) for kind, field in kinds.items() for one in getattr(original, field)]
    assert controls
    for kind, control in controls:
        id_ = hd_map.commonroad_ids[kind, control.id.id]
        held = [one for one in network.lanelets if id_ in one.traffic_lights | one.traffic_signs]
        assert held
        if kind != "signal":
            element = network.find_traffic_sign_by_id(id_).traffic_sign_elements[0]
            assert element.traffic_sign_element_id.name == kind.removesuffix("_sign").upper()
        painted = shapely.MultiLineString([line_of(curve) for curve in control.stop_line])
        for lanelet in held:
            line = lanelet.stop_line
            assert id_ in (line.traffic_light_ref if kind == "signal" else line.traffic_sign_ref)
            assert LaneletType.INTERSECTION not in lanelet.lanelet_type
            assert painted.distance(shapely.LineString([line.start, line.end])) < 0.5
            assert shapely.LineString(lanelet.center_vertices).distance(painted) < 2.5


@pytest.mark.parametrize("name", [MAPS[0], MAPS[1], MAPS[2], MAPS[7]])
def test_crosswalks_keep_their_outline(convert, name):
    original, _, network = convert(name)
    lanelets = [one for one in network.lanelets if one.lanelet_type == {LaneletType.CROSSWALK}]
    assert lanelets
    for crosswalk, lanelet in zip(original.crosswalk, lanelets, strict=True):
        outline = shapely.LinearRing([(point.x, point.y) for point in crosswalk.polygon.point])
        ring = [*lanelet.right_vertices, *lanelet.left_vertices[::-1], lanelet.right_vertices[0]]
        assert gap(outline, ring) < TOLERANCE
        assert shapely.LinearRing(ring).is_ccw


@pytest.mark.parametrize("name", [MAPS[1], MAPS[2], MAPS[4], MAPS[5], MAPS[7]])
def test_lanes_that_overlap_are_never_released_together(convert, name):
    _, _, network = convert(name)
    released = [
        (approach, after.polygon.shapely_object.buffer(0).buffer(-0.3))
        for approach in network.lanelets
        if approach.traffic_lights
        for after in map(network.find_lanelet_by_id, approach.successor)
        if LaneletType.INTERSECTION in after.lanelet_type
    ]

    @functools.cache
    def is_open(id_):
        light = network.find_traffic_light_by_id(id_)
        states = np.array([light.get_state_at_time_step(step) for step in range(0, 1800, 10)])
        assert TrafficLightState.GREEN in states
        return states != TrafficLightState.RED

    areas = [area for _, area in released]
    conflicts = 0
    for pair in shapely.STRtree(areas).query(areas, predicate="intersects").T:
        first, second = (released[index][0].traffic_lights for index in pair)
        if first.isdisjoint(second):
            conflicts += 1
            for one, other in itertools.product(first, second):
                assert not (is_open(one) & is_open(other)).any()
    assert conflicts or "kml" in name  # Its signals face each other along one road only.


@pytest.mark.parametrize("name", MAPS[2:5])
def test_borregas_has_four_signal_groups(convert, name):
    _, hd_map, network = convert(name)
    (groups,) = hd_map.signal_groups
    numbers = [{int(signal.removeprefix("signal_")) for signal in group} for group in groups]
    assert numbers == [{0, 9, 13, 14}, {1, 10, 11}, {2, 5, 6, 12}, {3, 4, 7, 8}]

    def lanes_released_by(signal):
        light = hd_map.commonroad_ids["signal", signal]
        held = [lanelet for lanelet in network.lanelets if light in lanelet.traffic_lights]
        return {int(hd_map.apollo_ids[id_][1][5:]) for one in held for id_ in one.successor}

    assert [lanes_released_by(group[0]) for group in groups] == [
        {32, 33, 34, 35, 46},
        {43, 44, 45},
        {40, 42},
        {36, 37, 38, 39, 47},
    ]
    assert [len(junction.incomings) for junction in network.intersections] == [4, 4]


def test_borregas_has_two_links_that_apollo_cannot_use(convert):
    _, hd_map, network = convert(MAPS[2])
    assert hd_map.undeclared_links == (("lane_17", "lane_41"), ("lane_26", "lane_48"))
    assert "lane_17 to lane_41, lane_26 to lane_48" in hd_map.notes[0]
    linked = to_commonroad(hd_map, with_undeclared_links=True).scenario.lanelet_network
    for link in hd_map.undeclared_links:
        before, after = (hd_map.commonroad_ids["lane", lane] for lane in link)
        assert after not in network.find_lanelet_by_id(before).successor
        assert after in linked.find_lanelet_by_id(before).successor
        assert before in linked.find_lanelet_by_id(after).predecessor
