from dataclasses import replace

import pytest

from analysis.faulty import (
    FRONT,
    GREEN,
    LINE,
    PAST_LIGHT,
    PAST_LIGHT_RIGHT,
    PAST_STOP,
    PAST_YIELD,
    RED,
    TO_LIGHT,
    TO_LIGHT_RIGHT,
    TO_STOP,
    TO_YIELD,
    Pilot,
    driven,
    edited,
    findings,
    halts,
    town,
    verdict,
)
from evita_ros.core.signals import LightTiming
from support import make_task

LEFT_TURN, STRAIGHT_ON, RIGHT_EXIT = 24, 22, 14


def at_light(pedal=None, lights=RED, speed=10.0, steps=120):
    task = make_task(TO_LIGHT, 40, speed, goal=(PAST_LIGHT, 20.0))
    return driven(town(), (task, Pilot(pedal)), lights=lights, steps=steps)


def at_stop_sign(pedal=None, s=40.0, speed=8.0):
    return driven(town(), (make_task(TO_STOP, s, speed, goal=(PAST_STOP, 10.0)), Pilot(pedal)))


def test_running_a_red_light_is_found_as_the_centre_crosses():
    (found,) = findings(town(), at_light())
    assert (found.kind, found.vehicles) == ("red_light", (1,))
    assert found.step == pytest.approx(40, abs=1)
    assert found.detail == "Crossed the line of light 66 at red, at 10.0 m/s."


def test_its_speed_is_that_at_the_finding_s_time():
    trace = at_light(lambda *_: -1.0)
    (found,) = findings(town(), trace)
    assert found.detail.endswith(f"at {trace.frames[found.step].vehicles[1].speed:.1f} m/s.")


def test_front_and_centre_may_cross_within_one_step():
    assert ("red_light", 1) in verdict(town(), at_light(speed=40.0))


@pytest.mark.parametrize(("red_from", "expected"), [(36, [("red_light", 1)]), (39, [])])
def test_the_colour_counts_at_which_the_front_crosses(red_from, expected):
    # The front crosses in step 38, the centre in step 41.
    lights = LightTiming(green_steps=red_from - 30, first_phase=2)
    assert verdict(town(), at_light(lights=lights)) == expected


def test_green_is_no_finding():
    assert verdict(town(), at_light(lights=GREEN)) == []


@pytest.mark.parametrize("front_at", [LINE - 1, LINE, LINE + 1.5])
def test_waiting_at_red_is_no_finding_even_with_the_nose_over_the_line(front_at):
    lights = LightTiming(green_steps=200, first_phase=1)  # green from 25 s
    trace = at_light(halts(front_at, goes_at=25.5), lights, steps=400)
    assert (trace.drives[0].ending, verdict(town(), trace)) == ("arrived", [])


def test_nosing_over_and_then_going_at_red_is_found():
    assert verdict(town(), at_light(halts(LINE + 1, goes_at=9.0))) == [("red_light", 1)]


@pytest.mark.parametrize(
    ("goal", "crawl", "rule", "is_found"),
    [
        (RIGHT_EXIT, 0.0, "after_stop", False),
        (RIGHT_EXIT, 0.0, "forbidden", True),
        (RIGHT_EXIT, 1.0, "after_stop", True),
        (PAST_LIGHT_RIGHT, 0.0, "after_stop", True),
        (RIGHT_EXIT, 0.0, "by_map", False),
        (RIGHT_EXIT, 0.0, "unless_signed", False),
        (RIGHT_EXIT, 1.0, "unless_signed", True),
        (PAST_LIGHT_RIGHT, 0.0, "unless_signed", True),
    ],
)
def test_a_right_turn_on_red_may_be_allowed_after_a_stop(goal, crawl, rule, is_found):
    task = make_task(TO_LIGHT_RIGHT, 50, 8.0, goal=(goal, 10.0))
    trace = driven(town(), (task, Pilot(halts(LINE - 1, 7.0, crawl))), lights=RED)
    assert verdict(town(), trace, right_on_red=rule) == [("red_light", 1)] * is_found


@pytest.mark.parametrize(
    ("rule", "is_found"), [("by_map", True), ("unless_signed", True), ("after_stop", False)]
)
def test_a_sign_forbids_a_turn_on_red(rule, is_found):
    signed = replace(town().lanes[TO_LIGHT_RIGHT], turn_on_red=False)
    road = replace(town(), lanes={**town().lanes, TO_LIGHT_RIGHT: signed})
    task = make_task(TO_LIGHT_RIGHT, 50, 8.0, goal=(RIGHT_EXIT, 10.0))
    trace = driven(road, (task, Pilot(halts(LINE - 1, 7.0))), lights=RED)
    assert verdict(road, trace, right_on_red=rule) == [("red_light", 1)] * is_found


def test_an_unknown_colour_is_not_red():
    trace = edited(at_light(), lambda frame: replace(frame, lights={64: "red"}))
    assert verdict(town(), trace) == []


def test_losing_sight_of_the_light_after_crossing_excuses_only_one_who_waits():
    def lost_from(trace, step):
        return edited(trace, lambda f: f if f.step < step else replace(f, lights={}))

    assert verdict(town(), lost_from(at_light(), 39)) == [("red_light", 1)]
    assert verdict(town(), lost_from(at_light(halts(LINE + 1, goes_at=9.0)), 80)) == []


@pytest.mark.parametrize(
    ("left", "straight", "knows_route", "is_found"),
    [
        ("green", "red", True, True),
        ("red", "green", True, False),
        ("green", "red", False, False),
        ("red", "red", False, True),
    ],
)
def test_arrows_go_by_the_route_or_must_all_be_red(left, straight, knows_route, is_found):
    lane = town().lanes[TO_LIGHT]
    arrows = tuple(
        replace(lane.stop_lines[0], id=light, exits=frozenset({exit_lane}))
        for light, exit_lane in ((1, LEFT_TURN), (2, STRAIGHT_ON))
    )
    road = replace(town(), lanes={**town().lanes, TO_LIGHT: replace(lane, stop_lines=arrows)})
    trace = edited(at_light(), lambda frame: replace(frame, lights={1: left, 2: straight}))
    trace = trace if knows_route else replace(trace, routes={})
    assert verdict(road, trace) == [("red_light", 1)] * is_found


@pytest.mark.parametrize("knows_route", [True, False])
def test_lines_may_lie_on_the_branches_of_a_fork(knows_route):
    lanes, (line,) = dict(town().lanes), town().lanes[TO_LIGHT].stop_lines
    lanes[TO_LIGHT] = replace(lanes[TO_LIGHT], stop_lines=())
    for lane, s in ((LEFT_TURN, 0.6), (STRAIGHT_ON, 0.5)):
        moved = replace(line, position=replace(line.position, lane=lane, s=s))
        lanes[lane] = replace(lanes[lane], stop_lines=(moved,))
    trace = at_light() if knows_route else replace(at_light(), routes={})
    assert verdict(replace(town(), lanes=lanes), trace) == [("red_light", 1)]


def test_a_line_crossed_during_a_gap_is_not_judged():
    trace = edited(at_light(), lambda frame: None if 35 < frame.step < 43 else frame)
    assert verdict(town(), trace) == []


def test_rolling_through_a_stop_sign_is_found_once():
    trace = at_stop_sign(halts(LINE - 1, goes_at=12.0, crawl=0.8))
    assert verdict(town(), trace) == [("stop_sign", 1)]
    assert findings(town(), trace)[0].detail == (
        "Passed stop sign 70 without stopping: never under 0.8 m/s in the last 8 m."
    )


@pytest.mark.parametrize(
    ("front_at", "is_found"),
    [(LINE - 9, True), (LINE - 7, False), (LINE - 1, False), (LINE + 1, False), (LINE + 3, True)],
)
def test_a_stop_counts_only_near_the_line(front_at, is_found):
    trace = at_stop_sign(halts(front_at, goes_at=9.0))
    assert verdict(town(), trace) == [("stop_sign", 1)] * is_found


def test_who_is_first_seen_at_the_sign_may_have_stopped():
    trace = at_stop_sign(s=LINE - FRONT - 10)
    assert verdict(town(), trace) == [("stop_sign", 1)]
    assert verdict(town(), edited(trace, lambda f: None if f.step < 5 else f)) == []


def test_who_a_simulation_starts_at_the_sign_has_not_stopped():
    rolling = at_stop_sign(s=LINE - FRONT - 6, speed=3.0)
    assert verdict(town(), rolling) == [("stop_sign", 1)]
    stopping = at_stop_sign(halts(LINE - 1, goes_at=5.0), s=LINE - FRONT - 6, speed=3.0)
    assert verdict(town(), stopping) == []


def test_a_log_that_begins_at_the_sign_may_have_missed_the_stop():
    def measured(frame):
        return replace(frame, vehicles={1: replace(frame.vehicles[1], acceleration=0.03)})

    rolling = at_stop_sign(s=LINE - FRONT - 6, speed=3.0)
    assert verdict(town(), edited(rolling, measured)) == []
    assert verdict(town(), replace(rolling, routes={})) == []


def test_a_stop_may_have_happened_in_a_gap():
    trace = at_stop_sign(halts(LINE - 1, goes_at=9.0))
    assert verdict(town(), edited(trace, lambda f: None if 50 < f.step < 95 else f)) == []


def test_a_yield_sign_asks_for_no_stop():
    task = make_task(TO_YIELD, 60, 4.0, goal=(PAST_YIELD, 10.0))
    assert verdict(town(), driven(town(), (task, Pilot()))) == []
