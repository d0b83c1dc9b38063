"""Local processes: the real namespace.py, run.sh and preload.c, around a stand-in's modules."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from apollo_bridge.instances.presets import load_preset
from apollo_bridge.instances.workspace import LOCKSTEP_FOLDER, Workspace
from apollo_fleet.driving import (
    APART,
    attached,
    drive,
    endings,
    kinds,
    local,
    options,
    started,
    states,
)
from docker_stand_in import wait_for
from evita_ros import Settings, SetupError, run_campaign
from evita_ros.simulation.apollo.instances import open_instances
from run.test_cluster import cluster, worker  # noqa: F401 - a fixture
from stand_in import bridge, modules
from stand_in.checkout import FATAL_LINE, crash, kill, run_of

CAMPAIGN = {"scenarios": 3, "max_vehicles": 2}


def relayed(cyber_bridge, call, contents, folder, preload=""):
    """What a client gets of these messages through cyber_bridge.c."""
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        behind = stack.enter_context(socket.create_server(f"{folder}/m", family=socket.AF_UNIX))
        behind.settimeout(60)
        variables = {"LISTENER": str(listener.fileno()), "LD_PRELOAD": preload}
        process = stack.enter_context(
            subprocess.Popen(
                [cyber_bridge, "m", call], cwd=folder, env=variables, pass_fds=[listener.fileno()]
            )
        )
        stack.callback(process.kill)
        client = stack.enter_context(socket.create_connection(listener.getsockname(), 60))

        def publish(link):
            with link:
                link.sendall(b"".join(bridge.frame(bridge.PLAN, each) for each in contents))

        threading.Thread(target=publish, args=[behind.accept()[0]]).start()
        frames = bridge.read_frames(stack.enter_context(client.makefile("rb")))
        return [content for _, _, content in frames]


@pytest.mark.parametrize("call", ["send", "sendmsg"])
def test_preload_c_makes_a_stock_bridges_frames_whole_and_seals_them(
    cyber_bridge, tmp_path_factory, call
):
    library, source = tmp_path_factory.mktemp("so") / "bridge.so", LOCKSTEP_FOLDER / "preload.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-DBRIDGE", source, "-o", library], check=True)
    contents = [b"", b"\x04small", bytes(range(256)) * 4000, b"after it"]
    stock = relayed(cyber_bridge, call, contents, tmp_path_factory.mktemp("a"))
    assert [one == other for one, other in zip(stock, contents, strict=True)] == [1, 1, 0, 1]
    mended = relayed(cyber_bridge, call, contents, tmp_path_factory.mktemp("b"), str(library))
    assert mended == [each + bridge.SEAL for each in contents]


def test_an_instance_is_isolated_and_configured_with_no_edit_of_the_checkout(checkout):
    def files():
        return {path: path.stat().st_mtime_ns for path in checkout.folder.rglob("*")}

    before, namespaces = (
        files(),
        [Path(f"/proc/self/ns/{n}").readlink() for n in ("net", "ipc", "pid")],
    )
    checkout.write_preset(planning=checkout.modules["planning"] + " '$(touch ran)' 'a; b' *")
    with open_instances(Settings(**local(checkout)), {"base_map.bin": b"ours"}) as (instances, _):
        for endpoint in [each.restart() for each in instances]:
            wait_for(lambda endpoint=endpoint: "has started" in endpoint.log())
            namespaces += map(Path, endpoint.tail("namespaces").split())
        assert len(set(namespaces)) == 9
        assert endpoint.tail("start.log") == "sourced with 0 arguments"

        _, dag, *words = endpoint.tail("arguments").splitlines()
        assert words == ["$(touch ran)", "a; b", "*"]
        comment, config = Path(dag).read_text().splitlines()
        first, *flags, last = Path(config.split('"')[1]).read_text().splitlines()
        assert (comment, first) == ('# flag_file_path: "unused"', "--flagfile=/apollo/own")
        assert "--enable_reference_line_provider_thread=false" in flags
        routed = Path(last.removeprefix("--map_dir="))
        assert {file.name: file.read_text() for file in routed.iterdir()} == {
            "base_map.bin": "ours",
            "routing_map.bin": "made\n",
        }
        cyber, address, preloaded, *_ = endpoint.tail("variables").split()
        assert "clock_mode: MODE_MOCK" in Path(cyber, "conf/cyber.pb.conf").read_text()
        assert (address, b"osqp_toc" in Path(preloaded).read_bytes()) == ("127.0.0.1", True)
    assert (files(), checkout.leftovers(), endpoint.folder.parent.exists()) == (
        before,
        set(),
        False,
    )


def test_run_sh_stops_its_modules_when_its_lifeline_ends(checkout, monkeypatch):
    """As in a container. The shell around it stays, so that no namespace's end does the work."""
    script = 'cat "$EVITA_RUN/../line" | EVITA_LIFELINE=1 "$@"; echo left; exec sleep 600'
    with open_instances(Settings(**local(checkout)), {"base_map.bin": b""}) as (instances, maps):
        command = Workspace(maps.parent).command(load_preset(checkout.preset))
        monkeypatch.setattr(Workspace, "command", lambda *_: ["sh", "-c", script, "sh", *command])
        os.mkfifo(maps.parent / "line")
        endpoint = instances[0].restart()
        with (maps.parent / "line").open("w"):
            wait_for(lambda: "has started" in endpoint.log())
            assert len(checkout.leftovers()) > 3
        wait_for(lambda: "left" in endpoint.tail("start.log"))
        wait_for(lambda: len(checkout.leftovers()) == 1)  # namespace.py


def test_a_crash_is_a_planner_failure_with_its_log_at_once(checkout, tmp_path):
    checkout.inject(crash)
    values = local(checkout, instances=1, planner_timeout=3600)
    run, summary = drive(tmp_path, APART[:1], values, out="run")
    (found,) = run.outcome.findings
    assert (found.kind, found.step, endings(run)) == ("planner_failure", 3, ["failed"])
    assert "crashed in planning: aborted in speed_decider" in found.detail
    assert FATAL_LINE in (tmp_path / "run/logs/1-av1.log").read_text()
    assert (len(checkout.drives), summary.errors, checkout.leftovers()) == (1, 0, set())


def test_a_kill_is_tried_again_and_a_large_plan_comes_whole(checkout, stand_ins, tmp_path):
    healthy, _ = drive(tmp_path, APART[:1], attached(stand_ins))
    checkout.inject(kill, times=2)
    checkout.inject(modules.large_plan, step=5)
    values = local(checkout, instances=1, planner_timeout=3600)
    run, summary = drive(tmp_path, APART[:1], values, out="run")
    assert (run.outcome.checksums, kinds(run.outcome)) == (healthy.outcome.checksums, [])
    cause = "its planning ended: killed"
    assert summary.warnings == (f"Instance apollo-1 failed 2 times. The last cause: {cause}",)
    assert "planning has started" in (tmp_path / "run/logs/apollo-1.log").read_text()
    assert checkout.faults == []


def test_routing_of_our_own_that_twice_says_nothing_has_found_no_way(
    checkout, tmp_path, monkeypatch
):
    monkeypatch.setattr("apollo_bridge.live.session._ANSWER", 0.5)
    checkout.absent = ["routing"]
    run, _ = drive(tmp_path, APART[1:], local(checkout, instances=1, max_steps=35))
    assert (kinds(run.outcome), len(checkout.drives)) == ([("no_route", 1)], 2)


def test_a_start_that_hangs_is_not_waited_out(checkout, tmp_path, monkeypatch):
    monkeypatch.setattr("evita_ros.run.fleet_slots._LEAST_PATIENCE", 0.5)
    monkeypatch.setattr("evita_ros.run.fleet_slots._STUCK_AFTER", 0)
    sound = checkout.modules["bridge"]
    # Only the second bridge that is started never listens. The first is the check's.
    bridge = f"mkdir {tmp_path}/1 || ! mkdir {tmp_path}/2 || sleep 9999; exec {sound}"
    checkout.write_preset(bridge=f"sh -c '{bridge}' cyber_bridge")
    alone = {"instances": 1, "min_vehicles": 1, "scenarios": 1, "max_steps": 5}
    values = Settings(**local(checkout, apollo_startup_timeout=3600, **alone))
    summary = run_campaign("town", values, tmp_path / "run")
    assert (summary.executed_scenarios, summary.errors) == (1, 0)
    assert "Instance apollo-1 failed once" in summary.warnings[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("planning", "its planning ended: exit status 3: no such library"),
        ("compiler", "its setup ended: exit status 1: preload.c cannot be compiled"),
    ],
)
def test_modules_that_cannot_start_say_why_before_a_folder_is_made(
    checkout, tmp_path, monkeypatch, change, cause
):
    checkout.absent = ["prediction"]
    if change == "compiler":
        monkeypatch.setenv("CC", "false")
    else:
        checkout.write_preset(planning="sh -c 'echo no such library; exit 3'")
    values = Settings(**local(checkout, apollo_startup_timeout=3600))
    with pytest.raises(SetupError, match=f"(?s)too few Apollo instances.*apollo-1: {cause}"):
        run_campaign("town", values, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_doctor_passes_a_built_checkout_and_names_what_one_lacks(checkout, evita, monkeypatch):
    deep = Path("longer-than-the-path-of-a-socket" * 4).absolute()
    deep.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    line = f"doctor --map town {options(checkout.settings)} --json"
    assert set(states(evita(line)).values()) == {"ok"}
    assert (len(checkout.drives), checkout.leftovers()) == (2, set())
    (checkout.folder / "bazel-bin/planning").unlink()
    evita(line).assert_refused("bazel-bin/planning: is missing")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_ctrl_c_and_kill_9_leave_nothing_and_the_campaign_is_resumed(
    checkout, stand_ins, evita, tmp_path, number
):
    whole = run_campaign("town", Settings(**attached(stand_ins[:2], **CAMPAIGN)), tmp_path / "a")
    checkout.inject(lambda _: None, times=4)  # two cars in the first scenario and its rerun
    checkout.inject(modules.silence)
    values = local(checkout, planner_timeout=3600, **CAMPAIGN)
    with started(f"campaign town {options(values)} --out run", tmp_path) as job:
        wait_for(lambda: not checkout.faults or job.poll() is not None)
        assert job.poll() is None, job.stderr.read()
        assert run_of(checkout.clients[-1]).parent in checkout.leftovers()
        os.killpg(job.pid, number)
        _, errors = job.communicate(timeout=120)
    assert (job.returncode, "Traceback" in errors) == (-9 * (number == signal.SIGKILL), False)
    wait_for(lambda: not checkout.leftovers(), 120 * (number == signal.SIGKILL))
    assert evita("show run --json").json["executed_scenarios"] == 1
    assert evita("campaign --resume --out run --json").json["digest"] == whole.digest


@pytest.mark.slow
def test_a_dask_worker_starts_instances_of_its_own(checkout, stand_ins, tmp_path, cluster):  # noqa: F811
    folder, client, _ = cluster
    with worker(folder):
        here = run_campaign("town", Settings(**attached(stand_ins[:2], **CAMPAIGN)), tmp_path / "a")
        checkout.inject(kill)
        values = Settings(**local(checkout, **CAMPAIGN))
        spread = run_campaign("town", values, tmp_path / "b", scheduler=client.scheduler.address)
        assert (spread.digest, spread.errors, spread.has_repeated) == (here.digest, 0, True)
        assert "its planning ended: killed" in spread.warnings[-1]
        wait_for(lambda: not checkout.leftovers())
