"""A whole campaign on stand-ins for Docker and for Apollo."""

import json
import os
import signal
from pathlib import Path

import pytest

from apollo_bridge.instances.presets import preset_path
from apollo_fleet.driving import started
from docker_stand_in import DockerStandIn, make_checkout, wait_for
from stand_in import modules
from stand_in.checkout import FATAL_LINE


@pytest.fixture
def docker(stand_ins, tmp_path, monkeypatch):
    """Its one container at a time has the first stand-in's address. fleet.yaml names it."""
    host, port = stand_ins[0].address.split(":")
    stand_in = DockerStandIn(tmp_path / "bin", [host])
    monkeypatch.setenv("PATH", stand_in.path)
    make_checkout(tmp_path / "apollo")
    (tmp_path / "mine.yaml").write_text(f"{preset_path('7').read_text()}\nbridge_port: {port}")
    config = {"apollo_checkout": "apollo", "apollo_preset": "mine.yaml", "instances": 1}
    config |= {"min_vehicles": 1, "max_steps": 8, "planner_timeout": 3600}
    (tmp_path / "fleet.yaml").write_text(json.dumps(config))
    yield stand_in
    stand_in.set(held=[])


def running(docker):
    (container,) = docker["containers"].values()
    return Path(container["env"]["EVITA_RUN"])


@pytest.mark.slow
def test_each_scenario_has_a_container_of_its_own_and_a_crash_comes_with_its_log(
    docker, stand_ins, evita, tmp_path
):
    runs_so_far = []

    def crash(answer):
        (running(docker) / "planning.log").write_text(FATAL_LINE)
        (running(docker) / "ended").write_text("planning 134\n")
        modules.hang_up(answer)

    stand_ins[0].inject(lambda _: runs_so_far.append(len(docker.calls("run"))), 0, times=3)
    stand_ins[0].inject(crash)
    summary = evita("campaign town --config fleet.yaml --scenarios 2 --out run --json").json
    assert (summary["findings_by_kind"]["planner_failure"], summary["errors"]) == (1, 0)
    assert FATAL_LINE in (tmp_path / "run/logs/1-av1.log").read_text()
    assert runs_so_far == [2, 3, 4]  # after that of the first check, and with a rerun
    assert (len(docker.calls("ls")), docker["containers"]) == (1, {})


def test_a_daemon_that_refuses_is_exit_3_with_its_words(docker, evita, tmp_path):
    docker.set(failures={"run": "no space left on device"})
    answer = evita("campaign town --config fleet.yaml --out run")
    assert (answer.status, "no space left on device" in answer.err) == (3, True)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("moment", "signals"), [("starting", [signal.SIGTERM]), ("driving", [signal.SIGINT] * 3)]
)
def test_no_signal_leaves_a_container(docker, stand_ins, tmp_path, moment, signals):
    stand_ins[0].inject(modules.silence)
    docker.set(held=["inspect"] if moment == "starting" else [])
    with started("campaign town --config fleet.yaml --out run", tmp_path) as job:
        wait_for(lambda: docker["containers"] if moment == "starting" else not stand_ins[0].faults)
        folder, removals = running(docker).parent, len(docker.calls("rm"))
        docker.set(held=[*docker["held"], "rm"])
        os.killpg(job.pid, signals[0])
        wait_for(lambda: len(docker.calls("rm")) > removals)
        for number in signals[1:]:
            os.killpg(job.pid, number)
        docker.set(held=[])
        _, errors = job.communicate(timeout=120)
    assert (docker["containers"], folder.exists(), "Traceback" in errors) == ({}, False, False)
    assert job.returncode == 0
