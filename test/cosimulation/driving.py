"""Settings and scenarios for stand-ins on the map `town`."""

import json
import shlex
from pathlib import Path

from evita_ros import Settings
from evita_ros.campaign.single import simulate
from stand_in.fleet import RESET_COMMAND

RESET = shlex.join(RESET_COMMAND) + " {port} {x} {y} {heading}"


def bridges(stand_ins):
    return ",".join(each.address for each in stand_ins)


def attached(stand_ins, **values):
    return {"apollo": bridges(stand_ins), "apollo_reset": RESET, "max_steps": 20, **values}


def settings(stand_ins, **values):
    return Settings(**attached(stand_ins, **values))


def car(lane, s, goal_lane, goal_s):
    return {"start": {"lane": lane, "s": s}, "speed": 0, "goal": {"lane": goal_lane, "s": goal_s}}


APART = [car(46, 10, 46, 70), car(30, 10, 30, 70)]
# The first waits at a red light, with the second behind it.
QUEUE = [car(13, 73, 2, 30), car(13, 61, 2, 20)]


def scenario_file(folder, vehicles, **rest):
    path = Path(folder, "scenario.yaml")
    path.write_text(json.dumps({"map": "town", "vehicles": vehicles, **rest}))
    return path


def drive(folder, vehicles, overrides, **rest):
    """The run and its summary. It is stored in `run`."""
    return simulate(scenario_file(folder, vehicles, **rest), overrides, Path(folder, "run"))


def endings(run):
    return [each.ending for each in run.outcome.drives]


def kinds(outcome):
    return [(found.kind, *found.vehicles) for found in outcome.findings]
