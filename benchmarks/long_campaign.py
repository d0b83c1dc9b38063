"""Whether the end of a long campaign costs what its beginning did, with the example planner.

.venv/bin/python benchmarks/long_campaign.py MAP

A machine's speed drifts over a quarter of an hour, so highway-env drives a fixed scene throughout,
and CPU times are given in its vehicle steps.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
from harness import highway_env

from evita_ros import Settings, Summary
from evita_ros.campaign.loop import run_search
from evita_ros.share import share_folder

WARM_UP = 20  # scenarios, in which the workers start
PEER_SCENE = [25] * 4  # each vehicle's steps


class Reading(NamedTuple):
    scenarios: int
    steps: int
    peer_steps: int
    peer_cpu: float
    own_cpu: float
    all_cpu: float
    megabytes: float


def reading(summary: Summary, peer: list[float]) -> Reading:
    us = psutil.Process()
    processes = [us, *us.children(recursive=True)]
    seconds = [sum(process.cpu_times()[:2]) for process in processes]
    return Reading(
        summary.executed_scenarios,
        summary.vehicle_steps,
        len(peer) * sum(PEER_SCENE),
        sum(peer),
        seconds[0] - sum(peer),
        sum(seconds) - sum(peer),
        sum(process.memory_info().rss for process in processes) / 1e6,
    )


def costs(start: Reading, end: Reading) -> dict[str, float]:
    scenarios, steps, peer_steps, peer, own, whole = (
        b - a for a, b in zip(start[:6], end[:6], strict=True)
    )
    unit = peer / peer_steps
    return {
        "highway-env's step, µs": 1e6 * unit,
        "a scenario, in those steps": whole / scenarios / unit,
        "  of that, search and store": own / scenarios / unit,
        "vehicle steps in a scenario": steps / scenarios,
        "100 vehicle steps, in those": 100 * whole / steps / unit,
        "MB of all processes": end.megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map", nargs="?", default="merge")
    parser.add_argument("--scenarios", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", help="keep the campaign in this folder")
    options = parser.parse_args()
    total, tenth = options.scenarios, options.scenarios // 10
    readings, peer = {}, []
    highway_env(PEER_SCENE, 0)  # its import is not timed

    def note(summary: Summary) -> None:
        if summary.executed_scenarios % 10 == 0:
            started = time.thread_time()
            highway_env(PEER_SCENE, 0)
            peer.append(time.thread_time() - started)
        if summary.executed_scenarios in (WARM_UP, tenth, total - tenth, total):
            readings[summary.executed_scenarios] = reading(summary, peer)

    planner = f"{share_folder() / 'examples' / 'idm_planner.py'}:IdmPlanner"
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or scratch
        settings = Settings(algorithm="evita", planner=planner, scenarios=total)
        summary = run_search(
            options.map, settings, folder, workers=options.workers, on_progress=note
        )
        size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
    first = costs(readings[WARM_UP], readings[tenth])
    last = costs(readings[total - tenth], readings[total])
    print(f"{'':30}{'first tenth':>12}{'last tenth':>12}{'ratio':>8}")
    for name, early in first.items():
        print(f"{name:30}{early:12.1f}{last[name]:12.1f}{last[name] / early:8.2f}")
    print(
        f"{summary.executed_scenarios:,} scenarios, {summary.errors} errors, "
        f"{summary.total_findings:,} findings; the folder has {size / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main()
