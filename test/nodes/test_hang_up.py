"""Closing the terminal stops a command cleanly, unless it runs under nohup."""

import os
import pty
import signal
import subprocess

import pytest

from evita_ros.errors import InputError
from evita_ros.interrupts import stop_on_signal, take_signals
from evita_ros.results.store import open_store
from nodes.conftest import EVITA, PATIENCE_SECONDS, wait_until


@pytest.fixture
def hang_up_is():
    before = signal.getsignal(signal.SIGHUP)
    yield lambda handler: signal.signal(signal.SIGHUP, handler)
    signal.signal(signal.SIGHUP, before)


def test_a_second_hang_up_is_no_second_signal(hang_up_is):
    uncaught = []
    hang_up_is(lambda *_: uncaught.append(None))
    with stop_on_signal() as stop:
        signal.raise_signal(signal.SIGHUP)
        signal.raise_signal(signal.SIGHUP)
    assert (stop.is_set(), uncaught) == (True, [])
    signal.raise_signal(signal.SIGHUP)
    assert uncaught


def test_nohup_is_respected(hang_up_is):
    hang_up_is(signal.SIG_IGN)
    take_signals(lambda *_: pytest.fail("it was ignored"), [signal.SIGHUP])
    with stop_on_signal() as stop:
        signal.raise_signal(signal.SIGHUP)
    assert not stop.is_set()


def stored(folder):
    try:
        with open_store(folder) as store:
            return store.summary
    except InputError:
        return None


@pytest.mark.slow
def test_a_campaign_outlives_its_terminal_to_store_its_end(short, tmp_path):
    terminal, device = pty.openpty()
    words = ["campaign", "highway", "--config=short.yaml", "--scenarios=1000000", "--out=run"]
    command = ["env", "--default-signal=HUP", "setsid", "--ctty", *EVITA, *words, "--workers=1"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(command, cwd=tmp_path, **streams) as process:
        try:
            os.close(device)
            wait_until(
                lambda: (summary := stored(tmp_path / "run")) and summary.executed_scenarios,
                lambda: os.read(terminal, 65536),
            )
            os.close(terminal)
            process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
    assert process.returncode != -signal.SIGHUP
    assert stored(tmp_path / "run").state == "stopped"
