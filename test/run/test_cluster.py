"""A real Dask cluster on this machine: a scheduler and workers, each a process of its own."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path
from types import SimpleNamespace

import distributed
import pytest

from evita_ros import Settings, SetupError, run_campaign
from evita_ros.maps.reading import find_map
from evita_ros.run.cluster import Cluster
from run.running import FILE, SMALL, stored


@contextlib.contextmanager
def dask(folder, *words):
    command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--scheduler-file", folder / "scheduler.json"]
    quiet = {"DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]"}
    with (
        (folder / "dask.log").open("a") as log,
        subprocess.Popen(command, cwd=folder, stderr=log, env=os.environ | quiet) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def is_at_work(client):
    return any(client.processing().values())


def worker(folder):
    return dask(folder, "worker", "--nthreads", "1", "--no-nanny")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's folder, a client of it, and its process."""
    folder = tmp_path / "cluster"
    folder.mkdir()
    with (
        dask(folder, "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0") as scheduler,
        distributed.Client(scheduler_file=folder / "scheduler.json", timeout=120) as client,
    ):
        yield folder, client, scheduler


@pytest.mark.slow
def test_a_lost_worker_and_a_late_one_that_shares_no_file_change_nothing(tmp_path, cluster):
    folder, client, _ = cluster
    here = tmp_path / "here"
    here.mkdir()
    road, planner = shutil.copy(find_map("merge"), here), shutil.copy(FILE, here)
    settings = Settings(
        **SMALL,
        scenarios=24,
        parallel_scenarios=8,
        planner=f"{planner}:Straight,reference",
        planner_options={"Straight": {"says": "hello", "sleeps": 0.002}},
        oracle=f"{planner}:Second",
    )
    alone = run_campaign(road, settings, tmp_path / "alone", workers=1)

    with contextlib.ExitStack() as stack:
        first = stack.enter_context(worker(folder))
        client.wait_for_workers(1, timeout=120)

        def replace_the_worker(summary):
            if first.poll() is None and summary.executed_scenarios > 3 and is_at_work(client):
                first.kill()
                first.wait()
                shutil.rmtree(here)
                for _ in range(2):
                    stack.enter_context(worker(folder))

        spread = run_campaign(
            road,
            settings,
            tmp_path / "spread",
            scheduler=client.scheduler.address,
            on_progress=replace_the_worker,
        )
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not here.exists()
    assert (spread.digest, spread.errors, spread.executed_scenarios) == (alone.digest, 0, 24)
    assert not [name for names in plugins.values() for name in names if "evita" in name]
    logs = [
        {log.name: log.read_text() for log in (tmp_path / name / "logs").iterdir()}
        for name in ("alone", "spread")
    ]
    assert logs[0] == logs[1] != {}


@pytest.mark.slow
def test_a_planner_is_checked_where_it_is_to_run_and_a_scheduler_may_be_lost(
    evita, cluster, monkeypatch
):
    monkeypatch.setattr("evita_ros.run.cluster._CONNECT_SECONDS", 5)
    folder, _, scheduler = cluster
    Path("only_here.py").write_text(FILE.read_text())
    line = f"campaign --scheduler {folder}/scheduler.json --scenarios 2 --set max_steps=5 --json"
    with worker(folder):
        answer = evita(f"{line} --planner only_here:Straight --out night")
        assert (answer.status, Path("night").exists()) == (2, False)
        assert "No module named 'only_here'" in answer.err

        settings = Settings(planner="only_here.py:Straight", scenarios=200, max_steps=5)
        address = f"{folder}/scheduler.json"
        with pytest.raises(SetupError, match="was lost; --resume"):
            run_campaign(
                "merge",
                settings,
                "night",
                scheduler=address,
                on_progress=lambda _: scheduler.kill(),
            )
    assert stored("night") > 0


def test_what_a_scheduler_cannot_do_is_refused(evita, monkeypatch):
    monkeypatch.setattr("evita_ros.run.cluster._CONNECT_SECONDS", 0.5)
    evita("campaign --scheduler tcp://127.0.0.1:1 --workers 2").assert_refused("workers")
    evita("campaign --scheduler none.json").assert_refused("none.json", status=3)
    evita("campaign --scheduler ftp://127.0.0.1:1").assert_refused("tcp://HOST:PORT")


def test_a_broken_connection_does_not_pass_for_an_error_of_a_file():
    def broken(*_, **__):
        raise ConnectionResetError

    client = SimpleNamespace(submit=broken)
    with pytest.raises(CancelledError):
        Cluster(client, "campaign", threading.Event())
