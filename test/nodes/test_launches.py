"""What each launch file must do, under `ros2 launch` and under `evita live` alike."""

import json
import os
import shutil
import signal
import sys

import pytest

from evita_ros.topics.table import MARKERS, VERDICTS

pytestmark = pytest.mark.slow

ENDLESS = "scenarios:=1000000"
SCENARIO = """
map: highway
settings: {max_steps: 20}
vehicles: [{start: {lane: 2, s: 30}, speed: 10, goal: {lane: 2, s: 90}}]
"""
TWO_CAMPAIGNS = """
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from evita_ros.share import share_folder

def campaign(name, count):
    given = {"namespace": name, "out": name, "scenarios": count, "realtime_factor": "1"}
    file = str(share_folder() / "launch/campaign.launch.py")
    return GroupAction([IncludeLaunchDescription(file, launch_arguments=given.items())])

def generate_launch_description():
    return LaunchDescription([campaign("a", "1"), campaign("b", "6")])
"""


@pytest.fixture
def result_of(evita):
    def run(*words):
        job = evita(*words, "--json")
        assert job.finish() == 0
        return json.loads(job.stdout)

    return run


@pytest.fixture
def rviz(tmp_path, monkeypatch):
    """A stand-in for rviz2. Once started, it writes its process id and arguments to this file."""
    program, note = tmp_path / "bin/rviz2", tmp_path / "rviz2.txt"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho $$ "$@" >{note}.new; mv {note}.new {note}; exec sleep 999')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    return note


def test_runs_the_same_campaign_as_the_command_line(launch, short, result_of):
    # `out` also shows that a value which looks like a number stays as it was typed.
    job = launch("campaign", short, "scenarios:=3", "seed:=7", "out:=1e3", "rviz:=false")
    assert job.finish() == 0

    same = "--config=short.yaml", "--scenarios=3", "--seed=7", "--workers=1"
    offline = result_of("campaign", "highway", *same)
    summary = result_of("show", "1e3")
    assert (summary["state"], summary["executed_scenarios"]) == ("finished", 3)
    assert summary["digest"] == offline["digest"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP], ids=["Ctrl-C", "hang-up"])
def test_a_signal_stops_cleanly_and_the_bag_has_all_that_was_run(
    launch, short, listen, result_of, number
):
    status = listen()
    job = launch("campaign", short, ENDLESS, "out:=run", "record:=true", "bag:=bag")
    status.wait_for_a_stored_scenario()

    os.killpg(job.process.pid, number)

    last = status.wait_for("STOPPED")
    assert job.finish() == 0
    assert "Traceback" not in job.output
    assert (last.executed_scenarios >= 1, last.errors) == (True, 0)
    assert result_of("show", last.folder) == json.loads(last.summary_json)
    recorded = result_of("analyze", "bag")
    assert recorded["total_scenarios"] == last.executed_scenarios
    assert recorded["vehicle_steps"] == last.vehicle_steps


def test_ctrl_c_is_clean_while_the_workers_start(launch, short, listen, result_of, tmp_path):
    status = listen()
    job = launch("campaign", short, ENDLESS, "workers:=2", "out:=run", "record:=true")
    # The folder is made after all imports, some of which start short-lived children.
    status.spin_until((tmp_path / "run").exists)
    status.spin_until(lambda: len(job.workers()) >= 2)

    job.press_ctrl_c()

    assert job.finish() == 0
    assert "Traceback" not in job.output
    assert "only one scenario in" in job.output
    assert result_of("show", "run")["state"] == "stopped"


@pytest.mark.parametrize(
    ("name", "argument"),
    [
        ("campaign", "map:=absent"),
        ("campaign", "rviz:=absent"),
        ("monitor", "config:=absent"),
        ("replay", "source:=absent"),
    ],
)
def test_bad_input_fails_the_launch_and_names_the_cause(launch, tmp_path, name, argument):
    job = launch(name, argument, *["record:=true"] * (name != "replay"))
    assert job.finish() != 0
    assert list(tmp_path.iterdir()) == []
    assert "absent" in job.output
    assert "Traceback" not in job.output


@pytest.mark.parametrize(("victim", "workers"), [("generator", 2), ("monitor", 1)])
def test_a_killed_node_fails_the_launch(launch, short, listen, result_of, victim, workers):
    status = listen()
    job = launch("campaign", short, ENDLESS, f"workers:={workers}", "out:=run")
    status.wait_for_a_stored_scenario()

    os.kill(job.nodes()[victim], signal.SIGKILL)

    assert job.finish() != 0
    assert f"The {victim} node was killed" in job.output
    assert result_of("show", "run")["executed_scenarios"] >= 1


def test_the_nodes_stop_when_the_launch_itself_is_killed(launch, short, listen, result_of):
    status = listen()
    job = launch("campaign", short, ENDLESS, "out:=run")
    status.wait_for_a_stored_scenario()

    job.process.kill()

    job.finish()
    assert result_of("show", "run")["state"] == "stopped"


@pytest.mark.parametrize("launch", ["ros2 launch"], indirect=True)
@pytest.mark.usefixtures("launch")
def test_an_included_campaign_ends_only_its_own_nodes(start, short, result_of, tmp_path):
    (tmp_path / "two.launch.py").write_text(TWO_CAMPAIGNS)
    assert start("ros2", "launch", "two.launch.py", short).finish() == 0
    for name, count in ("a", 1), ("b", 6):
        summary = result_of("show", name)
        assert (summary["state"], summary["executed_scenarios"]) == ("finished", count)


def test_rviz_stays_open_after_the_campaign(launch, short, listen, rviz):
    status = listen()
    job = launch("campaign", short, "scenarios:=1", "rviz:=true")
    status.wait_for("FINISHED")
    status.spin_until(lambda: not job.nodes())

    pid, option, config, *ros_arguments = rviz.read_text().split()
    assert "use_sim_time:=true" in ros_arguments
    assert (option, config.endswith("config/evita.rviz")) == ("-d", True)
    assert set(job.leftovers()) == {job.process.pid, int(pid)}
    os.kill(int(pid), signal.SIGTERM)
    assert job.finish() == 0


@pytest.mark.skipif(shutil.which("rviz2") is not None, reason="rviz2 is installed")
def test_a_replay_goes_on_without_rviz_and_shows_the_scenario(launch, listen, tmp_path):
    (tmp_path / "one.yaml").write_text(SCENARIO)
    listener = listen()
    verdicts, markers = listener.hear(VERDICTS), listener.hear(MARKERS)

    job = launch("replay", "source:=one.yaml", "rviz:=true")

    listener.spin_until(lambda: verdicts and markers)
    assert job.finish() == 0
    assert "rviz2 is not on PATH" in job.output
    assert "Scenario 1: steps 21" in job.output
    assert (verdicts[0].judged_steps, verdicts[0].incomplete_steps) == (21, 0)


def test_the_monitor_watches_what_another_drives_until_ctrl_c(launch, listen, start, tmp_path):
    (tmp_path / "one.yaml").write_text(SCENARIO)
    listener = listen()
    verdicts = listener.hear(VERDICTS)
    job = launch("monitor")
    player = [sys.executable, "-P", "-m", "evita_ros.nodes", "player", "--ros-args"]
    other = start(*player, "-p", "source:=one.yaml", "-p", "listeners:=monitor")
    listener.spin_until(lambda: verdicts)
    assert other.finish() == 0
    assert set(job.nodes()) == {"monitor", "visualiser"}

    job.press_ctrl_c()

    assert job.finish() == 0
    assert verdicts[0].judged_steps == 21
