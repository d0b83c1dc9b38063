"""Built sequences of plans. test_real_apollo.py has real ones."""

import pytest
from apollo_modules.modules.common_msgs.routing_msgs.routing_pb2 import RoutingRequest
from google.protobuf import text_format

from apollo.builders import (
    ADCTrajectory,
    car,
    chassis,
    header,
    lights,
    obstacles,
    plan,
    pose,
    walker,
    write_record,
)
from evita_ros.core.needs import in_words
from logs.recording import (
    AUTOMATIC,
    MANUAL,
    analysed,
    crashing,
    cruising,
    decisions,
    found,
    response,
    times,
)

FOLLOW = decisions(("5", "follow {}"))


def interactions(folder, decision, speed=5.0, road=None, **settings):
    """At 0.5 s the decision comes, and the plan moves by 4.4 m for each m/s that it slows."""
    plans = [plan(time, 10, decisions()) for time in times(0, 0.4)]
    plans += [plan(time, speed, decision) for time in times(0.5, 1)]
    start = -90.0, -1.75
    messages = [pose(time, (start[0] + 10 * time, start[1]), speed=10) for time in times(0, 1)]
    messages += [obstacles(time, car(5, (0, 0)), walker(6, (0, 9))) for time in times(0, 1)]
    record = write_record(folder / "r", [*messages, lights(0, signal_west="RED"), *plans])
    outcome = analysed(record, road=road, **settings).outcome
    return [(one.step, one.cause.kind, one.cause.id) for one in outcome.interactions]


@pytest.mark.parametrize(
    ("name", "how", "cause"),
    [
        ("5_0", "follow {}", ("vehicle", 2)),
        ("5", "side_pass {}", ("vehicle", 2)),
        ("6", "yield {}", ("pedestrian", 3)),
        ("77", "stop {}", ("obstacle", "77")),
        ("TL_signal_west", "stop {}", ("light", "signal_west")),
        ("CREEP_signal_west", "stop {}", ("light", "signal_west")),
        ("SS_a", "stop {}", ("stop_sign", "a")),
        ("YS_a", "stop {}", ("yield_sign", "a")),
        ("CW_a", "stop {}", ("crosswalk", "a")),
        ("5", "ignore {}", None),
        ("DEST", "stop { reason_code: STOP_REASON_DESTINATION }", None),
        ("REF_END_0_0", "stop {}", None),
        ("PATH_END_regular/self/", "stop {}", None),
        ("KC_a", "stop {}", None),
        ("PNC_JUNCTION_a", "stop { reason_code: STOP_REASON_STOP_SIGN }", None),
    ],
)
def test_c2_is_what_a_decision_names(tmp_path, name, how, cause):
    assert interactions(tmp_path, decisions((name, how))) == ([(5, *cause)] if cause else [])


def test_with_a_map_a_cause_has_the_maps_id(tmp_path, town):
    main_stop = "main_decision { stop { reason: 'stop by TL_signal_west' } }"
    ((_, kind, light),) = interactions(tmp_path, main_stop, road=town)
    assert (kind, town.source_ids[light]) == ("light", "signal_west")


def test_c1_needs_a_metre_and_a_half(tmp_path):
    assert interactions(tmp_path, FOLLOW, speed=9.7) == []
    assert interactions(tmp_path, FOLLOW, speed=9.6) == [(5, "vehicle", 2)]
    assert interactions(tmp_path, FOLLOW, speed=9.7, largest_threshold=1) == [(5, "vehicle", 2)]


def standing(folder, town, *stretches, others=()):
    """20 s on an empty street. Each stretch is an end time and the main decision until then."""
    messages, first = [], 0.0
    for last, task in stretches:
        for time in times(first, last):
            points = [{"relative_time": t, "path_point": {"x": -80, "y": -1.75}} for t in (0, 3)]
            stated = ADCTrajectory(header=header(time), trajectory_point=points)
            if task == "not_ready":
                del stated.trajectory_point[:]
            text_format.Parse(f"main_decision {{ {task} {{}} }}", stated.decision)
            messages += [pose(time, (-80, -1.75)), obstacles(time), stated]
        first = last + 0.1
    result = analysed(write_record(folder / "r", [*messages, *others]), road=town)
    return [kind for kind, _ in found(result)]


ROUTE, REQUEST = response(1, "lights_west_in_1"), RoutingRequest(header=header(1))


@pytest.mark.parametrize(
    ("stretches", "others", "kinds"),
    [
        ([(20, "not_ready")], [], []),
        ([(20, "estop")], [], []),
        ([(18, "not_ready"), (20, "cruise")], [response(18, "lights_west_in_1")], []),
        ([(4, "not_ready"), (8, "cruise"), (20, "mission_complete")], [REQUEST], []),
        ([(2, "cruise"), (3, "mission_complete"), (20, "not_ready")], [ROUTE], []),
        ([(20, "not_ready")], [REQUEST], ["no_route"]),
        ([(20, "not_ready")], [response(1)], ["no_route"]),
        ([(20, "not_ready")], [REQUEST, ROUTE], ["needless_standstill"]),
        ([(20, "cruise")], [], ["needless_standstill"]),
        ([(2, "cruise"), (20, "estop")], [], ["emergency_stop"]),
    ],
    ids=[
        "never asked",
        "estop before any task",
        "late route",
        "response not recorded",
        "arrived",
        "unanswered",
        "refused",
        "routed but never ready",
        "stalled",
        "estop",
    ],
)
def test_waiting_for_a_task_is_told_from_failing(tmp_path, town, stretches, others, kinds):
    assert standing(tmp_path, town, *stretches, others=others) == kinds


def stretches(result):
    return [(one.reason, one.first_step, one.last_step) for one in result.left_out]


def test_manual_driving_is_left_out_and_listed(tmp_path):
    modes = [chassis(0, AUTOMATIC), chassis(0.8, MANUAL), chassis(2.8, AUTOMATIC)]
    result = analysed(write_record(tmp_path / "r", crashing(4) + modes))
    assert (found(result), stretches(result)) == ([], [("manual_driving", 8, 27)])
    assert result.judged_steps == 21


def test_a_manual_drive_is_not_judged(tmp_path):
    result = analysed(write_record(tmp_path / "r", [chassis(0, MANUAL), *crashing()]))
    assert "automatic" in str(result.outcome.not_judged["collision"])


def test_what_follows_a_collision_is_listed(tmp_path):
    result = analysed(write_record(tmp_path / "r", crashing(4)))
    assert (found(result), stretches(result)) == (
        [("collision", 11)],
        [("after_collision", 12, 40)],
    )


def test_a_vehicle_is_not_judged_by_what_another_saw_of_it(tmp_path):
    """Its own record ends after 1 s, and then it is seen to stop dead."""
    seen = [obstacles(t, car(5, (10 * min(t, 2), 0), speed=10 * (t < 2))) for t in times(0, 4)]
    watcher = write_record(tmp_path / "b", seen + [pose(t, (0, 20)) for t in times(0, 4)])
    result = analysed(write_record(tmp_path / "a", cruising(1)), watcher)
    assert (found(result), stretches(result)) == ([], [("no_pose", 11, 40)])


def test_comfort_needs_only_poses_and_the_rest_is_named(tmp_path):
    poses = [pose(t, (10 * t - 2.5 * t * t, 0), speed=10 - 5 * t) for t in times(0, 2)]
    result = analysed(write_record(tmp_path / "r", poses))
    assert [kind for kind, _ in found(result)] == ["harsh_braking"]
    reasons = in_words(result.outcome.not_judged)
    assert reasons["collision"] == "needs /apollo/perception/obstacles"
    assert reasons["interactions"] == reasons["emergency_stop"] == "needs /apollo/planning"


def test_a_lone_instant_before_or_after_a_drive_is_not_part_of_it(tmp_path):
    messages = [pose(-20, (15.5, 0)), *crashing(), pose(30, (0, 0))]
    result = analysed(write_record(tmp_path / "r", messages))
    assert (found(result), result.num_steps) == ([("collision", 11)], 21)
    assert any("2 message(s) at lone instants" in str(note) for note in result.notes)
