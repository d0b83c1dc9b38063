"""What a vehicle's step costs with the example planner, beside highway-env in the same run.

.venv/bin/pip install -e '.[benchmarks]'
.venv/bin/python benchmarks/harness.py MAP

A real campaign runs on one worker. After each generation, highway-env drives as many IDM vehicles
for as many steps. All times are CPU time, of this process and its children.

The harness is all but the search and the planner's own calls, which include making each Plan.
Reading the clock round each call counts against us, by a few µs.
"""

import argparse
import functools
import runpy
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from evita_ros import Settings, Summary, run_campaign
from evita_ros.core.vehicle import STEP
from evita_ros.results.campaign_store import open_campaign
from evita_ros.search import ALGORITHMS

IdmPlanner = runpy.run_path(Path(__file__).parents[1] / "examples/idm_planner.py")["IdmPlanner"]
LANES = 3  # of highway-env's road, as on the bundled highway; it has 4 by default


class Stopwatch:
    """Adds up the time of calls, in a file that another process can read."""

    def __init__(self, path: Path) -> None:
        self._seconds = memoryview(np.memmap(path, np.float64))

    @property
    def seconds(self) -> float:
        return self._seconds[0]

    def timing(self, function: Callable) -> Callable:
        def timed(*arguments: object) -> object:
            started = time.thread_time()
            result = function(*arguments)
            self._seconds[0] += time.thread_time() - started
            return result

        return timed


open_stopwatch = functools.cache(Stopwatch)


class TimedPlanner(IdmPlanner):
    def __init__(self, stopwatch: Path) -> None:
        super().__init__()
        timing = open_stopwatch(stopwatch).timing
        self.reset, self.plan = timing(self.reset), timing(self.plan)


def highway_env(last_steps: Sequence[int], seed: int) -> None:
    """As its `highway` environment sets up and steps, with no observation, reward or picture."""
    from highway_env.road.road import Road, RoadNetwork
    from highway_env.vehicle.behavior import IDMVehicle

    network = RoadNetwork.straight_road_network(LANES, speed_limit=30)
    road = Road(network, np_random=np.random.default_rng(seed))
    for _ in last_steps:
        road.vehicles.append(IDMVehicle.create_random(road))
    fleet = list(zip(road.vehicles, last_steps, strict=True))
    for step in range(max(last_steps)):
        road.vehicles = [vehicle for vehicle, last in fleet if step < last]
        road.act()
        road.step(STEP)


class Reading(NamedTuple):
    """Since the start; `peer` is highway-env, and `whole` is all else."""

    steps: int
    whole: float
    planner: float
    search: float
    peer: float


def cpu_seconds() -> float:
    children = (child.cpu_times() for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(times.user + times.system for times in children)


def measure(road: str, scenarios: int, seed: int, folder: Path) -> tuple[list[Reading], Summary]:
    """A reading at the end of each generation, when the worker is idle."""
    for name in ("planner", "search"):
        np.zeros(1).tofile(folder / name)
    planner, search = Stopwatch(folder / "planner"), Stopwatch(folder / "search")
    settings = Settings(
        algorithm="evita",
        scenarios=scenarios,
        seed=seed,
        planner=f"{Path(__file__).resolve()}:TimedPlanner",
        planner_options={"stopwatch": str(folder / "planner")},
    )
    new_search = ALGORITHMS[settings.algorithm]
    readings: list[Reading] = []
    aside = peer = 0.0

    def timed_search(*arguments: object) -> object:
        algorithm = new_search(*arguments)
        algorithm.ask, algorithm.tell = search.timing(algorithm.ask), search.timing(algorithm.tell)
        return algorithm

    def take_turns(summary: Summary) -> None:
        nonlocal aside, peer
        last = summary.executed_scenarios
        if last % settings.population_size:
            return
        paused, whole = time.process_time(), cpu_seconds() - aside
        with open_campaign(folder / "campaign") as store:
            records = [store.record(last - back) for back in range(settings.population_size)]
        if not readings:
            highway_env([1], 0)  # its import is not timed
        started = time.process_time()
        for record in records:
            highway_env([drive.last_step for drive in record.outcome.drives], record.id)
        peer += time.process_time() - started
        readings.append(
            Reading(summary.vehicle_steps, whole, planner.seconds, search.seconds, peer)
        )
        aside += time.process_time() - paused

    ALGORITHMS[settings.algorithm] = timed_search
    summary = run_campaign(road, settings, folder / "campaign", workers=1, on_progress=take_turns)
    if summary.errors or "planner_failure" in summary.findings_by_kind:
        raise SystemExit(f"the campaign did not run cleanly: {summary.warnings}")
    return readings, summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map", nargs="?", default="highway")
    parser.add_argument("--scenarios", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        readings, summary = measure(options.map, options.scenarios, options.seed, Path(folder))
    if len(readings) < 2:
        raise SystemExit("it takes at least two generations")
    first, last = readings[0], readings[-1]
    steps, *seconds = np.subtract(last, first)
    whole, planner, search, peer = np.array(seconds) / steps * 1e6
    harness = whole - planner - search
    print(
        f"{summary.map}: {summary.executed_scenarios} scenarios of "
        f"{summary.total_vehicles / summary.executed_scenarios:.1f} vehicles, "
        f"with {summary.total_findings} findings\n"
        f"start-up and the first generation: {first.whole:.1f} s; then for each of {steps:,.0f} "
        "vehicle steps:\n"
        f"  highway-env {peer:6.1f} µs\n"
        f"  the whole   {whole:6.1f} µs, {whole / peer:.2f} of highway-env's (at most 1)\n"
        f"    planner   {planner:6.1f} µs\n"
        f"    search    {search:6.1f} µs\n"
        f"    harness   {harness:6.1f} µs, {harness / peer:.3f} of highway-env's (at most 0.2)"
    )


if __name__ == "__main__":
    main()
