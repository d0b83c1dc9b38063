import gc
import math
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from evita_ros.core.road import RIGHT, LanePosition
from support import (
    LANE_WIDTH,
    Cruiser,
    curved_road,
    line,
    make_lane,
    make_road,
    make_scenario,
    make_state,
    make_task,
    ring_road,
    straight_road,
)

pytest.importorskip("frenetix", reason="the extra frenetix is not installed")

from evita_ros.planners.frenetix import core
from evita_ros.planners.frenetix.planner import FrenetixPlanner
from evita_ros.planners.reference.prediction import predict

AUTHORS = Path(__file__).parents[2] / "config" / "paper_frenetix.yaml"


@pytest.fixture
def alone(run):
    def alone(road, task, **options):
        trace, outcome = run(road, make_scenario(task), {1: FrenetixPlanner(**options)})
        drive = outcome.drives[0]
        assert (drive.ending, outcome.findings, drive.clamped_steps) == ("arrived", (), 0)
        return trace.states_of(1)

    return alone


def statuses(trace):
    return [frame.plans[1].status for frame in trace.frames if 1 in frame.plans]


def test_it_pulls_away_from_a_standstill_off_centre_and_keeps_to_the_limit(alone):
    task = make_task(speed=0, goal=(1, 70), offset=0.4, heading_offset=-0.05)
    last = alone(straight_road(speed_limit=8.0), task)[-1]
    assert (last.speed, last.y) == pytest.approx((8, 0), abs=0.1)


def test_with_the_authors_options_it_drives_each_plan_of_4_s_for_three_steps(run):
    options = yaml.safe_load(AUTHORS.read_text())["planner_options"] | {"arrival_step": 0}
    road, task = straight_road(2, 150, speed_limit=14.0), make_task(speed=8, goal=(2, 140))
    trace, outcome = run(road, make_scenario(task), {1: FrenetixPlanner(**options)})
    (drive,) = outcome.drives
    assert (drive.ending, outcome.findings, drive.clamped_steps) == ("arrived", (), 0)
    plans = [frame.plans[1] for frame in trace.frames[:7]]
    assert [plan.times[-1] for plan in plans] == pytest.approx([4, 4, 4, 4.3, 4.3, 4.3, 4.6])
    assert np.array_equal(plans[0].x[2:], plans[2].x)


@pytest.mark.parametrize("goal", [80, 140])
def test_with_an_arrival_step_it_takes_that_long_whatever_the_way_and_the_limit(run, goal):
    road, task = straight_road(1, 150, speed_limit=8.0), make_task(speed=8, goal=(1, goal))
    planner = FrenetixPlanner(arrival_step=100, replan_steps=3)
    (drive,) = run(road, make_scenario(task), {1: planner})[1].drives
    assert drive.ending == "arrived"
    assert 93 <= drive.last_step <= 100  # a goal begins 3 m before its middle


def test_a_late_start_is_the_same_drive_later(alone):
    road = straight_road(speed_limit=8.0)
    prompt, late = (alone(road, make_task(speed=0, goal=(1, 45), start_step=k)) for k in (0, 17))
    assert [state.x for state in late] == pytest.approx([20] * 17 + [state.x for state in prompt])


def test_it_changes_two_lanes_to_a_goal_at_the_edge_of_the_map(alone):
    states = alone(straight_road(3, 150, speed_limit=20.0), make_task(speed=15, goal=(3, 149)))
    assert states[-1].y == pytest.approx(2 * LANE_WIDTH, abs=0.5)
    assert max(abs(state.curvature) * state.speed**2 for state in states) < 4


def test_it_slows_down_for_a_tight_bend(alone, caplog):
    states = alone(curved_road(radius=10, approach=50), make_task(s=5, speed=12, goal=(3, 10)))
    assert max(abs(state.curvature) * state.speed**2 for state in states) < 3.5
    assert not [record for record in caplog.records if "frenetix" in record.name]


def test_it_follows_a_route_that_comes_round_to_its_start(alone):
    states = alone(ring_road(radius=14), make_task(s=15, speed=5, goal=(1, 5)))
    assert max(abs(math.hypot(state.x, state.y) - 14) for state in states) < 0.4


def test_utm_coordinates_change_nothing(alone):
    def driven(x, y):
        road = make_road(make_lane(1, line((x, y), (x - 100, y + 1))))
        states = alone(road, make_task(goal=(1, 60), offset=0.5))
        return np.array([(state.x - x, state.y - y) for state in states])

    assert driven(587_000, 4_141_000) == pytest.approx(driven(0, 0), abs=1e-4)


def test_the_weights_decide_how_it_drives(alone):
    road, task = straight_road(), make_task(goal=(1, 55), offset=0.5)
    usual = alone(road, task)[-1]
    assert (abs(usual.y), usual.speed > 13) == (pytest.approx(0, abs=0.1), True)
    assert alone(road, task, path_weight=0)[-1].y == pytest.approx(0.5, abs=0.01)
    assert alone(road, task, speed_weight=0)[-1].speed == pytest.approx(10, abs=0.01)


def test_it_stops_behind_a_standing_car_and_follows_when_that_drives_off(run):
    class Waits(Cruiser):
        def acceleration(self, observation):
            return 2.0 if observation.step > 90 else 0.0

    scenario = make_scenario(make_task(speed=6, goal=(1, 65)), make_task(s=50, speed=0))
    road = straight_road(lanes=1)
    trace, outcome = run(road, scenario, {1: FrenetixPlanner(), 2: Waits()}, max_steps=170)
    assert trace.states_of(1)[90].speed < 0.5
    assert (outcome.drives[0].ending, outcome.drives[0].clamped_steps) == ("arrived", 0)
    assert set(statuses(trace)) == {"driving"}


class SeesAWall(FrenetixPlanner):
    """At the given steps it is shown an obstacle that it can neither pass nor stop for."""

    def __init__(self, steps, **options):
        super().__init__(**options)
        self._steps = steps

    def plan(self, observation):
        wall = make_state(9, x=observation.ego.x + 7, width=20.0)
        others = (wall,) if observation.step in self._steps else ()
        return super().plan(replace(observation, others=others))


@pytest.mark.parametrize(
    ("steps", "options", "halts"),
    [
        (range(2, 7), {}, True),
        ((2, 3, 4, 5, 7, 8, 9, 10), {}, False),
        (range(2, 4), {"max_emergency_slowdown": 2}, True),
    ],
)
def test_it_halts_for_good_after_so_many_emergency_steps_in_a_row(run, steps, options, halts):
    scenario = make_scenario(make_task(speed=15, goal=(1, 280)))
    trace, outcome = run(straight_road(), scenario, {1: SeesAWall(steps, **options)}, max_steps=40)
    in_emergency = [i for i, status in enumerate(statuses(trace)) if status == "emergency_stop"]
    speeds = [state.speed for state in trace.states_of(1)]
    assert in_emergency == list(range(2, 40) if halts else steps)
    assert speeds[steps[-1] + 1] < speeds[2]
    assert (speeds[-1] == 0) == halts
    assert outcome.drives[0].clamped_steps == 0


def test_it_halts_in_its_lane_in_a_bend(run):
    class Blinded(FrenetixPlanner):
        def plan(self, observation):
            return super().plan(replace(observation, others=(replace(observation.ego, id=9),)))

    scenario = make_scenario(make_task(lane=1, s=5, speed=15, goal=(3, 5)))
    planner = Blinded(max_emergency_slowdown=1)
    trace, outcome = run(ring_road(radius=50), scenario, {1: planner}, max_steps=30)
    last = trace.states_of(1)[-1]
    assert (last.speed, math.hypot(last.x, last.y)) == (0, pytest.approx(50, abs=0.3))
    assert outcome.drives[0].clamped_steps == 0


def test_after_a_missed_goal_it_says_so_and_stops_before_the_road_ends(run):
    class AimsAtTheWrongLane(FrenetixPlanner):
        def reset(self, mission):
            leg = replace(mission.route.legs[0], side=0, end=LanePosition(1, mission.goal.s))
            super().reset(replace(mission, route=replace(mission.route, legs=(leg,))))

    scenario = make_scenario(make_task(s=5, speed=10, goal=(2, 35)))
    road = straight_road(length=80, speed_limit=10.0)
    trace, outcome = run(road, scenario, {1: AimsAtTheWrongLane()}, max_steps=110)
    last = trace.states_of(1)[-1]
    assert [finding.kind for finding in outcome.findings] == ["no_route"]
    assert last.speed < 0.2  # it may still inch on
    assert 60 < last.x < 75


def test_skipping_candidates_never_changes_the_winner(monkeypatch):
    road, rng = straight_road(lanes=3), np.random.default_rng(0)
    s = np.arange(0, 250, 0.5)
    line_ = np.column_stack([s, *[np.full_like(s, value) for value in (LANE_WIDTH, 0, 0, 1, 0)]])
    subject, ranks = (
        core.Core(line_, core.Weights(0.2, 1, 5, 0.2), core.Sampling(), 0.5, RIGHT),
        set(),
    )
    for speed in (1.0, 8.0, 15.0, 22.0):
        ego = make_state(x=50, y=LANE_WIDTH + rng.uniform(-1, 1), speed=speed)
        other = make_state(2, x=58 + speed, y=LANE_WIDTH + rng.uniform(1, 2), speed=speed / 2)
        forecasts, state = np.array([predict(road, other, {})]), subject.measure(ego, 50)
        quick = subject.cheapest(subject.candidates(ego, state, speed), forecasts, lambda _: True)
        with monkeypatch.context() as patch:
            patch.setattr(subject, "_least_costs", lambda moves: [0.0] * len(moves))
            everyone = list(subject.candidates(ego, state, speed))
        costs = [candidate.cost for candidate in everyone]
        assert costs == [candidate.cost for candidate in subject.candidates(ego, state, speed)]
        risk = subject._collision_cost(forecasts)
        for candidate in everyone:
            risk.evaluate_trajectory(candidate)
        winner = min(everyone, key=lambda candidate: candidate.cost)
        assert np.array_equal(quick.motion, subject._motion(winner))
        ranks.add(everyone.index(winner))
    assert max(ranks) > 10  # the collision cost had a say


def test_a_vehicle_drives_the_same_whoever_shares_the_core_with_it(run):
    road, own = straight_road(length=600), make_task(goal=(2, 70))

    def driven(*tasks):
        planners = {i: FrenetixPlanner() for i in (1, 2)}
        return run(road, make_scenario(*tasks), planners)[0].states_of(1)

    assert driven(own, make_task(s=400, speed=1, goal=(1, 430))) == driven(own)


def test_what_the_core_holds_for_a_vehicle_is_freed_with_its_planner(run):
    planner = FrenetixPlanner()
    run(straight_road(), make_scenario(make_task()), {1: planner}, max_steps=3)
    held = weakref.ref(planner._core)
    del planner
    gc.collect()
    assert held() is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_emergency_slowdown", 0),
        ("max_emergency_slowdown", 2.5),
        ("horizon_steps", 50),
        ("replan_steps", 0),
        ("largest_offset", -1),
        ("jerk_weight", -1),
        ("speed_weight", math.nan),
        ("path_weight", "5"),
        ("collision_weight", -0.1),
        ("prediction_uncertainty", math.inf),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .* not {value!r}"):
        FrenetixPlanner(**{name: value})
