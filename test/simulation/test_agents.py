"""One kind of road user: what its spec changes, how it is kept, and what each AV saw."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from evita_ros.core.agents import AgentSpec
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.agents.recorded import RecordedTrajectory
from evita_ros.core.agents.walker import Walker
from evita_ros.core.scenario import Scenario
from evita_ros.core.settings import SensorSettings
from evita_ros.core.vehicle import Tracking
from evita_ros.results.trace_arrays import pack_trace, unpack_trace
from evita_ros.scenarios.stored import StoredScenario
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from evita_ros.topics import table
from support import (
    Scripted,
    make_frame,
    make_state,
    make_task,
    make_trace,
    straight_plan,
    straight_road,
)
from telling import told

STORED = TypeAdapter(StoredScenario)
PARKED = RecordedTrajectory((make_state(7, x=60, y=0, speed=0),) * 40)


def driven(scenario, acceleration=0.0, steps=35):
    planner = Scripted(lambda seen: straight_plan(seen.ego, seen.step, acceleration))
    trace = drive(straight_road(), scenario, lambda: planner, SimulationSettings(max_steps=steps))
    return trace, planner.observations


def behind_a_parked_one(av=None, parked=None):
    return Scenario(
        agents={
            1: AgentSpec(behaviour=make_task(s=20, speed=10), **av or {}),
            7: AgentSpec(behaviour=PARKED, **parked or {}),
        }
    )


def test_the_sizes_of_both_decide_when_they_touch():
    # 40 m between the centres, less half of 6 m and of 13 m, at 1 m a step.
    scenario = behind_a_parked_one({"size": (6, 2)}, {"size": (13, 2), "type": "obstacle"})
    trace, seen = driven(scenario)
    assert (trace.drives[0].ending, trace.drives[0].last_step) == ("collided", 31)
    assert (seen[0].ego.length, seen[0].others[0].kind) == (6, "obstacle")


def test_a_parked_truck_has_a_trucks_size():
    truck = AgentSpec(behaviour=Parked(x=60, y=0, heading=0), type="truck")
    trace, seen = driven(Scenario(agents={1: AgentSpec(behaviour=make_task()), 7: truck}), steps=50)
    # 40 m between the centres, less half of 4.508 m and of 7.1 m, at 1 m a step.
    assert (trace.drives[0].last_step, seen[0].others[0].kind) == (35, "truck")
    assert STORED.validate_json(STORED.dump_json(Scenario(agents={7: truck}))).agents == {7: truck}


def test_a_walker_waits_walks_round_its_corner_and_stays():
    walker = Walker(points=((0, 20), (1, 20), (1, 22)), speed=2.0, start_step=5)
    walk = driven(Scenario.of({1: make_task(), 7: walker}))[0].states_of(7)
    places = np.array([(one.x, one.y, one.speed) for one in walk])
    expected = [(0, 20, 0), (0.2, 20, 2), (1, 20.4, 2), (1, 22, 0)]
    np.testing.assert_allclose(places[[5, 6, 12, -1]], expected, atol=1e-9)


def test_a_recording_may_begin_late_and_is_stored_so():
    scenario = Scenario.of(
        {1: make_task(), 7: replace(PARKED, states=PARKED.states[:3], first_step=4)}
    )
    trace, _ = driven(STORED.validate_json(STORED.dump_json(scenario)))
    assert [frame.step for frame in trace.frames if frame.others] == [4, 5, 6]


def test_its_own_dynamics_replace_its_planners():
    def swerving(seen):
        plan = straight_plan(seen.ego, seen.step)
        return replace(plan, y=plan.y + 0.05)

    def clamped(**av):
        settings = SimulationSettings(max_steps=5)
        trace = drive(
            straight_road(), behind_a_parked_one(av), lambda: Scripted(swerving), settings
        )
        return trace.drives[0].clamped_steps

    assert (clamped(), clamped(dynamics=Tracking(tolerance=0.1))) == (5, 0)


def test_the_trace_the_store_and_the_topics_hold_what_the_planner_was_shown():
    braking = tuple(make_state(7, x=60 + k - k * k / 100, y=0, speed=10 - k / 5) for k in range(40))
    scenario = behind_a_parked_one({"sensor": SensorSettings(sensing_range=38, reaction_delay=0.5)})
    trace, seen = driven(scenario.with_behaviours({7: RecordedTrajectory(braking)}))
    shown = [observation.others for observation in seen]
    assert shown[0] == ()
    assert shown[30][0].x == pytest.approx(braking[25].x + 0.5 * braking[25].speed)

    for kept in (trace, unpack_trace(pack_trace(trace), trace.drives), trace.with_perception(1.0)):
        assert [frame.seen_by(1) for frame in kept.frames[:-1]] == shown
    published = [post.message.obstacles for post in told(trace) if post.topic is table.OBSTACLES]
    assert [[one.x for one in some] for some in published[:-1]] == [
        [one.x for one in some] for some in shown
    ]


def test_a_trace_that_lacks_perception_gets_it_from_a_range():
    states = make_state(1, x=0), make_state(2, x=30), make_state(3, x=70)
    trace = unpack_trace(pack_trace(make_trace(make_frame(0, *states))), ())
    assert trace.frames[0].seen is None
    assert trace.with_perception(35).frames[0].seen == {1: (states[1],), 2: (states[0],), 3: ()}


def test_the_states_by_step_and_vehicle_are_nan_where_it_is_absent():
    trace = make_trace(
        make_frame(4, make_state(1, x=1), make_state(2, x=2)), make_frame(9, make_state(2, x=3))
    )
    x = trace.states.by_step_and_vehicle([2, 1])[:, :, 0]
    np.testing.assert_array_equal(x, [[2, 1], [3, np.nan]])


def test_every_road_user_is_stored_and_the_usual_ones_as_the_first_release_did():
    scenario = behind_a_parked_one(
        {"size": (6, 2), "sensor": SensorSettings(reaction_delay=1), "dynamics": Tracking(1, 0)}
    )
    scenario = scenario.with_behaviours(
        {2: make_task(), 101: Pedestrian(crosswalk=5, start_step=0, speed=1)}
    )
    text = STORED.dump_json(scenario)
    assert STORED.validate_json(text) == scenario
    form = json.loads(text)
    assert [*map(list, map(form.get, ("agents", "tasks", "scripts")))] == [["1"], ["2"], ["7"]]
    assert form["walks"] == {
        "101": {"crosswalk": 5, "start_step": 0, "speed": 1, "is_reversed": False}
    }
    with pytest.raises(ValidationError, match="not listed by their ids"):
        STORED.validate_json('{"tasks": [1]}')
