import runpy
from pathlib import Path

import numpy as np
import pytest

from evita_ros import Settings
from evita_ros.maps.reading import find_map, read_map
from evita_ros.search.placement import Placer
from support import (
    LANE_WIDTH,
    Cruiser,
    line,
    make_lane,
    make_road,
    make_scenario,
    make_task,
    straight_road,
)
from towns import town

IdmPlanner = runpy.run_path(Path(__file__).parents[2] / "examples/idm_planner.py")["IdmPlanner"]


def assert_drives_cleanly_alone(run, road):
    settings = Settings(min_start_speed=0, max_start_speed=25)
    placer, rng = Placer(road, settings), np.random.default_rng(0)
    tasks = list(filter(None, (placer.new_av([], rng) for _ in range(12))))
    assert len(tasks) >= 5
    for task in tasks:
        _, outcome = run(road, make_scenario(task), {1: IdmPlanner()})
        (drive,) = outcome.drives
        assert (drive.ending, drive.clamped_steps, outcome.findings) == ("arrived", 0, ())


@pytest.mark.parametrize("name", ["highway", "merge", "weave"])
def test_alone_it_arrives_cleanly(run, name):
    assert_drives_cleanly_alone(run, read_map(find_map(name)))


def test_alone_it_arrives_cleanly_on_the_papers_maps(run, real_data):
    maps = sorted((real_data / "commonroad/paper").glob("*.xml"))
    assert len(maps) == 5
    for path in maps:
        assert_drives_cleanly_alone(run, read_map(path))


@pytest.mark.parametrize(("start", "goal"), [((1, 10), (4, 90)), ((5, 60), (3, 50))])
def test_it_keeps_to_a_loop_that_crosses_its_own_route(run, start, goal):
    turned = np.linspace(0, 1.5 * np.pi, 200)
    loop = np.column_stack([50 + 50 * np.sin(turned), -50 + 50 * np.cos(turned)])
    road = make_road(
        make_lane(1, line((-60, 0), (50, 0)), successors=(2,), left=5),
        make_lane(2, loop, successors=(3,)),
        make_lane(3, line((0, -50), (0, 100)), left=4),
        make_lane(4, line((-LANE_WIDTH, -50), (-LANE_WIDTH, 100)), right=3),
        make_lane(5, line((-60, LANE_WIDTH), (50, LANE_WIDTH)), right=1),
    )
    trace, outcome = run(road, make_scenario(make_task(*start, goal=goal)), {1: IdmPlanner()})
    assert max(state.x for state in trace.states_of(1)) > 95
    assert outcome.findings == ()


@pytest.mark.parametrize("headway", [1.0, 2.0])
def test_it_follows_at_the_gap_that_idm_predicts(run, headway):
    scenario = make_scenario(make_task(goal=(1, 900)), make_task(s=60, goal=(1, 990)))
    planners = {1: IdmPlanner(headway=headway), 2: Cruiser()}
    trace, outcome = run(straight_road(length=1000), scenario, planners)
    rear, front = trace.frames[-1].vehicles.values()
    expected = (2 + 10 * headway) / np.sqrt(1 - (10 / 25) ** 4)
    assert front.x - rear.x - front.length == pytest.approx(expected, abs=0.1)
    assert not outcome.findings


def test_it_lets_a_faster_vehicle_pass_before_it_changes_lanes(run):
    fast = make_task(lane=2, s=20, speed=20, goal=(2, 390))
    scenario = make_scenario(make_task(s=50, goal=(2, 300)), fast)
    trace, outcome = run(straight_road(length=400), scenario, {1: IdmPlanner(), 2: Cruiser()})
    ego, other = next(f.vehicles for f in trace.frames if f.vehicles[1].y > 0.1).values()
    assert other.x > ego.x + ego.length
    assert (outcome.drives[0].ending, outcome.findings) == ("arrived", ())


def test_with_no_gap_it_waits_where_the_change_is_still_possible(run):
    parked = [make_task(lane=2, s=s, speed=0, goal=(2, 290)) for s in range(20, 130, 6)]
    scenario = make_scenario(make_task(goal=(2, 120)), *parked)
    planners = {1: IdmPlanner()} | {i: Cruiser() for i in range(2, len(parked) + 2)}
    trace, _ = run(straight_road(), scenario, planners, max_steps=200)
    last = trace.frames[-1].vehicles[1]
    assert (last.x, last.y, last.speed) == pytest.approx((120 - 13, 0, 0), abs=0.5)


def test_it_does_not_change_to_a_lane_that_is_still_a_street_away(run):
    _, outcome = run(town(), make_scenario(make_task(3, 30, 8, goal=(8, 40))), {1: IdmPlanner()})
    assert "off_road" not in [found.kind for found in outcome.findings]


def test_it_crosses_two_lanes_one_after_the_other(run):
    scenario = make_scenario(make_task(goal=(3, 250)))
    trace, outcome = run(straight_road(lanes=3), scenario, {1: IdmPlanner()})
    assert trace.states_of(1)[-1].y == pytest.approx(2 * LANE_WIDTH, abs=0.05)
    assert (outcome.drives[0].clamped_steps, outcome.findings) == (0, ())
