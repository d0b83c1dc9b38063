from dataclasses import replace

import pytest

from evita_ros.core.signals import LightTiming
from evita_ros.errors import InputError
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from support import (
    Cruiser,
    LateBraker,
    Scripted,
    curved_road,
    make_scenario,
    make_task,
    straight_plan,
    straight_road,
)
from towns import town

ROAD = straight_road()


def straight_on(observation, acceleration=0.0):
    return straight_plan(observation.ego, observation.step, acceleration)


def run(*tasks, road=ROAD, script=straight_on, seed=0, **settings):
    """The trace, and each vehicle's planner."""
    planners = [Scripted(script) for _ in tasks]
    scenario = make_scenario(*tasks, seed=seed)
    return drive(road, scenario, iter(planners).__next__, SimulationSettings(**settings)), planners


def endings(trace):
    return [(each.ending, each.last_step) for each in trace.drives]


def test_all_plan_on_the_same_instant_and_every_plan_is_recorded():
    trace, planners = run(make_task(), make_task(lane=2, speed=7), make_task(s=50), max_steps=10)
    assert [frame.step for frame in trace.frames] == list(range(11))
    for vehicle, planner in enumerate(planners, 1):
        for frame, seen in zip(trace.frames[:-1], planner.observations, strict=True):
            assert (seen.step, seen.ego) == (frame.step, frame.vehicles[vehicle])
            assert seen.others == tuple(s for s in frame.vehicles.values() if s.id != vehicle)
            assert frame.plans[vehicle].at(seen.time)[0] == seen.ego.x
    assert endings(trace) == [("timed_out", 10)] * 3


def test_the_vehicles_ids_make_no_difference():
    tasks = [make_task(s=20, speed=12), make_task(s=45, speed=3)]
    one, other = (
        drive(ROAD, make_scenario(*order), LateBraker, SimulationSettings(max_steps=60))
        for order in (tasks, tasks[::-1])
    )
    assert [s.box for s in one.states_of(1)] == [s.box for s in other.states_of(2)]
    assert one.states_of(1)[-1].speed < 12


def test_a_vehicle_sees_only_those_in_range():
    _, planners = run(make_task(s=20), make_task(s=69), make_task(s=71), sensing_range=50)
    assert [other.id for other in planners[0].observations[0].others] == [2]


def test_a_vehicle_that_arrives_leaves_the_scene():
    # The first goal begins at x = 97.5, and the second vehicle drives on through it.
    trace, planners = run(make_task(s=70, goal=(1, 100.5)), make_task(s=40, goal=(1, 150.5)))
    assert endings(trace) == [("arrived", 28), ("arrived", 108)]
    assert [each.distance for each in trace.drives] == pytest.approx([28, 108])
    assert (len(trace.states_of(1)), len(trace.frames)) == (29, 109)
    assert planners[1].observations[29].others == ()


def test_a_wreck_stays_as_an_obstacle():
    # Gaps of 15.49 m and 35.49 m between bumpers, at 1 m a step.
    trace, planners = run(make_task(s=80, speed=0), make_task(s=60), make_task(s=20))
    assert endings(trace) == [("collided", 16), ("collided", 16), ("collided", 52)]
    assert len(planners[1].observations) == 16
    wreck = trace.frames[-1].vehicles[2]
    assert (wreck.x, wreck.speed) == (pytest.approx(76), 0)
    assert wreck in planners[2].observations[-1].others


def test_going_straight_on_in_a_bend_ends_off_the_road():
    road, task = curved_road(), make_task(s=80, goal=(3, 20.0))
    assert run(task, road=road)[0].drives[0].ending == "off_road"
    (followed,) = drive(road, make_scenario(task), Cruiser, SimulationSettings()).drives
    assert (followed.ending, followed.clamped_steps) == ("arrived", 0)


def test_impossible_plans_are_clamped_and_counted():
    trace, _ = run(
        make_task(), script=lambda seen: straight_on(seen, 20.0 * (seen.step < 3)), max_steps=10
    )
    assert trace.drives[0].clamped_steps == 3
    assert trace.states_of(1)[-1].speed == pytest.approx(11.5)


def test_each_planner_has_its_own_seed_from_the_scenarios():
    def seeds(seed):
        _, planners = run(make_task(), make_task(lane=2), seed=seed, max_steps=1)
        return [planner.mission.seed for planner in planners]

    assert seeds(1) == seeds(1)
    assert len({*seeds(1), *seeds(2)}) == 4


def test_a_task_without_a_route_is_bad_input():
    with pytest.raises(InputError, match="vehicle 2 has no route"):
        run(make_task(), make_task(s=100, goal=(1, 50.0)))


def test_a_run_ends_once_all_have_stood_for_max_standstill():
    def last_step(*tasks, **settings):
        trace, _ = run(*tasks, script=lambda seen: straight_on(seen, -5.0), **settings)
        assert {each.ending for each in trace.drives} == {"timed_out"}
        return trace.frames[-1].step

    standing, braking = make_task(speed=0), make_task(lane=2, speed=10)  # which takes 20 steps
    assert last_step(standing, max_steps=60) == 60
    assert last_step(standing, max_standstill=1) == 11
    assert last_step(standing, braking, max_standstill=1) == 30
    assert last_step(standing, make_task(lane=2, speed=0, start_step=40), max_standstill=1) == 50


def test_a_wait_at_a_red_light_is_no_standstill():
    road, timing = town(), LightTiming(green_steps=20, first_phase=0)
    scenario = replace(make_scenario(make_task(13, 75, speed=0, goal=(2, 30.0))), lights=timing)
    settings = SimulationSettings(max_steps=400, max_standstill=1)
    trace = drive(road, scenario, lambda: Scripted(straight_on), settings)
    green = next(frame.step for frame in trace.frames if frame.lights[67] == "green")
    assert green > 50
    assert trace.frames[-1].step == pytest.approx(green + 10, abs=1)
