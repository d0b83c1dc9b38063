import json
import shlex

import pytest

from apollo_bridge.instances.contract import UPGRADE_STEP
from apollo_fleet.driving import (
    APART,
    CHASE,
    attached,
    bridges,
    car,
    checks,
    drive,
    options,
    scenario_file,
    states,
)
from evita_ros.config.settings import load_settings

CHECKS = ["connection", "planning", "clock", "prediction", "sim control", "frames", "route"]
CHECKS += ["drive", "repeat"]


def collide(stand_ins, folder, drift=0.0, bystanders=()):
    """Stores a collision in `run`."""
    for each in stand_ins:
        each.is_blind, each.drift = True, drift
    vehicles = [*CHASE, *bystanders]
    drive(folder, vehicles, attached(stand_ins[: len(vehicles)], max_steps=25), out="run")


@pytest.mark.parametrize("drift", [0, 0.001])
def test_a_campaign_measures_and_says_whether_its_set_up_repeats(stand_ins, evita, drift):
    stand_ins[0].drift = drift
    values = attached(stand_ins[:2], max_steps=3)
    screen = evita(f"campaign town {options(values)} --scenarios 10 --out run").out
    summary = evita("show run --json").json
    assert (summary["reruns"], summary["equal_reruns"]) == (2, 0 if drift else 2)
    assert ("no: 0 of 2 reruns" if drift else "yes: 2 of 2 reruns") in screen
    assert any("does not repeat" in each for each in summary["warnings"]) == bool(drift)


@pytest.mark.slow
def test_where_runs_repeat_one_of_each_is_enough(stand_ins, evita, tmp_path):
    collide(stand_ins, tmp_path)
    result = evita("replay run 1 --json").json
    assert (result["reproduced"], result["is_exact"], result["runs"]) == (True, True, 1)
    failing = evita("check run --json")
    (group,) = json.loads(failing.out)["groups"]
    assert (failing.status, group["failed_runs"], group["runs"]) == (1, 1, 1)

    # Those that see drive otherwise, but alike each time.
    for each in stand_ins[2:]:
        each.is_blind = False
    others = f"--apollo {bridges(stand_ins[2:])} --set apollo_reset=true"
    result = evita(f"replay run 1 {others} --json").json
    assert (result["reproduced"], result["is_exact"], result["runs"]) == (False, True, 2)
    assert evita(f"check run {others}").status == 0
    evita("replay run 1 --set sensing_range=5").assert_refused("the campaign's sensing_range")


@pytest.mark.slow
def test_a_failure_that_repeats_is_shrunk_and_explained(stand_ins, evita, tmp_path):
    collide(stand_ins, tmp_path, bystanders=APART[:1])
    (result,) = evita("shrink run 1 --json").json
    assert (result["vehicles_before"], result["vehicles_after"]) == (3, 2)
    assert (result["is_minimal"], result["failed_runs"], result["runs"]) == (True, 1, 1)
    assert evita(f"replay run {result['scenario']} --json").json["first_differing_step"] is None
    (row,) = evita("explain run --json").json
    assert (row["blamed"], row["scripted_test"]["verdict"]) == ([2], "remains")


@pytest.mark.slow
def test_where_runs_differ_replay_check_and_shrink_count_recurrences(stand_ins, evita, tmp_path):
    collide(stand_ins, tmp_path, drift=1e-5)
    stand_ins[1].inject(lambda answer: setattr(answer.modules, "is_blind", False), 0, times=2)
    result = evita("replay run 1 --json --picture run.png").json
    assert (result["reproduced"], result["is_exact"], result["runs"]) == (True, False, 5)
    stored = {"kind": "collision", "vehicles": [1, 2], "was_stored": True, "runs": 3}
    assert result["recurrences"][0] == stored
    assert result["findings"][0]["kind"] == "collision"

    (group,) = json.loads(evita("check run --json").out)["groups"]
    assert (group["failed_runs"], group["runs"]) == (5, 5)
    (result,) = evita("shrink run 1 --repeats 2 --json").json
    assert (result["failed_runs"], result["runs"]) == (2, 2)


@pytest.mark.slow
def test_exports_need_no_instance_and_are_judged_as_the_run_was(stand_ins, evita, tmp_path):
    vehicles = [CHASE[0], car(13, 16, 13, 70, speed=12)]  # which brakes too late
    run, _ = drive(tmp_path, vehicles, attached(stand_ins, max_steps=30), out="run")
    connections = len(stand_ins[0].clients)
    stored = [(each.step, each.vehicle, each.cause.id) for each in run.outcome.interactions]
    found = [(each.kind, each.step) for each in run.outcome.findings]
    assert [] not in (stored, found)
    for file_format, extra in {"bag": "", "record": "--merge --map town"}.items():
        files = evita(f"export run --format {file_format} --to {file_format} --json").json
        judged = evita(f"analyze {file_format} {extra} --workers 1 --interactions --json").json
        assert [(f["kind"], f["step"]) for f in judged["findings"]] == found
        assert [
            (i["step"], i["vehicle"], i["cause"]["id"]) for i in judged["interactions"]
        ] == stored
    assert files == ["record/1/av1.record.00000"]
    assert len(stand_ins[0].clients) == connections

    advice = evita("export run --format yaml --to edit").out.splitlines()[-1]
    assert "Driven by the apollo planner" in evita(advice.strip().removeprefix("evita")).out
    assert "Driven by the reference planner" in evita("simulate edit/1.yaml").out


def test_a_scenario_file_cannot_name_a_command(evita, tmp_path):
    scenario_file(tmp_path, CHASE, settings={"apollo": "127.0.0.1", "apollo_reset": "touch ran"})
    evita("simulate scenario.yaml").assert_refused("cannot be set")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("town --backend apollo", ["needs instances", "apollo_checkout"]),
        ("highway --apollo 127.0.0.1:1,127.0.0.1:2", ["highway.xml is in the CommonRoad format"]),
        ("town --set apollo_preset=v8.0.0", ["needs instances"]),
        ("town --set apollo_checkout=~nobody-at-all/x", ["nobody-at-all"]),
        ("town --apollo 127.0.0.1:1", ["min_vehicles is 2", "there is 1"]),
        ("town --apollo 127.0.0.1,127.0.0.1:9090", ["127.0.0.1:9090 is given twice"]),
        ("town --apollo 9090,9091", ["not an IPv4 address"]),
        ("town --apollo 127.0.0.1:1 --instances 2", ["fewer addresses"]),
        ("town --backend embedded --instances 2", ["backend is embedded"]),
        ("town --backend apolo", ["backend is 'apolo'"]),
        ("town --instances 2 --set apollo_checkout=absent", ["absent"]),
        ("town --instances 2 --set apollo_vehicle=absent", ["absent"]),
        ("town --instances 2 --set apollo_preset=6", ["nor a bundled preset"]),
        ("town --apollo 127.0.0.1:1,127.0.0.1:2 --set 'apollo_reset=go {prot}'", ["prot"]),
        ("town --apollo 127.0.0.1:1,127.0.0.1:2 --set 'apollo_reset=go {x} {y}'", [UPGRADE_STEP]),
        ("town --set apollo_local=absent", ["absent: no such folder"]),
        ("town --set apollo_local=.", ["is not an Apollo checkout"]),
        ("town --backend apollo --set max_standstill=2", ["would end a deadlock before"]),
        ("town --set apollo_reset=true", ["is for the addresses in apollo"]),
        ("town --backend apollo --planner frenetix", ["name apollo among the planners"]),
        ("town --planner apollo --set planner_options.speed=3", ["apollo has no option speed"]),
        ("town --apollo 127.0.0.1:1,127.0.0.1:2 --scheduler a.json", ["cannot share the bridges"]),
    ],
)
def test_bad_input_is_refused_before_anything_runs(evita, tmp_path, line, words):
    evita(f"campaign {line} --out run" + " --workers 1" * ("scheduler" not in line)).assert_refused(
        *words
    )
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_bridge_that_is_not_there_costs_no_scenario_and_leaves_no_folder(
    stand_ins, evita, tmp_path
):
    stand_ins[1].close()
    values = attached(stand_ins[:2], apollo_reset="", apollo_startup_timeout=1.5)
    line = f"campaign town {options(values)} --scenarios 1 --out run"
    answer = evita(line)
    assert (answer.status, f"no cyber_bridge at {stand_ins[1].address}" in answer.err) == (3, True)
    assert not (tmp_path / "run").exists()
    assert evita(f"{line} --set min_vehicles=1 --json").json["errors"] == 0


@pytest.mark.parametrize(
    ("habit", "check", "cause"),
    [
        ({"on_real_clock": ["prediction", "planning"]}, "clock", "planning runs on the real clock"),
        pytest.param(
            {"on_real_clock": ["prediction"]},
            "clock",
            "prediction runs on the real clock",
            marks=pytest.mark.slow,
        ),
        ({"has_sim_control": True}, "sim control", "SimControl publishes poses"),
    ],
)
def test_the_old_set_up_is_refused_with_the_upgrade_step(
    stand_ins, evita, tmp_path, habit, check, cause
):
    vars(stand_ins[1]).update(habit)
    answer = evita(f"doctor --apollo {stand_ins[1].address} --json")
    *_, last = checks(answer).values()
    assert (answer.status, last["check"], last["state"]) == (3, check, "failed")
    assert last["detail"].endswith(f"{cause}. {UPGRADE_STEP}")

    answer = evita(f"campaign town --apollo {bridges(stand_ins[:2])} --out run")
    assert (answer.status, f"{cause}. {UPGRADE_STEP}" in answer.err) == (3, True)
    assert not (tmp_path / "run").exists()


def test_a_reset_command_means_the_same_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", "/a home")
    settings = load_settings(None, {"apollo": "a,b", "apollo_reset": "./go ~/script {port}"})
    assert shlex.split(settings.apollo_reset) == [f"{tmp_path}/go", "/a home/script", "{port}"]


def test_the_vehicles_size_comes_from_its_file_and_the_search_fits_the_fleet(tmp_path):
    sizes = "vehicle_param { length: 3.6 width: 1.7 height: 2 back_edge_to_center: 0.6 }"
    (tmp_path / "car.txt").write_text(sizes)
    given = {"apollo": "a, b c", "apollo_vehicle": tmp_path / "car.txt", "max_start_speed": 9}
    settings = load_settings(None, given)
    assert (settings.vehicle_length, settings.vehicle_width, settings.rear_overhang) == (
        3.6,
        1.7,
        0.6,
    )
    assert (settings.max_vehicles, settings.max_start_speed) == (3, 9)
    assert (settings.backend, settings.planner) == ("apollo", "apollo")


def test_the_doctor_passes_a_healthy_instance_and_warns_of_what_one_lacks(stand_ins, evita):
    line = f"doctor --apollo {stand_ins[0].address} --json"
    answer = evita(f"{line} --map town")
    assert (answer.status, states(answer)) == (0, dict.fromkeys(CHECKS, "ok"))
    assert states(evita(line))["route"] == "skipped"

    stand_ins[0].is_sealed, stand_ins[0].drift = False, 0.001
    answer = evita(f"{line} --map town")
    warnings = {key: row["detail"] for key, row in checks(answer).items() if row["state"] != "ok"}
    assert (answer.status, list(warnings)) == (0, ["frames", "repeat"])
    assert UPGRADE_STEP in warnings["frames"]
    assert "give it apollo_reset" in warnings["repeat"]


@pytest.mark.parametrize(
    ("habit", "check", "cause"),
    [
        ({"absent": ["planning"]}, "planning", "planning does not run"),
        ({"absent": ["prediction"]}, "prediction", "prediction does not run"),
        ({"lanes": {}}, "route", "routing finds no way"),
        ({"lanes": {"elsewhere": 5}}, "route", "it has another map"),
        ({"drift": -1}, "drive", "its car does not move"),
    ],
)
def test_the_doctor_stops_at_the_fault_and_names_it(stand_ins, evita, habit, check, cause):
    vars(stand_ins[0]).update(habit)
    patience = "--set apollo_startup_timeout=1" * ("absent" in habit)
    answer = evita(f"doctor --apollo {stand_ins[0].address} --map town {patience} --json")
    *before, last = checks(answer).values()
    assert (answer.status, last["check"], last["state"]) == (3, check, "failed")
    assert cause in last["detail"]
    assert {row["state"] for row in before} == {"ok"}


def test_the_doctor_alone_lists_what_is_installed(evita):
    rows = {row["check"]: row["state"] for row in evita("doctor --json").json}
    assert rows.keys() == {
        "rclpy",
        "evita_ros.msg",
        "frenetix",
        "cluster",
        "lanelet2",
        "models",
        "perception",
        "ros2",
        "rviz2",
        "docker",
    }
