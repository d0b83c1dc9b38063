"""How a planner does with the road to itself, on random valid tasks.

.venv/bin/python benchmarks/driving_alone.py MAP... [--planner frenetix]
"""

import argparse
import time
from collections import Counter
from itertools import islice

import numpy as np

from evita_ros import Settings
from evita_ros.core.scenario import Scenario
from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.maps.reading import find_map, read_map
from evita_ros.run.execution import run_scenario
from evita_ros.search.placement import Placer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--planner", default="reference")
    options = parser.parse_args()
    # Start speeds span all that is valid, as they do once the search has mutated them.
    settings = Settings(
        planner=options.planner, region="all", max_steps=6000, min_start_speed=0, max_start_speed=25
    )
    for name in options.maps:
        road, rng = read_map(find_map(name)), np.random.default_rng(options.seed)
        placer, faults, clean, done = Placer(road, settings), Counter(), 0, 0
        steps, clamped, started = 0, 0, time.process_time()
        draws = (placer.new_av([], rng) for _ in range(2 * options.tasks))
        for av in islice(filter(None, draws), options.tasks):
            lights = LightTiming(
                green_steps=int(rng.integers(50, 151)),
                first_phase=int(rng.integers(signal_plan(road).first_phases_of(False))),
            )
            _, outcome = run_scenario(road, Scenario.of({1: av}, lights=lights), settings)
            found = {outcome.drives[0].ending, *(finding.kind for finding in outcome.findings)}
            done += 1
            clean += found == {"arrived"}
            faults.update(found - {"arrived"})
            if found != {"arrived"}:
                print(f"  {sorted(found)}: {av}, {lights}")
            steps += outcome.drives[0].last_step
            clamped += outcome.drives[0].clamped_steps
        each = (time.process_time() - started) / max(steps, 1) * 1e3
        print(f"{name}: {clean} of {done} arrived with no finding", dict(faults) or "")
        print(f"  {clamped} of {steps} steps clamped; {each:.1f} ms of CPU a step", flush=True)


if __name__ == "__main__":
    main()
