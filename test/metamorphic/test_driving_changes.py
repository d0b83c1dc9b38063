"""What a follow-up keeps of its source, and distances that can be worked out by hand."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from evita_ros.config.settings import Settings
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.geometry import corners
from evita_ros.core.scenario import Scenario
from evita_ros.core.signals import signal_plan
from evita_ros.metamorphic.driving.changes import CHANGES, source_of
from evita_ros.metamorphic.driving.difference import difference_in_words, greatest_gap
from evita_ros.metamorphic.driving.runs import Driven, Driver, Way
from evita_ros.planners import PLANNERS
from evita_ros.simulation.loop import drive
from support import Cruiser, line, make_lane, make_scenario, make_state, make_task, straight_road
from towns import town

IN_TOWN = Scenario.of(
    {
        1: make_task(2, 5, 3, goal=(32, 70)),
        2: make_task(6, 20, 0, goal=(11, 70), start_step=9, planner="other"),
        3: make_task(1, 30, 5, goal=(8, 70)),
        4: Pedestrian(crosswalk=58, start_step=0, speed=1.0),
        5: RecordedTrajectory((make_state(5, x=300, y=-200, heading=0.5),)),
    }
)


def changed(kind, seed=0, source=None, **parameters):
    source = source or source_of(town(), IN_TOWN)
    return CHANGES[kind](source, Settings(), parameters, np.random.default_rng(seed))


def driven(xs, ending="arrived", findings=()):
    way = Way([make_state(x=x) for x in xs], ending)
    return Driven(ways={7: way}, findings=Counter(findings), failure=None)


def test_parked_vehicles_walkers_and_cycle_lanes_move_with_the_map():
    def points(setup):
        frame = drive(setup.road, setup.scenario, Cruiser, Settings(max_steps=9)).frames[-1]
        boxes = [corners(state.box) for state in frame.others.values()]
        return np.concatenate([*boxes, setup.road.other_lanes[9].ring])

    road = replace(straight_road(), other_lanes={9: make_lane(9, line((0, -3), (50, -3)))})
    walker = Walker(points=((90.0, -3.0), (90.0, 7.0)), speed=1.0)
    others = {2: Parked(x=70.0, y=-3.0, heading=0.1), 3: walker}
    source = source_of(road, make_scenario(make_task()).with_behaviours(others))
    moved = changed("move_map", source=source, distance=500.0, angle=1.0)
    assert np.allclose(points(moved), moved.motion(points(source)))


def test_everything_moves_with_the_map():
    def landmarks(road, scenario):
        points = [road.point_at(line.position) for line in road.stop_lines]
        points += [end for one in road.crosswalks.values() for end in one.ends]
        points += [one.outline.centroid.coords[0] for one in road.crosswalks.values()]
        (car,) = scenario.agents[5].behaviour.states
        points += [road.drivable_area.centroid.coords[0], *car_ends(car)]
        return np.array(points) @ (1, 1j)

    def car_ends(car):
        return (car.x, car.y), (car.x + math.cos(car.heading), car.y + math.sin(car.heading))

    follow_up = changed("move_map", distance=3000, angle=math.pi / 2)
    before, after = landmarks(town(), IN_TOWN), landmarks(follow_up.road, follow_up.scenario)
    assert after - after[0] == pytest.approx((before - before[0]) * 1j, abs=1e-6)
    assert math.dist(follow_up.motion.origin, follow_up.motion.target) == pytest.approx(3000)
    assert abs(after[0] - before[0]) > 2500


@pytest.mark.parametrize("seed", range(20))
def test_renumbering_reverses_the_order_and_keeps_the_tasks(seed):
    follow_up = changed("renumber", seed)
    tasks = follow_up.scenario.avs
    assert [tasks[i] for i in sorted(tasks, reverse=True)] == list(IN_TOWN.avs.values())
    assert {old: tasks[new] for old, new in follow_up.ids.items()} == IN_TOWN.avs
    assert tasks.keys().isdisjoint({4, 5})


@pytest.mark.parametrize("seed", range(4))
def test_the_far_vehicle_is_clear_of_all_and_leaves_the_lights_alone(seed):
    follow_up = changed("far_vehicle", seed, distance=130)
    road, tasks = follow_up.road, follow_up.scenario.avs
    assert tasks == IN_TOWN.avs | {6: tasks[6]}
    copies = [road.lanes[i].outline for i in road.lanes.keys() - town().lanes.keys()]
    assert road.lanes[tasks[6].start.lane].outline in copies
    assert town().drivable_area.distance(copies).min() >= 129.9
    assert signal_plan(road).cycles == signal_plan(town()).cycles


def test_what_the_far_vehicle_does_after_the_others_does_not_count(monkeypatch):
    class FailsLate(Cruiser):
        def acceleration(self, observation):
            assert observation.step < 40
            return -9.0 * (observation.ego.id == 2)

    monkeypatch.setitem(PLANNERS, "late", FailsLate)
    source = source_of(straight_road(), make_scenario(make_task(speed=20, goal=(1, 60))))
    driver = Driver(Settings(planner="late"), {})
    before = driver.drive(source)
    assert before.ways[1].ending == "arrived"
    assert driver.drive(changed("far_vehicle", source=source, distance=500)) == before


@pytest.mark.parametrize(
    ("xs", "ending", "metres", "step"),
    [
        ([0, 2, 3.99, 5.99], "arrived", 0.01, 2),  # a step later
        ([0, 2, 3.9, 3.95, 3.99, 4.03], "arrived", 0.1, 2),  # creeping
        ([0, 2, 3.99, 6, 8], "timed_out", 4, 4),  # past the goal
        ([0, 1, 2, 3, 4], "arrived", 2, 2),
        ([0, 2], "collided", 2, 2),
    ],
)
def test_the_gap_to_a_vehicle_that_ends_at_another_step(xs, ending, metres, step):
    runs = driven([0, 2, 4]), driven(xs, ending)
    for gap in greatest_gap(*runs), greatest_gap(*runs[::-1]):
        assert (gap.metres, gap.vehicle, gap.step) == (pytest.approx(metres), 7, step)


def test_the_detail_names_what_came_and_went():
    before = driven([0, 2, 4], findings=[("speeding", (7,)), ("red_light", (7,))])
    after = driven([0, 1, 1], "collided", [("collision", (7, 101)), ("red_light", (7,))])
    assert difference_in_words(before, after, 0.5) == (
        "Vehicle 7 is 3 m off at step 2. Vehicle 7 exceeds the tolerance first, at step 1. "
        "Vehicle 7 ends as collided, not as arrived. "
        "Findings that came: collision of 7 and 101. Findings that went: speeding of 7."
    )
