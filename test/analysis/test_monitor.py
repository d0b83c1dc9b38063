import pytest

from evita_ros.analysis.monitor import Monitor, analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from support import (
    LateBraker,
    make_frame,
    make_scenario,
    make_state,
    make_task,
    make_trace,
    straight_plan,
    straight_road,
)

ROAD = straight_road()
SETTINGS = AnalysisSettings(cumulative_threshold=5.0)


def wavering(step, *states):
    """A frame in which every vehicle plans the opposite of its last plan."""
    plans = {state.id: straight_plan(state, step, 2.0 * (step % 2)) for state in states}
    return make_frame(step, *states, plans=plans)


@pytest.fixture(scope="module")
def trace():
    tasks = [
        make_task(s=80, speed=0),
        make_task(s=50, speed=15),
        make_task(lane=2, s=20, speed=15),
        make_task(lane=2, s=200, goal=(2, 280.0), offset=1.2),
    ]
    return drive(ROAD, make_scenario(*tasks), LateBraker, SimulationSettings(max_steps=60))


def test_step_by_step_equals_the_whole_trace_at_every_step(trace):
    monitor, interactions, findings = Monitor(ROAD, SETTINGS), [], []
    for count, frame in enumerate(trace.frames, 1):
        new_interactions, new_findings = monitor.feed(frame)
        assert all(found.step == frame.step for found in (*new_interactions, *new_findings))
        interactions += new_interactions
        findings += new_findings
        so_far = analyse(ROAD, make_trace(*trace.frames[:count]), SETTINGS)
        assert (so_far.interactions, so_far.findings) == (tuple(interactions), tuple(findings))
    assert {found.vehicle for found in interactions} == {2, 3}
    assert {found.kind for found in findings} == {"collision", "off_road", "harsh_braking"}


def test_the_analysis_agrees_with_how_the_simulator_ended_each_drive(trace):
    outcome = analyse(ROAD, trace, SETTINGS)
    kinds = {"collided": "collision", "off_road": "off_road"}
    ended = {(d.vehicle, kinds[d.ending], d.last_step) for d in trace.drives if d.ending in kinds}
    failures = [found for found in outcome.findings if found.kind in kinds.values()]
    assert {(i, f.kind, f.step) for f in failures for i in f.vehicles} == ended
    assert len(outcome.checksums) == len(trace.frames)


def test_a_first_plan_is_no_interaction():
    first, second = make_state(1, x=50), make_state(2, x=60)
    frames = [wavering(0, first), wavering(1, first, second), wavering(2, first, second)]
    found = analyse(ROAD, make_trace(*frames), SETTINGS).interactions
    assert [(each.step, each.vehicle) for each in found] == [(1, 1), (2, 1), (2, 2)]


def test_a_vehicle_that_has_collided_interacts_no_more():
    frames = [
        wavering(step, make_state(1, x=50), make_state(2, x=x), make_state(3, x=42))
        for step, x in enumerate([55, 55, 53.9, 55])
    ]
    found = analyse(ROAD, make_trace(*frames), SETTINGS).interactions
    assert [(each.step, each.vehicle) for each in found] == [(1, 1), (1, 2), (1, 3), (2, 3), (3, 3)]


def test_off_road_is_found_once_when_the_outline_is_first_20_cm_over_the_edge():
    sideways = [0, -0.94, -0.96, 0, -3]
    frames = [make_frame(step, make_state(x=50, y=y)) for step, y in enumerate(sideways)]
    (found,) = analyse(ROAD, make_trace(*frames), SETTINGS).findings
    assert (found.kind, found.step, found.vehicles, found.lane) == ("off_road", 2, (1,), 1)
