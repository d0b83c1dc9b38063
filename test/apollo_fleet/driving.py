"""Settings and scenarios for stand-ins on the map `town`."""

import contextlib
import json
import shlex
import subprocess
import sys
from pathlib import Path

from evita_ros import Settings
from evita_ros.results.store import open_store
from evita_ros.run.single import simulate


def bridges(stand_ins):
    return ",".join(each.address for each in stand_ins)


def attached(stand_ins, **values):
    """Each connection to a stand-in meets fresh modules, so the reset has nothing to do."""
    return {"apollo": bridges(stand_ins), "apollo_reset": "true", "max_steps": 8, **values}


def local(checkout, **values):
    return {**checkout.settings, "instances": 2, "max_steps": 8, **values}


def settings(stand_ins, **values):
    return Settings(**attached(stand_ins, **values))


def options(values):
    return shlex.join(word for pair in values.items() for word in ("--set", "{}={}".format(*pair)))


def car(lane, s, goal_lane, goal_s, speed=0, **rest):
    start, goal = {"lane": lane, "s": s}, {"lane": goal_lane, "s": goal_s}
    return {"start": start, "speed": speed, "goal": goal, **rest}


APART = [car(46, 10, 46, 70), car(30, 10, 30, 70, speed=4)]
# The second comes up behind the first, and hits it if it is blind.
CHASE = [car(13, 40, 13, 75), car(13, 24, 13, 70, speed=8)]


def scenario_file(folder, vehicles, **rest):
    path = Path(folder, "scenario.yaml")
    path.write_text(json.dumps({"map": "town", "vehicles": vehicles, **rest}))
    return path


def drive(folder, vehicles, overrides, out=None, **rest):
    """The run and its summary."""
    return simulate(scenario_file(folder, vehicles, **rest), overrides, out and Path(folder, out))


def endings(run):
    return [each.ending for each in run.outcome.drives]


def kinds(outcome):
    return [(found.kind, *found.vehicles) for found in outcome.findings]


def records(folder):
    with open_store(Path(folder)) as store:
        return list(store.records(only_findings=False))


def checks(answer):
    """The doctor's rows about instances, by check."""
    return {row["check"]: row for row in json.loads(answer.out) if row["subject"] != "this machine"}


def states(answer):
    return {check: row["state"] for check, row in checks(answer).items()}


@contextlib.contextmanager
def started(line, folder):
    """`evita` in a process group of its own, as a terminal starts it."""
    command = ["env", "--default-signal=INT", sys.executable, "-P", "-m", "evita_ros.cli"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command + shlex.split(line), cwd=folder, process_group=0, **pipes) as job:
        try:
            yield job
        finally:
            job.kill()
