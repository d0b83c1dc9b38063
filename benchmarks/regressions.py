"""Whether `evita diff` and the gate find planted regressions, and nothing where none is planted.

.venv/bin/python benchmarks/regressions.py diff MAP [--scenarios N] [--out DIR]
.venv/bin/python benchmarks/regressions.py gate MAP [--scenarios N] [--out DIR]

Times are CPU seconds of the whole command, with one worker.
"""

import argparse
import functools
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evita_ros import Mission, Observation, Plan, VehicleState
from evita_ros.core.geometry import to_local
from evita_ros.core.road import RoadMap
from evita_ros.planners import PLANNERS

PLANTED = (
    *(("slower", share) for share in (0.001, 0.03, 0.1)),
    *(("surging", acceleration) for acceleration in (0.3, 1.0)),
    *(("closer", share) for share in (0.1, 0.3)),
)
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "idm_planner.py"
_SURGE_PERIOD = 2.0  # s


class Regressed:
    """The reference planner, with changes that mostly break no rule.

    It takes each speed limit to be `slower` by a share, adds a wave of `surging` m/s² to its plan,
    or drives `closer` as it takes whoever is ahead to be further off by a share.
    """

    def __init__(self, slower: float = 0.0, surging: float = 0.0, closer: float = 0.0) -> None:
        self._planner = PLANNERS["reference"]()
        self._slower, self._surging, self._closer = slower, surging, closer

    def reset(self, mission: Mission) -> None:
        if self._slower:
            limit = mission.default_speed_limit * (1 - self._slower)
            road = _with_limits(mission.road, 1 - self._slower)
            mission = replace(mission, road=road, default_speed_limit=limit)
        self._planner.reset(mission)

    def plan(self, seen: Observation) -> Plan:
        if self._closer:
            seen = replace(seen, others=tuple(self._misplaced(seen.ego, o) for o in seen.others))
        plan = self._planner.plan(seen)
        if not self._surging or seen.ego.speed < 2.0:
            return plan
        extra = self._surging * math.cos(math.tau * seen.time / _SURGE_PERIOD)
        ahead = np.minimum(plan.times - seen.time, 0.5)
        x, y = (extra * ahead**2 / 2 * part(plan.heading) for part in (np.cos, np.sin))
        speed = np.maximum(plan.speed + extra * ahead, 0.0)
        return replace(plan, x=plan.x + x, y=plan.y + y, speed=speed)

    def _misplaced(self, ego: VehicleState, other: VehicleState) -> VehicleState:
        ahead, _ = to_local(other.x - ego.x, other.y - ego.y, ego.heading)
        more = self._closer * max(ahead - ego.length, 0.0)
        x, y = other.x + more * math.cos(ego.heading), other.y + more * math.sin(ego.heading)
        return replace(other, x=x, y=y)


@functools.lru_cache(maxsize=1)
def _with_limits(road: RoadMap, factor: float) -> RoadMap:
    lanes = {
        i: replace(lane, speed_limit=lane.speed_limit and factor * lane.speed_limit)
        for i, lane in road.lanes.items()
    }
    return replace(road, lanes=lanes)


def evita(*words: object) -> tuple[Any, int, float]:
    """Its JSON, its exit status and its time."""
    before = sum(os.times()[2:4])
    command = [sys.executable, "-m", "evita_ros.cli", *map(str, words), "--workers=1", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout), done.returncode, sum(os.times()[2:4]) - before


def campaign(road: str, planner: str, scenarios: int, out: Path, *words: object) -> float:
    line = "--planner", planner, "--scenarios", scenarios, "--set", "explain_time=0", "--out", out
    return evita("campaign", road, "--algorithm", "evita", *line, *words)[2]


def diffs(road: str, scenarios: int, out: Path) -> None:
    seconds = campaign(road, f"{__file__}:Regressed", scenarios, out / "sound")
    print(f"the campaign: {seconds:.1f} s")
    for name, size in (("slower", 0.0), *PLANTED):
        page, option = out / f"{name}-{size}.html", f"planner_options.{name}={size}"
        found, status, seconds = evita("diff", out / "sound", "--set", option, "--report", page)
        worse = (one for one in found["scenarios"] if one["verdict"] == "worse")
        deciding = Counter(one["changes"][0]["what"] for one in worse)
        counts = {key: found[key] for key in ("worse", "better", "same", "not_judged")}
        trip = found["measures"]["travel_time"]  # tells whether the map lets `slower` bite
        print(
            f"{name} {size}: {counts}, by {dict(deciding)}, "
            f"{sum(cause['new'] for cause in found['causes'])} new findings, mean travel time "
            f"{trip['after'] / trip['before'] - 1:+.1%}, status {status}, {seconds:.1f} s",
            flush=True,
        )


def gates(road: str, scenarios: int, out: Path) -> None:
    """The example planner is edited in place, so that it no longer looks before a lane change."""
    source, file = EXAMPLE.read_text(), out / "mine.py"
    regressed = source.replace("if abs(d) < 2.5 and", "if abs(d) < 0.0 and")
    assert regressed != source
    for seed, text in enumerate((source, source, source, regressed, regressed)):
        file.write_text(text)
        folder = out / f"seed{seed}"
        seconds = campaign(road, f"{file}:IdmPlanner", scenarios, folder, "--seed", seed)
        if seed:
            groups, status, more = evita(
                "groups", folder, "--baseline", out / "seed0", "--fail-on", "new"
            )
            rulings = Counter(group["ruling"] for group in groups if group["is_new"])
            print(
                f"seed {seed}, {'unchanged' if text == source else 'regressed'}: {len(groups)} "
                f"groups, new {dict(rulings)}, status {status}, {seconds:.1f} s + {more:.1f} s",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["diff", "gate"])
    parser.add_argument("map")
    parser.add_argument("--scenarios", type=int, default=30)
    parser.add_argument("--out", type=Path, help="A new folder; by default nothing is kept.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = given.out or Path(scratch)
        out.mkdir(exist_ok=True)
        (diffs if given.what == "diff" else gates)(given.map, given.scenarios, out)


if __name__ == "__main__":
    main()
