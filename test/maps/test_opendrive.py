import math

import pytest
from scipy.special import fresnel

from evita_ros.errors import InputError
from evita_ros.export.opendrive import opendrive_file
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from evita_ros.maps.reading import bundled_maps, read_map
from maps.opendrive_samples import Read, fork, lane, opendrive, road, section, signal, signals
from maps.samples import written


@pytest.fixture
def read(tmp_path):
    return lambda *elements: Read(written(tmp_path / "a.xodr", opendrive(*elements)))


# With a curvature of pi * s / 100², a clothoid is Fresnel's integrals, a hundred times as large.
SPIRAL_END = tuple(100 * value for value in fresnel(1.0)[::-1])
PARABOLA = 25 * (2 * math.sqrt(5) + math.asinh(2)) / 2  # the length of v = u² / 50 up to u = 50


@pytest.mark.parametrize(
    ("shape", "length", "end"),
    [
        ("<line/>", 100, (100, 0)),
        ('<arc curvature="-0.02"/>', 25 * math.pi, (50, -50)),
        (f'<spiral curvStart="0" curvEnd="{math.pi / 100}"/>', 100, SPIRAL_END),
        ('<poly3 c="0.02"/>', PARABOLA, (50, 50)),
        ('<paramPoly3 bU="50" cV="50" pRange="normalized"/>', PARABOLA, (50, 50)),
        ('<paramPoly3 bU="0.6" bV="0.8" pRange="arcLength"/>', 50, (30, 40)),
    ],
)
def test_each_curve_ends_where_its_formula_does(read, shape, length, end):
    found = read(road(shape=shape, length=length, start=(10, 20, math.pi / 2)))
    turned = (10 - end[1], 20 + end[0])
    assert found.lanes["1.0.-1"].left_bound[-1] == pytest.approx(turned, abs=0.01)


def test_offsets_and_widths_add_up_outwards_and_left_lanes_run_backwards(read):
    right = lane(-1, kind="median", width='a="1"') + lane(-2, width='a="3" b="0.01"')
    found = read(road(lanes='<laneOffset s="0" a="0.5"/>' + section(right, lane(1))))
    assert found.lanes["1.0.-2"].right_bound.tolist() == [[0, -3.5], [100, -4.5]]
    assert found.lanes["1.0.1"].centre.tolist() == [[100, 2.5], [0, 2.5]]
    assert found.remarks == {"lanes of the type median": ("1.0.-1",)}


def test_left_hand_traffic_runs_the_other_way(read):
    found = read(road(more='rule="LHT"')).lanes["1.0.-1"]
    assert found.left_bound.tolist() == [[100, -4], [0, -4]]


@pytest.mark.parametrize(
    ("mark", "outwards", "inwards"),
    [
        ('type="broken"', True, True),
        ('type="solid"', False, False),
        ('type="broken solid"', True, False),
        ('type="solid" laneChange="increase"', False, True),
    ],
)
def test_the_mark_between_two_lanes_says_who_may_cross_it(read, mark, outwards, inwards):
    lanes = read(road(lanes=section(lane(-1, f"<roadMark {mark}/>") + lane(-2)))).lanes
    inner, outer = lanes["1.0.-1"], lanes["1.0.-2"]
    assert (inner.right == outer.id, outer.left == inner.id) == (outwards, inwards)


def test_a_limit_is_a_signs_or_else_the_lanes_or_else_the_roads(read):
    sign = signals(signal(5, 274, 40, 'orientation="+" value="18"'))
    kind = '<type s="0"><speed max="25" unit="mph"/></type>'
    found = read(road(lanes=section(lane(-1, '<speed max="20"/>'), lane(1)), inside=kind + sign))
    assert {name: one.speed_limit for name, one in found.lanes.items()} == {
        "1.0.-1": 20,
        "1.0.-1+40": 5,
        "1.0.1": 11.176,
        "1.0.1+40": 11.176,
    }
    assert (found.after("1.0.-1"), found.after("1.0.1+40")) == ({"1.0.-1+40"}, {"1.0.1"})


def test_roads_that_meet_end_to_end_link_lanes_of_opposite_signs(read):
    link = '<link><successor elementType="road" elementId="2" contactPoint="end"/></link>'
    lanes = section(*(lane(i, f'<link><successor id="{-i}"/></link>') for i in (-1, 1)))
    both = section(lane(-1), lane(1))
    found = read(road(1, lanes, link), road(2, both, start=(200, 0, math.pi)))
    assert (found.after("1.0.-1"), found.after("2.0.-1")) == ({"2.0.1"}, {"1.0.1"})


def test_a_lane_that_closes_leads_nowhere(read):
    onward = '<link><successor id="-1"/></link>'
    first = section(lane(-1, onward) + lane(-2, onward, width='a="4" b="-0.08"'))
    found = read(road(lanes=first + section(s=50)))
    assert (found.after("1.0.-1"), found.after("1.0.-2")) == ({"1.1.-1"}, set())


def test_a_junction_links_its_roads_from_either_end(tmp_path):
    found = Read(written(tmp_path / "a.xodr", fork()))
    assert found.after("1.0.-1") == {"2.0.-1", "3.0.1"}
    assert [one.is_in_junction for one in found.lanes.values()] == [False, True, True]
    assert set(found.road.declared_junctions) == {9}
    assert [one.speed_limit for one in found.lanes.values()] == [10, 10, 10]


def test_a_ring_is_cut_in_two_so_that_it_can_be_driven_round(read):
    link = '<link><successor elementType="road" elementId="1" contactPoint="start"/></link>'
    lanes = section(lane(-1, '<link><successor id="-1"/></link>'))
    found = read(road(1, lanes, link, f'<arc curvature="{math.tau / 300}"/>', length=300))
    assert (found.after("1.0.-1"), found.after("1.0.-1+150")) == ({"1.0.-1+150"}, {"1.0.-1"})


@pytest.mark.parametrize(
    ("code", "country", "kind"),
    [
        ("1000001", "OpenDRIVE", "light"),
        ("206", "DE", "stop_sign"),
        ("205", "", "yield_sign"),
        ("R1-1", "US", "stop_sign"),
        ("206", "SE", None),
    ],
)
def test_a_signal_holds_the_lanes_that_it_faces_and_is_valid_for(read, code, country, kind):
    only = '<validity fromLane="-2" toLane="1"/>'
    placed = signals(signal(7, code, 90, f'orientation="+" country="{country}"', only))
    found = read(road(lanes=section(lane(-1) + lane(-2) + lane(-3), lane(1)), inside=placed))
    held = {
        (found.road.source_ids[line.position.lane], line.position.s, line.kind, line.id)
        for line in found.road.stop_lines
    }
    assert held == {(name, 90, kind, 7) for name in ("1.0.-1", "1.0.-2") if kind}


def test_traffic_waits_at_the_painted_line_before_a_light(read):
    found = read(road(inside=signals(signal(7, 1000001, 95), signal(8, 294, 80))))
    assert [line.position.s for line in found.road.stop_lines] == [80]


def test_a_crosswalk_runs_along_its_longer_side(read):
    zebra = '<object id="3" type="crosswalk" s="50" t="-2" length="3" width="10"/>'
    (crosswalk,) = read(road(inside=f"<objects>{zebra}</objects>")).road.crosswalks.values()
    assert sorted(crosswalk.ends.tolist()) == [[50, -7], [50, 3]]


def test_a_faulty_road_is_a_loss_and_the_rest_is_read(read):
    found = read(road(1), road(2, shape="<bezier/>"))
    assert set(found.lanes) == {"1.0.-1"}
    assert found.losses == {OpenDriveRemark.UNUSABLE_ROAD: ("2",)}


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        (road(length="1,5"), "no road has a lane for cars; .* a number for length"),
        (road(lanes=section(lane(-1, kind="sidewalk"))), "no road has a lane for cars"),
        (road(length=2e6), "2,000 km of road, and the limit is 1,000 km"),
        (road(lanes="<laneSection><boundaries/></laneSection>"), "name base_map.bin"),
    ],
    ids=["comma", "no lane", "too long", "Apollo's"],
)
def test_an_unusable_file_is_refused_with_the_cause(read, element, cause):
    with pytest.raises(InputError, match=cause):
        read(element)


def test_our_own_export_is_read_back(tmp_path):
    town = read_map(bundled_maps()["town"])
    (tmp_path / "a.xodr").write_bytes(opendrive_file(town))
    back = read_map(tmp_path / "a.xodr")
    assert (back.drivable_area ^ town.drivable_area).area < 0.02 * town.drivable_area.area
    assert sorted((at.kind, at.id) for at in back.stop_lines) == sorted(
        (at.kind, at.id) for at in town.stop_lines
    )
    links = (len(one.successors) for one in back.lanes.values() if one.length > 0.1)
    assert sum(links) == sum(len(one.successors) for one in town.lanes.values())


def test_a_licence_may_stand_above_the_xml_declaration(tmp_path):
    text = f'<!-- MIT\n-->\n<?xml version="1.0"?>\n{opendrive(road())}'
    assert len(read_map(written(tmp_path / "a.xodr", text)).lanes) == 1
