import itertools
import math

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.analysis.plan_change import compare_plans, replanning
from evita_ros.maps.reading import find_map, read_map
from evita_ros.planners.reference import sampling
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.search.placement import Placer
from support import (
    LANE_WIDTH,
    Cruiser,
    Scripted,
    curved_road,
    make_plan,
    make_scenario,
    make_task,
    straight_road,
)


def actions(trace, vehicle=1):
    plans = (frame.plans[vehicle] for frame in trace.frames if vehicle in frame.plans)
    return {decision for plan in plans for decision in plan.decisions}


def replannings(trace):
    return [
        replanning(compare_plans(before.plans[1], frame.plans[1], frame.step), Settings())
        for before, frame in itertools.pairwise(trace.frames)
        if 1 in frame.plans
    ]


class SlamsOnTheBrakes(Cruiser):
    def acceleration(self, observation):
        return -8.5 if observation.step > 60 else 0.0


def test_it_weighs_at_least_800_candidates_over_three_seconds():
    profiles = sampling.speed_profiles(10.0, 0.0, 15.0, math.inf, np.array([3.0, 10.0, 0.0]))
    motions = sampling.roll_out(profiles, 0.0, 10.0, 0.0)
    assert motions.shape[2] * sampling.MOVES >= 800
    assert len(motions) == 31


def test_it_reaches_the_limit_keeps_to_it_and_hardly_replans(run):
    road = straight_road(length=900, speed_limit=20.0)
    trace, outcome = run(road, make_scenario(make_task(speed=5, goal=(1, 890))))
    assert max(state.speed for state in trace.states_of(1)) == pytest.approx(20, abs=0.2)
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())
    assert np.mean(replannings(trace)) < 0.01


def test_a_cut_in_makes_it_replan_and_is_named_as_the_cause(run):
    def cut_in(seen):
        times = seen.time + np.arange(31) / 10
        angle = np.pi * np.clip((times - 1) / 3, 0, 1)
        sideways = -LANE_WIDTH * np.pi / 6 * np.sin(angle)
        y = LANE_WIDTH * (1 + np.cos(angle)) / 2
        return make_plan(
            times, 36 + 12 * times, y, np.arctan2(sideways, 12), np.hypot(sideways, 12)
        )

    scenario = make_scenario(make_task(speed=15), make_task(2, 36, 12))
    _, outcome = run(straight_road(speed_limit=15.0), scenario, {2: Scripted(cut_in)}, max_steps=60)
    first = next(found for found in outcome.interactions if found.vehicle == 1)
    assert 10 < first.step < 25
    assert (first.cause.id, first.direction[0]) == (2, "B")
    assert "collision" not in {finding.kind for finding in outcome.findings}


def test_it_follows_where_it_cannot_pass(run):
    scenario = make_scenario(make_task(speed=15, goal=(1, 290)), make_task(1, 70, 8, (1, 290)))
    trace, outcome = run(straight_road(lanes=1), scenario, {2: Cruiser()})
    own, leader = trace.frames[200].vehicles.values()
    assert own.speed == pytest.approx(8, abs=0.3)
    assert 0.8 < (leader.x - own.x - own.length) / own.speed < 2
    assert actions(trace) == {("follow", "vehicle", 2)}
    assert not outcome.findings


def test_it_overtakes_and_returns_to_its_lane(run):
    scenario = make_scenario(make_task(speed=15, goal=(1, 590)), make_task(1, 80, 8, (1, 590)))
    trace, outcome = run(straight_road(length=600), scenario, {2: Cruiser()})
    assert max(state.y for state in trace.states_of(1)) > LANE_WIDTH - 0.5
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())
    assert outcome.drives[0].last_step < 350
    assert ("overtake", "vehicle", 2) in actions(trace)


def test_it_changes_two_lanes_for_its_route(run):
    _, outcome = run(straight_road(lanes=3), make_scenario(make_task(goal=(3, 120))))
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())


def test_it_slows_for_a_bend(run):
    trace, outcome = run(curved_road(radius=25), make_scenario(make_task(speed=18, goal=(3, 50))))
    assert max(state.speed**2 * abs(state.curvature) for state in trace.states_of(1)) < 3.0
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())


def test_it_brakes_in_time_behind_a_full_stop(run):
    scenario = make_scenario(make_task(speed=25, goal=(1, 590)), make_task(1, 60, 25, (1, 590)))
    road = straight_road(lanes=1, length=600)
    trace, outcome = run(road, scenario, {2: SlamsOnTheBrakes()}, max_steps=170)
    assert min(state.acceleration for state in trace.states_of(1)) < -4.5
    assert trace.states_of(1)[-1].speed < 0.5
    assert "collision" not in {finding.kind for finding in outcome.findings}


def test_it_declares_an_emergency_when_it_sees_too_late(run):
    scenario = make_scenario(make_task(speed=25, goal=(1, 290)), make_task(1, 150, 0, (1, 290)))
    _, outcome = run(straight_road(lanes=1), scenario, {2: Cruiser()}, sensing_range=25)
    assert {"emergency_stop", "collision"} <= {finding.kind for finding in outcome.findings}


def test_two_that_reach_a_merge_together_sort_themselves_out(run):
    scenario = make_scenario(make_task(2, 20, 12, (31, 40)), make_task(3, 12, 12, (31, 40)))
    _, outcome = run(read_map(find_map("merge")), scenario)
    assert [drive.ending for drive in outcome.drives] == ["arrived", "arrived"]
    assert outcome.interactions
    assert not outcome.findings


@pytest.mark.parametrize("name", ["highway", "town"])
def test_pruning_picks_the_same_winner_as_checking_all(run, name):
    road = read_map(find_map(name))
    scenario = make_scenario(*Placer(road, Settings()).filled((), 6, np.random.default_rng(1)))
    thorough = {i: ReferencePlanner(prune=False) for i in scenario.avs}
    pruned, checked = (run(road, scenario, fleet, max_steps=80)[1] for fleet in ({}, thorough))
    assert pruned.checksums == checked.checksums


def test_alone_it_arrives_cleanly_on_every_real_road(run, real_data):
    for path in sorted((real_data / "commonroad" / "paper").glob("*.xml")):
        road, rng = read_map(path), np.random.default_rng(0)
        placer = Placer(road, Settings(max_start_speed=25))
        for _ in range(8):
            _, outcome = run(road, make_scenario(placer.new_av([], rng)))
            drive = outcome.drives[0]
            assert (drive.ending, drive.clamped_steps, outcome.findings) == ("arrived", 0, ())
