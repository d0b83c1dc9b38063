"""How much faster than real time does a real Apollo drive two cars, and what is our share?

    scripts/loopback-only.sh python benchmarks/apollo_speed.py APOLLO_MAP [--scenarios N]

It starts local processes of the Apollo at /apollo, and runs the same random scenarios with
2 instances, with the default of 5 and two scenarios at once, and with 6 and three at once.
The wall time has every restart, the analysis and the packing of the trace, but not the search.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

from evita_ros.campaign.loop import new_search, suited_to_map
from evita_ros.config.settings import Settings
from evita_ros.core.vehicle import STEP
from evita_ros.maps.reading import find_map, read_map_file
from evita_ros.run.pool import open_pool


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("--scenarios", type=int, default=10)
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    path = find_map(arguments.map)
    map_file = read_map_file(path)
    two_cars = Settings(
        algorithm="evita",
        backend="apollo",
        max_vehicles=2,
        population_size=arguments.scenarios,
        seed=arguments.seed,
    )
    settings = suited_to_map(two_cars, path, map_file)
    candidates = new_search(map_file.road, settings).ask()
    scenarios = [each.genome.scenario(seed) for seed, each in enumerate(candidates)]
    for instances, at_once in ((2, 1), (5, 2), (6, 3)):
        fleet = settings.model_copy(update={"instances": instances})
        with open_pool(map_file.road, fleet, path) as pool, ThreadPoolExecutor(at_once) as threads:
            pool.check()
            started, used = time.monotonic(), time.process_time()
            outcomes = [result.outcome for result in threads.map(pool.execute, scenarios)]
            wall, used = time.monotonic() - started, time.process_time() - used
        assert not any(outcome.error for outcome in outcomes)
        simulated = sum(len(outcome.checksums) - 1 for outcome in outcomes) * STEP
        steps = sum(drive.last_step for outcome in outcomes for drive in outcome.drives)
        print(
            f"{instances} instances, {at_once} at once: {simulated:.0f} s simulated in "
            f"{wall:.0f} s, {simulated / wall:.2f} times real time; "
            f"both cars drove for {steps * STEP / simulated - 1:.0%} of it; "
            f"our CPU {1e3 * used / steps:.2f} ms for a car's step"
        )


if __name__ == "__main__":
    main()
