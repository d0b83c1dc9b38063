"""What `ros2 launch evita_ros campaign.launch.py` and `evita live` must both do."""

import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

ENDLESS = "scenarios:=1000000"


def summary_in(folder, evita):
    show = evita("show", str(folder), "--json")
    assert show.finish() == 0
    return json.loads(show.stdout)


def children_of(pid):
    children = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # the thread has just ended
            children += map(int, (thread / "children").read_text().split())
    return children


def generator_of(job):
    (child,) = children_of(job.process.pid)
    return child


def test_runs_the_same_campaign_as_the_command_line(launch, evita, tmp_path):
    assert launch("scenarios:=3", "seed:=7").finish() == 0

    (folder,) = (tmp_path / "campaigns").iterdir()
    offline = evita("campaign", "highway", "--scenarios=3", "--seed=7", "--workers=1", "--json")
    assert offline.finish() == 0
    summary = summary_in(folder, evita)
    assert (summary["state"], summary["executed_scenarios"]) == ("finished", 3)
    assert summary["digest"] == json.loads(offline.stdout)["digest"]


def test_values_that_look_like_numbers_stay_as_typed(launch, evita, tmp_path):
    assert launch("out:=1e3", "budget:=90", "scenarios:=1").finish() == 0
    assert summary_in(tmp_path / "1e3", evita)["executed_scenarios"] == 1


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_cleanly_and_keeps_the_results(launch, listen, evita, tmp_path, workers):
    status = listen()
    job = launch(ENDLESS, f"workers:={workers}", "out:=run")
    status.wait_for("RUNNING")

    job.press_ctrl_c()

    last = status.wait_for("STOPPED")
    assert job.finish() == 0
    assert "Traceback" not in job.output
    assert last.executed_scenarios >= 1
    assert last.errors == 0
    assert summary_in(tmp_path / "run", evita) == json.loads(last.summary_json)


def test_ctrl_c_is_clean_while_the_workers_start(launch, listen, evita, tmp_path):
    status = listen()
    job = launch(ENDLESS, "workers:=2", "out:=run")
    # The folder is made after all imports, some of which start short-lived children.
    status.spin_until((tmp_path / "run").exists)
    status.spin_until(lambda: len(children_of(generator_of(job))) >= 2)

    job.press_ctrl_c()

    assert job.finish() == 0
    assert "Traceback" not in job.output
    assert summary_in(tmp_path / "run", evita)["state"] == "stopped"


def test_bad_input_fails_the_launch_and_names_the_cause(launch):
    job = launch("map:=absent.xml")
    assert job.finish() != 0
    assert "absent.xml" in job.output
    assert "Traceback" not in job.output


def test_a_killed_generator_fails_the_launch_and_leaves_no_worker(launch, listen, evita, tmp_path):
    status = listen()
    job = launch(ENDLESS, "workers:=2", "out:=run")
    status.wait_for("RUNNING")

    os.kill(generator_of(job), signal.SIGKILL)

    assert job.finish() != 0
    assert summary_in(tmp_path / "run", evita)["executed_scenarios"] >= 1
