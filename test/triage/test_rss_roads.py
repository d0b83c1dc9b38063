"""Blame between vehicles on one road."""

import math
from dataclasses import replace

import pytest

from analysis.faulty import edited, jittered
from support import LANE_WIDTH, line, make_lane, make_road, ring_road, straight_road
from triage.rss_scenes import blame, during, explained, mover, played

ROAD = straight_road(lanes=3, length=600)
TWO_WAY = make_road(
    make_lane(1, line((0, 0), (400, 0))), make_lane(2, line((400, LANE_WIDTH), (0, LANE_WIDTH)))
)


def car(lane, s, speed, pedal=None, drift=None, **fields):
    return mover(ROAD, (lane,), s, speed, pedal, drift, **fields)


def rear_end():
    return played(car(1, 10, 10), car(1, 64.5, 0))


def side_swipe():
    return played(car(1, 10, 15), car(2, 11, 15, drift=during(2, 9, -1.0)))


def test_a_follower_that_does_not_brake_is_blamed_with_the_numbers():
    # The gap is 50.5 m less 1 m a step, and 22.7 m are safe at 10 m/s. From step 31 it lacks a
    # tenth of that. By step 51, 10 + 0.5 * 3.5 - 1.5 * 4 = 5.75 m/s are allowed.
    explanation = explained(ROAD, rear_end())
    assert (*blame(explanation), explanation.dangerous_step) == ((1,), "lengthwise", 31)
    verdict, scene, follower, leader = explanation.responsibility
    assert verdict == "Vehicle 1 is responsible: it did not keep a safe distance behind vehicle 2."
    assert scene == (
        "It became dangerous at 3.1 s: vehicle 1 at 10.0 m/s was 19.5 m behind vehicle 2 at "
        "0.0 m/s, where 22.7 m was safe."
    )
    assert "from 3.6 s on, but still drove at 10.0 m/s at 5.1 s, when at most 5." in follower
    assert leader == "Vehicle 2 stood."


def test_a_longer_response_time_makes_it_dangerous_sooner():
    # 10 + 1.75 + 13.5² / 8 = 34.53 m
    assert explained(ROAD, rear_end(), rss_response_time=1.0, rss_slack=0).dangerous_step == 16


def test_a_gap_that_was_a_little_short_for_long_does_not_begin_the_danger():
    # At 15 m/s, 30.5 m are safe, and it keeps 30.4 m until its leader brakes at 5 s.
    trace = played(car(1, 10, 15), car(1, 44.4, 15, during(5, 9, -6)))
    assert explained(ROAD, trace, rss_slack=0).dangerous_step == 0
    explanation = explained(ROAD, trace)
    assert (*blame(explanation), explanation.dangerous_step) == ((1,), "lengthwise", 54)


def test_the_slack_excuses_nobody_if_it_was_what_they_lacked():
    # It brakes just as RSS asks, but from a gap of 12.5 m where 22.7 m are safe.
    trace = played(car(1, 10, 10, during(3.8, 9, -3.5)), car(1, 64.5, 0))
    explanation = explained(ROAD, trace, rss_slack=0.45)
    assert (*blame(explanation), explanation.dangerous_step) == ((1,), "lengthwise", 28)


def test_a_slight_wander_takes_no_share_in_another_s_cut_in():
    wanderer = car(1, 10, 15, drift=during(2.2, 3.2, 0.15))
    trace = played(wanderer, car(2, 11, 15, drift=during(2, 9, -1.0)))
    assert explained(ROAD, trace, rss_slack=0).blamed == (1, 2)
    assert explained(ROAD, trace).blamed == (2,)


def test_a_leader_that_brakes_beyond_the_limit_is_blamed_and_its_proper_follower_is_not():
    leader, follower = car(1, 32, 15, during(1, 9, -30)), car(1, 10, 15, during(1, 9, -4))
    rss = {"rss_max_braking": 5, "rss_max_acceleration": 0}
    assert blame(explained(ROAD, played(follower, leader), **rss)) == ((2,), "lengthwise")


def test_a_start_that_no_proper_response_can_save_is_unclear():
    explanation = explained(ROAD, played(car(1, 10, 20, during(0, 9, -5)), car(1, 30, 0)))
    assert (*blame(explanation), explanation.dangerous_step) == ((), None, 0)
    assert "too close from the start" in explanation.responsibility[0]


def test_a_close_start_does_not_excuse_doing_nothing():
    explanation = explained(ROAD, played(car(1, 10, 12), car(1, 24, 10)))
    assert blame(explanation) == ((1,), "lengthwise")
    assert explanation.responsibility[1].startswith("It was dangerous already at 0.0 s")


def test_a_close_pass_may_break_no_rule():
    trace = played(car(1, 10, 10), car(1, 50, 0, d=2.3))
    explanation = explained(ROAD, trace, "near_miss")
    assert (*blame(explanation), explanation.closeness) == ((), None, ())
    assert "kept the distances" in explanation.responsibility[0]


def test_a_side_swipe_is_blamed_on_the_one_that_drifted():
    assert blame(explained(ROAD, side_swipe())) == ((2,), "sideways")


def test_two_that_change_into_one_lane_are_both_blamed():
    trace = played(car(1, 10, 15, drift=during(1, 9, 1)), car(3, 11, 15, drift=during(1, 9, -1)))
    assert blame(explained(ROAD, trace)) == ((1, 2), "sideways")


def test_one_hit_from_behind_is_blamed_if_it_cut_in():
    trace = played(car(1, 10, 20), car(2, 54, 10, drift=during(1, 4.5, -1.0)))
    assert blame(explained(ROAD, trace)) == ((2,), "sideways")


def test_a_cut_in_that_is_long_over_does_not_excuse_the_follower():
    def trace():
        return played(car(1, 10, 12), car(2, 34, 10, drift=during(0.5, 4, -1.0)))

    assert blame(explained(ROAD, trace())) == ((1,), "lengthwise")
    assert blame(explained(ROAD, trace(), rss_settling_time=10)) == ((2,), "sideways")


def test_a_lane_change_at_a_safe_distance_leaves_the_follower_responsible():
    trace = played(car(1, 10, 15), car(2, 94, 8, drift=during(0, 3.5, -1.0)))
    assert blame(explained(ROAD, trace)) == ((1,), "lengthwise")


@pytest.mark.parametrize(("braking", "blamed"), [(-3.2, (1,)), (0.0, (1, 2))])
def test_against_a_wrong_way_driver_gentler_braking_is_proper(braking, blamed):
    # 10 m/s each: 5.44 + 23.01 + 22.70 = 51.1 m are safe, which is the gap at 2.3 s.
    wrong_way = mover(TWO_WAY, (1,), 150, 10, d=LANE_WIDTH)
    oncoming = mover(TWO_WAY, (2,), 150, 10, during(2.8, 20, braking))
    explanation = explained(TWO_WAY, played(wrong_way, oncoming), rss_slack=0)
    assert (*blame(explanation), explanation.dangerous_step) == (blamed, "lengthwise", 23)
    assert "Vehicle 1 was not in a lane of its direction." in explanation.responsibility


def test_swerving_into_oncoming_traffic_is_a_sideways_failure():
    swerver = mover(TWO_WAY, (1,), 150, 10, drift=during(3, 6, 1.2))
    trace = played(swerver, mover(TWO_WAY, (2,), 150, 10))
    assert blame(explained(TWO_WAY, trace)) == ((1,), "sideways")


@pytest.mark.parametrize("has_map", [True, False])
def test_on_a_bend_the_gap_is_measured_along_the_lane(has_map):
    ring = ring_road(radius=30)
    trace = played(mover(ring, (1, 2, 3), 5, 10), mover(ring, (2, 3), 59.5 - 15 * math.pi, 0))
    explanation = explained(ring if has_map else None, trace, rss_slack=0)
    assert (*blame(explanation), explanation.dangerous_step) == ((1,), "lengthwise", 28)


@pytest.mark.parametrize(("scene", "expected"), [(rear_end, (1,)), (side_swipe, (2,))])
def test_blame_bears_what_logs_do(scene, expected):
    def perceived(frame):
        return replace(frame, vehicles={1: frame.vehicles[1]}, others={2: frame.vehicles[2]})

    trace = scene()
    traces = [
        jittered(trace),
        edited(trace, lambda frame: frame if frame.step % 3 else None),
        edited(trace, lambda frame: replace(frame, step=frame.step + 90_000)),
        edited(trace, perceived),
    ]
    for road in (ROAD, None):
        assert [explained(road, each).blamed for each in traces] == [expected] * 4


def pile_up(third):
    """Vehicle 2 hits the standing vehicle 1 at 5.0 s, at 25 m/s."""
    return played(car(1, 328.5, 0), car(1, 200, 25), third)


def test_a_wreck_that_stops_dead_excuses_a_follower_that_cannot_stop():
    explanation = explained(ROAD, pile_up(car(1, 165, 25)), index=1)
    assert blame(explanation) == ((), None)
    assert "vehicle 2 stopped dead in an earlier crash" in explanation.responsibility[0]
    # 12.5 + 625 / 18
    assert "needed 47.2 m to stop" in explanation.responsibility[1]


def test_a_wreck_that_stood_in_plain_sight_excuses_nobody():
    explanation = explained(ROAD, pile_up(car(1, 60, 25)), index=1)
    assert blame(explanation) == ((3,), "lengthwise")
    assert "the wreck of vehicle 2" in explanation.responsibility[0]
    assert explanation.responsibility[1].endswith("m from vehicle 2, where 102.4 m was safe.")


def test_braking_that_a_cut_in_forces_is_blamed_on_the_cut_in():
    trace = played(car(1, 10, 20, during(2, 4, -7)), car(2, 44, 10, drift=during(1, 4.5, -1.0)))
    explanation = explained(ROAD, trace, "harsh_braking")
    assert blame(explanation) == ((2,), "sideways")
    assert "forced" in explanation.responsibility[0]
    assert blame(explained(ROAD, trace, "unsafe_lane_change")) == ((2,), "sideways")


def test_braking_for_nothing_is_not_blamed_on_a_tailgater():
    trace = played(car(1, 40, 20, during(2, 2.6, -6)), car(1, 20, 20), steps=45)
    assert blame(explained(ROAD, trace, "harsh_braking")) == ((1,), "own")


@pytest.mark.parametrize(("start", "expected"), [(3.0, ((), None)), (4.3, ((1,), "lengthwise"))])
def test_harsh_braking_is_the_vehicle_s_fault_only_if_it_came_late(start, expected):
    trace = played(car(1, 10, 10, during(start, 9, -8)), car(1, 64.5, 0))
    assert blame(explained(ROAD, trace, "harsh_braking")) == expected
