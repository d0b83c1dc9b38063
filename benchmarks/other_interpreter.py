"""What a call to a planner costs more under another interpreter than in our own.

.venv/bin/python benchmarks/other_interpreter.py path/to/bin/python

`Cruise` asks the map nothing, so its row is the call alone: the observation there, and a plan of
31 states made and sent back. The example planner asks its path about each road user, and each such
query is a call in the other direction. Batches at home and there take turns.
"""

import argparse
import functools
import statistics
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from evita_ros import LanePosition, Mission, Observation, Plan, VehicleState

AHEAD = np.arange(31) / 10
EXAMPLE = f"{Path(__file__).resolve().parents[1]}/examples/idm_planner.py:IdmPlanner"
CALLS, BATCHES = 100, 15


class Cruise:
    def reset(self, mission: Mission) -> None:
        pass

    def plan(self, seen: Observation) -> Plan:
        ego, ones = seen.ego, np.ones_like(AHEAD)
        x, y, speed = ego.x + ego.speed * AHEAD, ego.y * ones, ego.speed * ones
        return Plan(times=seen.time + AHEAD, x=x, y=y, heading=0 * ones, speed=speed)


def cpu_seconds(guest: int) -> float:
    """Of this process and the guest. Linux derives the id of a process's clock from its pid."""
    return time.process_time() + time.clock_gettime((~guest << 3) | 2)


def milliseconds(planner, seen: Observation, clocks) -> np.ndarray:
    before = np.array([clock() for clock in clocks])
    for _ in range(CALLS):
        planner.plan(seen)
    return ([clock() for clock in clocks] - before) * 1e3 / CALLS


def main() -> None:
    # Not at the top, since the other interpreter loads this file too.
    from evita_ros.core.routes import find_route
    from evita_ros.maps.reading import find_map, read_map
    from evita_ros.planners.loading import load_planner
    from evita_ros.planners.remote.interpreter import interpreter_at
    from evita_ros.planners.settings import Choice

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python")
    python = parser.parse_args().python
    road, start, goal = read_map(find_map("highway")), LanePosition(1, 10.0), LanePosition(21, 90.0)
    x, y = road.point_at(start)
    heading = road.lanes[1].heading_at(start.s)
    ego = VehicleState(id=1, x=x, y=y, heading=heading, speed=20.0, length=4.5, width=1.6)
    mission = Mission(
        road=road,
        start=ego,
        start_position=start,
        goal=goal,
        route=find_route(road, start, goal, 25.0),
        default_speed_limit=25.0,
        seed=0,
    )
    guest = interpreter_at(python)
    clocks = functools.partial(cpu_seconds, guest.process.pid), time.perf_counter
    print("planner     in sight  at home   added: CPU   wall (ms, medians; a call's limit is 0.3)")
    for source in (f"{Path(__file__).resolve()}:Cruise", EXAMPLE):
        name = source.rpartition(":")[2]
        planners = [load_planner(Choice(name, source, {}, each)).new() for each in (None, python)]
        for count in (3, 40):
            others = tuple(replace(ego, id=2 + k, x=x + 20 + 2 * k) for k in range(count))
            seen = Observation(step=0, ego=ego, others=others)
            for planner in planners:
                planner.reset(mission)
                planner.plan(seen)
            rows = [[milliseconds(each, seen, clocks) for each in planners] for _ in range(BATCHES)]
            own = statistics.median(home[0] for home, _ in rows)
            cpu, wall = np.median([there - home for home, there in rows], axis=0)
            print(f"{name:11} {count:8} {own:8.3f} {cpu:12.3f} {wall:6.3f}")


if __name__ == "__main__":
    main()
