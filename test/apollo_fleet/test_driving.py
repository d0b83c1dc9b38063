import math
import threading

import pytest

from apollo.builders import AXLE_TO_CENTRE
from apollo_fleet.driving import (
    APART,
    CHASE,
    attached,
    car,
    drive,
    endings,
    kinds,
    records,
    settings,
)
from evita_ros import run_campaign
from evita_ros.analysis.monitor import analyse
from evita_ros.config.settings import load_settings
from evita_ros.results.store import open_store
from run.running import STRAIGHT
from stand_in import modules


def test_cars_start_at_their_places_and_speeds_and_the_run_ends_at_arrival(stand_ins, tmp_path):
    vehicles = [car(46, 10, 46, 20), car(30, 10, 30, 40, speed=9)]
    run, summary = drive(tmp_path, vehicles, attached(stand_ins, max_steps=300))
    assert (endings(run), kinds(run.outcome), summary.planner) == (["arrived"] * 2, [], "apollo")
    # The goals begin 7 and 27 m on: at 1 m/s² from rest, and at a steady 9 m/s.
    assert [each.last_step for each in run.outcome.drives] == pytest.approx([38, 30], abs=1)
    for (i, task), stand_in in zip(run.scenario.avs.items(), stand_ins, strict=False):
        first, (pose, _, _) = run.trace.states_of(i)[0], stand_in.drives[0].steps[0]
        centre, axle = (first.x, first.y), (pose.position.x, pose.position.y)
        assert math.dist(centre, run.road.point_at(task.start)) < 0.01
        assert math.dist(centre, axle) == pytest.approx(AXLE_TO_CENTRE)
        assert math.hypot(pose.linear_velocity.x, pose.linear_velocity.y) == task.speed


def test_each_is_told_the_lights_and_the_others_of_that_very_step(stand_ins, tmp_path):
    town = {"lights": {"green_steps": 5}, "pedestrians": [{"crosswalk": 55}]}
    run, _ = drive(tmp_path, CHASE, attached(stand_ins), **town)
    frames = run.trace.frames[:-1]
    assert frames[4].lights != frames[5].lights
    for own, stand_in in enumerate(stand_ins[:2], 1):
        (told,) = stand_in.drives
        for frame, (_, lights, others) in zip(frames, told.steps.values(), strict=True):
            assert {each.id: each.Color.Name(each.color).lower() for each in lights} == {
                run.road.source_ids[i]: colour for i, colour in frame.lights.items()
            }
            assert {each.id: (each.position.x, each.position.y) for each in others} == {
                i: (state.x, state.y) for i, state in frame.everyone.items() if i != own
            }
        assert [each.Type.Name(each.type) for each in others] == ["VEHICLE", "PEDESTRIAN"]
    assert stand_ins[2].clients == []
    assert frames[-1].plans[2].decisions == (("stop", "vehicle", 1),)


def test_in_fog_each_gets_only_the_lights_and_obstacles_in_its_sight(stand_ins, tmp_path):
    queue = [car(13, 73, 2, 30), car(13, 61, 2, 20)]
    run, _ = drive(tmp_path, queue, attached(stand_ins, max_steps=1, visibility=11))
    told = [each.drives[0].steps[0] for each in stand_ins[:2]]
    first, second = ({light.id for light in lights} for _, lights, _ in told)
    assert first - second == {run.road.source_ids[67]}
    assert not any(others for _, _, others in told)


def test_a_late_starter_is_seen_all_along_and_told_nothing_before_its_step(stand_ins, tmp_path):
    vehicles = [{**CHASE[0], "start_step": 4}, CHASE[1], {**APART[0], "start_step": 99}]
    run, summary = drive(tmp_path, vehicles, attached(stand_ins))
    late, prompt = (each.drives[0].steps for each in stand_ins[:2])
    assert (list(late), list(prompt)) == ([4, 5, 6, 7], list(range(8)))
    assert all(1 in [other.id for other in others] for _, _, others in prompt.values())
    assert [state.speed > 0 for state in run.trace.states_of(1)] == [False] * 5 + [True] * 4
    assert stand_ins[2].drives == []
    assert summary.warnings[-1].startswith("Vehicle 3 never set off")


@pytest.mark.parametrize(
    "other", ["reference", pytest.param(STRAIGHT, marks=pytest.mark.slow, id="a user's")]
)
def test_in_a_mixed_fleet_only_apollos_cars_take_instances(stand_ins, tmp_path, other):
    """A user's planner runs in a worker, and so the fault has to come back from there."""
    name = other.rpartition(":")[2]
    vehicles = [{**CHASE[0], "planner": name}, {**CHASE[1], "planner": "apollo"}]
    stand_ins[0].inject(modules.old_clock)
    run, summary = drive(tmp_path, vehicles, attached(stand_ins[:1], planner=f"{other},apollo"))
    assert [each.planner for each in run.outcome.drives] == [name, "apollo"]
    assert run.trace.frames[-2].plans[2].decisions == (("stop", "vehicle", 1),)
    assert [len(each.steps) for each in stand_ins[0].drives] == [4, 8]
    assert "on the clock of another step" in summary.warnings[0]


def test_a_route_that_planning_asks_for_is_there_before_its_next_step(
    stand_ins, tmp_path, monkeypatch
):
    monkeypatch.setattr("apollo_bridge.live.session._REROUTING", 120)
    stand_ins[0].inject(modules.rerouting)
    _, summary = drive(tmp_path, APART[:1], attached(stand_ins))
    (only,) = stand_ins[0].drives
    assert (only.route.header.sequence_num, only.was_hurried, summary.warnings) == (2, False, ())


def test_it_drives_on_if_planning_asks_for_a_route_in_vain(stand_ins, tmp_path):
    stand_ins[0].inject(modules.vain_rerouting)
    run, summary = drive(tmp_path, APART[:1], attached(stand_ins))
    assert (endings(run), summary.warnings) == (["timed_out"], ())


def test_a_mixed_fleet_gives_another_planner_the_cars_that_have_no_instance(stand_ins, tmp_path):
    values = {"planner": "apollo,reference", "min_vehicles": 4, "scenarios": 3}
    summary = run_campaign("town", settings(stand_ins[:1], **values), tmp_path / "run")
    fleets = [[d.planner for d in each.outcome.drives] for each in records(tmp_path / "run")]
    assert (summary.errors, min(map(len, fleets)) >= 4) == (0, True)
    assert max(planners.count("apollo") for planners in fleets) == 1


def test_the_adapter_of_apollo_9_changes_nothing(stand_ins, tmp_path):
    """Its response has no header of our request, and planning hears of the route later than we."""
    usual, _ = drive(tmp_path, APART, attached(stand_ins))
    stand_ins[0].has_adapter = True
    run, summary = drive(tmp_path, APART, attached(stand_ins))
    assert (run.outcome.checksums, summary.warnings) == (usual.outcome.checksums, ())


@pytest.mark.parametrize("lack", ["estop", "points"])
def test_with_no_way_to_follow_it_stops_as_in_an_emergency(stand_ins, tmp_path, lack):
    def give_up(answer):
        answer.plan.estop.is_estop = lack == "estop"
        if lack == "points":
            answer.plan.ClearField("trajectory_point")

    stand_ins[0].inject(give_up)
    run, _ = drive(tmp_path, APART[1:], attached(stand_ins))
    before, after = run.trace.frames[3:5]
    assert before.plans[1].status == "emergency_stop"
    assert after.vehicles[1].speed == pytest.approx(before.vehicles[1].speed - 0.6)
    assert run.outcome.drives[0].clamped_steps == 0


@pytest.mark.slow
def test_scenarios_at_once_and_a_resumed_campaign_give_the_digest_of_one_at_a_time(
    stand_ins, tmp_path
):
    values = {"algorithm": "evita", "scenarios": 6, "max_vehicles": 2, "population_size": 4}
    whole = settings(stand_ins, planner_timeout=90, **values)
    alone = run_campaign("town", whole, tmp_path / "alone", workers=1)
    assert (alone.executed_scenarios, alone.errors) == (6, 0)

    # Neither of the first two scenarios can go on until the other has begun.
    meeting = threading.Barrier(4, timeout=60)
    for each in stand_ins:
        each.inject(lambda _: meeting.wait(), step=0)
    assert run_campaign("town", whole, tmp_path / "spread").digest == alone.digest

    run_campaign("town", whole.model_copy(update={"scenarios": 3}), tmp_path / "cut", workers=1)
    resumed = run_campaign("town", whole, tmp_path / "cut", workers=1, resume=True)
    assert (resumed.digest, resumed.reruns) == (alone.digest, 1)


def test_every_trace_is_kept_and_is_judged_alike_from_the_store(stand_ins, tmp_path):
    values = settings(stand_ins[:2], scenarios=2, max_stored_traces=0)
    run_campaign("town", values, tmp_path / "run")
    stored = records(tmp_path / "run")
    assert any(task.speed > 1 for each in stored for task in each.scenario.avs.values())
    with open_store(tmp_path / "run") as store:
        assert load_settings(tmp_path / "run/settings.yaml", {}) == store.settings
        for record in stored:
            again = analyse(store.road, store.stored_trace(record), store.settings)
            assert len(again.checksums) == len(record.outcome.checksums)
            assert again.closest_gap == record.outcome.closest_gap
            assert again.verdicts() == record.outcome.verdicts()
