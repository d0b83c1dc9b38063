"""On the bundled town: lights at (0, 0), an all-way stop at (0, 120), a T at (120, 120)."""

import itertools
from dataclasses import replace

import pytest

from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.signals import LightTiming
from evita_ros.maps.reading import find_map, read_map
from support import Cruiser, make_scenario, make_task

EASTBOUND_GREEN = 2  # the phase of light 66, on lanes 9 and 10
LINE = -15.0  # x of the eastbound stop lines


@pytest.fixture(scope="module")
def town():
    return read_map(find_map("town"))


def decisions(trace, vehicle=1):
    plans = (frame.plans[vehicle] for frame in trace.frames if vehicle in frame.plans)
    return {decision for plan in plans for decision in plan.decisions}


def order_through(trace, x, y):
    """The vehicles, as they first come within 8 m of a point."""
    near = (
        i
        for frame in trace.frames
        for i, state in frame.vehicles.items()
        if abs(state.x - x) < 8 and abs(state.y - y) < 8
    )
    return list(dict.fromkeys(near))


def is_clean(outcome):
    return not outcome.findings and all(drive.ending == "arrived" for drive in outcome.drives)


def test_it_waits_at_red_short_of_the_line_and_goes_at_green(run, town):
    trace, outcome = run(town, make_scenario(make_task(9, 10, 11, (7, 40))))
    waiting = trace.frames[299].vehicles[1]
    assert (trace.frames[299].lights[66], waiting.speed) == ("red", 0)
    assert 0.3 < LINE - waiting.x - waiting.length / 2 < 3
    assert trace.frames[320].vehicles[1].speed > 2
    assert decisions(trace) == {("stop", "light", 66)}
    assert is_clean(outcome)


def test_whenever_the_light_turns_yellow_it_neither_runs_the_red_nor_brakes_harshly(run, town):
    went_on_yellow = stopped = 0
    for green in range(10, 66, 2):
        lights = LightTiming(green_steps=green, first_phase=EASTBOUND_GREEN)
        scenario = replace(make_scenario(make_task(9, 5, 11, (7, 40))), lights=lights)
        trace, outcome = run(town, scenario)
        assert is_clean(outcome)
        colour = next(f.lights[66] for f in trace.frames if f.vehicles[1].x + 2.25 > LINE)
        went_on_yellow += colour == "yellow"
        stopped += min(state.speed for state in trace.states_of(1)) == 0
    assert went_on_yellow > 3
    assert stopped > 3


def test_it_halts_at_a_stop_sign_without_creeping(run, town):
    trace, outcome = run(town, make_scenario(make_task(31, 20, 11, (4, 30))))
    speeds = [state.speed for state in trace.states_of(1)]
    assert min(speeds) == 0
    assert sum(speed < 1 for speed in speeds) < 30
    assert decisions(trace) == {("stop", "stop_sign", 70)}
    assert is_clean(outcome)


@pytest.mark.parametrize("order", list(itertools.permutations([1, 2, 3])))
def test_an_all_way_stop_is_taken_in_order_of_arrival(run, town, order):
    ways = {1: (31, 4), 2: (2, 32), 3: (29, 4)}  # east, and two left turns: all three conflict
    tasks = [
        make_task(lane, town.lanes[lane].length - 25 - 7 * order.index(i), 7, (goal, 30))
        for i, (lane, goal) in ways.items()
    ]
    trace, outcome = run(town, make_scenario(*tasks))
    assert order_through(trace, 0, 120) == list(order)
    assert is_clean(outcome)


def test_four_that_arrive_at_once_all_get_through(run, town):
    ways = {31: 4, 2: 30, 3: 32, 29: 1}
    tasks = [make_task(a, town.lanes[a].length - 30, 7, (b, 30)) for a, b in ways.items()]
    assert is_clean(run(town, make_scenario(*tasks))[1])


@pytest.mark.parametrize(
    "own",
    [make_task(47, 40, 9, (46, 40)), make_task(4, 50, 9, (48, 40))],
    ids=["yield sign", "unprotected left turn"],
)
def test_it_gives_way_to_a_car_that_would_not_brake(run, town, own):
    scenario = make_scenario(own, make_task(45, 10, 11, (3, 40)))
    trace, outcome = run(town, scenario, {2: Cruiser()})
    assert order_through(trace, 120, 120) == [2, 1]
    assert ("yield", "vehicle", 2) in decisions(trace)
    assert is_clean(outcome)


def test_with_the_right_of_way_it_does_not_slow_for_a_car_at_a_yield_sign(run, town):
    scenario = make_scenario(make_task(45, 10, 11, (3, 30)), make_task(47, 40, 9, (46, 40)))
    trace, outcome = run(town, scenario)
    assert min(state.speed for state in trace.states_of(1) if state.x > 115) > 10
    assert is_clean(outcome)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_it_lets_a_pedestrian_cross(run, town, is_reversed):
    walk = Pedestrian(crosswalk=63, start_step=55, speed=0.9, is_reversed=is_reversed)
    scenario = make_scenario(make_task(45, 10, 11, (48, 40))).with_behaviours({9: walk})
    trace, outcome = run(town, scenario)
    alone, _ = run(town, scenario.without({9}))
    assert ("stop", "pedestrian", 9) in decisions(trace)
    assert len(trace.frames) > len(alone.frames)
    assert is_clean(outcome)
