import importlib.util
from pathlib import Path

import pytest

from evita_ros.core.road import LEFT
from evita_ros.errors import InputError, SetupError
from evita_ros.maps.facts import map_facts
from evita_ros.maps.lanelet2.elements import Lanelet2Remark
from evita_ros.maps.reading import find_map, map_name, read_map, read_map_file
from maps.lanelet2_samples import Osm, local, member, road_with_a_light, tags
from maps.samples import written

pytest.importorskip("lanelet2")

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture
def read(tmp_path):
    return lambda osm: read_map_file(written(tmp_path / "a.osm", osm.text))


def test_an_autoware_folder_keeps_its_ids_and_local_coordinates(tmp_path):
    written(tmp_path / "lanelet2_map.osm", road_with_a_light())
    road = read_map(tmp_path)
    first, second = road.lanes[1], road.lanes[2]
    assert (first.centre.tolist(), first.successors) == ([[0, 2], [100, 2]], (2,))
    assert (first.speed_limit, second.speed_limit) == pytest.approx((50 / 3.6, 10), abs=1e-3)
    assert [(one.kind, one.id, one.position.s) for one in road.stop_lines] == [("light", 7, 90)]
    assert map_name(find_map(tmp_path)) == tmp_path.name


def test_latitude_and_longitude_become_utm(read):
    # Zone 32's middle meridian is 9° east, and there 49° north is 5,427,455.78 m.
    osm = Osm(lambda x, y: f'lat="{49 + y * 1e-5}" lon="{9 + x * 1e-5}">').lanelet(1)
    assert read(osm).road.lanes[1].right_bound[0] == pytest.approx((5e5, 5427455.78), abs=0.01)


def test_a_ways_direction_in_the_file_does_not_matter(read):
    osm = Osm()
    sides = member("left", osm.way((100, 4), (0, 4))), member("right", osm.way((0, 0), (100, 0)))
    osm.relation(1, *sides, type="lanelet", subtype="road")
    assert read(osm).road.lanes[1].centre.tolist() == [[0, 2], [100, 2]]


@pytest.mark.parametrize(
    ("line", "neighbours"),
    [("dashed", (2, 1)), ("solid", (None, None)), ("solid_dashed", (2, None))],
)
def test_the_shared_line_says_who_may_cross_it(read, line, neighbours):
    osm = Osm()
    osm.way((0, 4), (100, 4), type="line_thin", subtype=line)
    lanes = read(osm.lanelet(1).lanelet(2, y=4)).road.lanes
    assert (lanes[1].left, lanes[2].right) == neighbours


@pytest.mark.parametrize(
    ("subtype", "role", "sign", "kind"),
    [
        ("traffic_sign", "", "stop_sign", "stop_sign"),
        ("traffic_sign", "", "de205", "yield_sign"),
        ("all_way_stop", "yield", "", "stop_sign"),
        ("right_of_way", "yield", "", "yield_sign"),
    ],
)
def test_a_rule_with_no_line_stops_traffic_at_the_lanelets_end(read, subtype, role, sign, kind):
    osm = Osm().lanelet(1, rules=[7]).lanelet(2, 100, 200)
    shown = member("refers", osm.way((99, -2), (99, -1), subtype=sign))
    (line,) = read(osm.rule(7, subtype, shown, member(role, 1, "relation"))).road.stop_lines
    assert (line.kind, line.position.s) == (kind, 100)


def test_what_is_left_out_or_faulty_is_named_by_its_id(read):
    osm = Osm().lanelet(1, rules=[70]).lanelet(2, y=10, subtype="walkway")
    osm.lanelet(3, 40, 50, 20, subtype="crosswalk").relation(4, type="lanelet")
    file = read(osm.rule(8, "detection_area"))
    assert (set(file.road.lanes), set(file.road.crosswalks)) == ({1}, {3})
    assert {(one.kind, *one.elements) for one in file.remarks} == {
        ("loss", "4"),
        ("defect", "1 (names 70)"),
        ("left_out", "8"),
    }


def test_openstreetmaps_own_data_is_refused(read):
    with pytest.raises(InputError, match="OpenStreetMap's own data has no lanes"):
        read(Osm().relation(1, type="route"))


def test_without_the_extra_its_command_is_named(read, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(SetupError, match=r"pip install 'evita_ros\[lanelet2\]'"):
        read(Osm().lanelet(1))


def test_a_speed_limit_rule_with_no_drawn_sign_holds():
    (lane,) = read_map(INPUTS / "speed_limit_rule.osm").lanes.values()
    assert lane.speed_limit == pytest.approx(30 / 3.6, abs=1e-3)


@pytest.mark.parametrize(
    ("drawn", "named", "limit"),
    [("de274-60", "", 60), ("de274_1", "", 30), ("usR2-1", "25mph", 40.23), ("usR2-1", "", None)],
)
def test_a_speed_limit_rule_overrides_the_tag_or_is_a_loss(read, drawn, named, limit):
    osm = Osm().lanelet(1, rules=[7], speed_limit=10)
    sign = member("refers", osm.way((0, -2), (0, -1), subtype=drawn))
    file = read(osm.rule(7, "speed_limit", sign, sign_type=named))
    assert file.road.lanes[1].speed_limit == (limit and pytest.approx(limit / 3.6, abs=0.01))
    assert [one.code for one in file.remarks] == (
        [] if limit else [Lanelet2Remark.UNREADABLE_LIMIT]
    )


def test_a_bound_may_be_several_ways():
    lanes = read_map(INPUTS / "bound_of_two_ways.osm").lanes
    assert {i: lane.successors for i, lane in lanes.items()} == {1: (2,), 2: (3,), 3: ()}


@pytest.mark.parametrize(("second", "left"), [("dashed_solid", 2), ("solid_dashed", None)])
def test_a_line_of_several_ways_may_be_crossed_if_each_may(read, second, left):
    osm = Osm()
    first = osm.way((0, 4), (50, 4), type="line_thin", subtype="solid_dashed")
    back = osm.way((100, 4), (50, 4), type="line_thin", subtype=second)
    outer = [osm.way((0, y), (100, y)) for y in (0, 8)]
    pieces = member("left", first), member("left", back), member("right", outer[0])
    osm.relation(1, *pieces, type="lanelet")
    pieces = member("right", back), member("right", first), member("left", outer[1])
    lane = read(osm.relation(2, *pieces, type="lanelet")).road.lanes[1]
    assert (lane.alongside, lane.left, lane.length) == ((2,), left, 100)


def test_lanelets_that_0_1_0_left_out_do_not_take_the_numbers_of_others(read):
    osm = Osm().lanelet(-1, y=20, subtype="walkway")
    pieces = (member("left", osm.way((x, 14), (x + 50, 14))) for x in (0, 50))
    osm.relation(-2, *pieces, member("right", osm.way((0, 10), (100, 10))), type="lanelet")
    road = read(osm.lanelet(-3, one_way="no").lanelet(-4, y=30, subtype="crosswalk")).road
    assert (road.source_ids[1], road.source_ids[2], len(road.source_ids)) == ("-3", "-4", 5)


def test_a_two_way_road_is_driven_both_ways():
    road = read_map(INPUTS / "two_way.osm")
    assert {i: lane.successors for i, lane in road.lanes.items()} == {
        1: (2,),
        2: (),
        3: (),
        4: (3,),
    }
    assert road.source_ids == {3: "1:reverse", 4: "2:reverse"}


def test_each_direction_of_a_two_way_lanelet_has_the_light_at_its_end(read):
    osm = Osm().lanelet(1, rules=[7, 8], one_way="no")
    for name, x in ((7, 90), (8, 5)):
        osm.rule(name, "traffic_light", member("ref_line", osm.way((x, 0), (x, 4))))
    lines = read(osm).road.stop_lines
    assert [(one.id, one.position.lane, one.position.s) for one in lines] == [
        (7, 1, 90),
        (8, 2, 95),
    ]


def test_neighbours_that_share_no_line_are_a_defect():
    facts = map_facts(read_map_file(INPUTS / "unshared_line.osm"), "")
    assert [one["lanes"] for one in facts["defects"]] == [[1, 2]]


def test_lanelets_for_others_are_kept_with_their_users_and_links(read):
    osm = Osm().lanelet(1).lanelet(2, -50, 0, subtype="bus_lane")
    road = read(
        osm.lanelet(3, y=4, subtype="walkway").lanelet(4, y=-4, subtype="road_shoulder")
    ).road
    bus_lane, pavement, shoulder = (road.other_lanes[i] for i in (2, 3, 4))
    assert (bus_lane.use, bus_lane.users, bus_lane.successors) == ("busLane", {"bus"}, (1,))
    assert pavement.users == pavement.users_against == {"pedestrian"}
    assert (shoulder.use, shoulder.users, shoulder.alongside) == ("shoulder", set(), (1,))


def test_a_node_with_no_height_has_that_of_the_nearest(read):
    def place(x, y):
        return local(x, y) + ("" if (x, y) == (100, 0) else tags(ele=100 + x / 20))

    assert read(Osm(place).lanelet(1)).road.lanes[1].heights.tolist() == [100, 105]


def test_lanelets_lie_at_their_nodes_heights():
    lanes = read_map(INPUTS / "overpass.osm").lanes
    assert [lane.heights.tolist() for lane in lanes.values()] == [[0, 0], [8, 8]]


def test_a_region_may_say_that_traffic_keeps_left(read):
    road = read(Osm().lanelet(1, region="jp-13")).road
    assert (road.side, road.side_source) == (LEFT, "file")


def test_what_was_meant_for_cars_and_is_not_understood_is_a_loss(read):
    osm = Osm().lanelet(1, rules=[8]).lanelet(2, y=10, subtype="Road")
    line = member("ref_line", osm.way((90, 0), (90, 4)))
    osm.rule(7, "traffic_light", line).rule(8, "traffic_sign", line, sign_type="jp330")
    assert {one.code: one.elements for one in read(osm).remarks if one.kind == "loss"} == {
        Lanelet2Remark.UNKNOWN_SUBTYPE: ("2",),
        Lanelet2Remark.UNNAMED_RULE: ("7",),
        Lanelet2Remark.UNKNOWN_SIGN: ("8",),
    }
