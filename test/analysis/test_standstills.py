from dataclasses import replace

import pytest

from analysis.faulty import (
    FRONT,
    GREEN,
    LINE,
    MAIN_ROAD,
    PAST_LIGHT,
    PAST_MAIN_ROAD,
    PAST_STOP,
    PAST_STOP_SOUTH,
    PAST_YIELD,
    RED,
    TO_LIGHT,
    TO_STOP,
    TO_STOP_SOUTH,
    TO_YIELD,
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
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.signals import LightTiming
from support import make_task, straight_road

ROAD = straight_road(length=400.0)
STALLED = [("needless_standstill", 1)]
AT_LINE = LINE - FRONT - 1


def stands(lane, s, goal, **scripts):
    return make_task(lane, s, 0.0, goal=goal), Pilot(**scripts)


@pytest.mark.parametrize(("goes_at", "expected"), [(9.0, []), (11.0, STALLED), (99.0, STALLED)])
def test_standing_on_an_empty_road(goes_at, expected):
    trace = driven(ROAD, stands(1, 50, (1, 300), pedal=halts(0, goes_at)), steps=300)
    assert verdict(ROAD, trace) == expected


def test_the_finding_says_how_long():
    (found,) = findings(ROAD, driven(ROAD, stands(1, 50, (1, 300))), standstill_time=4)
    assert found.step == 40
    assert found.detail == "Has stood for 4 s, 4 s of them with nothing to wait for."


def test_in_a_log_an_idle_vehicle_may_stand_and_so_may_one_behind_it():
    def idle(frame):
        plans = {i: replace(p, status="idle") if i == 1 else p for i, p in frame.plans.items()}
        return replace(frame, plans=plans)

    trace = driven(ROAD, stands(1, 50, (1, 300)), stands(1, 42, (1, 300)))
    assert verdict(ROAD, edited(trace, idle)) == []


def test_only_the_head_of_a_queue_is_at_fault():
    trace = driven(ROAD, *(stands(1, s, (1, 300)) for s in (100, 92, 80)))
    assert verdict(ROAD, trace) == STALLED
    assert verdict(ROAD, unjudged(trace, 1)) == []


@pytest.mark.parametrize(("lane", "s"), [(2, 100), (2, 94), (1, 60)])
def test_a_vehicle_beside_or_far_ahead_is_no_excuse(lane, s):
    trace = driven(ROAD, stands(1, 100, (1, 300)), stands(lane, s, (lane, 300)))
    assert verdict(ROAD, trace) == [*STALLED, ("needless_standstill", 2)]


def test_a_lead_that_is_often_lost_and_renamed_still_excuses():
    trace = unjudged(driven(ROAD, *(stands(1, s, (1, 300)) for s in (100, 92)), steps=600), 1)

    def flicker(frame):
        name = 1000 + frame.step // 20
        seen = {name: replace(frame.others[1], id=name)} if frame.step % 20 > 9 else {}
        return replace(frame, others=seen)

    assert verdict(ROAD, edited(trace, flicker)) == []


def test_waiting_behind_a_wreck_is_no_finding():
    ditched = make_task(s=60, goal=(1, 300)), Pilot(shift=swerves((60, 80, -2.0)))
    trace = driven(ROAD, ditched, stands(1, 54, (1, 300)))
    assert [(f.kind, *f.vehicles) for f in findings(ROAD, trace)] == [("off_road", 1)]


def at_light(lights, s=AT_LINE, steps=200):
    queue = (stands(TO_LIGHT, at, (PAST_LIGHT, 30)) for at in (s, s - 7))
    return driven(town(), *queue, lights=lights, steps=steps)


@pytest.mark.parametrize("s", [AT_LINE, AT_LINE - 15, LINE - 1])
def test_waiting_at_a_light_is_needless_only_at_green(s):
    assert verdict(town(), at_light(RED, s)) == []
    assert verdict(town(), edited(at_light(GREEN, s), lambda f: replace(f, lights={}))) == []
    assert verdict(town(), at_light(GREEN, s)) == STALLED


def test_one_who_overshot_the_line_may_wait_for_green():
    task = make_task(TO_LIGHT, 50, 8.0, goal=(PAST_LIGHT, 30))
    trace = driven(town(), (task, Pilot(halts(LINE + 4))), lights=RED, steps=250)
    assert verdict(town(), trace) == [("red_light", 1)]


def test_sleeping_through_short_greens_adds_up():
    short = LightTiming(green_steps=80, first_phase=2)
    assert verdict(town(), at_light(short, steps=500)) == []
    assert verdict(town(), at_light(short, steps=600)) == STALLED


def test_waiting_for_a_pedestrian_is_no_finding():
    waiting = stands(TO_STOP, AT_LINE, (PAST_STOP, 30))
    slow = {101: Pedestrian(crosswalk=61, start_step=0, speed=0.4)}
    assert verdict(town(), driven(town(), waiting, pedestrians=slow)) == []
    assert verdict(town(), driven(town(), waiting)) == STALLED


def test_waiting_for_a_gap_in_traffic_is_no_finding():
    waiting = stands(TO_YIELD, AT_LINE, (PAST_YIELD, 30))
    stream = [
        (make_task(MAIN_ROAD, s, 5.0, goal=(PAST_MAIN_ROAD, 20)), Pilot()) for s in (65, 35, 5)
    ]
    assert verdict(town(), driven(town(), waiting, *stream)) == []
    assert verdict(town(), driven(town(), waiting, *stream, steps=400)) == STALLED


def test_traffic_that_goes_away_is_no_excuse():
    leaving = make_task(48, 5, 2.2, goal=(48, 70)), Pilot()
    trace = driven(town(), stands(TO_YIELD, AT_LINE, (PAST_YIELD, 30)), leaving, steps=120)
    assert verdict(town(), trace) == STALLED


def polite(goes_at=99.0):
    """Two vehicles whose ways cross at the all-way stop, and a third in line."""
    return driven(
        town(),
        stands(TO_STOP, AT_LINE, (PAST_STOP, 10), pedal=halts(0, goes_at)),
        stands(TO_STOP_SOUTH, AT_LINE, (PAST_STOP_SOUTH, 10), pedal=halts(0, goes_at + 6)),
        stands(TO_STOP_SOUTH, AT_LINE - 7, (PAST_STOP_SOUTH, 10)),
        steps=180,
    )


def test_waiting_for_each_other_is_one_deadlock_without_those_in_line():
    assert verdict(town(), polite()) == [("deadlock", 1, 2)]
    bare = edited(replace(polite(), routes={}), lambda frame: replace(frame, plans={}))
    (found,) = findings(town(), bare)
    assert found.detail == "Vehicles 1 and 2 have waited for each other for 10 s."


def test_hesitating_is_no_deadlock():
    assert verdict(town(), polite(goes_at=8.0)) == []


def test_a_deadlock_names_all_four_arms():
    arms = [(TO_STOP, 80, 4), (TO_STOP_SOUTH, 80, 1), (3, 90, 32), (2, 87, 30)]
    trace = driven(town(), *(stands(lane, end - 4, (goal, 30)) for lane, end, goal in arms))
    assert verdict(town(), trace) == [("deadlock", 1, 2, 3, 4)]


def test_one_who_has_green_does_not_wait_for_one_who_has_red():
    crossing = stands(13, AT_LINE, (2, 30))
    trace = driven(town(), stands(TO_LIGHT, AT_LINE, (PAST_LIGHT, 30)), crossing, lights=GREEN)
    assert verdict(town(), trace) == STALLED


@pytest.mark.parametrize(
    ("other_goal", "expected"), [(1, [("deadlock", 1, 2)]), (2, [("needless_standstill", 2)])]
)
def test_side_by_side_and_wanting_each_others_lane(other_goal, expected):
    trace = driven(ROAD, stands(1, 365, (2, 395)), stands(2, 365, (other_goal, 395)))
    assert verdict(ROAD, trace) == expected


def test_one_whose_way_is_free_does_not_wait_for_a_vehicle_on_its_other_side():
    road = straight_road(lanes=3, length=400.0)
    trace = driven(road, stands(2, 365, (1, 395)), stands(3, 365, (2, 395)))
    assert verdict(road, trace) == STALLED


@pytest.mark.parametrize(("lost", "expected"), [(1, STALLED), (9, STALLED), (20, [])])
def test_a_standstill_outlasts_a_brief_gap_in_the_data(lost, expected):
    trace = driven(ROAD, stands(1, 50, (1, 300)), steps=300)
    heard = [frame for frame in trace.frames if frame.step % 60 >= lost]
    assert verdict(ROAD, replace(trace, frames=heard)) == expected
