import math
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.oracles.collision import classify
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.geometry import boxes_overlap
from support import make_frame, make_state, make_trace, straight_road

NORTH, WEST = math.pi / 2, math.pi
ROAD = straight_road()


def findings(*frames):
    outcome = analyse(ROAD, make_trace(*frames), AnalysisSettings())
    return [found for found in outcome.findings if found.kind == "collision"]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ((-3.95, 0, 0, 17), "Vehicle 2 at 17.0 m/s hit the back of vehicle 1 at 3.5 m/s."),
        (
            (3.5, 1.45, -0.3, 17),  # it cuts in, and its side sweeps the other's corner
            (
                "Vehicle 2 at 17.0 m/s and vehicle 1 at 3.5 m/s collided: "
                "the back right of vehicle 2 met the front left of vehicle 1."
            ),
        ),
    ],
)
def test_only_the_faster_is_said_to_hit(other, words):
    (found,) = findings(make_frame(0, make_state(1, speed=3.5), make_state(2, *other)))
    assert found.detail.startswith(words)


# Vehicle 1, 4 m by 2 m, is at the origin and faces east. It is the one struck.
@pytest.mark.parametrize(
    ("speed", "striker", "expected"),
    [
        pytest.param(5, (-3.95, 0, 0, 15), ("BC", 3, 0), id="rear-end at 36 km/h"),
        pytest.param(5, (-3.95, 1.5, 0, 7), ("BL", 0, 0), id="offset rear-end at 7.2 km/h"),
        pytest.param(5, (-3.95, -1.5, 0, 8), ("BR", 1, 0), id="offset rear-end at 10.8 km/h"),
        pytest.param(9, (0, -2.95, NORTH, 12), ("MR", 5, 5), id="T-bone at 54 km/h"),
        pytest.param(0, (0, 2.95, -NORTH, 12), ("ML", 4, 5), id="T-bone at 43.2 km/h"),
        pytest.param(14, (3.95, 0, WEST, 15), ("FC", 10, 9), id="head-on at 104.4 km/h"),
        pytest.param(5, (3.95, 1.5, WEST, 10), ("FL", 5, 9), id="offset head-on at 54 km/h"),
        pytest.param(5, (3.95, -1.5, WEST, 10), ("FR", 5, 9), id="the same on the right"),
        pytest.param(20, (-2, 2.15, -0.1, 20), ("ML", 0, 0), id="side-swipe at 7.2 km/h"),
        pytest.param(20, (-3, -2.55, 0.35, 20), ("BR", 2, 1), id="side-swipe at 20 degrees"),
    ],
)
def test_classes_by_hand(speed, striker, expected):
    struck, other = make_state(1, speed=speed), make_state(2, *striker)
    assert boxes_overlap(struck.box, other.box)
    for impact in (classify(struck, other), classify(other, struck)):
        assert (impact.struck, impact.collision_class) == (1, expected)


@pytest.mark.parametrize(
    ("x", "y", "heading", "zone"),
    [
        (1.32, 2.95, -NORTH, "FL"),
        (0.68, 2.95, -NORTH, "FL"),
        (0.66, 2.95, -NORTH, "ML"),
        (-0.68, 2.95, -NORTH, "BL"),
        (-3.95, 0.66, 0, "BC"),  # the overlap's centre is at half of the offset
        (-3.95, 0.68, 0, "BL"),
    ],
)
def test_zones_split_at_a_sixth_from_the_centre(x, y, heading, zone):
    assert classify(make_state(1), make_state(2, x, y, heading, 5)).point == zone


@pytest.mark.parametrize(("kmh", "expected"), [(9.99, 0), (10, 1), (30, 3), (100, 9), (100.01, 10)])
def test_speed_bin_edges(kmh, expected):
    assert classify(make_state(1), make_state(2, x=-3.9, speed=kmh / 3.6)).speed_bin == expected


@pytest.mark.parametrize(
    ("degrees", "expected"), [(17.9, 0), (18, 1), (-18, 1), (350, 0), (161.9, 8), (180, 9)]
)
def test_angle_bin_edges(degrees, expected):
    other = make_state(2, x=-2.5, heading=math.radians(degrees))
    assert classify(make_state(1), other).angle_bin == expected


# A coarse grid makes ties likely: equal speeds, parallel sides, one centre on the other.
states = st.tuples(
    st.integers(-4, 4).map(lambda i: i / 2),
    st.integers(-3, 3).map(lambda i: i / 2),
    st.integers(-8, 8).map(lambda i: i * math.pi / 8),
    st.sampled_from([0, 5, 20]),
)


@given(states, states)
def test_the_class_depends_on_neither_order_nor_ids(one, other):
    first, second = make_state(1, *one), make_state(2, *other)
    assume(boxes_overlap(first.box, second.box))
    impact = classify(first, second)
    assert impact == classify(second, first)
    renamed = classify(replace(second, id=1), replace(first, id=2))
    assert impact.collision_class == renamed.collision_class
    assert impact.point in {"FL", "FC", "FR", "ML", "MR", "BL", "BC", "BR"}


def test_the_class_is_taken_where_they_first_met():
    # After the step, the middle of the overlap lies nearer to a side than to the rear.
    parked = make_state(1, x=50)
    (found,) = findings(
        make_frame(4, parked, make_state(2, x=45.9, y=0.1, speed=25)),
        make_frame(5, parked, make_state(2, x=48.4, y=0.1, speed=25)),
    )
    assert (found.kind, found.step, found.vehicles, found.lane) == ("collision", 5, (1, 2), 1)
    assert (found.x, found.y) == pytest.approx((48, 0.05), abs=0.05)
    assert found.impact.collision_class == ("BC", 9, 0)


def test_a_pair_collides_once_and_a_near_miss_not_at_all():
    states = [make_state(1, x=50), make_state(2, x=53.9), make_state(3, x=50, y=2.01)]
    found = findings(*(make_frame(step, *states) for step in range(3)))
    assert [(each.step, each.vehicles) for each in found] == [(0, (1, 2))]


def test_a_wreck_stands_from_the_step_after_its_crash():
    (found,) = findings(
        make_frame(0, make_state(1, x=50, speed=20), make_state(2, x=45.9, speed=20)),
        make_frame(1, make_state(1, x=50, speed=0), make_state(2, x=47.9, speed=20)),
    )
    assert found.impact.speed == pytest.approx(20)
