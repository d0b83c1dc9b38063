import contextlib
import subprocess
import sys
import time
from pathlib import Path

from evita_ros import InputError
from evita_ros.results.store import open_store

FILE = Path(__file__).with_name("planners.py")
STRAIGHT, FAULTY = f"{FILE}:Straight", f"{FILE}:Faulty"
SMALL = {"population_size": 4, "max_steps": 30, "max_vehicles": 4, "explain_time": 0}
SETS = " ".join(f"--set {key}={value}" for key, value in SMALL.items())
PAIR = """\
map: highway
settings: {max_steps: 10}
vehicles:
  - {id: 1, start: {lane: 1, s: 10}, speed: 10, goal: {lane: 21, s: 90}}
  - {id: 2, start: {lane: 2, s: 10}, speed: 10, goal: {lane: 22, s: 90}}
"""


@contextlib.contextmanager
def started(*words, **options):
    """`evita`, in a process group of its own, as a terminal starts it."""
    command = [sys.executable, "-m", "evita_ros.cli", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def stored(folder):
    """-1 until the campaign has started."""
    try:
        with open_store(Path(folder)) as store:
            return store.summary.executed_scenarios
    except InputError:
        return -1


def wait_until(condition, process=None):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        assert not process or process.poll() is None or condition(), process.stderr.read()
        time.sleep(0.005)


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False
