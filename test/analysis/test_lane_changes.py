import re
from dataclasses import replace

import pytest

from analysis.faulty import (
    GREEN,
    LINE,
    PAST_LIGHT,
    TO_LIGHT,
    Pilot,
    driven,
    edited,
    findings,
    halts,
    swerves,
    town,
    unjudged,
    verdict,
)
from support import LANE_WIDTH, line, make_lane, make_road, make_task, straight_road

ROAD = straight_road(length=400.0, sections=4)
TASK = make_task(goal=(31, 90.0))
UNSAFE = [("unsafe_lane_change", 1)]


@pytest.mark.parametrize(("metres", "expected"), [(30, []), (60, UNSAFE), (150, UNSAFE)])
def test_lingering_on_the_line(metres, expected):
    shift = swerves((60, 80, 1.75), (80 + metres, 100 + metres, 1.75))
    assert verdict(ROAD, driven(ROAD, (TASK, Pilot(shift=shift)), steps=250)) == expected


@pytest.mark.parametrize(("left", "expected"), [(0.9, []), (1.3, UNSAFE)])
def test_keeping_to_one_side_of_the_lane_is_no_straddling(left, expected):
    trace = driven(ROAD, (TASK, Pilot(shift=swerves((30, 50, left)))))
    assert verdict(ROAD, trace) == expected


def test_time_stood_on_the_line_does_not_count():
    pilot = Pilot(halts(52, goes_at=11.0), swerves((30, 70, LANE_WIDTH)))
    assert verdict(ROAD, driven(ROAD, (TASK, pilot))) == []


def test_a_lane_narrower_than_the_car_is_no_straddling():
    road = make_road(
        make_lane(1, line((0, 0), (300, 0)), width=1.5, alongside=(2,)),
        make_lane(2, line((0, 2.5), (300, 2.5)), alongside=(1,)),
    )
    task = make_task(goal=(1, 280.0), offset=0.5)
    assert verdict(road, driven(road, (task, Pilot(shift=lambda _: 0.5)))) == []


def cut_in(follower_at, shift=((110, 130, LANE_WIDTH),), speed=20.0):
    """The outline enters lane 2 at 1.8 s, when the follower begins to brake."""
    follower = Pilot(lambda time, _, now: -8.0 * (time > 1.8 and now > 9.0))
    return driven(
        ROAD,
        (make_task(11, 0.0, goal=(31, 90.0)), Pilot(shift=lambda s: swerves(*shift)(s + 100))),
        (make_task(2, follower_at, speed, goal=(32, 90.0)), follower),
        steps=60,
    )


def lane_changes(trace):
    return [found for found in verdict(ROAD, trace) if found[0] != "harsh_braking"]


def test_a_cut_in_is_unsafe_if_the_follower_needs_more_than_harsh_braking():
    # Closing at 10 m/s, 4 m/s² take 12.5 m.
    assert lane_changes(cut_in(68.0)) == UNSAFE
    assert lane_changes(cut_in(62.0)) == []
    (found,) = findings(ROAD, unjudged(cut_in(68.0), 2))
    gap, braking = re.fullmatch(
        r"Had cut into lane 12 with a gap of (.*) m, \S+ s earlier, "
        r"so that vehicle 2 needed to brake at (.*) m/s²\.",
        found.detail,
    ).groups()
    assert float(gap) == pytest.approx(100 - 68 - 18 - 4.5, abs=0.2)
    assert float(braking) == pytest.approx(10**2 / (2 * 9.5), rel=0.1)


def test_a_change_that_is_given_up_is_no_cut_in():
    assert lane_changes(cut_in(68.0, ((110, 120, 1.3), (120, 130, -1.3)))) == []


def test_a_close_follower_that_is_no_faster_needs_no_braking():
    assert lane_changes(cut_in(93.0, speed=10.0)) == []


def through_junction(*moves):
    task = make_task(TO_LIGHT, 30, goal=(PAST_LIGHT, 60.0))
    return driven(town(), (task, Pilot(shift=swerves(*moves))), lights=GREEN, steps=130)


def test_a_lane_change_in_a_junction():
    trace = through_junction((LINE + 2, LINE + 28, -LANE_WIDTH))
    assert verdict(town(), trace) == [("junction_lane_change", 1)]
    assert verdict(town(), replace(trace, routes={})) == [("junction_lane_change", 1)]
    assert findings(town(), trace)[0].detail == (
        "Entered the junction from lane 9 and left it on lane 8, to which no way from there leads."
    )


@pytest.mark.parametrize(
    "moves",
    [
        pytest.param([(LINE - 26, LINE, -LANE_WIDTH)], id="just before"),
        pytest.param([(LINE + 30, LINE + 56, -LANE_WIDTH)], id="just after"),
        pytest.param([(LINE, LINE + 15, -2.0), (LINE + 15, LINE + 30, 2.0)], id="and back"),
    ],
)
def test_near_misses_of_a_lane_change_in_a_junction(moves):
    assert verdict(town(), through_junction(*moves)) == []


def test_a_change_may_have_happened_in_a_gap_before_the_junction():
    trace = through_junction((LINE - 26, LINE, -LANE_WIDTH))
    assert verdict(town(), edited(trace, lambda f: None if 25 < f.step < 60 else f)) == []
