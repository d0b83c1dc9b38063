import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.geometry import corners
from evita_ros.core.road import Crosswalk, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.simulation.agents import Agent
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from support import Cruiser, make_state, make_task
from towns import town


def crosswalk(low=-4.0, high=4.0):
    """Across a road along +x, at x = 0."""
    ends = np.array([[0.0, low], [0.0, high]])
    return Crosswalk(id=1, ends=ends, outline=shapely.box(-1.5, low, 1.5, high))


def walker(across=None, **walk):
    walk = {"crosswalk": 1, "start_step": 0, "speed": 1.25} | walk
    behaviour, road = (
        Pedestrian(**walk),
        RoadMap(name="", lanes={}, crosswalks={1: across or crosswalk()}),
    )
    return Agent(AgentSpec(behaviour=behaviour), behaviour.controller(101, road))


def places(pedestrian, steps, *vehicles):
    found = []
    for step in range(steps):
        pedestrian.move_to(step, vehicles)
        found.append(pedestrian.state and pedestrian.state.y)
    return found


@pytest.mark.parametrize(("is_reversed", "side"), [(False, 1), (True, -1)])
def test_it_appears_when_due_crosses_once_and_leaves(is_reversed, side):
    found = places(walker(start_step=5, is_reversed=is_reversed), 200)
    assert found[5:69] == pytest.approx([side * (k / 8 - 4) for k in range(64)])
    assert set(found[:5] + found[69:]) == {None}


@pytest.mark.parametrize(
    ("x", "speed", "steps_out"),
    [
        # At 12 m/s, 1 s and 3 m/s² take 36 m. Half the car, half the walker and 0.4 m add 2.65 m.
        (-38.7, 12, True),
        (-38.6, 12, False),
        (-2.7, 0, True),
        (0, 0, False),
        (6, 12, True),  # it has passed
    ],
)
def test_the_gap_that_it_waits_for(x, speed, steps_out):
    assert (places(walker(), 1, make_state(x=x, speed=speed)) == [-4]) == steps_out


@given(st.floats(-80, -3), st.floats(0, 20), st.integers(0, 40), st.floats(-0.6, 0.6))
def test_a_driver_who_brakes_gently_a_second_later_never_gets_there(x, speed, start_step, skew):
    """The car cruises until it sees the pedestrian. The crosswalk may lie askew."""
    ends = np.array([[4 * math.sin(skew), -4.0], [-4 * math.sin(skew), 4.0]])
    across = Crosswalk(id=1, ends=ends, outline=shapely.LineString(ends).buffer(1.5))
    pedestrian = walker(across, start_step=start_step)
    for step in range(700):
        car = make_state(x=x + speed * step / 10, y=-1.75, speed=speed)
        pedestrian.move_to(step, [car])
        if pedestrian.state:
            break
    if pedestrian.state:
        rest = make_state(x=car.x + speed + speed**2 / 6, y=-1.75)
        swept = shapely.MultiPoint([*corners(car.box), *corners(rest.box)]).convex_hull
        assert swept.distance(shapely.LineString(ends)) > 0.25
    else:
        assert speed < 1.5  # only a crawling car blocks it for so long


def test_it_waits_for_a_car_in_its_way_and_then_walks_on():
    pedestrian = walker()
    places(pedestrian, 1)
    assert places(pedestrian, 60, make_state(y=1))[-1] == pytest.approx(-0.75)
    assert pedestrian.state.speed == 0
    assert places(pedestrian, 1) == pytest.approx([-0.625])


def test_one_that_is_struck_stays_where_it_is_and_the_drive_ends():
    walks = {101: Pedestrian(crosswalk=58, start_step=0, speed=1.0)}
    tasks = {1: make_task(13, 20, 10, goal=(2, 60.0)), 2: make_task(29, 10, 1, goal=(29, 70.0))}
    scenario = Scenario.of(tasks, walks)
    trace = drive(town(), scenario, Cruiser, SimulationSettings(max_steps=80))
    first = trace.drives[0]
    assert first.ending == "collided"
    struck, last = trace.frames[first.last_step].others[101], trace.frames[-1].others[101]
    assert (last.x, last.y, last.speed) == (struck.x, struck.y, 0)
