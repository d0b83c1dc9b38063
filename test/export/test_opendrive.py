"""The file is read back by the standard's formulas, with none of the writer's code."""

import math

import numpy as np
import pytest
import shapely

from evita_ros.export.opendrive import opendrive_file
from evita_ros.maps.reading import bundled_maps
from export.schemas import valid_root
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


def lanes_by_slot(root):
    return {
        (road.get("id"), str(-k)): int(lane)
        for road in root.iterfind("road")
        for k, lane in enumerate(road.get("name").split()[1:], 1)
    }


def links(root):
    for road in root.iterfind("road"):
        for after in road.iterfind("link/successor[@elementType='road']"):
            for link in road.iterfind(".//lane/link/successor"):
                lane = link.getparent().getparent().get("id")
                yield (road.get("id"), lane), (after.get("elementId"), link.get("id"))
    for way in root.iterfind("junction/connection"):
        before, after = way.get("incomingRoad"), way.get("linkedRoad")
        for road, side in ((before, "successor"), (after, "predecessor")):
            link = root.find(f"road[@id='{road}']/link/{side}[@elementType='junction']")
            assert link.get("elementId") == way.getparent().get("id")
        yield from (((before, link.get("from")), (after, link.get("to"))) for link in way)


@pytest.mark.parametrize("name", MAPS)
def test_every_lane_lies_where_it_did_and_leads_where_it_did(request, name):
    path = bundled_maps().get(name) or request.getfixturevalue("real_data") / name
    road = map_file(path).road
    root = valid_root(opendrive_file(road), "opendrive_17_core.xsd")
    ours = lanes_by_slot(root)
    assert sorted(ours.values()) == sorted(road.lanes)
    misses = [
        shapely.LineString(road.lanes[ours[one.get("id"), lane]].centre).distance(shapely.Point(at))
        for one in root.iterfind("road")
        for lane, at, _ in cross_sections(one)
    ]
    assert np.quantile(misses, 0.95) < 0.2
    assert max(misses) < (0.1 if name in bundled_maps() else 1.0)
    found = sorted((ours[before], ours[after]) for before, after in links(root))
    assert found == sorted((i, k) for i, lane in road.lanes.items() for k in lane.successors)


def test_neighbours_share_a_road_and_each_light_and_sign_keeps_its_id():
    root = valid_root(opendrive_file(town()), "opendrive_17_core.xsd")
    (road,) = (one for one in root.iterfind("road") if {"5", "6"} <= {*one.get("name").split()})
    assert [width for _, _, width in cross_sections(road)] == pytest.approx(
        [3.5] * 2 * len(road.find("planView")), abs=0.02
    )
    assert [mark.get("type") for mark in road.iter("roadMark")] == ["solid", "broken", "solid"]
    assert [held.get("fromLane") for held in road.find(".//signal[@id='64']")] == ["-1", "-2"]
    signals = sorted((int(one.get("id")), one.get("name")) for one in root.iter("signal"))
    assert signals == sorted({(line.id, line.kind) for line in town().stop_lines})
