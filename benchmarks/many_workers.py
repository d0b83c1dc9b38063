"""Whether a campaign can feed many workers. Its planner only sleeps, so two cores will do.

.venv/bin/python benchmarks/many_workers.py
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from evita_ros import Mission, Observation, Plan, Settings, Summary, run_campaign

AHEAD = np.array([0.0, 1.0])  # s


class Sleeper:
    def __init__(self, seconds: float = 0.02) -> None:
        self._seconds = seconds

    def reset(self, _mission: Mission) -> None:
        pass

    def plan(self, seen: Observation) -> Plan:
        time.sleep(self._seconds)
        ego, (east, north) = seen.ego, seen.ego.velocity
        return Plan(
            times=seen.time + AHEAD,
            x=ego.x + east * AHEAD,
            y=ego.y + north * AHEAD,
            heading=np.full(2, ego.heading),
            speed=np.full(2, ego.speed),
        )


def campaign(workers: int, scenarios: int, at_once: int, folder: Path) -> list[Summary]:
    """The summary after each scenario."""
    settings = Settings(
        algorithm="evita",
        planner=f"{__file__}:Sleeper",
        scenarios=scenarios,
        parallel_scenarios=at_once,
        max_steps=50,
    )
    summaries: list[Summary] = []
    run_campaign("highway", settings, folder, workers=workers, on_progress=summaries.append)
    return summaries


def rate(start: Summary | None, end: Summary) -> float:
    """Vehicle steps in a second, since scenarios differ in size."""
    steps, seconds = (start.vehicle_steps, start.elapsed_seconds) if start else (0, 0.0)
    return (end.vehicle_steps - steps) / (end.elapsed_seconds - seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=32)
    parser.add_argument("--scenarios", type=int, default=2000)
    options = parser.parse_args()
    at_once = 4 * options.workers
    with tempfile.TemporaryDirectory() as name:
        one = campaign(1, 8, at_once, Path(name, "one"))
        many = campaign(options.workers, options.scenarios, at_once, Path(name, "many"))
    alone = rate(one[0], one[-1])
    print(
        f"one worker, without its start: {alone:.1f} vehicle steps a second\n"
        f"{options.workers} workers, all {many[-1].elapsed_seconds:.0f} s of "
        f"{len(many):,} scenarios: {rate(None, many[-1]) / alone:.1f} times that\n"
        f"between the first and the last {at_once} scenarios: "
        f"{rate(many[at_once], many[-at_once]) / alone:.1f} times\n"
        f"{'the same' if one[-1].digest == many[len(one) - 1].digest else 'ANOTHER'} digest "
        f"after {len(one)} scenarios"
    )


if __name__ == "__main__":
    main()
