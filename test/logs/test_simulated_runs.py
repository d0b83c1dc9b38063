"""Runs of our simulator, written as records, must be judged as the runs themselves are."""

import pytest

from apollo.builders import write_record
from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import APOLLO_DEFAULTS
from evita_ros.config.settings import RunSettings
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.scenario import Scenario
from evita_ros.core.signals import LightTiming
from evita_ros.planners import PLANNERS
from evita_ros.simulation.loop import drive
from logs.recording import MKZ, analysed, found, messages_of, noisy
from support import Cruiser, make_scenario, make_task

SETTINGS = RunSettings(**MKZ, **APOLLO_DEFAULTS, max_steps=200)


def task(town, start, s, goal, speed=10.0):
    lanes = {name: i for i, name in town.source_ids.items()}
    return make_task(lanes[f"lights_{start}"], s, speed, (lanes[f"lights_{goal}"], 30))


def write_run(folder, trace, town):
    return [
        write_record(folder / f"car_{i}.record", messages_of(trace, i, town)) for i in trace.routes
    ]


@pytest.fixture(scope="module")
def crash(town):
    """Blind cars. The second has red, and meets the first in the junction.

    At no step is it exactly on the line, where rounding would decide.
    """
    scenario = make_scenario(
        task(town, "east_in_1", 55, "west_out_1"), task(town, "south_in_1", 62.1, "north_out_1")
    )
    return drive(town, scenario, Cruiser, SETTINGS)


@pytest.fixture(scope="module")
def queue(town):
    """Two cars queue at red while a person crosses, and drive on. A third meets a yellow."""
    tasks = [
        task(town, "west_in_1", 40, "east_out_1", 6),
        task(town, "west_in_1", 60, "east_out_1", 4),
        task(town, "east_in_2", 5, "north_out_1", 10),
    ]
    crosswalk = next(i for i in town.crosswalks if town.source_ids[i].endswith("lights_west"))
    scenario = Scenario.of(
        dict(enumerate(tasks, 1)),
        {4: Pedestrian(crosswalk=crosswalk, start_step=70, speed=1.5)},
        lights=LightTiming(green_steps=40),
    )
    longer = SETTINGS.model_copy(update={"max_steps": 260})
    return drive(town, scenario, PLANNERS["reference"], longer)


def test_records_give_the_findings_of_the_run(tmp_path, town, crash):
    expected = analyse(town, crash, SETTINGS).findings
    assert [finding.kind for finding in expected] == ["red_light", "collision"]
    findings = analysed(*write_run(tmp_path, crash, town), road=town).outcome.findings
    for ours, theirs in zip(findings, expected, strict=True):
        assert (ours.signature, ours.step) == (theirs.signature, theirs.step)
        assert ours.vehicles == theirs.vehicles
        assert (ours.x, ours.y) == pytest.approx((theirs.x, theirs.y), abs=0.01)
    assert findings[1].impact.collision_class == expected[1].impact.collision_class


def test_one_record_judges_only_its_own_vehicle(tmp_path, town, crash):
    green, red = (analysed(one, road=town) for one in write_run(tmp_path, crash, town))
    last = crash.frames[-1].step
    assert (found(green), green.perceived_ids) == ([("collision", last)], {2: (102,)})
    assert [kind for kind, _ in found(red)] == ["red_light", "collision"]
    assert red.outcome.findings[0].lane_name.startswith("lights_south")


@pytest.mark.parametrize("c2", ["decisions", "new_decisions"])
def test_records_give_the_interactions_of_the_run(tmp_path, town, queue, c2):
    def listed(outcome):
        return [(one.vehicle, one.step, one.cause.kind, one.cell) for one in outcome.interactions]

    expected = analyse(town, queue, SETTINGS.model_copy(update={"cause_source": c2}))
    records = write_run(tmp_path, queue, town)
    outcome = analysed(*records, road=town, cause_source=c2).outcome
    assert expected.interactions
    assert (listed(outcome), outcome.findings) == (listed(expected), ())
    without_map = analysed(*records, cause_source=c2).outcome
    assert [row[:2] for row in listed(without_map)] == [row[:2] for row in listed(expected)]
    assert str(without_map.not_judged["red_light"]) == "no map"


@pytest.fixture(scope="module")
def clean_messages(town, queue):
    """Plans are thinned, as Google's protobuf in pure Python is slow to copy them."""
    messages = {i: messages_of(queue, i, town) for i in queue.routes}
    for message in (m for one in messages.values() for m in one if hasattr(m, "trajectory_point")):
        del message.trajectory_point[2:]
    return messages


@pytest.mark.parametrize("seed", [0, 10])
@pytest.mark.parametrize("vehicles", [(1,), (2,), (1, 2, 3)])
def test_noise_adds_no_finding_in_town(tmp_path, town, clean_messages, seed, vehicles):
    records = [
        write_record(tmp_path / f"{i}.record", list(noisy(clean_messages[i], seed + i)))
        for i in vehicles
    ]
    result = analysed(*records, road=town)
    assert not {"collision", "red_light", "needless_standstill"} & set(result.outcome.not_judged)
    assert found(result) == []
