"""No real record with a sequence of plans is at hand, so sequences are built."""

import numpy as np
import pytest
from google.protobuf import text_format

from apollo import builders
from apollo.builders import car, obstacles, plan, pose, walker, write_record
from apollo_bridge import Decision, read_drive
from apollo_bridge.schema import planning_pb
from apollo_bridge.schema.decoding import decode, decode_text

# Labelled from the ids in the real plans and the traffic rules that make them.
REAL_CAUSES = {
    "DEST": ("destination", None),
    "REF_END_0_0": ("path_end", None),
    "CW_2832": ("crosswalk", "2832"),
    "SS_2": ("stop_sign", "2"),
    "SS_1017": ("stop_sign", "1017"),
    "SL_1065": ("signal", "1065"),
    "SL_1076": ("signal", "1076"),
    "TL_1083": ("signal", "1083"),
    "TL_1084": ("signal", "1084"),
    "TL_2516": ("signal", "2516"),
}


def plans_of(folder, *messages, **options):
    record = write_record(folder / "r", [pose(0, (0, 0)), *messages, pose(1, (10, 0))])
    return read_drive(record, **options).recordings[0].plans


def deciding(*entries):
    text = " ".join(
        f"decision {{ id: '{id_}' object_decision {{ {how} }} }}" for id_, how in entries
    )
    return plan(0, decision=f"object_decision {{ {text} }}")


def test_each_step_keeps_its_last_plan_by_header_time(tmp_path):
    made = [plan(0.02, 1), plan(0.09, 2), plan(0.05, 3), plan(0.1, 4), plan(0.35, 5), plan(7, 6)]
    assert [(one.step, one.speeds[0]) for one in plans_of(tmp_path, *made)] == [
        (0, 2),
        (1, 4),
        (3, 5),
    ]


def test_plans_share_the_drives_steps_and_give_the_centre(tmp_path):
    early, late = plans_of(tmp_path, plan(0.13), plan(0.47))
    assert (early.steps.tolist(), late.steps.tolist()) == (list(range(1, 42)), list(range(4, 45)))
    for one in (early, late):
        np.testing.assert_allclose(
            one.positions[:, 0], one.steps + builders.AXLE_TO_CENTRE, atol=1e-4
        )


def test_main_decisions(tmp_path):
    waiting = builders.ADCTrajectory(header=builders.header(0))
    waiting.decision.main_decision.not_ready.reason = "no route"
    changing = plan(0.1, decision="main_decision { cruise { change_lane_type: LEFT } }")
    failing = plan(0.2, decision="main_decision { estop {} }")
    flagged = plan(0.3)
    flagged.estop.is_estop = True
    plans = plans_of(tmp_path, waiting, changing, failing, flagged)
    assert [(one.task, one.lane_change, one.is_estop) for one in plans] == [
        ("not_ready", None, False),
        ("cruise", "left", False),
        ("estop", None, True),
        ("unknown", None, True),
    ]
    assert plans[0].positions.shape == (0, 2)


def test_decisions_name_the_perceived_road_user_once(tmp_path):
    seen = obstacles(0, car(7, (30, 0)), walker(0, (9, 3)))
    message = deciding(
        ("7_0", "follow {}"),
        ("7_1", "follow {}"),
        ("0", "nudge {}"),
        ("0", "stop { reason_code: STOP_REASON_OBSTACLE }"),
        ("8", "overtake {}"),
        ("9", "ignore {}"),
    )
    assert plans_of(tmp_path, seen, message)[0].decisions == (
        Decision(action="follow", cause="vehicle", object_id="7", track=1),
        Decision(action="nudge", cause="pedestrian", object_id="0", track=2),
        Decision(action="stop", cause="pedestrian", object_id="0", track=2, stop_reason="obstacle"),
        Decision(action="overtake", cause="obstacle", object_id="8"),
    )


@pytest.mark.parametrize(
    ("object_id", "cause", "map_id"),
    [
        ("YS_2781dup1_1_-1", "yield_sign", "2781dup1_1_-1"),
        ("SS_stop_sign_0", "stop_sign", "stop_sign_0"),
        ("KC_JC_J_0", "keep_clear", "J_0"),
        ("PNC_JUNCTION_4", "junction", "4"),
        ("CREEP_arrow", "signal", "arrow"),
        ("CREEP_elsewhere", "junction", "elsewhere"),
        ("DEST_PULL_OVER_PREPARKING", "destination", None),
        ("PATH_END_regular/self/", "path_end", None),
        ("lane_change_stop", "manoeuvre", None),
        ("NEW_RULE_1", "unknown", None),
    ],
)
def test_the_id_of_a_virtual_obstacle_gives_its_cause(tmp_path, object_id, cause, map_id):
    hd_map = builders.crossroads().read(tmp_path)
    (only,) = plans_of(tmp_path, deciding((object_id, "stop {}")), hd_map=hd_map)
    assert only.decisions == (
        Decision(action="stop", cause=cause, object_id=object_id, map_id=map_id),
    )


@pytest.fixture(scope="module")
def real_plans(apollo_data):
    files = sorted((apollo_data / "planning_textprotos").glob("*/*.pb.txt"))
    assert len(files) == 35
    return {file: text_format.Parse(file.read_text(), builders.ADCTrajectory()) for file in files}


def test_real_plans_decode_as_with_apollos_schema(real_plans):
    for file, expected in real_plans.items():
        ours = decode(planning_pb.ADCTrajectory, expected.SerializeToString())
        assert decode_text(planning_pb.ADCTrajectory, file.read_bytes()) == ours
        assert (ours.is_replan, ours.replan_reason.decode()) == (
            expected.is_replan,
            expected.replan_reason,
        )
        for point, theirs in zip(ours.trajectory_point, expected.trajectory_point, strict=True):
            for name in ("v", "a", "relative_time"):
                assert getattr(point, name) == getattr(theirs, name)
            for name in ("x", "y", "theta", "kappa", "s"):
                assert getattr(point.path_point, name) == getattr(theirs.path_point, name)


def test_each_real_decision_gets_its_cause(real_plans, tmp_path):
    causes = set()
    for original in real_plans.values():
        message = builders.ADCTrajectory(header=builders.header(0), decision=original.decision)
        (ours,) = plans_of(tmp_path, message)
        expected = {}
        for entry in original.decision.object_decision.decision:
            is_real = entry.perception_id >= 0
            name = str(entry.perception_id) if is_real else entry.id
            cause = ("obstacle", None) if is_real else REAL_CAUSES[entry.id]
            expected[entry.id] = (name, entry.object_decision[0].WhichOneof("object_tag"), *cause)
        found = [(one.object_id, one.action, one.cause, one.map_id) for one in ours.decisions]
        assert found == list(dict.fromkeys(expected.values()))

        main = original.decision.main_decision
        assert ours.task == (main.WhichOneof("task") or "unknown")
        if ours.task == "stop":
            stop = ours.main_stop
            named = expected[main.stop.reason.split()[-1]]
            assert (stop.object_id, stop.action, stop.cause, stop.map_id) == named
            assert stop in ours.decisions
        causes |= {one.cause for one in ours.decisions}
    assert causes == {"obstacle", "destination", "path_end", "crosswalk", "stop_sign", "signal"}


def test_the_plan_in_a_real_record_starts_at_the_vehicle(apollo_data):
    drive = read_drive(apollo_data / "records/cyber_record_example.record.00000")
    (only,) = drive.recordings[0].plans
    assert [one.cause for one in only.decisions] == ["destination", "path_end", "path_end"]
    assert only.main_stop == only.decisions[0]
    assert np.hypot(*(only.positions[0] - drive.tracks[0].positions[0])) < 0.1
