"""Who may drive where on an OpenDRIVE map, how fast, how high, and what holds them."""

import math
from pathlib import Path

import pytest

from evita_ros.core.road import LEFT, RIGHT
from evita_ros.core.signals import signal_plan
from evita_ros.maps.opendrive.remarks import OpenDriveRemark
from maps.opendrive_samples import Read, lane, opendrive, road, section, signal, signals
from maps.samples import written

INPUTS = Path(__file__).parent / "inputs"
BUSES = '<access rule="allow" restriction="bus"/>'
ONWARD = '<link><successor id="-1"/></link>'


@pytest.fixture
def read(tmp_path):
    return lambda *elements: Read(written(tmp_path / "a.xodr", opendrive(*elements)))


def leading_to(name):
    return f'<link><successor elementType="road" elementId="{name}" contactPoint="start"/></link>'


def limit_sign(name, s, value):
    return signal(name, 274, s, f'orientation="+" value="{value}"')


@pytest.mark.parametrize(
    ("file", "held"),
    [
        ("light_by_reference", {("50", "11.0.-1"), ("51", "12.0.-1")}),
        ("other_light_types", {("50", "1.0.-1"), ("51", "3.0.-1")}),
    ],
)
def test_the_lights_of_a_crossing_hold_their_lanes_and_take_turns(file, held):
    found = Read(INPUTS / f"{file}.xodr")
    assert (found.held, found.losses) == (held, {})
    assert signal_plan(found.road).cycles == ((((50,),), ((51,),)),)


def test_an_arrow_holds_a_lane_whole_that_has_no_such_turn(read):
    found = read(road(inside=signals(signal(7, 1000011, more='orientation="+" subtype="10"'))))
    assert [line.exits for line in found.road.stop_lines] == [None]


def test_two_stops_far_apart_get_a_lane_each_and_two_nearby_share_a_line(read):
    placed = signals(signal(7, 1000001, 20), signal(8, 1000001, 90), signal(9, 1000001, 84))
    found = read(road(inside=placed))
    assert found.held == {("7", "1.0.-1"), ("8", "1.0.-1+52"), ("9", "1.0.-1+52")}


@pytest.mark.parametrize(
    ("placed", "code"),
    [
        (signal(7, "B2", more='country="SE"'), OpenDriveRemark.UNKNOWN_SIGNAL),
        (signal(7, "1000099", more='dynamic="yes"'), OpenDriveRemark.UNKNOWN_SIGNAL),
        (signal(7, 1000001, more='orientation="-"'), OpenDriveRemark.IDLE_CONTROL),
        (signal(7, 274, more='value="-1"'), OpenDriveRemark.UNUSABLE_SIGNAL),
        ('<signalReference id="7" s="1"/>', OpenDriveRemark.ABSENT_SIGNAL),
        (signal(7, 1000002, more='dynamic="yes"'), None),
        (signal(7, 101), None),
        (signal(7, "B2", more='country="SE" orientation="-"'), None),
    ],
)
def test_a_signal_for_cars_that_is_not_understood_is_a_loss(read, placed, code):
    assert read(road(inside=signals(placed))).losses == ({code: ("7",)} if code else {})


def test_a_lane_of_an_unknown_type_is_a_loss(read):
    found = read(road(lanes=section(lane(-1, kind="Driving") + lane(-2, kind="drivng"))))
    assert ([*found.lanes], found.losses) == (
        ["1.0.-1"],
        {OpenDriveRemark.UNKNOWN_LANE: ("1.0.-2",)},
    )


def test_records_out_of_order_by_a_rounding_error_hold_as_written():
    found = Read(INPUTS / "offsets_out_of_order.xodr")
    assert found.after("1.0.-1") == {"1.1.-1"}
    assert found.lanes["1.0.-1"].left_bound[-1] == pytest.approx((100, 0), abs=0.01)


def test_a_tiny_section_keeps_its_own_offset(read):
    offsets = '<laneOffset s="0" a="4"/><laneOffset s="0.0002" a="0"/>'
    tiny = section(lane(-1, kind="none") + lane(-2, ONWARD))
    assert read(road(lanes=offsets + tiny + section(s=0.0002))).after("1.0.-2") == {"1.1.-1"}


def test_the_other_side_goes_on_past_a_section_of_one_side():
    found = Read(INPUTS / "single_side.xodr")
    lengths = {name: one.length for name, one in found.lanes.items()}
    assert lengths == {"1.0.1": 200, "1.0.-1": 100, "1.1.-1": 100, "1.1.-2": 100}
    assert found.after("1.0.-1") == {"1.1.-1"}


def test_a_link_with_no_contact_point_goes_to_the_nearer_end(read):
    link = '<link><successor elementType="road" elementId="2"/></link>'
    first = road(1, section(lane(-1, '<link><successor id="1"/></link>')), link)
    found = read(first, road(2, section("", lane(1)), start=(200, 0, math.pi)))
    assert found.after("1.0.-1") == {"2.0.1"}


def test_a_signs_limit_goes_on_along_the_next_road():
    limits = Read(INPUTS / "limit_sign_two_roads.xodr").limits
    assert limits == {"1.0.-1": None, "1.0.-1+90": 8.3333, "2.0.-1": 8.3333}


@pytest.mark.parametrize(
    ("second", "limits"),
    [
        (signals(signal(8, 278, 40)), {"2.0.-1": 10, "2.0.-1+40": None, "3.0.-1": None}),
        (signals(limit_sign(8, 99, 72)), {"2.0.-1": 10, "3.0.-1": 20}),
        ('<type s="0"><speed max="30"/></type>', {"2.0.-1": 30, "3.0.-1": None}),
    ],
    ids=["its end", "another sign", "another record"],
)
def test_what_ends_a_signs_limit(read, second, limits):
    lanes = section(lane(-1, ONWARD))
    found = read(
        road(1, lanes, leading_to(2) + signals(limit_sign(7, 0, 36))),
        road(2, lanes, leading_to(3) + second, start=(100, 0, 0)),
        road(3, start=(200, 0, 0)),
    )
    assert found.limits == {"1.0.-1": 10, **limits}


@pytest.mark.parametrize(("other", "limit"), [("", None), (limit_sign(8, 0, 72), 20)])
def test_where_ways_meet_a_limit_goes_on_only_if_each_brings_one(read, other, limit):
    lanes = section(lane(-1, ONWARD))
    found = read(
        road(1, lanes, leading_to(3) + signals(limit_sign(7, 0, 36))),
        road(2, lanes, leading_to(3) + signals(other)),
        road(3, start=(100, 0, 0)),
    )
    assert found.limits["3.0.-1"] == limit


def test_a_bus_lane_is_kept_but_not_for_cars():
    found = Read(INPUTS / "bus_only_lane.xodr")
    assert [*found.lanes] == ["1.0.-1"]
    assert (found.others["1.0.-2"].use, found.others["1.0.-2"].users) == ("busLane", {"bus"})


@pytest.mark.parametrize(
    ("access", "for_cars"),
    [
        ('<access rule="deny" restriction="passengerCar"/>', []),
        ('<access rule="deny" restriction="bicycle"/>', ["1.0.-2"]),
        ('<access rule="allow"><restriction type="bus"/><restriction type="taxi"/></access>', []),
        (BUSES + '<access rule="allow" restriction="passengerCar"/>', ["1.0.-2"]),
        (BUSES + '<access sOffset="60" rule="deny" restriction="none"/>', ["1.0.-2+60"]),
    ],
)
def test_access_records_say_where_cars_may_drive(read, access, for_cars):
    found = read(road(lanes=section(lane(-1) + lane(-2, access))))
    assert [name for name in found.lanes if ".-2" in name] == for_cars


def test_other_lanes_are_kept_with_their_users_and_take_no_car_lanes_number(read):
    kinds = ("driving", "biking", "parking", "shoulder", "sidewalk")
    right = "".join(lane(-k, kind=kind) for k, kind in enumerate(kinds, 1))
    found = read(road(lanes=section(right, lane(1))))
    assert {name: one.id for name, one in found.lanes.items()} == {"1.0.-1": 1, "1.0.1": 2}
    assert {one.use: (one.users, one.users_against) for one in found.others.values()} == {
        "bicycleLane": ({"bicycle"}, set()),
        "parking": (set(), set()),
        "shoulder": (set(), set()),
        "sidewalk": ({"pedestrian"}, {"pedestrian"}),
    }


def test_a_light_that_the_first_release_lost_takes_no_lanes_number(read):
    only = '<validity fromLane="-1" toLane="-1"/>'
    found = read(road(inside=signals(signal(1, 1000001, 90, 'orientation="-"', only))))
    assert (found.lanes["1.0.-1"].id, found.held) == (1, {("1", "1.0.-1")})


@pytest.mark.parametrize("kind", ["bidirectional", 'driving" direction="both'])
def test_a_two_way_lane_is_driven_and_held_both_ways(read, kind):
    lanes = section(lane(-1, ONWARD, kind))
    stop = signals(signal(7, 206, 10, 'orientation="-"'))
    found = read(road(1, lanes, leading_to(2) + stop), road(2, lanes, start=(100, 0, 0)))
    assert found.after("1.0.-1") == {"2.0.-1"}
    assert found.after("2.0.-1:reverse") == {"1.0.-1:reverse"}
    assert found.held == {("7", "1.0.-1:reverse")}
    assert found.road.stop_lines[0].position.s == pytest.approx(90)


def test_road_runners_travel_direction_says_which_way_lanes_run():
    found = Read(INPUTS / "left_hand_by_traveldir.xodr")
    assert [found.lanes[name].centre[-1, 0] for name in ("1.0.1", "1.0.-1")] == [200, 0]
    assert (found.road.side, found.road.side_source) == (LEFT, "file")


@pytest.mark.parametrize(
    ("rule", "side", "source"),
    [('rule="LHT"', LEFT, "file"), ('rule="RHT"', RIGHT, "file"), ("", RIGHT, "default")],
)
def test_a_roads_rule_says_the_side(read, rule, side, source):
    found = read(road(more=rule)).road
    assert (found.side, found.side_source) == (side, source)


def test_a_straight_lane_follows_a_crest_and_the_roads_banking(read):
    crest = '<elevationProfile><elevation s="0" a="1" b="0.2" c="-0.002"/></elevationProfile>'
    banked = '<lateralProfile><superelevation s="0" a="0.1"/></lateralProfile>'
    lanes = read(road(lanes=section(lane(-1), lane(1)), inside=crest + banked)).lanes
    for name, above in (("1.0.-1", -0.2), ("1.0.1", 0.2)):
        heights = [lanes[name].height_near(x, 0) - above for x in (0, 25, 50, 100)]
        assert heights == pytest.approx([1, 4.75, 6, 1], abs=0.05)


def test_the_ways_out_of_one_lane_stop_at_the_nearest_of_their_lines(read):
    light, again = signal(7, 1000001, 1), '<signalReference id="7" s="6" orientation="+"/>'
    inside = {"more": 'junction="9"', "length": 30}
    bend = '<arc curvature="0.05"/>'
    found = read(
        road(1, None, signals(light), **inside), road(2, None, signals(again), bend, **inside)
    )
    assert [at.position.s for at in found.road.stop_lines] == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize(
    ("lanes", "losses"),
    [(lane(1), {OpenDriveRemark.ABSENT_LANE: ("1.0.-1",)}), (lane(-1, kind="border"), {})],
)
def test_a_link_to_an_absent_lane_is_a_loss(read, lanes, losses):
    first = road(1, section(lane(-1, ONWARD)), leading_to(2))
    assert read(first, road(2, section(lanes), start=(100, 0, 0))).losses == losses
