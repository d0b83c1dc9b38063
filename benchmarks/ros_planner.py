"""What a vehicle step costs with the example ROS 2 node, beside the reference planner.

scripts/loopback-only.sh .venv/bin/python benchmarks/ros_planner.py MAP
"""

import argparse
import contextlib
import functools
import io
import shlex
import statistics
import sys
import time

import numpy as np

from evita_ros import Settings
from evita_ros.core.scenario import Scenario
from evita_ros.maps.reading import find_map, read_map
from evita_ros.nodes.ros_planner.planner import RosPlanner
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.search.placement import Placer
from evita_ros.share import share_folder
from evita_ros.simulation.loop import drive

EXAMPLE = shlex.join([sys.executable, str(share_folder() / "examples/ros_planner.py")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("--scenarios", type=int, default=9)
    parser.add_argument("--vehicles", type=int, default=4)
    parser.add_argument("--command", default=EXAMPLE)
    options = parser.parse_args()
    road, settings, rng = read_map(find_map(options.map)), Settings(), np.random.default_rng(0)
    placer = Placer(road, settings)

    def milliseconds(scenario: Scenario, new_planner) -> float:
        began = time.perf_counter()
        with contextlib.redirect_stderr(io.StringIO()):  # each node's pid
            trace = drive(road, scenario, new_planner, settings)
        took = time.perf_counter() - began
        if failed := [each.traceback for each in trace.drives if each.ending == "failed"]:
            sys.exit(failed[0] or "a planner gave up")
        return 1e3 * took / sum(len(frame.plans) for frame in trace.frames)

    planners, rows = (ReferencePlanner, functools.partial(RosPlanner, options.command)), []
    for _ in range(options.scenarios + 1):
        tasks = []
        while len(tasks) < options.vehicles:
            tasks += filter(None, [placer.new_av(tasks, rng)])
        scenario = Scenario.of(dict(enumerate(tasks, 1)))
        rows.append([milliseconds(scenario, planner) for planner in planners])
    del rows[0]  # it compiles the one and starts the other
    reference, node = map(statistics.median, zip(*rows, strict=True))
    ratios = sorted(node / reference for reference, node in rows)
    print(f"a vehicle step: {node:.2f} ms with the node, {reference:.2f} ms with the reference")
    print(f"ratio: median {statistics.median(ratios):.1f}, {ratios[0]:.1f} to {ratios[-1]:.1f}")


if __name__ == "__main__":
    main()
