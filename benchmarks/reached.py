"""Whether coverage agrees with routes and crashes, and what it costs a campaign.

.venv/bin/python benchmarks/reached.py MAP... [--scenarios 12] [--set max_humans=30]

Coverage goes by where vehicles were. So a vehicle that arrived must have driven each movement of
its route, none may have driven another, and two that crash on conflicting movements must have met.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from evita_ros.analysis.coverage.layout import layout_of
from evita_ros.analysis.coverage.reached import reached_in
from evita_ros.campaign.loop import run_search
from evita_ros.config.settings import load_settings
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.results.record import Record
from evita_ros.run.execution import run_scenario

EXAMPLE = f"{Path(__file__).resolve().parents[1]}/examples/idm_planner.py:IdmPlanner"
_ACROSS = {"crossing", "left_turn", "right_turn"}


def counts_of(store: CampaignStore, record: Record) -> Counter[str]:
    road, started = store.road, time.process_time()
    trace, outcome = run_scenario(road, record.scenario, store.settings)
    driven = time.process_time()
    reached = reached_in(road, trace, store.settings)
    counts = Counter(run_seconds=driven - started, seconds=time.process_time() - driven)
    on_route = {
        drive: {
            way.key
            for way in layout_of(road).ways
            if way.movement and _is_part(way.lanes, trace.routes[drive.vehicle])
        }
        for drive in trace.drives
    }
    due = {key for drive, keys in on_route.items() if drive.ending == "arrived" for key in keys}
    found = {way.key for way in layout_of(road).ways if way.movement} & {*reached.manoeuvres}
    counts.update(
        due=len(due), found=len(due & found), steps=sum(d.last_step for d in trace.drives)
    )
    counts.update(surplus=len(found.difference(*on_route.values())))
    for crash in (one for one in outcome.findings if one.impact and not one.is_later_impact):
        ways = [keys for drive, keys in on_route.items() if drive.vehicle in crash.vehicles]
        if len(ways) == 2 and crash.place.startswith("junction") and _ACROSS & {*crash.manoeuvres}:
            pairs = (" ".join(sorted((one, other))) for one in ways[0] for other in ways[1])
            counts.update(crashes=1, met=any(reached.gaps.get(pair) == 0 for pair in pairs))
    return counts


def _is_part(lanes: tuple[int, ...], route: tuple[int, ...]) -> bool:
    return any(route[i : i + len(lanes)] == lanes for i in range(len(route)))


def report(name: str, counts: Counter[str]) -> None:
    print(
        f"{name}: {counts['found']} of {counts['due']} movements found, {counts['surplus']} off "
        f"the routes; {counts['met']} of {counts['crashes']} crashes met; "
        f"{1e6 * counts['seconds'] / counts['steps']:.1f} µs for a vehicle step, "
        f"{counts['seconds'] / counts['run_seconds']:.1%} of driving and judging",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--scenarios", type=int, default=12)
    parser.add_argument("--set", action="append", default=[], help="a setting of the campaigns")
    options = parser.parse_args()
    given = {"planner": EXAMPLE, "algorithm": "random", "scenarios": options.scenarios}
    settings = load_settings(None, given | dict(one.split("=", 1) for one in options.set))
    whole = Counter[str]()
    for road in options.maps:
        counts = Counter[str]()
        with tempfile.TemporaryDirectory() as folder:
            run_search(road, settings, folder, workers=1)
            with open_campaign(Path(folder)) as store:
                records = list(store.records(only_findings=False))
                counts_of(store, records[0])  # what is prepared once for a map is not timed
                for record in records:
                    counts.update(counts_of(store, record))
        report(Path(road).name, counts)
        whole.update(counts)
    report("all", whole)


if __name__ == "__main__":
    main()
