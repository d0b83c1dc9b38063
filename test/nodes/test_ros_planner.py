"""Planner nodes as real processes, over DDS."""

import contextlib
import importlib.util
import json
import os
import re
import runpy
import shlex
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import pytest

from evita_ros.analysis.monitor import analyse
from evita_ros.config.settings import Settings
from evita_ros.errors import InputError, SetupError
from evita_ros.nodes.processes import require_ros
from evita_ros.nodes.ros_planner.command import NodeCommand
from evita_ros.nodes.ros_planner.domain import Domain
from evita_ros.nodes.ros_planner.planner import RosPlanner, _close_pools
from evita_ros.simulation.loop import drive
from support import make_scenario, make_task, straight_road

NODE = Path(__file__).with_name("faulty_node.py")
FAULTS, EXAMPLE = map(runpy.run_path(str(NODE)).get, ("FAULTS", "EXAMPLE"))
ROAD = straight_road(lanes=3, length=400.0, sections=2)


def python(*words):
    return shlex.join([sys.executable, *map(str, words)])


FAULTY = python(NODE)


@pytest.fixture(scope="module", autouse=True)
def pools(tmp_path_factory):
    """The nodes last for all these tests, as they do for a worker's scenarios."""
    try:
        require_ros()
    except SetupError as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros")))
        yield
    _close_pools()


def run(*faults, planners=None, road=ROAD):
    tasks = [make_task(i, speed=FAULTS.index(fault)) for i, fault in enumerate(faults, 1)]
    options = iter(planners or [{}] * len(tasks))
    scenario, settings = make_scenario(*tasks), Settings(max_steps=4)
    return drive(road, scenario, lambda: RosPlanner(FAULTY, **next(options)), settings)


def said(text):
    """What faulty_node.py printed at each step."""
    lines = re.findall(r"said /av(\d+) (.*)", text)
    return [dict(w.split("=") for w in f"av={vehicle} {rest}".split()) for vehicle, rest in lines]


def reasons(trace):
    return [plan.reason for plan in trace.frames[-1].plans.values() if plan.reason]


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def write_silent_scenario(file):
    start, goal = {"lane": 2, "s": 30}, {"lane": 31, "s": 40}
    vehicle = {"start": start, "speed": FAULTS.index("silent"), "goal": goal}
    file.write_text(json.dumps({"map": "merge", "vehicles": [vehicle]}))


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def test_nodes_are_reset_without_a_restart_and_their_clock_only_rises(capfd):
    first, second = run("none", "none"), run("none", "none", road=straight_road(lanes=2))
    out, err = capfd.readouterr()
    lines = said(err)
    assert (out, len(first.frames), len(second.frames)) == ("", 5, 5)
    assert [(line["step"], line["av"]) for line in lines] == 2 * [
        (str(step), vehicle) for step in range(4) for vehicle in "12"
    ]
    assert len({line["pid"] for line in lines}) == 2
    assert [line["lanes"] for line in lines] == ["6"] * 8 + ["2"] * 8
    clocks = [int(line["clock"]) for line in lines if line["av"] == "2"]
    assert clocks == sorted(set(clocks))
    assert clocks[3] - clocks[0] == 300_000_000
    assert f"/av2 runs as pid {lines[1]['pid']} in ROS_DOMAIN_ID={lines[1]['domain']}" in err


def test_a_late_vehicles_node_joins_the_scenario_that_is_under_way(capfd):
    tasks = make_task(1, speed=0, start_step=1), make_task(2, speed=0, start_step=3)
    for _ in range(2):
        drive(ROAD, make_scenario(*tasks), lambda: RosPlanner(FAULTY), Settings(max_steps=5))
    lines = said(capfd.readouterr().err)
    assert [line["av"] + line["step"] for line in lines] == 2 * ["11", "12", "13", "23", "14", "24"]
    clocks = [int(line["clock"]) // 10**8 for line in lines]
    assert [clock - clocks[0] for clock in clocks[:6]] == [0, 1, 2, 2, 3, 3]
    assert clocks == sorted(clocks)


@pytest.mark.parametrize(
    ("fault", "words", "is_restarted"),
    [
        ("nan", "malformed plan: a plan must not hold NaN", False),
        ("empty", "malformed plan: a plan must hold at least one state", False),
        ("unordered", "malformed plan: a plan's times must rise", False),
        ("failed", "gave up: no solution", False),
        ("exit", "its node exited with status 7", True),
        ("segfault", "its node was killed by signal 11 (Segmentation fault)", True),
    ],
)
def test_a_fault_is_named_and_costs_one_scenario(capfd, fault, words, is_restarted):
    trace = run(fault, "none")
    before = said(capfd.readouterr().err)
    assert [each.ending for each in trace.drives] == ["failed", "interrupted"]
    assert words in reasons(trace)[0]
    assert (before[-1]["av"], before[-1]["step"]) == ("1", "2")

    assert [each.ending for each in run("none", "none").drives] == ["timed_out"] * 2
    after = said(capfd.readouterr().err)
    assert [line["step"] for line in after] == list("00112233")
    assert (before[0]["pid"] != after[0]["pid"], before[1]["pid"]) == (
        is_restarted,
        after[1]["pid"],
    )


@pytest.mark.slow
def test_a_node_that_hangs_in_a_step_that_was_given_up_is_started_again():
    assert run("nan", "silent").drives[0].ending == "failed"
    assert [each.ending for each in run("none", "none").drives] == ["timed_out"] * 2


def test_only_the_final_plan_of_the_step_is_taken(capfd):
    trace = run("stale")
    assert (trace.drives[0].ending, reasons(trace)) == ("timed_out", [])
    assert "passed over a plan" in capfd.readouterr().err


def test_two_planners_swap_vehicles_and_hear_neither_each_other_nor_the_user(capfd, monkeypatch):
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    monkeypatch.setenv("ROS_DOMAIN_ID", "216")
    before = dict(os.environ)
    run("none", planners=[{"headway": 2.5}])
    run("none", "none", planners=[{}, {"headway": 2.5}])
    run("none", "none", planners=[{"headway": 2.5}, {}])
    lines = said(capfd.readouterr().err)[4:]
    assert [line["headway"] for line in lines] == ["1.5", "2.5"] * 4 + ["2.5", "1.5"] * 4
    domains = {line["headway"]: line["domain"] for line in lines}
    assert len({*domains.values(), "216"}) == 3
    assert ({line["peers"] for line in lines}, dict(os.environ)) == ({"None"}, before)


@pytest.mark.slow
def test_the_example_changes_lanes_and_keeps_its_distance():
    tasks = make_task(1, 20, 15, goal=(3, 190)), make_task(1, 60, 0, goal=(2, 190))
    settings = Settings(max_steps=400)
    trace = drive(ROAD, make_scenario(*tasks), lambda: RosPlanner(python(EXAMPLE)), settings)
    assert [(each.ending, each.clamped_steps) for each in trace.drives] == [("arrived", 0)] * 2
    assert {finding.kind for finding in analyse(ROAD, trace, settings).findings} <= {
        "harsh_braking"
    }


def test_the_example_imports_only_messages_of_ours():
    assert re.findall(r"(?:from|import) (evita_ros\S*)", EXAMPLE.read_text()) == ["evita_ros.msg"]


USUAL_QOS = """
import rclpy; from evita_ros.msg import Plan
rclpy.init(); node = rclpy.create_node("n"); node.create_publisher(Plan, "planning", 1)
rclpy.spin(node)
"""


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "needs the command"),
        ({"command": "node 'open"}, "No closing quotation"),
        ({"command": "node", "use_sim_time": False}, "cannot be passed on"),
        ({"command": "node", "startup_timeout": 0}, "more than 0"),
        ({"command": "source setup.bash && node"}, "source cannot be started: No such file"),
        ({"command": "sh -c 'echo no licence; exit 4'"}, "status 4 before it(.|\n)*\n  no licence"),
        (
            {"command": "sh -c 'echo waiting; sleep 999'", "startup_timeout": 1.0},
            "did not show up on /av1/mission, (.|\n)*\n  waiting",
        ),
        ({"command": python("-c", USUAL_QOS)}, "transient local on /av1/planning"),
    ],
)
def test_a_node_that_cannot_work_is_refused_at_once(options, words):
    with pytest.raises(InputError, match=words):
        RosPlanner(**options)


def test_without_rclpy_it_says_so(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: None)
    with pytest.raises(InputError, match="need rclpy"):
        RosPlanner("node")


def test_a_command_stays_text_and_gets_the_namespace_in_its_own_way():
    plain = NodeCommand.parse("./node '$HOME; x' car{vehicle}", {"a": {"b": [1, 2]}, "on": True})
    assert shlex.join(plain.for_vehicle(3)) == (
        "./node '$HOME; x' car3 --ros-args -r __ns:=/av3 "
        "-p use_sim_time:=true -p 'a.b:=[1, 2]' -p on:=true"
    )
    launch = NodeCommand.parse("ros2 launch pkg all.launch.py", {"mode": "calm"})
    assert launch.for_vehicle(3)[4:] == ["namespace:=/av3", "use_sim_time:=true", "mode:=calm"]


def test_a_domain_is_neither_claimed_nor_used_by_another(monkeypatch):
    free = [Domain() for _ in range(3)]
    monkeypatch.setattr(
        "evita_ros.nodes.ros_planner.domain.DOMAINS", [domain.id for domain in free]
    )
    free[1].release()
    free[2].release()
    with socket.socket(type=socket.SOCK_DGRAM) as participant:
        participant.bind(("127.0.0.1", 7400 + 250 * free[1].id + 14))
        last = Domain()
        with pytest.raises(SetupError, match="use fewer workers"):
            Domain()
    last.release()
    free[0].release()
    assert last.id == free[2].id


def test_a_full_domain_is_refused(monkeypatch):
    run("none", "none")
    monkeypatch.setattr("evita_ros.nodes.ros_planner.pool.MOST_PARTICIPANTS", 3)
    with pytest.raises(SetupError, match=r"vehicle 3: .*3 processes"):
        run("none", "none", "none")


@pytest.mark.slow
def test_the_digest_does_not_depend_on_the_workers_and_a_replay_agrees(evita, tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "node.py")
    common = ["--planner", "ros", "--set", f"planner_options.command={python('node.py')}"]
    common += ["--scenarios", "4", "--set", "max_steps=15", "--set", "max_vehicles=2", "--json"]
    jobs = [evita("campaign", "merge", *common, "--workers", n, "--out", n) for n in "12"]
    assert [job.finish() for job in jobs] == [0, 0]
    one, two = (json.loads(job.stdout) for job in jobs)
    assert (one["digest"], one["errors"], one["vehicle_steps"] > 60) == (two["digest"], 0, True)
    replay = evita("replay", "2", "4", "--debug")
    assert (replay.finish(), "ROS_DOMAIN_ID=" in replay.output) == (0, True)
    assert "reproduced" in replay.stdout.lower()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "number"), [([], signal.SIGKILL), (["--debug"], signal.SIGKILL), ([], signal.SIGINT)]
)
def test_nothing_outlives_the_command(evita, tmp_path, flags, number):
    write_silent_scenario(tmp_path / "s.yaml")
    # As under `ros2 run`, the node is a grandchild.
    script = f'{FAULTY} "$@" > said.txt; true'
    options = [f"planner_options.command=sh -c {shlex.quote(script)} sh", "planner_timeout=999"]
    options = [word for each in options for word in ("--set", each)]
    job = evita("simulate", "s.yaml", "--planner", "ros", *options, *flags)
    log = tmp_path / "said.txt"
    wait_until(lambda: job.process.poll() or (log.exists() and "step=2" in log.read_text()))
    pid = said(log.read_text())[0]["pid"]
    files = set(re.findall(r"/dev/shm/fast\S+", Path(f"/proc/{pid}/maps").read_text()))
    assert len(files) == 1  # its own segment, and no ports
    job.process.send_signal(number)
    job.finish()
    wait_until(lambda: not is_running(pid) and not any(map(os.path.exists, files)))


@pytest.mark.slow
def test_a_silent_node_is_ended_by_the_deadline(evita, tmp_path):
    write_silent_scenario(tmp_path / "s.yaml")
    options = ["--set", f"planner_options.command={FAULTY}", "--set", "planner_timeout=2"]
    job = evita("simulate", "s.yaml", "--planner", "ros", *options, "--json")
    assert job.finish() == 0
    (finding,) = json.loads(job.stdout)["findings"]
    assert (finding["kind"], finding["step"]) == ("planner_failure", 2)
    assert "no answer within 2 s" in finding["detail"]
    assert [is_running(line["pid"]) for line in said(job.output)] == [False] * 3
