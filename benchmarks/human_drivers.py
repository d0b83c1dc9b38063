"""Humans alone on real maps, judged by our oracles as if they were the vehicles under test.

.venv/bin/python benchmarks/human_drivers.py MAP... --scenarios 25 --seed 0

Each scenario draws humans of every type round a junction, as densely as in a busy town, and gives
a third of them a goal. Two vehicles are parked in every other one. Standing still breaks no rule,
so it also counts who got anywhere.
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from evita_ros.analysis.monitor import Monitor
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.agents.human import Human
from evita_ros.core.agents.parked import Parked
from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.outcome import Finding
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.routes import explore
from evita_ros.core.scenario import Scenario
from evita_ros.core.signals import LightTiming
from evita_ros.core.trace import Trace
from evita_ros.core.traffic.starts import draw_humans, unfair_humans
from evita_ros.core.vehicle import STEP
from evita_ros.maps.reading import read_map
from evita_ros.search.region import Region
from evita_ros.simulation.drivers import Drivers
from evita_ros.simulation.loop import simulate
from evita_ros.simulation.settings import SimulationSettings

SHARES = {"vehicle": 0.65, "truck": 0.1, "bus": 0.05, "motorcycle": 0.1, "bicycle": 0.1}
RADIUS, LANE_FOR_EACH, MOST = 80.0, 45.0, 12  # m, m, and humans
STEPS = 300
JUMP = 0.2  # m


def scenario_on(road: RoadMap, seed: int, settings: SimulationSettings) -> Scenario:
    rng = np.random.default_rng(seed)
    lanes = list(road.lanes.values())
    middles = [lane for lane in lanes if lane.is_in_junction] or lanes
    middle = middles[rng.integers(len(middles))]
    region = Region(*middle.point_at(rng.uniform(0, middle.length)), RADIUS)
    every = [*lanes, *road.other_lanes.values()]
    stretches = [one for lane in every for one in region.stretches(lane)]
    streets = [
        one
        for one in stretches
        if one.lane in road.lanes and not road.lanes[one.lane].is_in_junction
    ]
    others = {}
    for i in (201, 202) if seed % 2 and streets else ():
        number, first, last = streets[rng.integers(len(streets))]
        lane, s = road.lanes[number], rng.uniform(first, last)
        (x, y), heading = lane.point_at(s), lane.heading_at(s)
        if lane.neighbour(road.side) is None and 30 < s < lane.length - 30:
            d = road.side * (lane.width_at(s) / 2 - 0.5)
            x, y = x - d * math.sin(heading), y + d * math.cos(heading)
            others[i] = Parked(x=x, y=y, heading=heading)
    near = [i for i, one in road.crosswalks.items() if region.holds(*one.ends[0])]
    for i, crosswalk in enumerate(rng.permutation(near)[:2].tolist(), 301):
        others[i] = Pedestrian(crosswalk=crosswalk, start_step=int(rng.integers(150)), speed=1.3)
    lights = LightTiming(first_phase=int(rng.integers(4)))
    scenario = Scenario.of(others, seed=seed, lights=lights)
    count = min(round(sum(last - first for _, first, last in streets) / LANE_FOR_EACH) + 2, MOST)
    kinds = rng.choice(list(SHARES), count, p=list(SHARES.values())).tolist()
    humans = draw_humans(road, scenario, settings, rng, dict(enumerate(kinds, 1)), stretches)
    scenario = replace(scenario, agents=scenario.agents | humans)
    for i, spec in list(humans.items())[::3]:
        if spec.behaviour.start.lane in road.lanes:
            reached = list(explore(road, spec.behaviour.start, 40.0, 120.0))
            lane, s = (at := reached[rng.integers(len(reached))].position).lane, at.s
            goal = LanePosition(lane, min(s + 30.0, (s + road.lanes[lane].length) / 2))
            aimed = scenario.with_behaviours({i: replace(spec.behaviour, goal=goal)})
            scenario = scenario if unfair_humans(road, aimed, settings) else aimed
    return scenario


def judged(road: RoadMap, scenario: Scenario, trace: Trace) -> list[Finding]:
    """A cyclist in a cycle lane is not off the road, as a car would be."""
    monitor, humans = Monitor(road, AnalysisSettings()), scenario.behaviours(Human)
    findings = []
    for frame in trace.frames:
        vehicles = {i: state for i, state in frame.others.items() if i in humans}
        others = {i: state for i, state in frame.others.items() if i not in humans}
        findings += monitor.feed(replace(frame, vehicles=vehicles, others=others))[1]
    in_own_lanes = {i for i, one in humans.items() if one.start.lane in road.other_lanes}
    return [f for f in findings if f.kind != "off_road" or f.vehicles[0] not in in_own_lanes]


def jumps(trace: Trace) -> Iterator[tuple[int, int]]:
    """The step and the id of each move that its speed and heading do not explain."""
    for before, frame in pairwise(trace.frames):
        for i, now in frame.others.items():
            if now.kind != "pedestrian" and (then := before.others.get(i)):
                way = np.add(then.velocity, now.velocity) * STEP / 2
                if math.dist((now.x - then.x, now.y - then.y), way) > JUMP:
                    yield frame.step, i


def fates(road: RoadMap, scenario: Scenario, trace: Trace) -> dict[int, str]:
    last = trace.frames[-1].others
    every = [*road.lanes.values(), *road.other_lanes.values()]
    found, ends = {}, [lane.centre[-1] for lane in every if not lane.successors]
    for i, human in scenario.behaviours(Human).items():
        if i not in last:
            gone = next(frame.others[i] for frame in reversed(trace.frames) if i in frame.others)
            here, near = (gone.x, gone.y), gone.length / 2 + 9.0
            if human.goal and math.dist(here, road.point_at(human.goal)) < 5.0:
                found[i] = "arrived"
            elif any(math.dist(here, end) < near for end in ends):
                found[i] = "left where its lane ends"
            else:
                found[i] = "left where it could not go on"
        elif any(frame.others[i].speed > 1.0 for frame in trace.frames[-100:]):
            found[i] = "moved in the last 10 s"
        else:
            found[i] = "stood for the last 10 s"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+", type=Path)
    parser.add_argument("--scenarios", type=int, default=25, help="on each map")
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    parser.add_argument("--steps", type=int, default=STEPS)
    options = parser.parse_args()
    settings = SimulationSettings(max_steps=options.steps)
    kinds, ends, total = Counter[str](), Counter[str](), Counter[str]()
    for path in options.maps:
        road = read_map(path)
        for seed in range(options.seed, options.seed + options.scenarios):
            scenario = scenario_on(road, seed, settings)
            if not scenario.behaviours(Human):
                continue
            trace = simulate(road, scenario, Drivers({}), settings)
            total["scenarios"] += 1
            total["km"] += sum(s.speed for f in trace.frames for s in f.others.values()) / 1e4
            ends.update(fates(road, scenario, trace).values())
            for found in judged(road, scenario, trace):
                kinds[found.kind] += 1
                print(f"{road.name}, seed {seed}, step {found.step}: {found.kind} {found.vehicles}")
            for step, human in jumps(trace):
                kinds["jump"] += 1
                print(f"{road.name}, seed {seed}, step {step}: jump of {human}")
    print(f"{total['scenarios']} scenarios, {ends.total()} humans, {total['km']:.0f} km")
    for fate, count in ends.most_common():
        print(f"  {count / ends.total():6.1%} {fate}")
    print("findings:", dict(kinds.most_common()) or "none")


if __name__ == "__main__":
    main()
