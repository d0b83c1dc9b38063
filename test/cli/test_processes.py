"""What only real processes can show."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from evita_ros import InputError, Settings, run_campaign
from evita_ros.results.store import open_store

pytestmark = pytest.mark.slow

SMALL = {"population_size": 4, "max_steps": 40, "max_vehicles": 4}


@contextlib.contextmanager
def campaign(folder, scenarios, **environment):
    """With two workers, in a process group of its own, as a terminal starts it."""
    command = [sys.executable, "-m", "evita_ros.cli", "campaign", "merge", "--json"]
    command += ["--workers=2", f"--out={folder}", f"--scenarios={scenarios}"]
    command += [f"--set={key}={value}" for key, value in SMALL.items()]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def stored_scenarios(folder):
    try:
        with open_store(folder) as store:
            return store.summary.executed_scenarios
    except InputError:
        return -1


def test_the_digest_depends_on_neither_the_workers_nor_the_hash_seed(tmp_path):
    alone = run_campaign("merge", Settings(**SMALL, scenarios=14), tmp_path / "alone", workers=1)
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with campaign(tmp_path / "two", 14, PYTHONHASHSEED=other_seed) as process:
        out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    assert (json.loads(out)["digest"], alone.errors) == (alone.digest, 0)


@pytest.mark.parametrize(
    ("number", "after"),
    [(signal.SIGINT, 0), (signal.SIGTERM, 1)],
    ids=["Ctrl-C while the workers start", "SIGTERM to all"],
)
def test_a_signal_keeps_the_results(tmp_path, number, after):
    with campaign(tmp_path / "out", 100_000) as process:
        while stored_scenarios(tmp_path / "out") < after:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        time.sleep(0.5)  # aims at the workers' imports; any other moment must do as well
        os.killpg(process.pid, number)
        out, err = process.communicate(timeout=300)
    assert (process.returncode, err) == (0, "")
    summary = json.loads(out)
    with open_store(tmp_path / "out") as store:
        assert store.summary.state == summary["state"] == "stopped"
        assert len(list(store.records(only_findings=False))) == summary["executed_scenarios"] > 0
