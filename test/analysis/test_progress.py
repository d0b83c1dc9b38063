import math
from dataclasses import replace

import pytest

from analysis.faulty import (
    PAST_LIGHT,
    PAST_STOP,
    RED,
    TO_LIGHT,
    TO_STOP,
    Pilot,
    driven,
    edited,
    findings,
    town,
    verdict,
)
from support import make_task, straight_road

ROAD = straight_road(length=400.0)
CRAWLED = [("no_progress", 1)]


def going(speed, s=50, **scripts):
    return make_task(1, s, speed, goal=(1, 390)), Pilot(**scripts)


@pytest.mark.parametrize(("speed", "expected"), [(0.6, CRAWLED), (1.6, CRAWLED), (2.5, [])])
def test_crawling_is_one_finding_however_long_it_lasts(speed, expected):
    assert verdict(ROAD, driven(ROAD, going(speed), steps=600)) == expected


@pytest.mark.parametrize("status", ["idle", "no_route", "emergency_stop"])
@pytest.mark.parametrize(("speed", "kind"), [(0.0, "needless_standstill"), (0.6, "no_progress")])
def test_no_status_excuses_a_simulated_vehicle(status, speed, kind):
    trace = driven(ROAD, going(speed, status=lambda _: status))
    assert {found.kind for found in findings(ROAD, trace)} - {status} == {kind}


def test_hops_between_halts_too_short_for_a_standstill_add_up():
    def hop(time, _s, speed):
        return 2.0 * (speed < 0.9) if time % 8 > 6.5 else -3.0

    assert verdict(ROAD, driven(ROAD, going(0.0, pedal=hop), steps=300)) == CRAWLED


def test_going_in_circles_is_no_progress():
    def circling(frame):
        angle = frame.step * 0.05
        x, y = 100 + 6 * math.sin(angle), middle - 6 * math.cos(angle)
        state = replace(frame.vehicles[1], x=x, y=y, heading=math.remainder(angle, math.tau))
        return replace(frame, vehicles={1: state})

    wide = straight_road(lanes=5, length=400.0)
    middle = wide.lanes[3].point_at(100)[1]
    trace = edited(driven(wide, going(3.0), steps=700), circling)
    (found,) = [found for found in findings(wide, trace) if found.kind == "no_progress"]
    assert found.detail.startswith("Has gone in circles")


def test_only_the_head_of_a_crawling_queue_is_at_fault():
    assert verdict(ROAD, driven(ROAD, *(going(0.6, s) for s in (100, 90, 78)))) == CRAWLED


def test_a_late_start_and_a_short_run_are_no_finding():
    task, pilot = going(0.0, pedal=lambda *_: 1.0)
    assert verdict(ROAD, driven(ROAD, (replace(task, start_step=300), pilot), steps=400)) == []
    assert verdict(ROAD, driven(ROAD, going(0.6), steps=90)) == []


def test_rolling_up_to_a_red_light_and_creeping_past_a_stop_sign_are_no_finding():
    rolling = make_task(TO_LIGHT, 50, 1.0, goal=(PAST_LIGHT, 30)), Pilot()
    assert verdict(town(), driven(town(), rolling, lights=RED)) == []
    creeping = make_task(TO_STOP, 70, 1.0, goal=(PAST_STOP, 30)), Pilot()
    assert CRAWLED[0] not in verdict(town(), driven(town(), creeping))


def test_the_crawl_speed_is_a_setting():
    trace = driven(ROAD, going(0.6))
    assert verdict(ROAD, trace, crawl_speed=0.3) == []
