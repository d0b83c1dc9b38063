"""What a campaign costs, beside the FrenetiX core in the same run. Keep the machine idle.

.venv/bin/python benchmarks/speed.py MAP
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import frenetix
import numpy as np
from frenetix.trajectory_functions import FillCoordinates
from frenetix.trajectory_functions import cost_functions as costs
from frenetix.trajectory_functions import feasability_functions as checks

from evita_ros import Settings, run_campaign
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.results.campaign_store import open_campaign
from evita_ros.simulation.loop import drive

EVITA = [sys.executable, "-m", "evita_ros.cli"]
WHEELBASE, FULL_LOCK = 2.58, 1.07  # m, rad


def frenetix_cycle() -> Callable[[], None]:
    """800 candidates over 3 s are sampled, checked, scored and sorted, with no collision cost."""
    along = np.arange(0.0, 300.0)
    frame = frenetix.CoordinateSystemWrapper(np.column_stack([along, 3 * np.sin(along / 100)]))
    handler = frenetix.TrajectoryHandler(dt=0.1)
    handler.add_function(FillCoordinates(False, 0.0, frame, 3.0))
    for check in (
        checks.CheckAccelerationConstraint(7.3, 11.5, False),
        checks.CheckCurvatureConstraint(FULL_LOCK, WHEELBASE, False),
        checks.CheckCurvatureRateConstraint(WHEELBASE, 0.4, False),
        checks.CheckYawRateConstraint(FULL_LOCK, WHEELBASE, False),
    ):
        handler.add_feasability_function(check)
    for cost in (
        costs.CalculateLateralJerkCost("lateral_jerk", 0.2),
        costs.CalculateLongitudinalJerkCost("longitudinal_jerk", 0.2),
        costs.CalculateDistanceToReferencePathCost("distance_to_reference_path", 5.0),
        costs.CalculateVelocityOffsetCost("velocity_offset", 1.0, 15.0, 0.1, 1.1, False, 2),
    ):
        handler.add_cost_function(cost)
    ends = itertools.product(np.linspace(1.1, 3, 8), np.linspace(8, 18, 10), np.linspace(-3, 3, 10))
    # Start and end time; s, its speed and acceleration now, and the last two at the end; then d.
    samples = np.array([(0, t, 50, 13, 0, v, 0, 0.2, 0, 0, d, 0, 0) for t, v, d in ends])

    def cycle() -> None:
        handler.reset_Trajectories()
        handler.generate_trajectories(samples, False)
        handler.evaluate_all_current_functions(True)
        handler.sort()

    cycle()
    if not handler.get_feasible_count():
        raise SystemExit("FrenetiX found no feasible candidate, so its time would mean nothing")
    return cycle


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def vehicle_step(road: str, scenarios: int, folder: Path) -> None:
    """All of a campaign counts: reading the map, search, planning, analysis and storing."""
    cycle = frenetix_cycle()
    cycles = [cpu_seconds(cycle) for _ in range(100)]
    started = time.process_time()
    summary = run_campaign(
        road, Settings(algorithm="evita", scenarios=scenarios), folder, workers=1
    )
    step = (time.process_time() - started) / summary.vehicle_steps
    peer = statistics.median(cycles + [cpu_seconds(cycle) for _ in range(100)])
    print(
        f"vehicle step {step * 1e3:.3f} ms, FrenetiX cycle {peer * 1e3:.1f} ms: "
        f"1/{peer / step:.1f} (at most 1/45)"
    )


def pruning(folder: Path, scenarios: int) -> None:
    """Equal checksums mean that every plan of every step is the same, bit for bit."""
    seconds, checksums = {}, {}
    with open_campaign(folder) as store:
        stored = [store.record(number).scenario for number in range(1, scenarios + 1)]
        for prune in (True, False):
            started = time.process_time()
            frames = [
                frame
                for scenario in stored
                for frame in drive(
                    store.road, scenario, lambda p=prune: ReferencePlanner(prune=p), store.settings
                ).frames
            ]
            seconds[prune] = time.process_time() - started
            checksums[prune] = [frame.checksum() for frame in frames]
    verdict = "the same" if checksums[True] == checksums[False] else "DIFFERENT"
    print(
        f"pruning: {verdict} winners in {sum(len(frame.plans) for frame in frames):,} plans, "
        f"{seconds[False] / seconds[True]:.1f} times as fast as checking all"
    )


def timed(*arguments: object) -> tuple[float, float, bytes]:
    """Wall seconds, the peak memory of its largest process in MB, and what the command printed."""
    started = time.perf_counter()
    command = [*EVITA, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, printed


def workers(road: str, scenarios: int, folder: Path) -> None:
    """Whole commands, with their start-up."""
    options = ("campaign", road, "--algorithm", "evita", "--scenarios", scenarios, "--json")
    one, two = (timed(*options, "--workers", n, "--out", folder / f"on-{n}") for n in (1, 2))
    is_same = json.loads(one[2])["digest"] == json.loads(two[2])["digest"]
    print(
        f"one worker {one[0]:.1f} s, two {two[0]:.1f} s: {one[0] / two[0]:.2f} times, "
        f"{'the same' if is_same else 'ANOTHER'} digest; "
        f"the largest process took {max(one[1], two[1]):.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map", nargs="?", default="highway")
    parser.add_argument("--scenarios", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"evita --help: {statistics.median(timed('--help')[0] for _ in range(9)):.2f} s")
        timed("campaign", options.map, "--scenarios", 10, "--out", folder / "compiles")
        workers(options.map, options.scenarios, folder)
        vehicle_step(options.map, options.scenarios, folder / "measured")
        pruning(folder / "measured", min(options.scenarios, 20))


if __name__ == "__main__":
    main()
