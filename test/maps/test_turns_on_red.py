"""What each format says of turning at a red light."""

from dataclasses import replace

import pytest
from lxml import etree

from apollo_bridge.mapmodel.remarks import Remarks
from apollo_bridge.schema import hdmap_pb
from evita_ros import Settings
from evita_ros.core.turns_on_red import turns_on_red
from evita_ros.export.conversion import write_other_map
from evita_ros.maps.commonroad.document import read_tree
from evita_ros.maps.commonroad.xsd import conform
from evita_ros.maps.facts import map_facts
from evita_ros.maps.reading import find_map, read_map, read_map_file
from maps import opendrive_samples as xodr
from maps.lanelet2_samples import Osm, member
from maps.samples import assert_fits_xsd, document, lanelet, sign, written
from towns import APOLLO_TOWN, BORREGAS, PEACH, map_file, road_at, town

RIGHT_TURNS = {(15,), (20,), (25,), (26,)}


def with_lane(road, number, **changes):
    return replace(road, lanes={**road.lanes, number: replace(road.lanes[number], **changes)})


@pytest.mark.parametrize(
    ("rule", "is_usual", "sign", "turns"),
    [
        ("forbidden", True, True, set()),
        ("after_stop", True, True, set()),
        ("by_map", False, None, set()),
        ("by_map", False, True, {(25,)}),
        ("by_map", True, None, RIGHT_TURNS),
        ("by_map", True, False, RIGHT_TURNS - {(25,)}),
        ("unless_signed", False, None, RIGHT_TURNS),
        ("unless_signed", False, False, RIGHT_TURNS - {(25,)}),
    ],
)
def test_the_setting_the_country_and_the_sign_decide(rule, is_usual, sign, turns):
    road = replace(with_lane(town(), 10, turn_on_red=sign), allows_turn_on_red=is_usual)
    assert turns_on_red(road, rule) == turns


@pytest.mark.parametrize(("sign", "is_lawful"), [(None, False), (True, True)])
def test_a_red_arrow_forbids_its_turn_unless_a_sign_allows_it(sign, is_lawful):
    arrows = tuple(replace(one, exits=frozenset({25})) for one in town().lanes[10].stop_lines)
    road = with_lane(town(), 10, stop_lines=arrows, turn_on_red=sign)
    assert ((25,) in turns_on_red(road, "unless_signed")) == is_lawful


@pytest.mark.parametrize(
    ("country", "codes", "is_usual", "said"),
    [
        ("DEU", ["720"], False, True),
        ("USA", ["R10-11"], True, False),
        ("USA", [], True, None),
        ("USA", ["R10-11", "206"], True, False),  # the foreign sign moves the map to Germany
        ("ZAM", [], False, None),
    ],
)
def test_commonroad_tells_by_its_country_and_signs(tmp_path, country, codes, is_usual, said):
    signs = [sign(number, code) for number, code in enumerate(codes, 7)]
    named = "".join(f'<trafficSignRef ref="{7 + k}"/>' for k in range(len(codes)))
    path = written(tmp_path / "a.xml", document(lanelet(1, after=named), *signs, country=country))
    road = read_map(path)
    assert (road.allows_turn_on_red, road.lanes[1].turn_on_red) == (is_usual, said)
    conform(root := read_tree(path, Remarks()))
    assert b"statedCountry" not in etree.tostring(root)


def test_apollo_allows_it_but_at_a_signal_with_a_sign(tmp_path):
    message = hdmap_pb.Map.from_binary((APOLLO_TOWN / "base_map.bin").read_bytes())
    (signal,) = (one for one in message.signal if one.id.id == town().source_ids[66])
    signal.sign_info.append(hdmap_pb.SignInfo(type=hdmap_pb.SignInfo.Type.NO_RIGHT_TURN_ON_RED))
    (tmp_path / "base_map.bin").write_bytes(message.to_binary())
    assert turns_on_red(town(), "by_map") == RIGHT_TURNS
    assert turns_on_red(read_map(tmp_path / "base_map.bin"), "by_map") == RIGHT_TURNS - {(25,)}


@pytest.mark.parametrize(("kind", "country", "said"), [(720, "DE", True), ("R10-11a", "US", False)])
def test_opendrive_tells_by_its_signs(tmp_path, kind, country, said):
    placed = xodr.signal(8, kind, more=f'orientation="+" country="{country}"')
    text = xodr.opendrive(xodr.road(inside=xodr.signals(xodr.signal(7, 1000001), placed)))
    found = xodr.Read(written(tmp_path / "a.xodr", text))
    assert (found.lanes["1.0.-1"].turn_on_red, found.losses) == (said, {})


@pytest.mark.parametrize(("code", "said"), [("de720", True), ("usR10-11", False)])
def test_lanelet2_tells_by_its_signs(tmp_path, code, said):
    pytest.importorskip("lanelet2")
    osm = Osm().lanelet(1, rules=[7]).lanelet(2, 100, 200)
    osm.rule(7, "traffic_sign", member("refers", osm.way((99, -2), (99, -1), subtype=code)))
    road = read_map_file(written(tmp_path / "a.osm", osm.text)).road
    assert [lane.turn_on_red for lane in road.lanes.values()] == [said, None]


@pytest.mark.parametrize(
    ("name", "by_map", "unless_signed"),
    [
        (BORREGAS, 3, 3),
        (PEACH, 4, 4),
        ("autoware/left_hand_lanelet2_map.osm", 0, 6),
        ("opendrive/Town01.xodr", 0, 24),
        ("commonroad/paper/DEU_Cologne-79_2_I-1.cr.xml", 0, 0),
    ],
)
def test_the_turns_of_real_maps(request, name, by_map, unless_signed):
    road = road_at(request, name)
    counts = [len(turns_on_red(road, rule)) for rule in ("by_map", "unless_signed")]
    assert counts == [by_map, unless_signed]


def test_a_run_keeps_the_maps_law_for_an_export_that_loses_its_country():
    settings = Settings(right_on_red="by_map")
    assert settings.for_map(town()).right_on_red == "unless_signed"
    assert settings.for_map(read_map(find_map("merge"))).right_on_red == "by_map"


def test_the_facts_of_a_map_list_both_kinds_of_turn():
    facts = map_facts(map_file(APOLLO_TOWN), "town")
    assert facts["permissive_phases"] == [[[64, 66], [65, 67]]]
    assert facts["turns_on_red"] == [[15], [20], [25], [26]]


def test_a_green_arrow_is_written_to_commonroad(tmp_path):
    placed = xodr.signals(xodr.signal(7, 1000001), xodr.signal(8, 720))
    path = written(tmp_path / "a.xodr", xodr.opendrive(xodr.road(inside=placed)))
    write_other_map(path, tmp_path / "a.xml")
    assert_fits_xsd(tmp_path / "a.xml")
    said = [
        {i for i, lane in read_map(one).lanes.items() if lane.turn_on_red}
        for one in (path, tmp_path / "a.xml")
    ]
    assert said[0] == said[1] != set()
