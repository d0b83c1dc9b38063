"""How the reference planner and humans do on permissive turns and on turns at red.

PYTHONPATH=test .venv/bin/python -m planners.turn_survey MAP... [--scenarios 20]
"""

import argparse
import math
from collections import Counter

import numpy as np

from evita_ros import Settings
from evita_ros.analysis.monitor import analyse
from evita_ros.core.junctions import conflict_between, junctions_of
from evita_ros.core.routes import find_route
from evita_ros.core.signals import LightTiming
from evita_ros.core.trace import touching_pairs
from evita_ros.maps.reading import find_map, read_map
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.simulation.loop import drive
from humans import among, human
from support import make_task

MODES = {
    "protected": (False, "forbidden"),
    "permissive": (True, "forbidden"),
    "both": (True, "unless_signed"),
}


def trip(road, way, before):
    """From so many metres before its line, or as far back as the road goes, to past its end."""
    lane, s = way.approach, road.lanes[way.approach].length + min(way.waiting_line, 0) - before
    while s < 3 and (earlier := road.predecessors[lane]):
        if road.lanes[earlier[0]].is_in_junction:
            break
        lane, s = earlier[0], s + road.lanes[earlier[0]].length
    room = before - max(3 - s, 0) - 5
    last = road.lanes[road.lanes[way.lanes[-1]].successors[0]]
    speed = min(8.0, math.sqrt(3 * max(room, 0)), road.lanes[lane].speed_limit or 8.0)
    return (lane, max(s, 3), speed, (last.id, min(15, last.length / 2))) if room > 0 else None


def lit_ways(road):
    """Those with a road before and after them."""
    return [
        way
        for way in junctions_of(road).movements
        if way.lights and way.approach and road.lanes[way.lanes[-1]].successors
    ]


def trips(road, rng, count):
    """A turn at a light, and others whose ways meet those that were drawn before."""
    ways = lit_ways(road)
    turns = [way for way in ways if abs(way.turn) > 0.6]
    taken, found = [turns[rng.integers(len(turns))]], []
    for _ in range(20 * count):
        near = [w for w in ways if any(w is one or conflict_between(w, one) for one in taken)]
        near += [w for w in near if w.faces(taken[0])] * 2
        way = near[rng.integers(len(near))] if found else taken[0]
        if len(found) < count and (drawn := trip(road, way, rng.uniform(10, 80))):
            task = make_task(*drawn)
            here = road.point_at(task.start)
            others = (road.point_at(make_task(*one).start) for one in found)
            is_apart = all(math.dist(here, other) > 20 for other in others)
            if is_apart and find_route(road, task.start, task.goal, 25.0):
                taken.append(way)
                found.append(drawn)
    return found


def faults(road, scenario, rule):
    settings = Settings(max_steps=1500, right_on_red=rule)
    trace = drive(road, scenario, ReferencePlanner, settings)
    found = {one.kind for one in analyse(road, trace, settings).findings} if scenario.avs else set()
    found |= {one.ending for one in trace.drives} - {"arrived"}
    if any(touching_pairs(frame.everyone, ()) for frame in trace.frames):
        found.add("touched")
    if not scenario.avs and trace.frames[-1].others:
        found.add("timed_out")
    if any(one.acceleration < -4 for frame in trace.frames for one in frame.others.values()):
        found.add("human_braked_harshly")
    return found, len(trace.frames)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--scenarios", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.maps:
        road = read_map(find_map(name))
        for mode, (is_permissive, rule) in MODES.items():
            rng, counts, steps = np.random.default_rng(options.seed), Counter(), 0
            for number in range(options.scenarios):
                # In turn: all reference planners, all humans, and two of each.
                kinds = ([make_task] * 4, [human] * 4, [make_task, human] * 2)[number % 3]
                users = [kind(*one) for kind, one in zip(kinds, trips(road, rng, 4), strict=False)]
                green, phase = int(rng.integers(50, 151)), int(rng.integers(12))
                lights = LightTiming(
                    green_steps=green, first_phase=phase, is_permissive=is_permissive
                )
                found, length = faults(road, among(*users, lights=lights), rule)
                counts.update(found or ["clean"])
                steps += length
                if found:
                    print(f"  {mode} {number}: {sorted(found)}")
            print(f"{name}, {mode}: {dict(counts)}, {steps} steps", flush=True)


if __name__ == "__main__":
    main()
