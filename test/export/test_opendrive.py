"""The file is read back by the standard's formulas, with none of the writer's code."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from evita_ros.core.road import LEFT, RIGHT
from evita_ros.export.opendrive import opendrive_file
from evita_ros.maps.reading import bundled_maps, read_map
from export.schemas import valid_root
from maps import opendrive_samples as sample
from maps.carla_comparison import compare
from maps.samples import written
from towns import AACHEN, BORREGAS, COMMONROAD_MAPS, PEACH, map_file, town

MAPS = [*bundled_maps(), BORREGAS, PEACH, AACHEN, *COMMONROAD_MAPS[:3]]


def numbers(element, *keys):
    return [float(element.get(key)) for key in keys]


def value_at(records, key, s):
    record = [one for one in records if float(one.get(key)) <= s][-1]
    return np.polyval(numbers(record, *"dcba"), s - float(record.get(key)))


def cross_sections(road):
    """Halfway along each piece: the middle and the width of each lane."""
    for piece in road.iterfind("planView/geometry"):
        s, x, y, heading, length = numbers(piece, "s", "x", "y", "hdg", "length")
        cubic = [complex(*numbers(piece[0], f"{k}U", f"{k}V")) for k in "dcba"]
        turn = complex(math.cos(heading), math.sin(heading))
        point = complex(x, y) + turn * np.polyval(cubic, 0.5)
        along = turn * np.polyval(np.polyder(cubic), 0.5)
        edge = value_at(road.findall("lanes/laneOffset"), "s", s + length / 2)
        for lane in road.iterfind(".//right/lane"):
            width = value_at(lane.findall("width"), "sOffset", s + length / 2)
            middle = point + 1j * along / abs(along) * (edge - width / 2)
            yield lane.get("id"), (middle.real, middle.imag), width
            edge -= width


def own_roads(root):
    return root.findall("road[@junction='-1']")


def lanes_by_slot(root):
    return {
        (road.get("id"), str(-k)): int(lane)
        for road in own_roads(root)
        for k, lane in enumerate(road.get("name").split()[1:], 1)
    }


def onward(road):
    for after in road.iterfind("link/successor[@elementType='road']"):
        for link in road.iterfind(".//lane/link/successor"):
            yield link.getparent().getparent().get("id"), (after.get("elementId"), link.get("id"))


def links(root):
    roads = {road.get("id"): road for road in root.iterfind("road")}
    for road in own_roads(root):
        yield from (((road.get("id"), lane), after) for lane, after in onward(road))
    for way in root.iterfind("junction/connection"):
        (link,), ((lane, after),) = way, onward(roads[way.get("connectingRoad")])
        assert link.get("to") == lane
        for road, side in ((way.get("incomingRoad"), "successor"), (after[0], "predecessor")):
            named = roads[road].find(f"link/{side}[@elementType='junction']")
            assert named.get("elementId") == way.getparent().get("id")
        yield (way.get("incomingRoad"), link.get("from")), after


@pytest.mark.parametrize("name", MAPS)
def test_every_lane_lies_where_it_did_and_leads_where_it_did(request, name):
    path = bundled_maps().get(name) or request.getfixturevalue("real_data") / name
    road = map_file(path).road
    root = valid_root(opendrive_file(road), "opendrive_17_core.xsd")
    ours = lanes_by_slot(root)
    assert sorted(ours.values()) == sorted(road.lanes)
    misses = [
        shapely.LineString(road.lanes[ours[one.get("id"), lane]].centre).distance(shapely.Point(at))
        for one in own_roads(root)
        for lane, at, _ in cross_sections(one)
    ]
    assert np.quantile(misses, 0.95) < 0.2
    assert max(misses) < (0.1 if name in bundled_maps() else 1.0)
    found = sorted((ours[before], ours[after]) for before, after in links(root))
    assert found == sorted((i, k) for i, lane in road.lanes.items() for k in lane.successors)


def test_neighbours_share_a_road_and_each_light_and_sign_keeps_its_id():
    root = valid_root(opendrive_file(town()), "opendrive_17_core.xsd")
    (road,) = (one for one in own_roads(root) if {"5", "6"} <= {*one.get("name").split()})
    assert [width for _, _, width in cross_sections(road)] == pytest.approx(
        [3.5] * 2 * len(road.find("planView")), abs=0.02
    )
    assert [mark.get("type") for mark in road.iter("roadMark")] == ["solid", "broken", "solid"]
    assert [held.get("fromLane") for held in road.find(".//signal[@id='64']")] == ["-1", "-2"]
    signals = sorted((int(one.get("id")), one.get("name")) for one in root.iter("signal"))
    assert signals == sorted({(line.id, line.kind) for line in town().stop_lines})


@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_carla_reads_the_written_town_as_we_do(tmp_path, side):
    pytest.importorskip("carla")
    path = tmp_path / "town.xodr"
    path.write_bytes(opendrive_file(replace(town(), side=side)))
    assert compare(path, tmp_path) == {}


@pytest.mark.parametrize(("rule", "side", "sign"), [("RHT", RIGHT, -1), ("LHT", LEFT, 1)])
def test_heights_banking_and_the_side_are_written(tmp_path, rule, side, sign):
    crest = '<elevationProfile><elevation s="0" a="1" b="0.2" c="-0.002"/></elevationProfile>'
    banked = '<lateralProfile><superelevation s="0" a="0.1"/></lateralProfile>'
    stop = sample.signal(7, 206, inside=f'<validity fromLane="{sign}" toLane="{sign}"/>')
    lanes = sample.section(sample.lane(sign) + sample.lane(2 * sign))
    inside = crest + banked + sample.signals(stop)
    text = sample.opendrive(sample.road(lanes=lanes, inside=inside, more=f'rule="{rule}"'))
    content = opendrive_file(read_map(written(tmp_path / "a.xodr", text)))
    valid_root(content, "opendrive_17_core.xsd")
    back = sample.Read(written(tmp_path / "b.xodr", content.decode()))
    assert (back.road.side, back.road.side_source) == (side, "file")
    assert back.held == {("7", f"1.0.{sign}")}
    for i in (sign, 2 * sign):
        one, y = back.lanes[f"1.0.{i}"], 4 * i - 2 * sign
        assert one.centre[[0, -1]] == pytest.approx(np.array([[0, y], [100, y]]), abs=0.01)
        heights = [one.height_at(s) - y * math.sin(0.1) for s in (0, 25, 50)]
        assert heights == pytest.approx([1, 4.75, 6], abs=0.1)
        assert one.neighbour(side if i == sign else -side) is not None
