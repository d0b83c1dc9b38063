import importlib.util

import pytest

from evita_ros.errors import InputError, SetupError
from evita_ros.maps.reading import find_map, map_name, read_map, read_map_file
from maps.lanelet2_samples import Osm, member, road_with_a_light
from maps.samples import written

lanelet2 = pytest.importorskip("lanelet2")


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
        ("defect", "4"),
        ("defect", "1 (names 70)"),
        ("left_out", "2"),
        ("left_out", "8"),
    }


def test_openstreetmaps_own_data_is_refused(read):
    with pytest.raises(InputError, match="OpenStreetMap's own data has no lanes"):
        read(Osm().relation(1, type="route"))


def test_without_the_extra_its_command_is_named(read, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(SetupError, match=r"pip install 'evita_ros\[lanelet2\]'"):
        read(Osm().lanelet(1))


def test_a_real_map_has_the_lanes_and_links_that_the_library_loads(real_data):
    path = real_data / "lanelet2/urban-1_lanelets_utm.osm"
    road, rules = read_map(path), lanelet2.traffic_rules
    projector = lanelet2.projection.UtmProjector(lanelet2.io.Origin(48.0, 11.0))
    theirs, _ = lanelet2.io.loadRobust(str(path), projector)
    for_cars = rules.create(rules.Locations.Germany, rules.Participants.VehicleCar)
    graph = lanelet2.routing.RoutingGraph(theirs, for_cars)
    driven = {one.id: one for one in theirs.laneletLayer if for_cars.canPass(one)}
    names = {i: int(road.source_ids.get(i, i)) for i in road.lanes}
    links = {names[i]: {names[k] for k in one.successors} for i, one in road.lanes.items()}
    assert links == {i: {k.id for k in graph.following(one)} for i, one in driven.items()}
    assert any(links.values())
