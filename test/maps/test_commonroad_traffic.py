"""Who drives where on a CommonRoad map, how fast and on which side, also after converting."""

from pathlib import Path

import pytest

from evita_ros.core.road import LEFT, RIGHT
from evita_ros.export.conversion import write_other_map
from evita_ros.maps.commonroad.document import CommonRoadRemark
from evita_ros.maps.commonroad.lost_controls import LostControl
from evita_ros.maps.reading import read_map, read_map_file
from maps.lanelet2_samples import Osm, local, tags
from maps.samples import assert_fits_xsd, document, lanelet, sign, written

INPUTS = Path(__file__).with_name("inputs")
NAMES_5 = '<trafficSignRef ref="5"/>'


@pytest.fixture
def read(tmp_path):
    return lambda *parts, **header: read_map_file(
        written(tmp_path / "a.xml", document(*parts, **header))
    )


def test_cars_drive_only_where_neither_type_nor_users_bar_them():
    road = read_map(INPUTS / "not_for_cars.xml")
    assert list(road.lanes) == [1]
    users = {i: set(lane.users) for i, lane in road.other_lanes.items()}
    assert users == {2: {"bus"}, 3: {"bus"}, 4: set(), 5: set(), 6: set(), 7: {"pedestrian"}}


@pytest.mark.parametrize(("user", "links"), [("car", {2: (), 3: (), 4: (3,)}), ("taxi", {2: ()})])
def test_a_lanelet_is_two_way_only_if_it_is_so_for_cars(read, user, links):
    users = f"<userOneWay>car</userOneWay><userBidirectional>{user}</userBidirectional>"
    first = lanelet(1, 0, 100, links='<successor ref="2"/>', after=users)
    lanes = read(first, lanelet(2, 100, after=users)).road.lanes
    assert {i: lane.successors for i, lane in lanes.items()} == {1: (2,), **links}


def test_a_limit_may_have_a_unit(read):
    assert read_map(INPUTS / "limit_with_unit.xml").lanes[1].speed_limit == pytest.approx(30 / 3.6)
    road = read(lanelet(1, after=NAMES_5), sign(5, "R2-1", "25 mph"), country="USA").road
    assert road.lanes[1].speed_limit == pytest.approx(11.176)


def test_a_sign_may_have_the_code_of_another_country(read):
    (line,) = read_map(INPUTS / "sign_CHN_206.xml").stop_lines
    assert (line.kind, line.id) == ("stop_sign", 9)
    (line,) = read(
        lanelet(1, links='<successor ref="2"/>', after=NAMES_5),
        lanelet(2, 200, 300),
        sign(5, "R1-2"),
        country="USA",
    ).road.stop_lines
    assert line.kind == "yield_sign"


@pytest.mark.parametrize(
    ("after", "element", "code"),
    [
        (NAMES_5, sign(5, 274, "fast"), CommonRoadRemark.UNREADABLE_LIMIT),
        (NAMES_5, sign(5, "AB4"), CommonRoadRemark.UNKNOWN_SIGN),
        ("", sign(5, 206), LostControl.UNNAMED),
    ],
    ids=["limit", "code", "unnamed"],
)
def test_a_sign_that_is_not_understood_is_a_loss(read, after, element, code):
    (remark,) = read(lanelet(1, after=after), element).remarks
    assert (remark.code, remark.kind, remark.elements) == (code, "loss", ("5",))
    assert remark.places != (None,)


@pytest.mark.parametrize(
    ("country", "side", "source"),
    [("JPN", LEFT, "file"), ("FRA", RIGHT, "file"), ("ZAM", RIGHT, "default")],
)
def test_the_country_tells_the_side(read, country, side, source):
    road = read(lanelet(1), country=country).road
    assert (road.side, road.side_source) == (side, source)


def traffic(road):
    fields = ("successors", "left", "right", "speed_limit", "users", "users_against")
    return road.side, {
        i: (
            i in road.lanes,
            lane.left_bound.tolist(),
            None if lane.heights is None else lane.heights.tolist(),
            *(getattr(lane, field) for field in fields),
        )
        for i, lane in {**road.lanes, **road.other_lanes}.items()
    }


def converted(path, folder):
    write_other_map(path, folder / "out.xml")
    assert_fits_xsd(folder / "out.xml")
    return read_map(folder / "out.xml")


def test_a_converted_map_keeps_its_users_directions_heights_and_side(tmp_path):
    pytest.importorskip("lanelet2")
    osm = Osm(lambda x, y: local(x, y) + tags(ele=x / 20)).lanelet(1, one_way="no", region="gb")
    osm.lanelet(2, 100, 200, one_way="no")
    for i, subtype in enumerate(("bus_lane", "walkway", "rail", "road_shoulder"), 3):
        osm.lanelet(i, y=4 * (i - 2), subtype=subtype)
    road = read_map(path := written(tmp_path / "a.osm", osm.text))
    assert (road.side, len(road.lanes), road.lanes[2].height_at(100)) == (LEFT, 4, 10)
    assert traffic(converted(path, tmp_path)) == traffic(road)


def test_a_converted_apollo_map_keeps_cars_off_its_untyped_lanes(tmp_path):
    path = INPUTS / "shoulder_lanes.txt"
    assert traffic(converted(path, tmp_path)) == traffic(read_map(path))
