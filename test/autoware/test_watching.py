"""Running Autowares, with a list of messages in place of their graphs."""

import threading
import time
from dataclasses import replace

import pytest

from autoware import writing as say
from autoware.drives import (
    APPROACH,
    LANE,
    STRAIGHT,
    braking_for,
    crashing,
    driving,
    to_the_light,
)
from evita_ros.analysis.monitor import analyse, with_lacks
from evita_ros.core.trace import Frame, Trace
from evita_ros.logs.settings import load_log_settings
from evita_ros.topics.autoware import names, watching
from evita_ros.topics.autoware.car import autoware_shape
from evita_ros.topics.autoware.watching import Message, Setup, Watch
from logs.recording import analysed

SETTINGS = load_log_settings(None, {})


def watched(road, *cars, warn=pytest.fail, stop_at=None):
    """Each scenario's setup and frames. It is stopped after the last message, or at that time."""
    said = sorted(((one, i) for i, its in enumerate(cars, 1) for one in its), key=lambda m: m[0][0])
    waiting, stop = iter(said), threading.Event()

    def receive(_timeout):
        for one, i in waiting:
            if one.time == stop_at:
                stop.set()
            return Message(i, names.source_of(one.topic, one.type_name), one.data, one.time)
        return stop.set()

    scenarios = []
    for event in Watch(len(cars), receive, road, autoware_shape(SETTINGS), 5, stop, warn).events():
        if isinstance(event, Setup):
            scenarios.append((event, []))
        elif event:
            scenarios[-1][1].append(event)
    return scenarios


def judged_live(road, messages):
    ((setup, frames),) = watched(road, messages)
    trace = Trace(frames=frames, drives=(), routes=setup.routes)
    outcome = analyse(road, trace, SETTINGS.thresholds_over(None))
    return replace(outcome, not_judged=with_lacks(outcome.not_judged, setup.lacks))


def places_in(scenarios):
    return [[round(one.vehicles[1].x - say.AXLE, 3) for one in its] for _, its in scenarios]


PARKED = say.thing(7, 70.0, LANE)
DRIVES = {
    "collision": crashing(),
    "red_light": to_the_light([(say.RED, 1), (say.GREEN, say.LEFT_ARROW)], [APPROACH, STRAIGHT]),
    "vehicle": braking_for(
        lambda t: [say.factors(t, "obstacle_stop", say.factor(say.STOP, unsafe=[say.uuid_of(7)]))],
        PARKED,
    ),
    "no_route": [
        *driving(4.5, 20, 0.0),
        say.operation_mode(-1),
        say.route_state(0.51, say.ROUTING),
        say.route_state(0.52, say.UNSET),
    ],
    "emergency_stop": [*driving(2), say.mrm_state(0), say.mrm_state(0.95, 2)],
}


@pytest.mark.parametrize("kind", DRIVES)
def test_live_gives_what_the_bag_gives(tmp_path, road, kind):
    def listed(outcome):
        findings = [(one.kind, one.step) for one in outcome.findings]
        return findings + [(one.cause.kind, one.step) for one in outcome.interactions]

    messages = DRIVES[kind]
    expected = analysed(say.write_bag(tmp_path / "car", messages), road=road).outcome
    outcome = judged_live(road, messages)
    assert kind in dict(listed(expected))
    assert listed(outcome) == listed(expected)
    assert outcome.not_judged.keys() == expected.not_judged.keys()


def test_a_car_among_anothers_objects_is_there_once(road):
    first = say.thing(7, 16.0 + say.AXLE, LANE, size=(4.5, 2.0))
    second = driving(2, speed=1.0, each=lambda t, _: [say.objects(t, first, PARKED)])
    ((_, frames),) = watched(road, driving(2, 16.0, 0.0), second)
    assert (list(frames[5].vehicles), len(frames[5].others)) == ([1, 2], 1)


def test_a_car_is_judged_only_while_autoware_drives(road):
    modes = [say.operation_mode(-5, mode=1), say.operation_mode(1.01), say.control_mode(2.01, 4)]
    ((_, frames),) = watched(road, [*driving(3.5), *modes])
    assert [frame.step for frame in frames if frame.vehicles] == list(range(10, 20))


def test_a_new_route_begins_a_scenario_and_no_step_is_lost(road):
    scenarios = watched(road, [*driving(4), say.route(2, [APPROACH, STRAIGHT])])
    assert [setup.routes for setup, _ in scenarios] == [{1: ()}, {1: (APPROACH, STRAIGHT)}]
    places = [frame.vehicles[1].x - say.AXLE for _, frames in scenarios for frame in frames]
    assert places == pytest.approx(list(range(len(places))), abs=1e-4)
    assert len(places) == 41


def test_a_clock_that_is_set_back_begins_a_scenario(road):
    again = [one._replace(time=one.time + 3.1) for one in driving(3)]
    scenarios = watched(road, [*driving(3), *again])
    assert places_in(scenarios) == [list(range(31))] * 2


def test_two_cars_whose_clock_is_set_back_have_no_step_twice(road):
    cars = [driving(3, start) for start in (0.0, 50.0)]
    again = [[one._replace(time=one.time + 3.1) for one in its] for its in cars]
    scenarios = watched(road, *map(list.__add__, cars, again))
    assert places_in(scenarios) == [list(range(31))] * 2


@pytest.mark.parametrize("later", [{"start": 100, "since": 2.1}, {"start": 100, "since": 60}])
def test_no_step_is_lost_when_the_car_or_the_clock_jumps(road, later):
    scenarios = watched(road, [*driving(2), *driving(2, **later)])
    assert places_in(scenarios) == [list(range(21)), list(range(100, 121))]


@pytest.mark.parametrize("stop_at", [None, 0.0, 2.0])
def test_all_that_has_come_before_a_stop_is_judged(road, stop_at):
    assert places_in(watched(road, driving(3), stop_at=stop_at)) == [list(range(31))]


def test_a_stop_ends_it_though_autoware_goes_on(road):
    waiting, stop = iter(driving(30)), threading.Event()

    def receive(_timeout):
        one = next(waiting)
        if one.time == 2:
            stop.set()
        return Message(1, names.source_of(one.topic, one.type_name), one.data, time.monotonic())

    watch = Watch(1, receive, road, autoware_shape(SETTINGS), 5, stop, pytest.fail)
    assert [one.step for one in watch.events() if isinstance(one, Frame)] == list(range(21))


def test_silence_is_no_step_at_the_end_but_a_gap_within_is(road, monkeypatch):
    monkeypatch.setattr(watching, "_SILENCE", 0.0)
    ((_, frames),) = watched(road, [*driving(1), *driving(1, 20, since=2)])
    assert [one.step for one in frames] == list(range(31))
    assert [bool(frames[step].vehicles) for step in (9, 15, 30)] == [True, False, True]


def test_a_request_before_the_car_is_engaged_leaves_no_route_not_judged(road):
    outcome = judged_live(road, [*DRIVES["no_route"], say.operation_mode(0.2, mode=1)])
    assert not outcome.findings
    assert "while Autoware is engaged" in str(outcome.not_judged["no_route"])


def test_unusable_messages_and_another_clock_are_warned_of_once(road):
    warnings = []
    first = driving(3, each=lambda t, _: [say.objects(t, frame="base_link")])
    second = [one._replace(time=one.time - 100) for one in driving(3, 50, since=100)]
    ((_, frames),) = watched(road, first, second, warn=warnings.append)
    assert [("base_link" in one, "clock" in one) for one in sorted(warnings)] == [
        (False, True),
        (True, False),
    ]
    assert list(frames[5].vehicles) == [1]
