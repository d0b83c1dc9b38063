"""What other road users cost: four AVs alone, among 40 humans and among 400, in one run.

.venv/bin/python benchmarks/traffic.py MAP

The AVs are those of a random search, with the reference planner. The humans are drawn round them,
one for every 30 m of lane, so the map needs 12 km of lanes. A scenario's cost is the CPU time to
simulate, analyse and pack it, for each step that an AV drove, since traffic makes runs longer.
As in a campaign, what is known of the lanes is kept: other scenarios there are driven first.
"""

import argparse
import math
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.collector import tune_for_own_planners
from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.core.traffic.starts import draw_humans
from evita_ros.maps.reading import read_map
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.results.trace_arrays import pack_trace
from evita_ros.search.placement import Placer
from evita_ros.search.region import Region, find_region
from evita_ros.search.settings import SearchSettings
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings

AVS, FEW, MANY = 4, 40, 400
LANE_FOR_EACH = 30.0  # m
SETTINGS = SimulationSettings(max_steps=300)
PARTS = ("simulate", "analyse", "pack")


def stretches_for(road: RoadMap, middle: Region, count: int) -> list:
    streets = [lane for lane in road.lanes.values() if not lane.is_in_junction]
    for radius in 40.0 * 1.15 ** np.arange(40):
        region = middle._replace(radius=radius)
        found = [stretch for lane in streets for stretch in region.stretches(lane)]
        if sum(end - start for _, start, end in found) >= count * LANE_FOR_EACH:
            return found
    raise SystemExit(f"{road.name} has no room for {count} humans")


def cost(road: RoadMap, scenario: Scenario) -> Counter:
    started = time.process_time()
    trace = drive(road, scenario, ReferencePlanner, SETTINGS)
    driven = time.process_time()
    analyse(road, trace, AnalysisSettings())
    judged = time.process_time()
    pack_trace(trace)
    return Counter(
        simulate=driven - started,
        analyse=judged - driven,
        pack=time.process_time() - judged,
        plans=sum(len(frame.plans) for frame in trace.frames),
        others=sum(len(frame.others) * len(frame.plans) for frame in trace.frames),
        seen=sum(len(frame.seen[i]) for frame in trace.frames for i in frame.plans),
    )


def measure(road: RoadMap, scenarios: int, seed: int) -> dict[int, Counter]:
    search = SearchSettings(min_vehicles=AVS, max_vehicles=AVS, seed=seed)
    placer, region, rng = (
        Placer(road, search),
        find_region(road, search),
        np.random.default_rng(seed),
    )
    if math.isinf(region.radius):
        raise SystemExit(f"{road.name} has no room for {MANY} humans")
    places = {count: stretches_for(road, region, count) for count in (FEW, MANY)}
    totals = {count: Counter() for count in (0, FEW, MANY)}
    for number in range(-scenarios, scenarios):
        alone = Scenario.of(dict(enumerate(placer.new_avs(rng), 1)), seed=number + scenarios)
        for count, total in totals.items():
            types = dict.fromkeys(range(1001, 1001 + count), "vehicle")
            humans = draw_humans(road, alone, SETTINGS, rng, types, places.get(count, []))
            spent = cost(road, replace(alone, agents=alone.agents | humans))
            total.update(spent if number >= 0 else {})
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map", type=Path)
    parser.add_argument("--scenarios", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tune_for_own_planners()  # as a worker does
    totals = measure(read_map(options.map), options.scenarios, options.seed)
    each = {}
    print("others  present  seen  " + "  ".join(f"{part:>8}" for part in PARTS), " µs a plan")
    for count, total in totals.items():
        parts = [total[part] / total["plans"] * 1e6 for part in PARTS]
        each[count] = sum(parts)
        present, seen = (total[name] / total["plans"] for name in ("others", "seen"))
        print(f"{count:6}  {present:7.0f}  {seen:4.0f}  " + "  ".join(f"{p:8.0f}" for p in parts))
    added = (each[MANY] - each[0]) / (each[FEW] - each[0])
    print(f"among {FEW}: {each[FEW] / each[0]:.2f} times the cost alone (at most 2)")
    print(f"{MANY} add {added:.1f} times what {FEW} add (at most 10)")


if __name__ == "__main__":
    main()
