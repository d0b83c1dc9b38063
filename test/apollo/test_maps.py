"""Maps small enough to work out by hand."""

import math
import pickle

import numpy as np
import pytest
from commonroad.common.common_lanelet import LaneletType, RoadUser
from google.protobuf import text_format

from apollo.builders import MapBuilder, as_curve, as_polygon, crossroads
from apollo_bridge import ApolloDataError, read_map, to_commonroad
from apollo_bridge.hdmap import reading


def lanelet_of(hd_map, lane):
    network = to_commonroad(hd_map).scenario.lanelet_network
    return network.find_lanelet_by_id(hd_map.commonroad_ids["lane", lane])


def has_note(holder, *words):
    return any(all(word in note for word in words) for note in holder.notes)


def test_a_signal_moves_to_the_lane_before_the_junction(tmp_path):
    hd_map = crossroads().read(tmp_path)
    signals = {hd_map.commonroad_ids["signal", id_] for id_ in ("ahead", "arrow")}
    west = lanelet_of(hd_map, "west")
    assert west.traffic_lights == west.stop_line.traffic_light_ref == signals
    np.testing.assert_allclose(
        [west.stop_line.start, west.stop_line.end], [(-10.5, 1.75), (-10.5, -1.75)]
    )
    assert lanelet_of(hd_map, "across").stop_line is None


def test_a_signal_for_one_turn_is_an_arrow(tmp_path, through_xml):
    network = through_xml(to_commonroad(crossroads().read(tmp_path)))[0].lanelet_network
    assert [light.direction.name for light in network.traffic_lights] == ["STRAIGHT", "LEFT", "ALL"]


def test_a_junction_lists_its_ways_in_and_their_turns(tmp_path):
    town = crossroads()
    outline = as_polygon([(7, -4), (9, -4), (9, 4), (7, 4)])
    town.message.crosswalk.add(id={"id": "zebra"}, polygon=outline)
    hd_map = town.read(tmp_path)
    (junction,) = to_commonroad(hd_map).scenario.lanelet_network.intersections

    def names(ids):
        return sorted(hd_map.apollo_ids[id_][1] for id_ in ids)

    assert [
        (names(way.incoming_lanelets), names(way.outgoing_left), names(way.outgoing_straight))
        for way in junction.incomings
    ] == [(["west"], ["turn"], ["across"]), (["south"], [], ["up"])]
    assert names(junction.crossings[0].crossing_lanelets) == ["zebra"]
    assert lanelet_of(hd_map, "up").lanelet_type == {LaneletType.URBAN, LaneletType.INTERSECTION}


@pytest.mark.parametrize("is_junction_declared", [True, False])
def test_groups_take_turns_with_yellow_and_all_red_between(tmp_path, is_junction_declared):
    town = crossroads()
    if not is_junction_declared:
        town.message.ClearField("junction")
    lights = to_commonroad(town.read(tmp_path)).scenario.lanelet_network.traffic_lights
    shown = [
        "".join(light.get_state_at_time_step(step).value[0] for step in range(0, 460, 10))
        for light in lights
    ]
    turn, wait = "g" * 10 + "yyyrr", "r" * 15
    assert shown == [turn + wait * 2 + "g", wait + turn + wait + "r", wait * 2 + turn + "r"]


def test_a_bare_map_says_what_was_made_up(tmp_path, through_xml):
    scene = to_commonroad(crossroads().read(tmp_path))
    scenario, problems = through_xml(scene)
    assert len(problems.planning_problem_dict) == 1
    assert "planning problem is a placeholder" in scenario.file_information.source
    assert has_note(scene, "signal cycles are defaults")


def test_a_slanted_stop_line_stays_slanted(tmp_path):
    road = MapBuilder()
    road.lane("a", [(0, 0), (50, 0)])
    road.control("yield", "y", [(18, -4), (22, 4)], {"a": 20})
    line = lanelet_of(road.read(tmp_path), "a").stop_line
    np.testing.assert_allclose([line.start, line.end], [(20.875, 1.75), (19.125, -1.75)])


def test_a_sign_without_a_line_stops_traffic_at_its_overlap(tmp_path):
    road = MapBuilder()
    road.lane("a", [(0, 0), (50, 0)])
    road.control("stop_sign", "s", None, {"a": 30})
    line = lanelet_of(road.read(tmp_path), "a").stop_line
    np.testing.assert_allclose([line.start, line.end], [(30, 1.75), (30, -1.75)])


def test_elements_of_different_kinds_may_share_an_id(tmp_path):
    road = MapBuilder()
    road.lane("1", [(0, 0), (50, 0)])
    road.lane("2", [(0, 9), (50, 9)])
    road.control("stop_sign", "1", [(40, -2), (40, 2)], {"1": 40})
    road.control("signal", "1", [(40, 7), (40, 11)], {"2": 40})
    hd_map = road.read(tmp_path)
    assert {element: id_ for id_, element in hd_map.apollo_ids.items()} == hd_map.commonroad_ids
    first, second = lanelet_of(hd_map, "1"), lanelet_of(hd_map, "2")
    assert first.traffic_signs == {hd_map.commonroad_ids["stop_sign", "1"]}
    assert second.traffic_lights == {hd_map.commonroad_ids["signal", "1"]}
    assert not first.traffic_lights | second.traffic_signs


@pytest.mark.parametrize(
    ("stretches", "marking"),
    [
        ([(0, ["DOTTED_WHITE"])], "dashed"),
        ([(0, ["DOUBLE_YELLOW"])], "solid_solid"),
        ([(0, ["SOLID_WHITE"]), (10, ["CURB"])], "curb"),
        ([(0, ["DOTTED_WHITE"]), (45, ["SOLID_WHITE"])], "solid"),
        ([(0, ["SOLID_YELLOW", "DOTTED_YELLOW"])], "solid_dashed"),
        ([], "unknown"),
    ],
)
def test_markings(tmp_path, stretches, marking):
    road = MapBuilder()
    lane = road.lane("a", [(0, 0), (50, 0)])
    lane.right_boundary.virtual = True
    for start, types in stretches:
        lane.left_boundary.boundary_type.add(s=start, types=types)
    lanelet = lanelet_of(road.read(tmp_path), "a")
    assert lanelet.line_marking_left_vertices.value == marking
    assert lanelet.line_marking_right_vertices.value == "no_marking"


def test_lane_types_and_users(tmp_path):
    road = MapBuilder()
    road.lane("path", [(0, 9), (50, 9)], type="BIKING", direction="BIDIRECTION")
    road.lane("fast", [(0, 0), (50, 0)])
    road.message.road.add(type="HIGHWAY", section=[{"lane_id": [{"id": "fast"}]}])
    hd_map = road.read(tmp_path)
    assert lanelet_of(hd_map, "path").lanelet_type == {LaneletType.BICYCLE_LANE}
    assert lanelet_of(hd_map, "path").user_bidirectional == {RoadUser.BICYCLE}
    assert lanelet_of(hd_map, "fast").lanelet_type == {LaneletType.HIGHWAY}


def test_only_successors_are_apollos_links(tmp_path):
    road = MapBuilder()
    road.lane("a", [(0, 0), (50, 0)])
    road.lane("b", [(50, 0), (90, 0)], predecessor_id=[{"id": "a"}])
    road.lane("backwards", [(50, 0), (0, 1)])
    hd_map = road.read(tmp_path)
    assert hd_map.undeclared_links == (("a", "b"),)
    assert lanelet_of(hd_map, "b").predecessor == []


def test_an_untidy_map_converts_and_says_what_it_lost(tmp_path, through_xml):
    town = crossroads()
    town.lane("lost", [(0, 90), (50, 90)], ["nowhere"], left_neighbor_forward_lane_id=[{"id": "x"}])
    town.lane("bare", [(0, 80), (50, 80)]).ClearField("left_boundary")
    town.lane("void", [(0, 70), (50, 70)], central_curve=as_curve([(math.nan, 0), (1, 1e300)]))
    town.lane("east", [(10, 0), (70, 0)], right_boundary={"curve": as_curve([(70, -2), (10, -2)])})
    town.lane("free", [(-9, -60), (0, -10)], ["up"])
    town.control("stop_sign", "stray", [(90, 0), (90, 4)], {})
    town.control("signal", "idle", [(90, 0), (90, 4)], {})
    town.control("yield", "early", [(-2, -40), (2, -40)], {"south": 20})
    town.message.crosswalk.add(polygon=as_polygon([(0, 0), (1, 1)]))
    town.message.speed_bump.add()
    hd_map = town.read(tmp_path)
    scene = to_commonroad(hd_map)
    assert len(through_xml(scene)[0].lanelet_network.lanelets) == 10
    assert lanelet_of(hd_map, "east").right_vertices.tolist() == [[10, -2], [70, -2]]
    assert has_note(scene, "one stop line", "south")
    for words in [
        ("absent lanes", "lost to nowhere"),
        ("neighbours", "lost"),
        ("3.5 m wide", "bare"),
        ("left out", "void"),
        ("twice", "east"),
        ("no signal or sign", "free"),
        ("left out", "stop_sign stray"),
        ("stop nobody", "idle"),
        ("left out", "unnamed_crosswalk_0"),
        ("1 of speed_bump",),
    ]:
        assert has_note(hd_map, *words), words


def test_text_and_binary_give_the_same_map(tmp_path):
    town = crossroads()
    text = tmp_path / "Straße 1.TXT"
    text.write_text(text_format.MessageToString(town.message), "utf-8-sig", newline="\r\n")
    from_text, from_binary = read_map(str(text)), town.read(tmp_path)
    assert from_text.commonroad_ids == from_binary.commonroad_ids
    assert lanelet_of(from_text, "turn") == lanelet_of(from_binary, "turn")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.bin", None, "No such file"),
        ("empty.bin", b"", "is empty"),
        ("laneless.txt", b"header {}", "no lane"),
        ("cut.bin", crossroads().message.SerializeToString()[:-3], "damaged"),
        ("deep.bin", b"\xfb\x01" * 5000, "nested too deeply"),
        ("prose.txt", b"Dear map, {{", "not an Apollo HD map"),
        ("base_map.xml", b"<OpenDRIVE/>", ".bin or .txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ApolloDataError, match=f"{name}: .*{cause}") as caught:
        read_map(tmp_path / name)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_folder_without_a_base_map_is_refused(tmp_path):
    (tmp_path / "base_map.xml").touch()
    with pytest.raises(ApolloDataError, match=r"holds no base_map\.bin.*proto_map_generator"):
        read_map(tmp_path)


def test_a_map_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "base_map.bin").open("wb") as file:
        file.truncate(reading.MAX_MAP_SIZE + 1)
    with pytest.raises(ApolloDataError, match="the limit for a map"):
        read_map(tmp_path)


def test_writing_is_silent_and_names_a_bad_path(tmp_path, capfd, caplog):
    scene = to_commonroad(crossroads().read(tmp_path))
    scene.write_xml(tmp_path / "map.xml")
    scene.write_xml(tmp_path / "map.xml")
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")
    with pytest.raises(ApolloDataError, match=r"absent/map\.xml: cannot be written"):
        scene.write_xml(tmp_path / "absent" / "map.xml")
