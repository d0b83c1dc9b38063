"""Runs of two real Apollos on Borregas Avenue. The README beside them says what happened."""

import functools
from dataclasses import replace

import pytest
import shapely

from evita_ros.analysis.monitor import NEEDS, analyse
from evita_ros.analysis.settings import APOLLO_DEFAULTS, AnalysisSettings
from evita_ros.core.plan import Decision
from evita_ros.core.road import is_on_road
from evita_ros.logs.cyber import read_records
from evita_ros.logs.log import ReadingSettings
from logs.recording import analysed, found
from support import make_trace
from towns import BORREGAS, map_file

ROUTED_AT = {
    "light": 27,
    "stop_sign": 32,
}  # the step of av1's request, from which the README counts


@pytest.fixture(scope="module")
def run(real_data):
    @functools.cache
    def run(name, vehicles=(1, 2)):
        records = (real_data / f"apollo/runs/{name}/av{i}.record.00000" for i in vehicles)
        return analysed(*records, road=map_file(real_data / BORREGAS).road)

    return run


def reactions(result, vehicle, start=0):
    """Seconds from the step `start`, the cause's kind, and whether the plan moved forward."""
    return [
        (pytest.approx((one.step - start) / 10, abs=0.15), one.cause.kind, one.forward > 0)
        for one in result.outcome.interactions
        if one.vehicle == vehicle
    ]


@pytest.mark.parametrize("vehicles", [(1, 2), (1,)])
def test_the_green_is_a_reaction_and_the_jitter_before_it_is_none(run, vehicles):
    result = run("light", vehicles)
    assert reactions(result, 1, ROUTED_AT["light"]) == [(11.3, "light", True)]
    assert result.outcome.interactions[0].change == pytest.approx(33, abs=1)
    assert (found(result), result.warnings) == ([], ())


def test_the_follower_reacts_to_the_yellow(run):
    assert reactions(run("light"), 2, ROUTED_AT["light"]) == [(17.4, "light", False)]


@pytest.mark.parametrize("vehicles", [(1, 2), (1,)])
def test_a_turn_at_a_stop_sign_has_no_finding_and_its_yield_names_the_other_car(run, vehicles):
    result = run("stop_sign", vehicles)
    assert (found(result), result.warnings) == ([], ())
    assert "off_road" not in result.outcome.not_judged
    expected = [(11.9, "vehicle", False), (20.7, "stop_sign", True)]
    assert reactions(result, 1, ROUTED_AT["stop_sign"]) == expected
    assert [one.vehicle for one in result.outcome.interactions] == [1, 1]
    assert result.outcome.interactions[0].cause.id == 2


def test_a_run_in_lock_step_begins_when_its_clock_runs(run):
    result = run("left_turn_lockstep")
    assert (result.start_time, result.num_steps, result.warnings) == (1000.0, 256, ())
    absent = [(one.reason, one.vehicle, one.first_step, one.last_step) for one in result.left_out]
    assert absent == [("no_pose", 2, 0, 61), ("no_pose", 1, 157, 255)]
    assert result.outcome.closest_gap == pytest.approx(0.84, abs=0.01)
    (braking,) = result.outcome.findings
    assert (braking.kind, braking.step, braking.parties) == ("harsh_braking", 100, (2, 1))


def test_flickering_decisions_and_a_fallback_are_one_reaction_each(run):
    result = run("left_turn_lockstep")
    assert reactions(result, 1) == [(6.2, "vehicle", True)]
    assert reactions(result, 2) == [(6.5, "vehicle", False), (8.6, "vehicle", False)]


def test_a_made_up_decision_seldom_makes_a_reaction_of_real_jitter(real_data):
    """It appears or vanishes at each step in turn, and cannot have moved the recorded plan."""
    made_up, settings = Decision("stop", "light", "far"), AnalysisSettings(**APOLLO_DEFAULTS)

    def is_fooled(frames, vehicle, step, appears):
        def edited(frame):
            plan = frame.plans.get(vehicle)
            if plan and (frame.step >= step) == appears:
                plan = replace(plan, decisions=(*plan.decisions, made_up))
            return replace(frame, plans={vehicle: plan} if plan else {})

        trace = make_trace(*(edited(frame) for frame in frames if -15 <= frame.step - step < 9))
        return any(one.cause.id == "far" for one in analyse(None, trace, settings).interactions)

    trials = []
    for name in ("light", "stop_sign", "left_turn_lockstep"):
        records = [(file,) for file in sorted((real_data / "apollo/runs" / name).iterdir())]
        frames = list(next(read_records(records, None, ReadingSettings())).trace.frames)
        for i in (1, 2):
            own = [frame for frame in frames if i in frame.plans and len(frame.plans[i].times) > 1]
            trials += [is_fooled(frames, i, f.step, new) for f in own[1:] for new in (True, False)]
    assert len(trials) > 2000
    assert sum(trials) < 0.02 * len(trials)


@pytest.mark.parametrize("merge", ["--merge", ""])
def test_false_motion_is_a_warning_that_names_the_speed_and_fails_a_gate(evita, real_data, merge):
    folder, road = real_data / "apollo/runs/false_motion", real_data / BORREGAS
    answer = evita(f"analyze {folder} --map {road} {merge} --workers 1 --out results --json")
    summary = answer._replace(status=0).json
    assert answer.status == 3
    assert "moves at 16.8 m/s while its reported speed is 8.1 m/s" in answer.err
    assert set(summary["not_judged"]) == set(NEEDS)
    counts = [summary[key] for key in ("total_collisions", "total_interactions", "valid_scenarios")]
    assert counts == [None, None, 0]
    gate = evita("groups results --fail-on any")
    assert gate.status == 3
    assert "reported speed" in gate.err.splitlines()[-1]


def test_a_jump_of_the_pose_is_reported_and_is_no_collision(evita, real_data):
    record = real_data.parent / "failing-inputs/logs/pose_jump.record"
    if not record.exists():
        pytest.skip("there is no folder failing-inputs beside EVITA_TEST_DATA")
    answer = evita(f"analyze {record} --out results --json")
    assert answer.json["findings"] == []
    assert "at 3.0 s, the pose of vehicle 1 jumps by 6.0 m" in answer.err
    ((stretch,),) = (drive["left_out"] for drive in answer.json["drives"])
    assert (stretch["reason"], stretch["from_seconds"]) == ("pose_jump", 3.0)
    assert evita("groups results --fail-on any").status == 3


def test_the_junctions_of_an_apollo_map_are_road(real_data):
    road = map_file(real_data / BORREGAS).road
    assert len(road.junction_outlines) == 2
    for outline in road.junction_outlines:
        between_lanes = (shapely.Polygon(outline) - road.drivable_area).buffer(-0.5)
        x, y = between_lanes.representative_point().coords[0]
        box = x, y, 0.0, 0.6, 0.6
        assert (is_on_road(road, box, 0.0), road.on_road([box])) == (True, [False])
