from dataclasses import replace

import pytest

from analysis.faulty import Pilot, driven, edited, findings, verdict
from support import line, make_lane, make_road, make_task, straight_road

ROAD = straight_road(length=600.0)
POSTED = straight_road(length=600.0, speed_limit=10.0)


def alone(road, pilot, speed=10.0, steps=100):
    return driven(road, (make_task(speed=speed, goal=(1, 580.0)), pilot), steps=steps)


def during(*spans):
    """A pedal from (start, end, acceleration) spans."""
    return lambda time, *_: sum(rate for a, b, rate in spans if a - 0.01 < time < b - 0.01)


@pytest.mark.parametrize(("speed", "is_found"), [(10.3, False), (10.7, True)])
def test_speeding_begins_five_percent_over_the_limit(speed, is_found):
    assert verdict(POSTED, alone(POSTED, Pilot(), speed)) == [("speeding", 1)] * is_found


def test_speeding_is_told_after_half_a_second_with_its_numbers():
    (found,) = findings(POSTED, alone(POSTED, Pilot(), 15.0))
    assert found.step == 5
    assert found.detail == (
        "Drove at 15.0 m/s where the limit is 10.0 m/s, and had by then been too fast for 0.5 s."
    )


def test_a_moment_over_the_limit_is_no_speeding():
    trace = alone(POSTED, Pilot(during((1, 1.3, 3), (1.3, 1.6, -3))))
    assert max(state.speed for state in trace.states_of(1)) == pytest.approx(10.9)
    assert verdict(POSTED, trace) == []


def test_each_episode_is_one_finding_even_with_a_gap_in_it():
    trace = alone(POSTED, Pilot(during((0, 1, 2), (4, 5, -2), (7, 8, 2))))
    assert verdict(POSTED, trace) == [("speeding", 1)] * 2
    holed = edited(trace, lambda frame: None if 12 < frame.step < 30 else frame)
    assert verdict(POSTED, holed) == [("speeding", 1)] * 2


@pytest.mark.parametrize("other_limit", [20.0, None])
def test_the_most_lenient_of_overlapping_lanes_holds(other_limit):
    centre = line((0, 0), (600, 0))
    road = make_road(
        make_lane(1, centre, speed_limit=10.0), make_lane(2, centre, speed_limit=other_limit)
    )
    assert verdict(road, alone(road, Pilot(), 15.0)) == []


@pytest.mark.parametrize(
    ("span", "kinds"),
    [
        ((1, 3, 4.6), ["harsh_acceleration"]),
        ((1, 3, 3.5), []),
        ((1, 3, -4.6), ["harsh_braking"]),
        ((1, 3, -3.5), []),
        ((1, 1.2, -8.0), []),
    ],
)
def test_harshness_is_a_mean_over_half_a_second(span, kinds):
    assert verdict(ROAD, alone(ROAD, Pilot(during(span)), 20.0)) == [(k, 1) for k in kinds]


def test_the_thresholds_of_harshness_are_settings_and_may_be_reached():
    trace = alone(ROAD, Pilot(during((1, 3, -4.0), (5, 7, 4.0))), 20.0)
    assert findings(ROAD, trace) == []
    (found,) = findings(ROAD, trace, harsh_braking=3.9)
    assert found.detail == "Had braked at 4.0 m/s² for the last 0.5 s, from 20.0 to 18.0 m/s."
    assert [f.kind for f in findings(ROAD, trace, harsh_acceleration=3.9)] == ["harsh_acceleration"]


@pytest.mark.parametrize("keeps_frames", [True, False])
def test_no_speed_is_differenced_across_a_gap(keeps_frames):
    def without(frame):
        empty = replace(frame, vehicles={}, plans={}) if keeps_frames else None
        return empty if 10 < frame.step < 50 else frame

    assert verdict(ROAD, edited(alone(ROAD, Pilot(during((1, 5, -3))), 20.0), without)) == []


def saying(status, start, end):
    return Pilot(status=lambda time: status if start - 0.01 < time < end - 0.01 else "driving")


def test_an_emergency_stop_is_found_once_however_few_plans_come():
    trace = alone(ROAD, saying("emergency_stop", 2, 8))
    (found,) = findings(ROAD, trace)
    assert (found.kind, found.step) == ("emergency_stop", 20)
    silent = edited(trace, lambda f: replace(f, plans={}) if 25 < f.step < 70 else f)
    assert verdict(ROAD, silent) == [("emergency_stop", 1)]


def test_stopping_without_declaring_an_emergency_is_none():
    assert verdict(ROAD, alone(ROAD, Pilot(during((1, 9, -3.5))))) == []


@pytest.mark.parametrize(("end", "is_found"), [(3.9, False), (4.2, True), (10, True)])
def test_no_route_must_last(end, is_found):
    trace = alone(ROAD, saying("no_route", 1, end))
    assert verdict(ROAD, trace) == [("no_route", 1)] * is_found
    slow = edited(trace, lambda frame: replace(frame, plans={}) if frame.step % 2 else frame)
    assert verdict(ROAD, slow) == [("no_route", 1)] * is_found


def test_a_wreck_is_judged_no_more():
    parked, racer = make_task(s=60, speed=0), make_task(speed=20)
    bystander = make_task(lane=2, goal=(2, 500.0))
    trace = driven(ROAD, (parked, Pilot()), (racer, Pilot()), (bystander, Pilot()))
    assert [(f.kind, *f.vehicles) for f in findings(ROAD, trace)] == [("collision", 1, 2)]
